//! Merges events from several sources into the order in which they happened.

use crate::event::{Event, Record};
use crate::units::Uptime;
use std::vec::Drain;

/// With more events than this waiting, their order matters less than the memory they hold.
const MOST_WAITING: usize = 50_000;

/// A burst's memory is given back, down to room for this many events.
const KEPT_ROOM: usize = 128;

#[derive(Default)]
pub struct Timeline {
    /// Sources append here, in any order.
    pub waiting: Vec<Event>,
}

/// A pause's lines are one block, which stands where the pause starts.
fn position(event: &Event) -> Uptime {
    match &event.record {
        Record::Pause(pause) => pause.start,
        _ => event.t,
    }
}

impl Timeline {
    /// Takes out, in order, the events up to `horizon`. Later ones wait for what may still come before them.
    pub fn release(&mut self, horizon: Uptime) -> Drain<'_, Event> {
        self.waiting.shrink_to(KEPT_ROOM.max(2 * self.waiting.len()));
        self.waiting.sort_by_key(position);
        let ready = self.waiting.partition_point(|event| position(event) <= horizon);
        let ready = ready.max(self.waiting.len().saturating_sub(MOST_WAITING));
        self.waiting.drain(..ready)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::event::{Kind, Pause, Unload};

    #[test]
    fn a_pause_precedes_what_happened_during_it_and_later_events_wait() {
        let unload = |t| Event::new(Uptime(t), Unload::default());
        let pause = Event::new(Uptime(20), Pause { start: Uptime(10), ..Pause::default() });
        let mut timeline = Timeline { waiting: vec![unload(40), unload(15), pause, unload(5)] };
        let order: Vec<_> =
            timeline.release(Uptime(30)).map(|event| (event.t.0, event.record.kind())).collect();
        assert_eq!(order, [(5, Kind::Unload), (20, Kind::Pause), (15, Kind::Unload)]);
        assert_eq!(timeline.waiting, [unload(40)]);
    }

    #[test]
    fn a_horizon_that_never_moves_does_not_hold_events_without_limit() {
        let waiting =
            (1..=MOST_WAITING as u64 + 2).map(|t| Event::new(Uptime(t), Unload::default())).collect();
        let released: Vec<_> = Timeline { waiting }.release(Uptime(0)).map(|event| event.t.0).collect();
        assert_eq!(released, [1, 2]);
    }
}
