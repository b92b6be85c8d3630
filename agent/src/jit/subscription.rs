//! One session's use of the compilation events: switches them on, catches up, and switches them off again.

use super::counters::Counters;
use super::debug_info::Restraint;
use super::events::Events;
use crate::guard::Part;
use crate::outbox;
use crate::sampler::Task;
use crate::session::Setup;
use jni::JNIEnv;
use jvmpulse_core::event::{Event, Kind, Note};
use jvmpulse_core::units::{Span, Uptime};
use std::time::{Duration, Instant};
use std::{mem, thread};

static SUBSCRIPTION: Part = Part::new("compilation events");

/// The longest that the end of a session waits for events that the JVM still has queued.
const WAIT_FOR_BACKLOG: Duration = Duration::from_millis(200);

pub struct Subscription {
    events: &'static Events,
    restraint: Option<Restraint>,
    /// From JDK 9 the compilers start before any agent may hear of them. JDK 8 starts them after us.
    replay_is_due: bool,
    counters: Option<Counters>,
    /// How many compilations may have ended just before an attach, and been counted just after it.
    in_doubt: u64,
}

impl Subscription {
    pub fn start(setup: &mut Setup) -> Result<Subscription, String> {
        let events = Events::of(setup.jvm)?;
        let (restraint, note) = Restraint::apply(setup.jvm);
        events.enable()?;
        note.into_iter().for_each(|note| setup.note(note));
        let replay_is_due = !setup.attached && setup.jvm.release != Some(8);
        Ok(Subscription { events, restraint, replay_is_due, counters: None, in_doubt: 0 })
    }

    /// Hands itself to the sampler. The counters tell it in the end whether any event is missing.
    pub fn keep(self, setup: &mut Setup, counters: Option<Counters>) -> &'static Events {
        let in_doubt = counters.filter(|_| setup.attached).map_or(0, |counters| counters.threads());
        let events = self.events;
        setup.tasks.push(Box::new(Subscription { counters, in_doubt, ..self }));
        events
    }

    fn wait_for_backlog(&self, finished: u64) {
        let deadline = Instant::now() + WAIT_FOR_BACKLOG;
        while self.events.received() < finished && Instant::now() < deadline {
            thread::sleep(Duration::from_micros(200));
        }
    }
}

impl Task for Subscription {
    fn part(&self) -> &'static Part {
        &SUBSCRIPTION
    }

    fn period(&self) -> Span {
        Span::from_millis(if self.replay_is_due { 0 } else { 1000 })
    }

    fn run(&mut self, _: &mut JNIEnv, now: Uptime, out: &mut Vec<Event>) {
        if mem::take(&mut self.replay_is_due) {
            self.events.replay();
        }
        if let Some(message) = self.restraint.as_mut().and_then(Restraint::reason_to_end) {
            self.restraint = None;
            out.push(Event::new(now, Note { message }));
        }
    }

    fn finish(&mut self, jni: &mut JNIEnv, now: Uptime, out: &mut Vec<Event>) {
        self.run(jni, now, out);
        let finished = self.counters.as_mut().map_or(0, |counters| counters.totals().compiled);
        self.wait_for_backlog(finished);
        self.events.disable();
        self.restraint = None;
        outbox::count_dropped(
            Kind::Compilation,
            finished.saturating_sub(self.events.received() + self.in_doubt),
        );
    }
}
