//! Allocation that is known from the heap's figures, G1's cycles, and trackers.

use super::run::Run;
use jvmpulse_core::event::{Collector, G1Cycle, Heap, Tracker, TrackerTotals};
use jvmpulse_core::summary::{add_to, clip};
use jvmpulse_core::units::{Bytes, Span, Uptime};
use serde::Serialize;
use serde_with::skip_serializing_none;
use std::collections::BTreeMap;

const MOST_TRACKERS: usize = 16_384;

/// What the heap grew by between collections, for a log that has no allocation records.
#[derive(Default)]
pub struct HeapGrowth {
    pub bytes: Option<Bytes>,
    /// The time that `bytes` covers.
    pub time: Span,
    /// What is allocated during a concurrent cycle is missed.
    pub lower_bound: bool,
    previous: Option<(Uptime, Bytes)>,
}

impl HeapGrowth {
    pub fn collected(&mut self, start: Uptime, end: Uptime, heap: Heap, run: &Run) {
        if let Some((since, used)) = self.previous.replace((end, heap.after))
            && since <= start
            && run.touches(since, end)
        {
            add_to(&mut self.bytes, Some(run.share(heap.before - used, start - since, start)));
            self.time += run.overlap(since, end);
            self.lower_bound |=
                matches!(run.start.collector, Some(Collector::Z | Collector::Shenandoah | Collector::Cms));
        }
    }

    pub fn end_run(&mut self) {
        self.previous = None;
    }
}

/// G1's cycles from Concurrent Start to the first Mixed pause.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct G1Cycles {
    pub count: u64,
    #[serde(rename = "longest_ms")]
    pub longest: Span,
    #[serde(rename = "most_old_allocated_bytes")]
    pub most_old_allocated: Bytes,
    pub lower_bound: bool,
    #[serde(rename = "peak_extra_humongous_bytes")]
    pub peak_extra_humongous: Bytes,
}

impl G1Cycles {
    pub fn add(&mut self, cycle: &G1Cycle) {
        self.count += 1;
        self.longest = self.longest.max(cycle.duration);
        self.most_old_allocated = self.most_old_allocated.max(cycle.old_allocated);
        self.lower_bound |= cycle.lower_bound;
        self.peak_extra_humongous = self.peak_extra_humongous.max(cycle.peak_extra_humongous);
    }
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize)]
pub struct Tracked {
    pub name: String,
    pub key: Option<String>,
    #[serde(flatten)]
    pub totals: TrackerTotals,
}

/// A tracker's record counts from the start of its run. This keeps what it gained within the window.
#[derive(Default)]
pub struct Trackers(BTreeMap<(String, Option<String>), Gain>);

#[derive(Default)]
struct Gain {
    run: u32,
    latest: TrackerTotals,
    gained: TrackerTotals,
}

impl Trackers {
    pub fn add(&mut self, tracker: &Tracker, run: &Run, in_window: bool) {
        let name = (clip(&tracker.name).into(), tracker.key.as_deref().map(|key| clip(key).into()));
        if self.0.len() >= MOST_TRACKERS && !self.0.contains_key(&name) {
            return;
        }
        let Gain { run: number, latest, gained } = self.0.entry(name).or_default();
        if std::mem::replace(number, run.number) != run.number {
            *latest = TrackerTotals::default();
        }
        if in_window {
            gained.accumulated += tracker.accumulated - latest.accumulated;
            gained.flat += tracker.flat - latest.flat;
            gained.count = gained.count.saturating_add(tracker.count.saturating_sub(latest.count));
        }
        *latest =
            TrackerTotals { accumulated: tracker.accumulated, flat: tracker.flat, count: tracker.count };
    }

    /// The largest first.
    pub fn ranked(&self) -> Vec<Tracked> {
        let active = self.0.iter().filter(|(_, gain)| gain.gained != TrackerTotals::default());
        let mut rows: Vec<_> = active
            .map(|((name, key), gain)| Tracked { name: name.clone(), key: key.clone(), totals: gain.gained })
            .collect();
        rows.sort_by_key(|row| std::cmp::Reverse(row.totals.accumulated));
        rows
    }
}
