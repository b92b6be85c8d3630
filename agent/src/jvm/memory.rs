//! Reads of the JVM's own memory.

use std::ffi::CStr;
use std::io::{self, PipeReader, PipeWriter, Read};
use std::marker::PhantomData;
use std::os::fd::AsRawFd;
use std::{mem, ops, slice};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct Address(pub usize);

/// A type of which every bit pattern is a value, so that a racy or mistaken read is at worst wrong.
///
/// # Safety
/// The type must have no invalid bit patterns and no padding.
pub unsafe trait Plain: Copy {}

macro_rules! plain {
    ($($type:ty),*) => {$(
        // SAFETY: an integer, a float or an address has neither invalid patterns nor padding.
        unsafe impl Plain for $type {}
    )*};
}
plain!(u8, i8, u16, u32, i32, u64, i64, usize, f64, Address);

// SAFETY: an array adds no padding between its elements.
unsafe impl<T: Plain, const N: usize> Plain for [T; N] {}

impl ops::Add<usize> for Address {
    type Output = Address;
    fn add(self, offset: usize) -> Address {
        Address(self.0.wrapping_add(offset))
    }
}

impl Address {
    pub fn non_null(self) -> Option<Address> {
        (self.0 != 0).then_some(self)
    }

    /// Volatile, since the JVM's threads write these words without telling us.
    ///
    /// # Safety
    /// The address must be aligned for a `T`, and mapped for its length.
    #[inline]
    pub unsafe fn read<T: Plain>(self) -> T {
        // SAFETY: the caller vouches for the address.
        unsafe { (self.0 as *const T).read_volatile() }
    }

    /// # Safety
    /// The address must be null or that of a C string that is never freed or changed.
    pub unsafe fn text(self) -> Option<&'static str> {
        // SAFETY: the caller vouches for the string.
        unsafe { CStr::from_ptr(self.non_null()?.0 as *const _) }.to_str().ok()
    }

    /// Quicker than `text` in a search, since it stops at the first difference.
    ///
    /// # Safety
    /// The address must be null or that of a C string.
    #[inline]
    pub unsafe fn is_text(self, expected: &str) -> bool {
        // SAFETY: the comparison stops at the string's end at the latest.
        let is_at = |(at, byte)| unsafe { (self + at).read::<u8>() == byte };
        self.0 != 0 && expected.bytes().chain([0]).enumerate().all(is_at)
    }
}

/// A value that the JVM keeps at one address for as long as it runs.
#[derive(Clone, Copy, Debug)]
pub struct Slot<T>(Address, PhantomData<T>);

impl<T: Plain> Slot<T> {
    /// # Safety
    /// The address must be aligned for a `T`, and stay mapped for as long as the slot is read.
    pub unsafe fn new(address: Address) -> Self {
        Self(address, PhantomData)
    }

    #[inline]
    pub fn get(self) -> T {
        // SAFETY: `new` was promised that the address stays readable.
        unsafe { self.0.read() }
    }
}

/// Reads addresses that may be wild, through the kernel, which answers with an error where we would crash.
/// Each call makes two system calls or more.
pub struct Prober(PipeReader, PipeWriter);

impl Prober {
    pub fn new() -> io::Result<Prober> {
        io::pipe().map(|(reader, writer)| Prober(reader, writer))
    }

    /// Fills `buffer` with an equal share from each address, and tells whether all of that was readable.
    fn copy<T: Plain>(&self, from: &[Address], buffer: &mut [T]) -> bool {
        let size = size_of_val(buffer);
        assert!(size <= libc::PIPE_BUF, "an empty pipe takes this much without blocking");
        // Most words that are no pointer are small numbers, and the lowest pages are never mapped.
        if from.iter().any(|address| address.0 < 0x1_0000) {
            return false;
        }
        let share = |address: &Address| libc::iovec { iov_base: address.0 as _, iov_len: size / from.len() };
        let shares: Vec<_> = from.iter().map(share).collect();
        // SAFETY: the kernel checks the addresses, and only reads from them. Any bytes make a `T`.
        let (copied, bytes) = unsafe {
            let copied = libc::writev(self.1.as_raw_fd(), shares.as_ptr(), shares.len() as _);
            (copied.max(0) as usize, slice::from_raw_parts_mut(buffer.as_mut_ptr().cast(), size))
        };
        (&self.0).read_exact(&mut bytes[..copied]).is_ok() && copied == size
    }

    pub fn read<T: Plain>(&self, from: Address) -> Option<T> {
        // SAFETY: any bytes make a `T`.
        let mut value = [unsafe { mem::zeroed() }];
        (from.0.is_multiple_of(align_of::<T>()) && self.copy(&[from], &mut value)).then_some(value[0])
    }

    /// Hands over `words` words from each address at which they are readable, with its index. Many share a call.
    pub fn read_each(&self, from: &[Address], words: usize, mut receive: impl FnMut(usize, &[u64])) {
        let mut buffer = [0u64; libc::PIPE_BUF / size_of::<u64>()];
        let group_size = buffer.len() / words;
        for (first, group) in (0..).step_by(group_size).zip(from.chunks(group_size)) {
            let copies = &mut buffer[..group.len() * words];
            let all_readable = self.copy(group, copies);
            for (index, copy) in copies.chunks_mut(words).enumerate() {
                if all_readable || self.copy(&group[index..=index], copy) {
                    receive(first + index, copy);
                }
            }
        }
    }

    /// A short, printable C string.
    pub fn name(&self, from: Address) -> Option<String> {
        let bytes: [u8; 64] = self.read(from)?;
        let name = CStr::from_bytes_until_nul(&bytes).ok()?.to_str().ok()?;
        (name.len() > 2 && name.bytes().all(|byte| (b' '..=b'~').contains(&byte))).then(|| name.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wild_address_reads_as_nothing() {
        let (prober, word) = (Prober::new().unwrap(), 42u64);
        assert_eq!(prober.read::<u64>(Address(8)), None);
        assert_eq!(prober.read(Address(&raw const word as usize)), Some(word));
    }

    #[test]
    fn an_unreadable_address_spoils_no_other_of_its_group() {
        // SAFETY: it maps a new page, which nothing may read.
        let forbidden = unsafe {
            libc::mmap(
                std::ptr::null_mut(),
                1,
                libc::PROT_NONE,
                libc::MAP_PRIVATE | libc::MAP_ANONYMOUS,
                -1,
                0,
            )
        };
        let rows: Vec<[u64; 20]> = (0..100).map(|row| [row; 20]).collect();
        let mut addresses: Vec<_> = rows.iter().map(|row| Address(row.as_ptr() as usize)).collect();
        (addresses[0], addresses[60]) = (Address(forbidden as usize), Address(forbidden as usize));
        let mut read = Vec::new();
        Prober::new().unwrap().read_each(&addresses, 20, |index, copy| read.push((index, copy.to_vec())));
        let readable = (1..100).filter(|index| *index != 60);
        assert_eq!(read, readable.map(|index| (index, rows[index].to_vec())).collect::<Vec<_>>());
    }
}
