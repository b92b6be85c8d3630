//! The one thread of ours that is attached to the JVM. It runs periodic tasks that need JNI.
//! A JNI call waits for a pause to end, so nothing that must go on during one belongs here.

use crate::guard::Part;
use crate::jvm::{Jvm, clock};
use crate::outbox;
use crate::worker::{Reserved, Stop, Worker};
use jni::JNIEnv;
use jvmpulse_core::event::Event;
use jvmpulse_core::units::{Span, Uptime};
use std::time::Duration;

pub static SAMPLER: Part = Part::new("sampler");

/// Attaching fails while the heap is full, and each try then costs a collection.
const NEXT_ATTACH: Duration = Duration::from_secs(30);

pub const NEVER: Span = Span(u64::MAX);

pub trait Task: Send {
    fn part(&self) -> &'static Part;

    /// The time between two runs. A task that only has something to undo at the end needs neither.
    fn period(&self) -> Span {
        NEVER
    }

    fn run(&mut self, _jni: &mut JNIEnv, _now: Uptime, _out: &mut Vec<Event>) {}

    /// The last run, at exit or detach. It also undoes what the task switched on in the JVM.
    fn finish(&mut self, jni: &mut JNIEnv, now: Uptime, out: &mut Vec<Event>) {
        self.run(jni, now, out);
    }

    /// Whether its `finish` has to follow the others'.
    fn finishes_last(&self) -> bool {
        false
    }
}

pub fn start(thread: Reserved, jvm: &'static Jvm, mut tasks: Vec<Box<dyn Task>>) -> Worker {
    thread.start(move |stop| {
        let mut attach =
            || jvm.as_daemon(c"jvmpulse-sampler", |jni| sample(jni, &mut tasks, &stop)).is_some();
        if !attach() {
            outbox::warn(
                "the JVM refused the sampler thread, so nothing is sampled until it accepts it".into(),
            );
            // The try after the stop is for the tasks' sake, which have things to switch off.
            while stop.sleep(NEXT_ATTACH) & !attach() {}
        }
    })
}

fn sample(jni: &mut JNIEnv, tasks: &mut [Box<dyn Task>], stop: &Stop) {
    let started = clock::now();
    let mut due: Vec<Uptime> = tasks.iter().map(|task| started + task.period()).collect();
    while stop.sleep(due.iter().min().map_or(NEVER, |due| *due - clock::now()).into()) {
        for (task, due) in tasks.iter_mut().zip(&mut due) {
            let now = clock::now();
            if *due <= now {
                call(jni, |jni, out| task.part().run(|| task.run(jni, now, out)));
                // Runs that a long pause swallowed are not made up for.
                *due = Some(*due + task.period()).filter(|next| *next > now).unwrap_or(now + task.period());
            }
        }
    }
    tasks.sort_by_key(|task| task.finishes_last());
    for task in tasks {
        call(jni, |jni, out| task.part().attempt(|| task.finish(jni, clock::now(), out)));
    }
}

/// Runs one step of a task, frees its local references and sends its events.
fn call(jni: &mut JNIEnv, step: impl FnOnce(&mut JNIEnv, &mut Vec<Event>) -> Option<()>) {
    let mut events = Vec::new();
    let _ = jni.with_local_frame(16, |jni| jni::errors::Result::Ok(step(jni, &mut events)));
    let _ = jni.exception_clear();
    events.into_iter().for_each(outbox::send);
}
