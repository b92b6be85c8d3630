//! Keeps compiled code as small as it is without us, and its event cheap.
//!
//! While CompiledMethodLoad is enabled and `DebugNonSafepoints` is at its default, HotSpot records extra debug
//! information, and decodes all of it for each event. Marking the flag as set, with its value unchanged, stops that.

use crate::jvm::Jvm;
use std::ffi::{CStr, CString, c_int, c_void};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// The lowest bits of a flag's attributes say where its value came from.
const ORIGIN: u32 = 0xF;
const DEFAULT: u32 = 0;
const INTERNAL: u32 = 7;

/// The flag, marked by us until this is dropped.
pub struct Restraint {
    attributes: &'static AtomicU32,
    libraries: Vec<CString>,
}

impl Restraint {
    /// Also gives what the log should say about it.
    pub fn apply(jvm: &Jvm) -> (Option<Restraint>, Option<String>) {
        let Some(flag) = jvm.flag("DebugNonSafepoints").filter(|flag| !flag.is_on()) else {
            return (None, None);
        };
        // SAFETY: the attributes are an aligned 32-bit word in HotSpot's static, writable table of flags.
        let attributes = unsafe { AtomicU32::from_ptr(flag.attributes.0 as *mut u32) };
        if attributes.load(Relaxed) & ORIGIN != DEFAULT {
            return (None, None);
        }
        let libraries = loaded_libraries();
        if let Some(agent) = libraries.iter().find(|library| may_be_profiler(library)) {
            return (None, Some(left_to(agent)));
        }
        let note = "DebugNonSafepoints is held off, so that compiled code is no larger than without jvmpulse";
        attributes.fetch_or(INTERNAL, Relaxed);
        (Some(Restraint { attributes, libraries }), Some(note.into()))
    }

    /// A profiler sets the flag only while it is at its default. For one that came after us, going back to
    /// the default has the same effect. Gives what the log should say if that is due.
    pub fn reason_to_end(&mut self) -> Option<String> {
        let before = std::mem::replace(&mut self.libraries, loaded_libraries());
        let mut new = self.libraries.iter().filter(|library| !before.contains(library));
        new.find(|library| may_be_profiler(library)).map(|agent| left_to(agent))
    }
}

impl Drop for Restraint {
    fn drop(&mut self) {
        let unmark = |attributes| (attributes & ORIGIN == INTERNAL).then_some(attributes & !ORIGIN);
        let _ = self.attributes.fetch_update(Relaxed, Relaxed, unmark);
    }
}

fn left_to(agent: &CStr) -> String {
    format!(
        "DebugNonSafepoints is left at its default for {}, which may be a profiler, so compiled code takes \
         more memory; -XX:+UnlockDiagnosticVMOptions -XX:-DebugNonSafepoints avoids that",
        agent.to_string_lossy()
    )
}

fn loaded_libraries() -> Vec<CString> {
    unsafe extern "C" fn add(library: *mut libc::dl_phdr_info, _: usize, paths: *mut c_void) -> c_int {
        // SAFETY: the linker passes a valid description, and `paths` is the vector below.
        unsafe {
            if !(*library).dlpi_name.is_null() {
                (*paths.cast::<Vec<CString>>()).push(CStr::from_ptr((*library).dlpi_name).into());
            }
        }
        0
    }
    let mut paths: Vec<CString> = Vec::new();
    // SAFETY: `add` is called only during this call.
    unsafe { libc::dl_iterate_phdr(Some(add), (&raw mut paths).cast()) };
    paths
}

/// Any native agent may be, except the JDK's own and any copy of jvmpulse, which has the Java API's native.
fn may_be_profiler(path: &CStr) -> bool {
    const OF_THE_JDK: [&[u8]; 2] = [b"/libinstrument.so", b"/libjdwp.so"];
    if path.is_empty() || OF_THE_JDK.iter().any(|name| path.to_bytes().ends_with(name)) {
        return false;
    }
    // SAFETY: with RTLD_NOLOAD `dlopen` runs no code, and the handle is used only until it is closed.
    unsafe {
        let library = libc::dlopen(path.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD);
        if library.is_null() {
            return false;
        }
        let exports = |name: &CStr| !libc::dlsym(library, name.as_ptr()).is_null();
        let found =
            (exports(c"Agent_OnLoad") || exports(c"Agent_OnAttach")) && !exports(c"Java_jvmpulse_Agent_link");
        libc::dlclose(library);
        found
    }
}
