//! Follows virtual threads that have scopes open. Such a thread has no counter of its own, so its bytes are
//! what its carriers allocate between a mount and an unmount. Those events slow every virtual thread, so they
//! are on only from the first such scope until a spell has passed without any.

use super::local::{self, Guest};
use super::{TRACKERS, link};
use crate::alloc::java::ThreadFields;
use crate::guard::{Part, lock};
use crate::jvm::jvmti::{Jvmti, jvmti_call, sys};
use crate::outbox;
use crate::sampler::Task;
use jni::JNIEnv;
use jni::objects::JObject;
use jvmpulse_core::event::Event;
use jvmpulse_core::units::{Span, Uptime};
use jvmti_bindings::sys::jni as raw;
use std::collections::HashMap;
use std::ffi::CStr;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{LazyLock, Mutex, OnceLock};
use std::{mem, ptr, slice};

const SPELL: Span = Span::from_millis(2000);
/// How many virtual threads may have scopes open at once.
const MAX_GUESTS: usize = 1 << 22;

/// The environment, while a session allows the events. Held while they are switched.
static ALLOWED: Mutex<Option<Jvmti>> = Mutex::new(None);
static EVENTS: OnceLock<Result<[sys::jvmtiEvent; 3], String>> = OnceLock::new();
static ON: AtomicBool = AtomicBool::new(false);
static USED: AtomicBool = AtomicBool::new(false);
static TICKETS: AtomicUsize = AtomicUsize::new(0);
/// By thread id, in several tables so that carriers seldom meet.
static UNMOUNTED: LazyLock<[Mutex<HashMap<u64, Guest>>; 32]> = LazyLock::new(Default::default);

/// While one exists, the events stay on.
pub struct Ticket(());

impl Ticket {
    pub fn take() -> Option<Ticket> {
        // Counted before `ON` is read, while `Switch::run` clears `ON` before it reads the count.
        let (earlier, ticket) = (TICKETS.fetch_add(1, SeqCst), Ticket(()));
        (earlier < MAX_GUESTS && (ON.load(SeqCst) || switch_on())).then_some(ticket)
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        if !USED.load(Relaxed) {
            USED.store(true, Relaxed);
        }
        TICKETS.fetch_sub(1, SeqCst);
    }
}

#[cold]
fn switch_on() -> bool {
    let allowed = lock(&ALLOWED);
    let Some(jvmti) = *allowed else { return false };
    let events = EVENTS.get_or_init(|| {
        prepare(jvmti)
            .inspect_err(|why| outbox::warn(format!("scopes on virtual threads are not measured: {why}")))
    });
    let on = ON.load(SeqCst) || events.as_ref().is_ok_and(|events| jvmti.enable(events).is_ok());
    ON.store(on, SeqCst);
    on
}

fn switch_off(jvmti: Jvmti) {
    if let Some(Ok(events)) = EVENTS.get() {
        let _ = jvmti.disable(events);
        UNMOUNTED.iter().for_each(|table| *lock(table) = HashMap::new());
    }
}

type Callback = unsafe extern "system" fn(*mut sys::jvmtiEnv, *mut raw::JNIEnv, raw::jthread);

fn prepare(jvmti: Jvmti) -> Result<[sys::jvmtiEvent; 3], String> {
    jvmti.add_capabilities(|capabilities| capabilities.set_can_support_virtual_threads(true))?;
    jvmti.set_callbacks(|callbacks| callbacks.VirtualThreadEnd = Some(on_end))?;
    let (mut count, mut array) = (0, ptr::null_mut());
    // SAFETY: on success the JVM has written an array of that length. It is small, and we keep it.
    let extensions = unsafe {
        jvmti_call!(jvmti, GetExtensionEvents(&mut count, &mut array))?;
        if array.is_null() { &[] } else { slice::from_raw_parts(array, count as usize) }
    };
    let extension = |id: &CStr, callback: Callback| {
        // SAFETY: each id is a C string.
        let found = extensions.iter().find(|extension| unsafe { CStr::from_ptr(extension.id) } == id);
        let index = found.ok_or_else(|| format!("this JVM lacks {id:?}"))?.extension_event_index;
        // SAFETY: HotSpot passes these three pointers, which Linux's calling conventions put in the same
        // registers whether or not the function is variadic.
        unsafe {
            let callback = mem::transmute::<Callback, sys::jvmtiExtensionEvent>(callback);
            jvmti_call!(jvmti, SetExtensionEventCallback(index, Some(callback)))
                .map(|()| index as sys::jvmtiEvent)
        }
    };
    Ok([
        extension(c"com.sun.hotspot.events.VirtualThreadMount", on_mount)?,
        extension(c"com.sun.hotspot.events.VirtualThreadUnmount", on_unmount)?,
        sys::JVMTI_EVENT_VIRTUAL_THREAD_END,
    ])
}

fn table_of(id: u64) -> &'static Mutex<HashMap<u64, Guest>> {
    &UNMOUNTED[id as usize % UNMOUNTED.len()]
}

/// Hands `then` the scopes that a virtual thread had open when it was unmounted.
///
/// # Safety
/// The pointers must be those that the JVM passed to a callback.
unsafe fn claim(
    jni: *mut raw::JNIEnv,
    thread: raw::jthread,
    then: impl FnOnce(&mut local::Local, &JNIEnv, Guest),
) {
    if TICKETS.load(Relaxed) > 0 {
        TRACKERS.run(|| {
            // SAFETY: the caller vouches for both.
            let (mut jni, thread) =
                unsafe { (JNIEnv::from_raw(jni.cast()).ok()?, JObject::from_raw(thread.cast())) };
            let id = ThreadFields::get()?.id(&mut jni, &thread)?;
            let guest =
                lock(table_of(id)).remove(&id).filter(|guest| link::is_current(guest.caller.session))?;
            local::with(|local| then(local, &jni, guest))
        });
    }
}

unsafe extern "system" fn on_mount(_: *mut sys::jvmtiEnv, jni: *mut raw::JNIEnv, thread: raw::jthread) {
    // SAFETY: the JVM passed them.
    unsafe { claim(jni, thread, local::Local::mount) }
}

unsafe extern "system" fn on_unmount(_: *mut sys::jvmtiEnv, jni: *mut raw::JNIEnv, _: raw::jthread) {
    TRACKERS.run(|| {
        // SAFETY: the JVM passes this thread's JNI environment.
        let jni = unsafe { JNIEnv::from_raw(jni.cast()) }.ok()?;
        let guest = local::unmount(&jni).filter(|guest| link::is_current(guest.caller.session))?;
        let id = guest.caller.virtual_thread;
        lock(table_of(id)).insert(id, guest)
    });
}

/// Follows the thread's last unmount.
unsafe extern "system" fn on_end(_: *mut sys::jvmtiEnv, jni: *mut raw::JNIEnv, thread: raw::jthread) {
    // SAFETY: the JVM passed them.
    unsafe { claim(jni, thread, |local, _, guest| local.abandon(guest)) }
}

/// Switches the events off when they are no longer needed.
pub struct Switch(Jvmti);

impl Switch {
    pub fn allow(jvmti: Jvmti) -> Switch {
        *lock(&ALLOWED) = Some(jvmti);
        Switch(jvmti)
    }
}

impl Task for Switch {
    fn part(&self) -> &'static Part {
        &TRACKERS
    }

    fn period(&self) -> Span {
        SPELL
    }

    fn run(&mut self, _: &mut JNIEnv, _: Uptime, _: &mut Vec<Event>) {
        let _switching = lock(&ALLOWED);
        if !USED.swap(false, Relaxed) && ON.swap(false, SeqCst) {
            if TICKETS.load(SeqCst) > 0 {
                ON.store(true, SeqCst);
            } else {
                switch_off(self.0);
            }
        }
    }

    fn finish(&mut self, _: &mut JNIEnv, _: Uptime, _: &mut Vec<Event>) {
        let mut allowed = lock(&ALLOWED);
        *allowed = None;
        if ON.swap(false, SeqCst) {
            switch_off(self.0);
        }
    }
}
