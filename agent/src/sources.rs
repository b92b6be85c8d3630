//! Collects events from every source, orders and sums them. It polls, because being woken would cost a callback a
//! system call.

use crate::guard::{self, Part};
use crate::jvm::clock;
use crate::outbox;
use crate::tap::Tap;
use jvmpulse_core::event::Event;
use jvmpulse_core::summary::Summary;
use jvmpulse_core::tap::Line;
use jvmpulse_core::timeline::Timeline;
use jvmpulse_core::units::{Span, Uptime};
use std::sync::{Arc, Mutex};
use std::vec::Drain;

static TAP_READER: Part = Part::new("log tap reader");

/// The longest time between two polls. Waking with cold caches is most of what the JVM pays for us, so this is as
/// long as it can be while every event reaches the log within 200 ms.
pub const POLL: Span = Span::from_millis(170);

/// How long an event waits for earlier ones that another thread has stamped but not yet sent.
const SLACK: Span = Span::from_millis(20);

/// Makes events for the writer, without JNI.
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

pub struct Sources {
    sources: Vec<(&'static Part, Box<dyn Source>)>,
    tap: Option<Tap>,
    summary: Arc<Mutex<Summary>>,
    timeline: Timeline,
}

impl Sources {
    pub fn new(sources: Vec<Box<dyn Source>>, tap: Option<Tap>, summary: Arc<Mutex<Summary>>) -> Sources {
        let sources = sources.into_iter().map(|source| (source.part(), source)).collect();
        Sources { sources, tap, summary, timeline: Timeline::default() }
    }

    /// The events that no earlier one can follow any more.
    pub fn poll(&mut self) -> Drain<'_, Event> {
        let now = self.collect(|source, now, out| source.poll(now, out));
        let pending = self.sources.iter().filter_map(|(part, source)| part.run(|| source.pending_since())?);
        self.release(pending.fold(now - SLACK, Uptime::min))
    }

    /// All that are left, and then the summary if it is wanted.
    pub fn finish(mut self, with_summary: bool) -> Vec<Event> {
        self.collect(|source, now, out| source.finish(now, out));
        let mut last: Vec<Event> = self.release(Uptime(u64::MAX)).collect();
        last.extend(with_summary.then(|| Event::new(clock::now(), guard::lock(&self.summary).totals())));
        last
    }

    /// How long the next poll can wait.
    pub fn patience(&self) -> Span {
        self.sources.iter().filter_map(|(part, source)| part.run(|| source.patience())).fold(POLL, Span::min)
    }

    fn collect(&mut self, poll: fn(&mut dyn Source, Uptime, &mut Vec<Event>)) -> Uptime {
        let (now, out) = (clock::now(), &mut self.timeline.waiting);
        if let Some(tap) = &mut self.tap {
            TAP_READER.run(|| {
                tap.drain(|line| {
                    for (part, source) in &mut self.sources {
                        part.run(|| source.tapped(line, out));
                    }
                })
            });
        }
        for (part, source) in &mut self.sources {
            part.run(|| poll(source.as_mut(), now, out));
        }
        outbox::drain(now, out);
        now
    }

    fn release(&mut self, horizon: Uptime) -> Drain<'_, Event> {
        let events = self.timeline.release(horizon);
        let mut summary = guard::lock(&self.summary);
        events.as_slice().iter().for_each(|event| summary.add(event));
        events
    }
}
