//! Who allocated.

use super::{Leaders, Table, add_to};
use crate::event::{Alloc, Tracker, TrackerTotals};
use crate::units::Bytes;

/// Over all trackers, and more than the agent writes.
const MOST_KEYS: usize = 4096;

#[derive(Clone, Debug, Default)]
pub struct Allocation {
    pub total: Option<Bytes>,
    /// By [`thread_pool`]. The rows add up to the total.
    pub by_pool: Table<Bytes, 64>,
    pub by_thread: Leaders<Bytes, 256>,
    pub trackers: Table<TrackerState, 1024>,
    keys: usize,
}

#[derive(Clone, Debug, Default)]
pub struct TrackerState {
    pub totals: TrackerTotals,
    /// The first keys seen. Their bytes are also in `totals`.
    pub keys: Table<TrackerTotals, MOST_KEYS>,
}

/// `pool-#-thread-#` for `pool-1-thread-12`.
pub fn thread_pool(thread: &str) -> String {
    let mut pool = String::with_capacity(thread.len());
    for c in thread.chars() {
        match c {
            '0'..='9' if pool.ends_with('#') => {}
            '0'..='9' => pool.push('#'),
            _ => pool.push(c),
        }
    }
    pool
}

impl Allocation {
    pub(super) fn add(&mut self, alloc: &Alloc) {
        add_to(&mut self.total, Some(alloc.bytes));
        *self.by_pool.row(&thread_pool(&alloc.thread)) += alloc.bytes;
        *self.by_thread.row(&alloc.thread) += alloc.bytes;
    }

    pub(super) fn tracker(&mut self, tracker: &Tracker) {
        let Some(state) = self.trackers.own_row(&tracker.name) else { return };
        let totals = match &tracker.key {
            None => &mut state.totals,
            Some(key) if state.keys.get(key).is_some() => state.keys.row(key),
            Some(_) if self.keys == MOST_KEYS => return,
            Some(key) => {
                self.keys += 1;
                state.keys.row(key)
            }
        };
        totals.accumulated = totals.accumulated.max(tracker.accumulated);
        totals.flat = totals.flat.max(tracker.flat);
        totals.count = totals.count.max(tracker.count);
    }
}
