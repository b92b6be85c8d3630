//! The live threads, kept by ThreadStart and ThreadEnd, and the last bytes of those that have ended.
//!
//! A `JavaThread` is read in place only if its ThreadEnd is certain to reach us, which happens on the
//! thread itself before it is freed (`JavaThread::exit`) and takes the lock that a reader holds. HotSpot makes
//! that certain only for a thread that starts while ThreadEnd is on. Any other is read in a way that
//! survives a fault, and its reading counts only if the thread is still alive afterwards.
//!
//! Nothing calls the JVM with the lock held: a debugger can suspend a thread in any such call.

use super::counter::{Layout, WildReader};
use super::java::{self, ThreadFields};
use crate::guard::{self, Part};
use crate::jvm::jvmti::{Jvmti, sys};
use crate::jvm::memory::Address;
use crate::jvm::{self, Jvm};
use indexmap::IndexMap;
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

const ENDS: [sys::jvmtiEvent; 2] = [sys::JVMTI_EVENT_THREAD_END, sys::JVMTI_EVENT_VM_DEATH];
const STARTS: [sys::jvmtiEvent; 1] = [sys::JVMTI_EVENT_THREAD_START];

#[derive(Default)]
struct Roster {
    /// Whether ThreadEnd is on.
    watching: bool,
    /// Whether ThreadEnd has to stay off, since it would slow virtual threads.
    barred: bool,
    /// Dense, so that a sweep has many threads' cache misses in flight at once.
    members: IndexMap<u64, Member>,
    ended: Tally,
}

struct Member {
    thread: GlobalRef,
    address: Address,
    /// Whether its ThreadEnd is certain to reach us.
    is_watched: bool,
    mark: Mark,
}

/// A live thread's new bytes.
pub struct Rise {
    pub id: u64,
    pub thread: GlobalRef,
    pub bytes: u64,
}

impl Roster {
    /// Call this before ThreadEnd is switched off, by us or by the JVM's death.
    fn stop_watching(&mut self) {
        self.watching = false;
        self.members.values_mut().for_each(|member| member.is_watched = false);
    }
}

fn roster() -> MutexGuard<'static, Roster> {
    guard::lock(&ROSTER)
}

pub fn is_watching() -> bool {
    roster().watching
}

/// Switches the events on, and adopts the threads that run already, whose bytes count from `mark`.
pub fn watch(jvm: &Jvm, jvmti: Jvmti, jni: &mut JNIEnv, mark: Mark) -> Result<(), String> {
    let _switch = SWITCH.lock();
    jvmti.set_callbacks(|callbacks| {
        callbacks.ThreadStart = Some(on_thread_start);
        callbacks.ThreadEnd = Some(on_thread_end);
        callbacks.VMDeath = Some(on_vm_death);
    })?;
    if !roster().barred {
        jvmti.enable(&ENDS)?;
        // So that every thread that is new to ThreadStart has started with ThreadEnd on.
        adopt(jvm, jvmti, jni, mark);
    }
    let mut roster = roster();
    roster.watching = !roster.barred;
    let watching = roster.watching;
    drop(roster);
    if watching {
        jvmti.enable(&STARTS)?;
    }
    adopt(jvm, jvmti, jni, mark);
    Ok(())
}

/// Switches the events off and forgets every thread.
pub fn close(jvmti: Jvmti) {
    let _switch = SWITCH.lock();
    let mut roster = roster();
    let fresh = Roster { barred: roster.barred, ..Roster::default() };
    let _dropped_without_the_lock = mem::replace(&mut *roster, fresh);
    drop(roster);
    switch_off(jvmti);
}

fn switch_off(jvmti: Jvmti) {
    let _ = jvmti.disable(&STARTS).and(jvmti.disable(&ENDS));
}

/// Adds the live threads that are not yet known, whose bytes count from `mark`, and forgets the dead ones.
pub fn adopt(jvm: &Jvm, jvmti: Jvmti, jni: &mut JNIEnv, mark: Mark) {
    let Some(fields) = ThreadFields::get() else { return };
    let mut live = HashSet::new();
    java::each_thread(jvmti, jni, |jni, thread| {
        let Some(id) = fields.id(jni, thread) else { return };
        live.insert(id);
        if roster().members.contains_key(&id) {
            return;
        }
        let Some((address, global)) = fields.address(jni, thread).zip(jni.new_global_ref(thread).ok()) else {
            return;
        };
        let new = || Member { thread: global.clone(), address, is_watched: false, mark };
        roster().members.entry(id).or_insert_with(new);
        give_way_to_virtual_threads(jvm, jvmti, jni, thread);
    });
    // No thread at all means that the JVM did not answer.
    let is_dead =
        |id: &u64, member: &mut Member| !(member.is_watched || live.is_empty() || live.contains(id));
    let _dropped_without_the_lock: Vec<_> = roster().members.extract_if(.., is_dead).collect();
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
        switch_off(jvmti);
    }
}

/// Reads every thread, and takes the bytes of those that have ended.
pub fn sweep(layout: &Layout, reader: &WildReader, jni: &mut JNIEnv) -> (Vec<Rise>, Tally) {
    let first = risen(layout, reader, roster().members.iter());
    // A buffer counts twice while it is being retired, so take the lower of two readings. This call waits
    // for a pause to end, since a collector retires the buffers of idle threads too.
    let _ = jni.exception_check();
    let second = {
        let roster = roster();
        risen(layout, reader, first.keys().filter_map(|id| roster.members.get_key_value(id)))
    };
    let rises =
        second.into_iter().filter_map(|(id, reading)| advance(jni, id, reading.min(first[&id]))).collect();
    (rises, mem::take(&mut roster().ended))
}

/// By id, the readings that are above their members' marks.
fn risen<'a>(
    layout: &Layout,
    reader: &WildReader,
    members: impl Iterator<Item = (&'a u64, &'a Member)>,
) -> HashMap<u64, u64> {
    let (mut risen, mut unwatched) = (HashMap::new(), Vec::new());
    let mut note = |(&id, member): (&u64, &Member), reading| {
        if !member.mark.covers(reading) {
            risen.insert(id, reading);
        }
    };
    for (id, member) in members {
        if member.is_watched {
            // SAFETY: members are lent only by the roster, so under the lock that its ThreadEnd has to take.
            note((id, member), unsafe { layout.read(member.address) });
        } else {
            unwatched.push((member.address, (id, member)));
        }
    }
    layout.read_wild(reader, &unwatched, |entry, reading| note(*entry, reading));
    risen
}

fn advance(jni: &mut JNIEnv, id: u64, reading: u64) -> Option<Rise> {
    let thread = roster().members.get(&id)?.thread.clone();
    // Otherwise the reading may be of freed memory.
    ThreadFields::get()?.is_alive(jni, &thread).then_some(())?;
    let bytes = roster().members.get_mut(&id)?.mark.advance(reading);
    Some(Rise { id, thread, bytes })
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
        let id = ThreadFields::get()?.id(&mut jni, &thread)?;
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
            let new = || Member { thread: global.clone(), address, is_watched: true, mark: Mark::ZERO };
            // One that was adopted on its way here counts from its start too.
            roster.members.entry(id).or_insert_with(new).mark.advance(0);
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
        let mut member = roster().members.swap_remove(&id)?;
        let bytes = member.mark.advance(Layout::get()?.read_own(jni, &mut 0));
        let name = java::thread_name(jvmti, jni, &JObject::null());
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
