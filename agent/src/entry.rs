//! The JVM's ways in: loading the agent, and the start and end of the JVM's life.

use crate::guard::Part;
use crate::jvm::jvmti::{Jvmti, sys};
use crate::jvm::{self, Jvm};
use crate::output::complain;
use crate::session::Session;
use jni::JNIEnv;
use jni::sys::{JNI_ERR, JNI_OK, JavaVM, jint};
use jvmpulse_core::options::{self, Options, Refusal};
use jvmti_bindings::sys::jni as raw;
use std::ffi::{CStr, c_char, c_void};
use std::sync::{Mutex, OnceLock};

static LIFECYCLE: Part = Part::new("lifecycle");
static STARTUP_OPTIONS: OnceLock<Options> = OnceLock::new();
static SESSION: Mutex<Option<Session>> = Mutex::new(None);

/// # Safety
/// Only the JVM calls this, with its own `vm` and a C string or null.
#[unsafe(no_mangle)]
pub unsafe extern "system" fn Agent_OnLoad(vm: *mut JavaVM, options: *const c_char, _: *mut c_void) -> jint {
    let status = LIFECYCLE.run(|| {
        // SAFETY: the JVM passes a C string that outlives this call.
        let text = (!options.is_null()).then(|| unsafe { CStr::from_ptr(options) }.to_string_lossy());
        let options = match Options::parse(&text.unwrap_or_default()) {
            Ok(options) => options,
            Err(Refusal::Help) => {
                print!("{}", options::help());
                std::process::exit(0);
            }
            Err(Refusal::Invalid(why)) => {
                complain(why);
                return JNI_ERR;
            }
        };
        // SAFETY: `vm` is the JVM that is loading us.
        if let Err(why) = load(unsafe { jvm::connect(vm) }, options) {
            complain(format!("{why}; the application runs without the agent"));
        }
        JNI_OK
    });
    status.unwrap_or(JNI_OK)
}

fn load(jvm: &'static Jvm, options: Options) -> Result<(), String> {
    STARTUP_OPTIONS.set(options).map_err(|_| "this JVM has the agent already")?;
    let jvmti = Jvmti::new(jvm)?;
    jvmti.set_callbacks(|callbacks| {
        callbacks.VMInit = Some(on_vm_init);
        callbacks.VMDeath = Some(on_vm_death);
    })?;
    jvmti.enable(&[sys::JVMTI_EVENT_VM_INIT, sys::JVMTI_EVENT_VM_DEATH])?;
    STARTUP_OPTIONS.get().inspect(|options| Session::prepare(jvm, options));
    Ok(())
}

unsafe extern "system" fn on_vm_init(_: *mut sys::jvmtiEnv, jni: *mut raw::JNIEnv, _: raw::jthread) {
    LIFECYCLE.run(|| {
        // SAFETY: the JVM passes this thread's JNI environment.
        let (Ok(mut jni), Some(options)) = (unsafe { JNIEnv::from_raw(jni.cast()) }, STARTUP_OPTIONS.get())
        else {
            return;
        };
        match Session::start(jvm::get(), &mut jni, options, false) {
            Ok(session) => *SESSION.lock().unwrap() = Some(session),
            Err(why) => complain(format!("{why}; the application runs without the agent")),
        }
    });
}

unsafe extern "system" fn on_vm_death(_: *mut sys::jvmtiEnv, _: *mut raw::JNIEnv) {
    LIFECYCLE.run(|| {
        let session = SESSION.lock().unwrap().take();
        session.map(Session::stop)
    });
}
