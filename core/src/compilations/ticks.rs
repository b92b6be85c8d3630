//! Time spent compiling in each tick of a stretch.

use crate::units::{Span, Uptime};
use std::collections::BTreeMap;

pub const TICK: Span = Span::from_millis(100);

/// Memory grows with the ticks in which work begins or ends, and not with the stretch's length.
pub struct Ticks {
    from: Uptime,
    to: Uptime,
    changes: BTreeMap<u64, Change>,
}

/// In nanoseconds of work.
#[derive(Default)]
struct Change {
    /// Holds for this tick and all later ones.
    lasting: f64,
    /// Holds for this tick alone.
    once: f64,
}

impl Ticks {
    pub fn new(from: Uptime, to: Uptime) -> Self {
        Self { from, to, changes: BTreeMap::new() }
    }

    /// Spreads `work` evenly from `start` to `end`. What falls outside the stretch is left out.
    pub fn add(&mut self, start: Uptime, end: Uptime, work: Span) {
        let end = end.max(start + Span(1));
        let rate = work.0 as f64 / (end - start).0 as f64;
        let (start, end) = (start.max(self.from), end.min(self.to));
        if start < end {
            self.change_rate(start, rate);
            self.change_rate(end, -rate);
        }
    }

    fn change_rate(&mut self, at: Uptime, rate: f64) {
        let offset = (at - self.from).0;
        let change = self.changes.entry(offset / TICK.0).or_default();
        change.lasting += rate * TICK.0 as f64;
        change.once -= rate * (offset % TICK.0) as f64;
    }

    /// The stretch's length, if the log ends at `last`.
    pub fn length(&self, last: Uptime) -> Span {
        last.min(self.to) - self.from
    }

    /// For each tick up to `last`, the whole percent of it spent compiling, summed over compiler threads.
    pub fn percentages(&self, last: Uptime) -> impl Iterator<Item = u64> {
        let (mut changes, mut lasting) = (self.changes.iter().peekable(), 0.0);
        (0..self.length(last).0.div_ceil(TICK.0)).map(move |tick| {
            let change = changes.next_if(|(at, _)| **at == tick).map(|(_, change)| change);
            lasting += change.map_or(0.0, |change| change.lasting);
            let work = lasting + change.map_or(0.0, |change| change.once);
            (work * 100.0 / TICK.0 as f64).round() as u64
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(millis: u64) -> Uptime {
        Uptime(Span::from_millis(millis).0)
    }

    fn percentages(from: u64, to: u64, work: &[(u64, u64, u64)]) -> Vec<u64> {
        let mut ticks = Ticks::new(at(from), at(to));
        work.iter().for_each(|&(start, end, work)| ticks.add(at(start), at(end), Span::from_millis(work)));
        ticks.percentages(at(500)).collect()
    }

    #[test]
    fn a_compilation_is_split_over_its_ticks_and_threads_add_up() {
        assert_eq!(percentages(0, 9_000, &[(70, 320, 250), (110, 150, 40)]), [30, 140, 100, 20, 0]);
    }

    #[test]
    fn ticks_count_from_the_start_of_the_stretch_and_stop_at_its_end() {
        assert_eq!(percentages(150, 300, &[(70, 320, 250)]), [100, 50]);
    }

    #[test]
    fn a_total_is_spread_evenly_over_its_interval() {
        assert_eq!(percentages(0, 300, &[(50, 250, 80)]), [20, 40, 20]);
    }
}
