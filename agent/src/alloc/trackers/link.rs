//! Connects each copy of the class `jvmpulse.Agent`, whatever its loader, and keeps its `session` field current.

use super::{TRACKERS, natives};
use crate::alloc::java;
use crate::guard::{Part, lock};
use crate::jvm::jvmti::{Jvmti, jvmti_call};
use crate::sampler::{NEVER, Task};
use crate::{entry, outbox};
use jni::JNIEnv;
use jni::objects::{JClass, JStaticFieldID, JValue, WeakRef};
use jvmpulse_core::event::Event;
use jvmpulse_core::units::{Span, Uptime};
use std::sync::Mutex;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

const NO_SESSION: i32 = 0;
pub const FIRST_SESSION: i32 = NO_SESSION + 1;

static SESSION: AtomicI32 = AtomicI32::new(NO_SESSION);
static LAST_SESSION: AtomicI32 = AtomicI32::new(NO_SESSION);
/// Weak, so that an application's class loader can be unloaded.
static CLASSES: Mutex<Vec<(WeakRef, JStaticFieldID)>> = Mutex::new(Vec::new());

#[inline]
pub fn is_current(session: i32) -> bool {
    SESSION.load(Relaxed) == session
}

pub fn is_running() -> bool {
    !is_current(NO_SESSION)
}

pub fn begin_session(jni: &mut JNIEnv) -> i32 {
    let session = LAST_SESSION.fetch_add(1, Relaxed) + 1;
    SESSION.store(session, Relaxed);
    announce(jni);
    session
}

pub fn end_session(jni: &mut JNIEnv, session: i32) {
    let _ = SESSION.compare_exchange(session, NO_SESSION, Relaxed, Relaxed);
    announce(jni);
}

/// Also forgets the classes that have been unloaded.
fn announce(jni: &mut JNIEnv) {
    lock(&CLASSES).retain(|(class, field)| {
        let Ok(Some(class)) = class.upgrade_local(jni) else { return false };
        let class = jni.auto_local(JClass::from(class));
        jni.set_static_field(&class, field, JValue::Int(SESSION.load(Relaxed))).is_ok()
    });
}

/// HotSpot looks a native method up in the agents' libraries when the class's own loader does not have it.
/// The copy that records is not among those if its own attach failed, or if it was preloaded.
#[unsafe(no_mangle)]
pub extern "system" fn Java_jvmpulse_Agent_link(mut jni: JNIEnv, class: JClass) {
    type Link = extern "system" fn(JNIEnv, JClass);
    // SAFETY: that is this function's type.
    TRACKERS.run(|| match unsafe { entry::in_first_copy::<Link>(c"Java_jvmpulse_Agent_link") } {
        Some(first) => first(jni, class),
        None => link(&mut jni, &class),
    });
}

/// Connects the classes that were initialised before the library was loaded.
pub fn find_classes(jvmti: Jvmti, jni: &mut JNIEnv) {
    const INITIALIZED: i32 = 4;
    java::each_class(jvmti, jni, |jni, class| {
        let mut status = 0;
        // Looking up a field of any other class would run its initialiser, or wait for it.
        if java::signature(jvmti, class) == "Ljvmpulse/Agent;"
            // SAFETY: it is a class, and `status` is valid to write to.
            && unsafe { jvmti_call!(jvmti, GetClassStatus(class.as_raw().cast(), &mut status)) }.is_ok()
            && status & INITIALIZED != 0
        {
            link(jni, class.into());
        }
    });
}

/// The JVM lists an agent's library only when the attach has returned. A class that loads just before then
/// neither finds the agent nor was found by it.
pub struct SecondSearch(pub Option<Jvmti>);

impl Task for SecondSearch {
    fn part(&self) -> &'static Part {
        &TRACKERS
    }

    fn period(&self) -> Span {
        self.0.map_or(NEVER, |_| Span::from_millis(200))
    }

    fn run(&mut self, jni: &mut JNIEnv, _: Uptime, _: &mut Vec<Event>) {
        if let Some(jvmti) = self.0.take() {
            find_classes(jvmti, jni);
        }
    }
}

fn link(jni: &mut JNIEnv, class: &JClass) {
    if lock(&CLASSES).iter().any(|(known, _)| known.is_same_object(jni, class).unwrap_or(false)) {
        return;
    }
    let field = jni.get_static_field_id(class, "session", "I").and_then(|field| {
        jni.register_native_methods(class, &natives::methods())?;
        Ok((jni.new_weak_ref(class)?, field))
    });
    if let Ok((Some(class), field)) = field {
        lock(&CLASSES).push((class, field));
        announce(jni);
    } else {
        let _ = jni.exception_clear();
        outbox::warn("a jvmpulse jar does not match this agent, so its trackers measure nothing".into());
    }
}
