//! Reads of the JVM's own memory.

use std::ffi::CStr;
use std::io::{self, PipeReader, PipeWriter, Read};
use std::marker::PhantomData;
use std::ops;
use std::os::fd::AsRawFd;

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
/// Each read is two system calls: use it to check a layout once, not to sample.
pub struct Prober(PipeReader, PipeWriter);

impl Prober {
    pub fn new() -> io::Result<Prober> {
        io::pipe().map(|(reader, writer)| Prober(reader, writer))
    }

    /// Fills as much of `buffer` as is readable, and tells how much that is.
    fn copy(&self, from: Address, buffer: &mut [u8]) -> usize {
        assert!(buffer.len() <= libc::PIPE_BUF, "an empty pipe takes this much without blocking");
        // Most words that are no pointer are small numbers, and the lowest pages are never mapped.
        if from.0 < 0x1_0000 {
            return 0;
        }
        // SAFETY: the kernel checks the address, and only reads from it.
        let copied =
            unsafe { libc::write(self.1.as_raw_fd(), from.0 as *const _, buffer.len()) }.max(0) as usize;
        (&self.0).read_exact(&mut buffer[..copied]).map_or(0, |()| copied)
    }

    pub fn read<T: Plain>(&self, from: Address) -> Option<T> {
        let mut bytes = vec![0; size_of::<T>()];
        let whole = from.0.is_multiple_of(align_of::<T>()) && self.copy(from, &mut bytes) == bytes.len();
        // SAFETY: the buffer is as long as a `T`, and any bytes make one.
        whole.then(|| unsafe { bytes.as_ptr().cast::<T>().read_unaligned() })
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
}
