//! The live threads, kept by ThreadStart and ThreadEnd, and the last bytes of those that have ended.
//!
//! A `JavaThread` is read in place only if its ThreadEnd is certain to reach us, which happens on the
//! thread itself before it is freed (`JavaThread::exit`) and takes the lock that a reader holds. That is so
//! for a thread whose ThreadStart we saw, and for one that `adopt` proves not to have begun its exit,
//! unless it started while ThreadEnd was being switched on.
//! Addresses are forgotten before ThreadEnd is switched off, by us or by the JVM's death.
//!
//! Nothing calls the JVM with the lock held: a debugger can suspend a thread in any such call.

use super::counter::Layout;
use super::java::{self, ThreadFields};
use crate::guard::Part;
use crate::jvm::jvmti::{Jvmti, sys};
use crate::jvm::memory::Address;
use crate::jvm::{self, Jvm};
use jni::JNIEnv;
use jni::objects::{GlobalRef, JObject};
use jvmpulse_core::alloc::threads::{Mark, Share, Tally};
use jvmti_bindings::sys::jni as raw;
use std::collections::{HashMap, HashSet};
use std::mem;
use std::sync::{LazyLock, Mutex, MutexGuard};

/// The callbacks go on after a fault, since a thread that failed to leave the roster would be read when freed.
pub static THREADS: Part = Part::new("allocation by thread");

static ROSTER: LazyLock<Mutex<Roster>> = LazyLock::new(Mutex::default);
/// Keeps a late end of one session from switching off the events of the next.
static SWITCH: Mutex<()> = Mutex::new(());

const EVENTS: [sys::jvmtiEvent; 3] =
    [sys::JVMTI_EVENT_THREAD_START, sys::JVMTI_EVENT_THREAD_END, sys::JVMTI_EVENT_VM_DEATH];

#[derive(Default)]
struct Roster {
    /// Whether ThreadEnd is on.
    watching: bool,
    /// Whether ThreadEnd has to stay off, since it would slow virtual threads.
    barred: bool,
    /// The threads that ThreadEnd may pass over.
    doubtful: HashSet<u64>,
    members: HashMap<u64, Member>,
    ended: Tally,
}

struct Member {
    thread: GlobalRef,
    address: Option<Address>,
    mark: Mark,
}

/// A live thread's new bytes.
pub struct Rise {
    pub id: u64,
    pub thread: GlobalRef,
    pub bytes: u64,
}

impl Member {
    #[inline]
    fn read(&self, layout: &Layout) -> Option<u64> {
        // SAFETY: a member is read only on the roster, so under the lock that its ThreadEnd has to take.
        self.address.map(|address| unsafe { layout.read(address) })
    }

    fn advance(&mut self, id: u64, reading: u64) -> Option<Rise> {
        let bytes = self.mark.advance(reading);
        (bytes > 0).then(|| Rise { id, thread: self.thread.clone(), bytes })
    }
}

impl Roster {
    fn will_see_the_end_of(&self, id: u64) -> bool {
        self.watching && !self.doubtful.contains(&id)
    }

    fn stop_watching(&mut self) {
        self.watching = false;
        self.members.values_mut().for_each(|member| member.address = None);
    }
}

fn roster() -> MutexGuard<'static, Roster> {
    super::lock(&ROSTER)
}

pub fn is_watching() -> bool {
    roster().watching
}

/// Switches the events on. Call `adopt` next, for the threads that run already.
pub fn watch(jvmti: Jvmti, jni: &mut JNIEnv) -> Result<(), String> {
    let _switch = SWITCH.lock();
    jvmti.set_callbacks(|callbacks| {
        callbacks.ThreadStart = Some(on_thread_start);
        callbacks.ThreadEnd = Some(on_thread_end);
        callbacks.VMDeath = Some(on_vm_death);
    })?;
    if roster().barred {
        return Ok(());
    }
    // ThreadEnd needs a JVMTI state, which a thread that starts during this call may never get. Making one for
    // it is no cure: HotSpot touches another thread's state without a lock, while that thread may be freeing it.
    let before = live_ids(jvmti, jni);
    jvmti.enable(&EVENTS[1..])?;
    let doubtful = &live_ids(jvmti, jni) - &before;
    let mut roster = roster();
    (roster.watching, roster.doubtful) = (!roster.barred, doubtful);
    drop(roster);
    jvmti.enable(&EVENTS[..1])
}

fn live_ids(jvmti: Jvmti, jni: &mut JNIEnv) -> HashSet<u64> {
    let mut ids = HashSet::new();
    java::each_thread(jvmti, jni, |jni, thread| {
        ids.extend(ThreadFields::find(jni).and_then(|fields| fields.id(jni, thread)))
    });
    ids
}

/// Switches the events off and forgets every thread.
pub fn close(jvmti: Jvmti) {
    let _switch = SWITCH.lock();
    let mut roster = roster();
    let fresh = Roster { barred: roster.barred, ..Roster::default() };
    let _dropped_without_the_lock = mem::replace(&mut *roster, fresh);
    drop(roster);
    let _ = jvmti.disable(&EVENTS);
}

/// Adds the live threads that are not yet known, whose bytes count from `mark`.
pub fn adopt(jvm: &Jvm, jvmti: Jvmti, jni: &mut JNIEnv, mark: Mark) {
    let Some(fields) = ThreadFields::find(jni) else { return };
    java::each_thread(jvmti, jni, |jni, thread| {
        let Some(id) = fields.id(jni, thread).filter(|id| !roster().members.contains_key(id)) else { return };
        let Ok(global) = jni.new_global_ref(thread) else { return };
        roster().members.entry(id).or_insert_with(|| Member { thread: global.clone(), address: None, mark });
        give_way_to_virtual_threads(jvm, jvmti, jni, thread);
        // Up to JDK 18 `Thread.exit` clears the group, and ThreadEnd comes after that. So a thread that is
        // on the roster and still has its group will yet take itself off.
        if jvm.release.is_some_and(|release| release <= 18)
            && java::thread_info(jvmti, jni, thread).is_some_and(|info| info.has_group)
        {
            let address = fields.address(jni, thread);
            let mut roster = roster();
            let address = address.filter(|_| roster.will_see_the_end_of(id));
            roster.members.entry(id).and_modify(|member| member.address = address);
        }
    });
}

/// Before JDK 25, ThreadEnd makes HotSpot build a JVMTI state for each virtual thread, under a global lock.
/// The first carrier starts before the first of them runs.
fn give_way_to_virtual_threads(jvm: &Jvm, jvmti: Jvmti, jni: &JNIEnv, thread: &JObject) {
    if jvm.release.is_some_and(|release| (19..25).contains(&release))
        && java::has_class(jvmti, jni, thread, "Ljdk/internal/misc/CarrierThread;")
    {
        let mut roster = roster();
        roster.barred = true;
        roster.stop_watching();
        drop(roster);
        let _ = jvmti.disable(&EVENTS);
    }
}

/// Reads every thread: in place where that is sound, and otherwise through `ask`, which answers for the id of
/// a live thread. Also takes the bytes of the threads that have ended.
pub fn sweep(layout: &Layout, jni: &JNIEnv, ask: impl Fn(u64) -> Option<u64>) -> (Vec<Rise>, Tally) {
    let mut changed = Vec::new();
    for (&id, member) in &roster().members {
        let reading = member.read(layout);
        if !reading.is_some_and(|reading| member.mark.covers(reading)) {
            changed.push((id, reading));
        }
    }
    // A buffer counts twice while it is being retired, so take the lower of two readings. This call waits
    // for a pause to end, since a collector retires the buffers of idle threads too.
    let _ = jni.exception_check();
    let mut rises = Vec::new();
    for (id, first) in changed {
        let Some(first) = first.or_else(|| ask(id)) else {
            let _dropped_without_the_lock = roster().members.remove(&id);
            continue;
        };
        let again = roster().members.get(&id).map(|member| (member.mark, member.read(layout)));
        if let Some((mark, second)) = again
            && !mark.covers(first)
        {
            let reading = first.min(second.or_else(|| ask(id)).unwrap_or(first));
            rises.extend(roster().members.get_mut(&id).and_then(|member| member.advance(id, reading)));
        }
    }
    (rises, mem::take(&mut roster().ended))
}

/// Runs the body of a callback about the current thread, with that thread's id.
///
/// # Safety
/// The arguments must be those that the JVM passed to a callback.
unsafe fn on_thread(
    (jvmti, jni, thread): (*mut sys::jvmtiEnv, *mut raw::JNIEnv, raw::jthread),
    body: impl FnOnce(Jvmti, &mut JNIEnv, &JObject, u64) -> Option<()>,
) {
    THREADS.attempt(|| {
        // SAFETY: the caller vouches for all three.
        let (jvmti, mut jni, thread) = unsafe {
            (Jvmti::from_raw(jvmti), JNIEnv::from_raw(jni.cast()).ok()?, JObject::from_raw(thread.cast()))
        };
        let id = ThreadFields::find(&mut jni)?.id(&mut jni, &thread)?;
        body(jvmti, &mut jni, &thread, id)
    });
}

unsafe extern "system" fn on_thread_start(
    env: *mut sys::jvmtiEnv,
    jni: *mut raw::JNIEnv,
    thread: raw::jthread,
) {
    let join = |jvmti, jni: &mut JNIEnv, thread: &JObject, id| {
        give_way_to_virtual_threads(jvm::get(), jvmti, jni, thread);
        let (address, global) = (Layout::get()?.current(jni), jni.new_global_ref(thread).ok()?);
        let mut roster = roster();
        if roster.watching {
            let address = roster.will_see_the_end_of(id).then_some(address);
            let new = || Member { thread: global.clone(), address: None, mark: Mark::ZERO };
            roster.members.entry(id).or_insert_with(new).address = address;
        }
        drop(roster);
        Some(())
    };
    // SAFETY: the JVM passed them.
    unsafe { on_thread((env, jni, thread), join) }
}

unsafe extern "system" fn on_thread_end(
    env: *mut sys::jvmtiEnv,
    jni: *mut raw::JNIEnv,
    thread: raw::jthread,
) {
    let leave = |jvmti, jni: &mut JNIEnv, _: &JObject, id| {
        let mut member = roster().members.remove(&id)?;
        let bytes = member.mark.advance(Layout::get()?.read_own(jni, &mut 0));
        let name = java::thread_info(jvmti, jni, &JObject::null()).map(|info| info.name).unwrap_or_default();
        roster().ended.add(Share { bytes, id, name, exited: true });
        Some(())
    };
    // SAFETY: the JVM passed them.
    unsafe { on_thread((env, jni, thread), leave) }
}

/// The session has ended by now, unless its sampler is stuck.
unsafe extern "system" fn on_vm_death(_: *mut sys::jvmtiEnv, _: *mut raw::JNIEnv) {
    THREADS.attempt(|| roster().stop_watching());
}
