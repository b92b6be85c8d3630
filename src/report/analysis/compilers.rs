//! What the JIT did over time: when it warmed up, and what it threw away.

use super::run::{Place, Run};
use crate::report::series::Amounts;
use jvmpulse_core::event::{Compilation, Deoptimization};
use jvmpulse_core::summary::{Leaders, Table, Weight};
use jvmpulse_core::units::{Span, Uptime};
use serde::Serialize;
use serde_with::skip_serializing_none;
use std::collections::BTreeMap;

/// Deoptimizations further apart than this are not one storm.
const CALM: Span = Span::from_millis(60_000);
const SECOND: Span = Span::from_millis(1_000);
const MOST_KEYS: usize = 500_000;
/// Until then, many deoptimizations at once are a part of warming up.
const WARM: Uptime = Uptime(60_000_000_000);

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize)]
pub struct Deoptimized {
    pub method: String,
    pub count: u64,
    /// The most frequent.
    pub reason: Option<String>,
    pub last: Place,
    /// The most in a row, each within a minute of the one before.
    pub streak: Streak,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Streak {
    pub count: u64,
    pub from: Place,
    pub to: Place,
}

impl Streak {
    fn extend(&mut self, at: Place, goes_on: bool, longest: &mut Streak) {
        let goes_on = goes_on && self.to.run == at.run;
        *self = Streak {
            count: if goes_on { self.count + 1 } else { 1 },
            from: if goes_on { self.from } else { at },
            to: at,
        };
        if self.count > longest.count {
            *longest = *self;
        }
    }
}

#[derive(Clone, Debug, Default)]
struct History {
    count: u64,
    reasons: Table<u64, 8>,
    current: Streak,
    longest: Streak,
}

impl Weight for History {
    fn weight(&self) -> u64 {
        self.count
    }
}

#[derive(Default)]
pub struct Compilers {
    /// By the method's key and name, since overloads, and the copies in other class loaders, have one name.
    methods: Leaders<History, 4096>,
    /// The method's key for each compilation's id.
    keys: BTreeMap<u32, u32>,
    /// The most deoptimizations within a second, once the JVM was warm.
    pub wave: Streak,
    this_second: Streak,
    /// Whether the log has compilations at all, in the window or not.
    pub recorded: bool,
    pub cache_full_at: Option<Place>,
    /// Over the whole of the current run.
    compilations: Amounts,
    /// When nine tenths of the last run's compilations were done, if that was in the first half of it.
    pub warm_at: Option<Place>,
}

impl Compilers {
    pub fn compiled(&mut self, t: Uptime, row: &Compilation, run: &Run) {
        if self.keys.len() >= MOST_KEYS {
            self.keys.pop_first();
        }
        self.keys.extend(row.id.zip(row.method_key));
        self.recorded = true;
        self.compilations.add(t - run.first, t - run.first, 1);
    }

    pub fn deoptimized(&mut self, t: Uptime, row: &Deoptimization, run: &Run) {
        let at = run.place(t);
        if t >= WARM {
            self.this_second.extend(at, t - self.this_second.from.t <= SECOND, &mut self.wave);
        }
        let Some(method) = &row.method else { return };
        let key = row.id.and_then(|id| self.keys.get(&id)).unwrap_or(&0);
        let history = self.methods.row(&format!("{key} {method}"));
        history.count += 1;
        history.current.extend(at, t - history.current.to.t <= CALM, &mut history.longest);
        if let Some(reason) = &row.reason {
            *history.reasons.row(reason) += 1;
        }
    }

    pub fn end_run(&mut self, run: &Run) {
        self.keys.clear();
        let compilations = std::mem::take(&mut self.compilations);
        let (cell, mut left) = (compilations.cell(), compilations.weight() as f64 * 0.9);
        let cells = compilations.per_second().position(|rate| {
            left -= rate * cell.seconds();
            left <= 0.0
        });
        let warm_up = cells.map(|cells| Span(cell.0.saturating_mul(cells as u64 + 1)));
        let from_the_start = !run.start.attached && run.first < WARM;
        let settled = warm_up.filter(|time| from_the_start && time.0 <= (run.last - run.first).0 / 2);
        self.warm_at = settled.map(|time| run.place(run.first + time));
    }

    /// The most often deoptimized first and, among equals, the latest: it is the furthest from the warm-up.
    pub fn ranked(&self) -> Vec<Deoptimized> {
        let row = |(method, history): (&str, &History)| Deoptimized {
            method: method.split_once(' ').map_or(method, |(_, name)| name).into(),
            count: history.count,
            reason: history.reasons.iter().max_by_key(|(_, count)| **count).map(|(reason, _)| reason.into()),
            last: history.current.to,
            streak: history.longest,
        };
        let mut rows: Vec<_> = self.methods.ranked().into_iter().map(row).collect();
        rows.sort_by_key(|row| std::cmp::Reverse((row.count, row.last.axis)));
        rows
    }
}
