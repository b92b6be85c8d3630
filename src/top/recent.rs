//! The last few seconds of a log, second by second, for rates and sparklines.

use jvmpulse_core::units::{Span, Uptime};
use std::collections::BTreeMap;
use std::ops::RangeInclusive;

const SECOND: u64 = 1_000_000_000;

/// A rate covers the second under way and this many before it.
pub const RATE_SECONDS: u64 = 4;

/// A `T` for each of the latest `KEPT` seconds in which something happened.
#[derive(Clone, Default)]
pub struct Seconds<T, const KEPT: u64>(BTreeMap<u64, T>);

impl<T: Default, const KEPT: u64> Seconds<T, KEPT> {
    /// Shares `amount` out over the seconds of the `span` that leads up to `end`.
    pub fn spread(&mut self, end: Uptime, span: Span, amount: u64, mut add: impl FnMut(&mut T, u64)) {
        // A moment counts as the nanosecond that leads up to it.
        let end = end.0.max(1);
        let start = end.saturating_sub(span.0.max(1));
        let last = (end - 1) / SECOND;
        let up_to = |time: u64| {
            (u128::from(amount) * u128::from(time.clamp(start, end) - start) / u128::from(end - start)) as u64
        };
        for second in (start / SECOND).max(last.saturating_sub(KEPT))..=last {
            let from = second * SECOND;
            add(self.0.entry(second).or_default(), up_to(from.saturating_add(SECOND)) - up_to(from));
        }
        while self.0.len() as u64 > KEPT {
            self.0.pop_first();
        }
    }

    pub fn within(&self, window: &Window) -> impl Iterator<Item = &T> {
        self.0.range(window.seconds.clone()).map(|(_, value)| value)
    }
}

impl<const KEPT: u64> Seconds<u64, KEPT> {
    pub fn add(&mut self, end: Uptime, span: Span, amount: u64) {
        self.spread(end, span, amount, |sum, share| *sum = sum.saturating_add(share));
    }

    pub fn rate(&self, window: &Window) -> f64 {
        self.within(window).map(|amount| window.rate(*amount)).fold(0.0, |sum, rate| sum + rate)
    }

    /// The last `count` whole seconds before `now`, oldest first.
    pub fn history(&self, now: Uptime, count: usize) -> Vec<u64> {
        let second = |ago: u64| (now.0 / SECOND).checked_sub(ago).and_then(|second| self.0.get(&second));
        (1..=count as u64).rev().map(|ago| second(ago).copied().unwrap_or_default()).collect()
    }

    /// The same for a level, which stays where it was through a second without news.
    pub fn levels(&self, now: Uptime, count: usize) -> Vec<u64> {
        let level = |ago: u64| self.0.range(..=(now.0 / SECOND).checked_sub(ago)?).next_back();
        (1..=count as u64).rev().map(|ago| level(ago).map_or(0, |(_, level)| *level)).collect()
    }
}

/// The stretch that a rate covers.
pub struct Window {
    seconds: RangeInclusive<u64>,
    length: Span,
}

impl Window {
    /// It reaches no further back than `since`, where the log begins.
    pub fn up_to(end: Uptime, since: Uptime) -> Window {
        let last = end.0 / SECOND;
        let first = last.saturating_sub(RATE_SECONDS);
        Window { seconds: first..=last, length: end - since.max(Uptime(first * SECOND)) }
    }

    pub fn rate(&self, amount: u64) -> f64 {
        if self.length == Span(0) { 0.0 } else { amount as f64 / self.length.seconds() }
    }
}
