//! The two callbacks that run inside every pause. They read and enqueue: no JNI, allocation, lock or I/O.

use super::managers::MAX_MANAGERS;
use super::probe::Probe;
use super::queue::{Batch, Queue};
use crate::guard::Part;
use crate::jvm::Jvm;
use crate::jvm::jvmti::{Jvmti, sys};
use crate::outbox;
use crate::sampler::Task;
use jni::JNIEnv;
use jvmpulse_core::event::{Event, Kind};
use jvmpulse_core::gc::{Edge, Input};
use jvmpulse_core::units::Uptime;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Room for some 10,000 pauses between two polls: more than the output's backlog holds, for when a write hangs.
pub const BATCH: usize = 32 * 1024;

/// Finish first: a Finish without its Start is ignored, but a Start without its Finish would stay open.
const EVENTS: [sys::jvmtiEvent; 2] =
    [sys::JVMTI_EVENT_GARBAGE_COLLECTION_FINISH, sys::JVMTI_EVENT_GARBAGE_COLLECTION_START];

static CALLBACKS: Part = Part::new("GC callbacks");
static WATCH: OnceLock<Result<Watch, String>> = OnceLock::new();

/// Made once and never freed, since a callback may outlast a session.
pub struct Watch {
    jvmti: Jvmti,
    pub probe: Probe,
    pub queue: Queue<Input>,
    /// Each manager's last collection that a callback has read.
    pub seen: [AtomicU64; MAX_MANAGERS],
}

pub fn watch(jvm: &Jvm) -> Result<&'static Watch, String> {
    let watch = WATCH.get_or_init(|| {
        let jvmti = Jvmti::new(jvm)?;
        jvmti
            .add_capabilities(|capabilities| capabilities.set_can_generate_garbage_collection_events(true))?;
        jvmti.set_callbacks(|callbacks| {
            callbacks.GarbageCollectionStart = Some(on_start);
            callbacks.GarbageCollectionFinish = Some(on_finish);
        })?;
        Ok(Watch {
            jvmti,
            probe: Probe::find(jvm),
            queue: Queue::new(Batch::with_capacity(BATCH)),
            seen: Default::default(),
        })
    });
    watch.as_ref().map_err(String::clone)
}

extern "system" fn on_start(_: *mut sys::jvmtiEnv) {
    CALLBACKS.run(|| record(Edge::Start));
}

extern "system" fn on_finish(_: *mut sys::jvmtiEnv) {
    CALLBACKS.run(|| record(Edge::Finish));
}

fn record(edge: Edge) {
    let Some(Ok(watch)) = WATCH.get() else { return };
    let queued = watch.queue.push(1 + MAX_MANAGERS, |items| {
        // SAFETY: the JVM posts both events on its VM thread, at a safepoint.
        items.push(Input::Sample(unsafe { watch.probe.in_pause(edge) }));
        for (manager, seen) in watch.probe.managers.iter().zip(&watch.seen) {
            if let Some(completion) = manager.completed_since(seen.load(Relaxed)) {
                seen.store(completion.index, Relaxed);
                items.push(Input::Completion(completion));
            }
        }
    });
    if !queued {
        watch.count_lost(edge);
    }
}

impl Watch {
    pub fn enable(&self) -> Result<(), String> {
        self.jvmti.enable(&EVENTS)
    }

    #[cold]
    fn count_lost(&self, edge: Edge) {
        let (mut pauses, mut cycles) = (0, 0);
        for (manager, seen) in self.probe.managers.iter().zip(&self.seen) {
            let index = manager.completed();
            *(if manager.counts_cycles() { &mut cycles } else { &mut pauses }) +=
                index.saturating_sub(seen.swap(index, Relaxed));
        }
        outbox::count_dropped(Kind::Cycle, cycles);
        if edge == Edge::Finish {
            outbox::count_dropped(Kind::Pause, pauses.max(1));
        }
    }
}

/// Switches the events off when the session ends, which only a thread attached to the JVM may do.
pub struct Detach(pub &'static Watch);

impl Task for Detach {
    fn part(&self) -> &'static Part {
        static DETACH: Part = Part::new("GC detach");
        &DETACH
    }

    /// The others allocate as they finish, which may cause one more pause.
    fn finishes_last(&self) -> bool {
        true
    }

    fn finish(&mut self, _: &mut JNIEnv, _: Uptime, _: &mut Vec<Event>) {
        let _ = self.0.jvmti.disable(&[EVENTS[1], EVENTS[0]]);
    }
}
