//! Files that live in memory alone.

use std::ffi::CString;
use std::fs::File;
use std::io;
use std::os::fd::{FromRawFd, RawFd};

pub fn create(name: &str) -> io::Result<File> {
    let name = CString::new(name)?;
    // SAFETY: the kernel only reads the name. glibc has no wrapper for this call before 2.27.
    let fd = unsafe { libc::syscall(libc::SYS_memfd_create, name.as_ptr(), libc::MFD_CLOEXEC) };
    // SAFETY: the descriptor is new, and nothing else owns it.
    if fd < 0 { Err(io::Error::last_os_error()) } else { Ok(unsafe { File::from_raw_fd(fd as RawFd) }) }
}
