//! Somebody else's agent, built by itself as a library. It makes a JVMTI environment and nothing more.
//! With the option `sample` it also takes the capability to sample allocations, and fails if it cannot.
//! With `visit`, its threads attach to the JVM when a file `come` appears, and leave when a file `go` does.

use std::ffi::{CStr, c_char, c_void};
use std::path::Path;
use std::sync::Barrier;
use std::time::Duration;
use std::{mem, ptr, thread};

/// A pointer to a pointer to a table of functions.
type Interface = *mut *const *const c_void;

const ATTACH_CURRENT_THREAD: usize = 4;
const DETACH_CURRENT_THREAD: usize = 5;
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
        if CStr::from_ptr(options) == c"visit" {
            let vm = vm as usize;
            thread::spawn(move || send_visitors(vm));
            return 0;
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

fn send_visitors(vm: usize) {
    const VISITORS: usize = 8;
    let await_file = |name: &str| {
        while !Path::new(name).exists() {
            thread::sleep(Duration::from_millis(5));
        }
    };
    let arrived = Barrier::new(VISITORS + 1);
    // SAFETY: the slots and their types are those of `jni.h`.
    let visit = || unsafe {
        let vm = vm as Interface;
        let attach: extern "system" fn(Interface, *mut Interface, *mut c_void) -> i32 =
            mem::transmute(*(*vm).add(ATTACH_CURRENT_THREAD));
        let detach: extern "system" fn(Interface) -> i32 = mem::transmute(*(*vm).add(DETACH_CURRENT_THREAD));
        assert_eq!(attach(vm, &mut ptr::null_mut(), ptr::null_mut()), 0);
        arrived.wait();
        await_file("go");
        detach(vm);
    };
    await_file("come");
    thread::scope(|scope| {
        (0..VISITORS).for_each(|_| drop(scope.spawn(visit)));
        arrived.wait();
        println!("visitors come");
    });
    println!("visitors go");
}
