//! `-agentpath`: the options are read at once, and the recording starts when the JVM has initialised.

use super::caller::Caller;
use super::{LIFECYCLE, current};
use crate::guard::Part;
use crate::jvm::jvmti::{Jvmti, sys};
use crate::jvm::{self, Jvm};
use crate::output::complain;
use crate::session;
use crate::worker::Worker;
use jni::JNIEnv;
use jni::sys::{JNI_ERR, JNI_OK, jint};
use jvmpulse_core::control::{REPLY_VARIABLE, Reply};
use jvmpulse_core::options::{self, Options, Refusal};
use jvmti_bindings::sys::jni as raw;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{env, process};

static SYMBOLS: Part = Part::new("symbols");

/// The options, and the text that they came from.
static OPTIONS: OnceLock<(Options, String)> = OnceLock::new();

static PENDING: AtomicBool = AtomicBool::new(false);

/// Whether the recording that `-agentpath` asked for is yet to start, so that no attach may take its place.
pub fn is_pending() -> bool {
    PENDING.load(Relaxed)
}

pub fn load(jvm: &'static Jvm, text: &str) -> jint {
    let options = match Options::parse(text) {
        Ok(options) => options,
        Err(Refusal::Help) => {
            print!("{}", options::help());
            process::exit(0);
        }
        Err(Refusal::Invalid(why)) => {
            complain(why);
            return JNI_ERR;
        }
    };
    if OPTIONS.set((options, text.into())).is_err() {
        complain(format!(
            "the agent is given twice; the first one records, and the options {text:?} are ignored"
        ));
        return JNI_OK;
    }
    match await_init(jvm) {
        Ok(()) => PENDING.store(true, Relaxed),
        Err(why) => give_up(&why),
    }
    // Meanwhile the JVM initialises, on one CPU. Without this thread the session's start does the same work.
    let _ = Worker::spawn(&SYMBOLS, |_| session::look_up_symbols(jvm));
    JNI_OK
}

fn await_init(jvm: &Jvm) -> Result<(), String> {
    let jvmti = Jvmti::new(jvm)?;
    jvmti.set_callbacks(|callbacks| callbacks.VMInit = Some(on_vm_init))?;
    jvmti.enable(&[sys::JVMTI_EVENT_VM_INIT])
}

unsafe extern "system" fn on_vm_init(_: *mut sys::jvmtiEnv, jni: *mut raw::JNIEnv, _: raw::jthread) {
    LIFECYCLE.run(|| {
        // SAFETY: the JVM passes this thread's JNI environment.
        let (Ok(mut jni), Some((options, text))) = (unsafe { JNIEnv::from_raw(jni.cast()) }, OPTIONS.get())
        else {
            return;
        };
        let mut current = current::lock();
        PENDING.store(false, Relaxed);
        let reply = current.start(jvm::get(), &mut jni, options, text, false);
        if let Reply::Failed(why) = &reply {
            give_up(why);
        }
        // A JVM may start long after the `jvmpulse run` whose environment it inherits has ended.
        if let Some(tool) = env::var(REPLY_VARIABLE).ok().and_then(|path| Caller::connect(&path).ok()) {
            let _ = tool.tell(&reply);
        }
    });
}

fn give_up(why: &str) {
    complain(format!("{why}; the application runs without the agent"));
}
