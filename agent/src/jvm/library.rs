//! The JVM's shared library, as the dynamic linker loaded it.

use super::memory::Address;
use std::ffi::{CStr, OsStr, c_void};
use std::mem;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

pub struct Library {
    handle: usize,
    pub base: Address,
    pub path: PathBuf,
}

impl Library {
    /// Finds the library by an address inside it, since a program that embeds the JVM may keep its symbols local.
    pub fn holding(address: *const c_void) -> Option<Library> {
        // SAFETY: `dladdr` only compares the address, and on success `dli_fname` is a C string.
        // With RTLD_NOLOAD, `dlopen` runs no code.
        unsafe {
            let mut found: libc::Dl_info = mem::zeroed();
            if libc::dladdr(address, &mut found) == 0 || found.dli_fname.is_null() {
                return None;
            }
            let handle = libc::dlopen(found.dli_fname, libc::RTLD_LAZY | libc::RTLD_NOLOAD);
            let path = OsStr::from_bytes(CStr::from_ptr(found.dli_fname).to_bytes()).into();
            (!handle.is_null()).then_some(Library {
                handle: handle as usize,
                base: Address(found.dli_fbase as usize),
                path,
            })
        }
    }

    pub fn exported(&self, name: &CStr) -> Option<Address> {
        // SAFETY: the handle is never closed.
        Address(unsafe { libc::dlsym(self.handle as *mut c_void, name.as_ptr()) } as usize).non_null()
    }
}
