//! Somebody else's agent, built by itself as a library. It makes a JVMTI environment and nothing more.
//! With any option it also takes the capability to sample allocations, and fails if it cannot.

use std::ffi::{c_char, c_void};
use std::{mem, ptr};

/// A pointer to a pointer to a table of functions.
type Interface = *mut *const *const c_void;

const GET_ENV: usize = 6;
const ADD_CAPABILITIES: usize = 141;
const JVMTI_VERSION_1_2: i32 = 0x3001_0200;
const CAN_SAMPLE_ALLOCATIONS: [u64; 2] = [1 << 43, 0];

/// # Safety
/// Only the JVM calls this.
#[unsafe(no_mangle)]
pub unsafe extern "system" fn Agent_OnLoad(vm: Interface, options: *const c_char, _: *mut c_void) -> i32 {
    // SAFETY: the slots and their types are those of `jni.h` and `jvmti.h`.
    unsafe {
        let get_env: extern "system" fn(Interface, *mut Interface, i32) -> i32 =
            mem::transmute(*(*vm).add(GET_ENV));
        let mut jvmti = ptr::null_mut();
        let status = get_env(vm, &mut jvmti, JVMTI_VERSION_1_2);
        if status != 0 || options.is_null() {
            return status;
        }
        let add: extern "system" fn(Interface, &[u64; 2]) -> i32 =
            mem::transmute(*(*jvmti).add(ADD_CAPABILITIES));
        add(jvmti, &CAN_SAMPLE_ALLOCATIONS)
    }
}

/// # Safety
/// Only the JVM calls this.
#[unsafe(no_mangle)]
pub unsafe extern "system" fn Agent_OnAttach(vm: Interface, options: *const c_char, _: *mut c_void) -> i32 {
    // SAFETY: the arguments are the JVM's.
    unsafe { Agent_OnLoad(vm, options, ptr::null_mut()) }
}
