//! The JVM's ways in: loading the agent at its start, or attaching it later.

mod attach;
mod caller;
mod current;
mod startup;

use crate::guard::{self, Part};
use crate::jvm::{self, library::Library};
use jni::JNIEnv;
use jni::sys::{JNI_ERR, JNI_OK, JavaVM, jint};
use std::ffi::{CStr, CString, c_char, c_void};
use std::mem;

static LIFECYCLE: Part = Part::new("lifecycle");
static ATTACH: Part = Part::new("attach");

type EntryPoint = unsafe extern "system" fn(*mut JavaVM, *const c_char, *mut c_void) -> jint;

/// # Safety
/// Only the JVM calls this, with its own `vm` and a C string or null.
#[unsafe(no_mangle)]
pub unsafe extern "system" fn Agent_OnLoad(
    vm: *mut JavaVM,
    text: *const c_char,
    reserved: *mut c_void,
) -> jint {
    guard::install();
    // SAFETY: the arguments are the JVM's own, and go on as they came.
    let status = LIFECYCLE.run(|| unsafe {
        match in_first_copy::<EntryPoint>(c"Agent_OnLoad") {
            Some(first) => first(vm, text, reserved),
            None => startup::load(jvm::connect(vm), &decode(text)),
        }
    });
    status.unwrap_or(JNI_OK)
}

/// # Safety
/// Only the JVM calls this, on a thread of its own, with its own `vm` and a C string or null.
#[unsafe(no_mangle)]
pub unsafe extern "system" fn Agent_OnAttach(
    vm: *mut JavaVM,
    text: *const c_char,
    reserved: *mut c_void,
) -> jint {
    guard::install();
    // SAFETY: the arguments are the JVM's own, and the JNI environment is this thread's.
    let status = ATTACH.run(|| unsafe {
        if let Some(first) = in_first_copy::<EntryPoint>(c"Agent_OnAttach") {
            return Some(first(vm, text, reserved));
        }
        let mut jni = JNIEnv::from_raw(jni::JavaVM::from_raw(vm).ok()?.get_env().ok()?.get_raw()).ok()?;
        Some(attach::serve(jvm::connect(vm), &mut jni, &decode(text)))
    });
    status.flatten().unwrap_or(JNI_ERR)
}

/// # Safety
/// `text` must be null or a C string.
unsafe fn decode(text: *const c_char) -> String {
    // SAFETY: the caller vouches for the string.
    if text.is_null() { String::new() } else { unsafe { CStr::from_ptr(text) }.to_string_lossy().into() }
}

/// The same entry point in the copy of this library that the process loaded first, unless that is this one.
/// Each copy has statics of its own, so only one may ever record.
///
/// # Safety
/// `F` must be the pointer type of that entry point.
pub unsafe fn in_first_copy<F>(name: &CStr) -> Option<F> {
    let soname = CString::new(env!("JVMPULSE_SONAME")).ok()?;
    // SAFETY: with RTLD_NOLOAD, `dlopen` runs no code, and answers with the first library of that soname.
    let entry = unsafe {
        let first = libc::dlopen(soname.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD);
        (!first.is_null()).then(|| libc::dlsym(first, name.as_ptr()))?
    };
    let (first, own) = (Library::holding(entry)?, Library::holding((&raw const LIFECYCLE).cast())?);
    // SAFETY: the caller vouches for the type, and no copy is ever unloaded.
    (first.base != own.base).then(|| unsafe { mem::transmute_copy(&entry) })
}
