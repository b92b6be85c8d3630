//! The thread that collects events from every source, orders and sums them, and hands them to the output.
//! It is not attached to the JVM, so it keeps running during a pause. It polls, because waking it would
//! cost a callback a system call.

use crate::guard::{self, Part};
use crate::jvm::clock;
use crate::outbox;
use crate::output::Output;
use crate::tap::Tap;
use crate::worker::{Reserved, Stop, Worker};
use jvmpulse_core::event::Event;
use jvmpulse_core::summary::Summary;
use jvmpulse_core::tap::Line;
use jvmpulse_core::timeline::Timeline;
use jvmpulse_core::units::{Span, Uptime};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Instant;

pub static WRITER: Part = Part::new("writer");
static TAP_READER: Part = Part::new("log tap reader");

/// The longest time between two polls. Waking with cold caches is most of what the JVM pays for us, so this is as long as it can be
/// while every event reaches the log within 200 ms.
pub const POLL: Span = Span::from_millis(160);

/// How long an event waits for earlier ones that another thread has stamped but not yet sent.
const SLACK: Span = Span::from_millis(20);

/// Makes events on the writer's thread, without JNI.
pub trait Source: Send {
    fn part(&self) -> &'static Part;

    /// Receives each line of HotSpot's log that any source asked for, just before a poll.
    fn tapped(&mut self, _line: &Line, _out: &mut Vec<Event>) {}

    fn poll(&mut self, now: Uptime, out: &mut Vec<Event>);

    /// The last poll, at exit or detach. It also undoes what the source switched on in the JVM.
    fn finish(&mut self, now: Uptime, out: &mut Vec<Event>) {
        self.poll(now, out);
    }

    /// The start of something under way, whose event belongs before all that follows it.
    fn pending_since(&self) -> Option<Uptime> {
        None
    }

    /// How long the source can wait for its next poll.
    fn patience(&self) -> Span {
        POLL
    }
}

pub struct Writer {
    pub sources: Vec<Box<dyn Source>>,
    pub tap: Option<Tap>,
    pub summary: Arc<Mutex<Summary>>,
    pub output: Output,
    /// Set if the process ends without the JVM shutting down. Such a log has no summary.
    pub cut_short: Arc<AtomicBool>,
    pub _open: outbox::Open,
}

impl Writer {
    pub fn start(self, thread: Reserved) -> Worker {
        thread.start(move |stop| self.run(&stop))
    }

    fn run(mut self, stop: &Stop) {
        let mut timeline = Timeline::default();
        while stop.sleep(self.patience().into()) {
            let now = self.collect(&mut timeline.waiting, |source, now, out| source.poll(now, out));
            let pending =
                self.sources.iter().filter_map(|source| source.part().run(|| source.pending_since())?);
            let events = timeline.release(pending.fold(now - SLACK, Uptime::min));
            self.sum_up(&events);
            self.output.write(events);
        }
        self.collect(&mut timeline.waiting, |source, now, out| source.finish(now, out));
        let mut last = timeline.release(Uptime(u64::MAX));
        self.sum_up(&last);
        if !self.cut_short.load(Relaxed) {
            let totals = guard::lock(&self.summary).totals();
            last.push(Event::new(clock::now(), totals));
        }
        self.output.close(last, stop.deadline().unwrap_or_else(Instant::now));
    }

    fn patience(&self) -> Span {
        self.sources.iter().filter_map(|source| source.part().run(|| source.patience())).fold(POLL, Span::min)
    }

    fn collect(
        &mut self,
        out: &mut Vec<Event>,
        poll: fn(&mut dyn Source, Uptime, &mut Vec<Event>),
    ) -> Uptime {
        let now = clock::now();
        if let Some(tap) = &mut self.tap {
            TAP_READER.run(|| {
                tap.drain(|line| {
                    for source in &mut self.sources {
                        source.part().run(|| source.tapped(line, out));
                    }
                })
            });
        }
        for source in &mut self.sources {
            source.part().run(|| poll(source.as_mut(), now, out));
        }
        outbox::drain(now, out);
        now
    }

    fn sum_up(&self, events: &[Event]) {
        if !events.is_empty() {
            let mut summary = guard::lock(&self.summary);
            events.iter().for_each(|event| summary.add(event));
        }
    }
}
