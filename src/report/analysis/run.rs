//! One run of a JVM within a log, and the stretch of it that was asked for.

use jvmpulse_core::event::Start;
use jvmpulse_core::units::{Bytes, Span, Uptime, WallTime};
use serde::Serialize;
use serde_with::skip_serializing_none;
use std::fmt;
use std::ops::RangeInclusive;
use std::time::Duration;

pub struct Run {
    /// Counts from 1.
    pub number: u32,
    pub start: Start,
    pub window: RangeInclusive<Uptime>,
    /// What the log covers of this run so far.
    pub first: Uptime,
    pub last: Uptime,
    /// Where the run before ended on the charts' axis, which lays the runs end to end.
    pub follows: Option<Uptime>,
}

/// A moment in a log that may hold several runs.
#[skip_serializing_none]
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Place {
    pub run: u32,
    pub t: Uptime,
    pub time: Option<WallTime>,
    #[serde(skip)]
    pub axis: Uptime,
}

impl Place {
    pub fn after(self, span: Span) -> Place {
        let time = self.time.and_then(|time| time.0.checked_add(Duration::from(span)).ok()).map(WallTime);
        Place { run: self.run, t: self.t + span, time, axis: self.axis + span }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.t)?;
        if self.run > 1 { write!(f, " of run {}", self.run) } else { Ok(()) }
    }
}

impl Run {
    pub fn place(&self, t: Uptime) -> Place {
        let zero = Place { run: self.number, time: self.start.time, ..Place::default() };
        Place { axis: self.axis(t), ..zero.after(t - Uptime(0)) }
    }

    pub fn axis(&self, t: Uptime) -> Uptime {
        self.follows.map_or(t, |earlier| earlier + (t - self.clamp(self.first)))
    }

    /// The nearest moment in the window.
    pub fn clamp(&self, t: Uptime) -> Uptime {
        t.max(*self.window.start()).min(*self.window.end())
    }

    pub fn touches(&self, from: Uptime, to: Uptime) -> bool {
        from.max(*self.window.start()) <= to.min(*self.window.end())
    }

    pub fn overlap(&self, from: Uptime, to: Uptime) -> Span {
        self.clamp(to) - self.clamp(from)
    }

    /// The window's part of bytes that were allocated in the `interval` before `t`, taken to be even.
    pub fn share(&self, bytes: Bytes, interval: Span, t: Uptime) -> Bytes {
        match t - (t - interval) {
            Span(0) if self.window.contains(&t) => bytes,
            Span(0) => Bytes(0),
            whole => {
                let inside = self.overlap(t - interval, t);
                Bytes((u128::from(bytes.0) * u128::from(inside.0) / u128::from(whole.0)) as u64)
            }
        }
    }
}
