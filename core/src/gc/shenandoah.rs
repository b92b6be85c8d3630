//! Shenandoah. Its MXBean counts a degenerated or Full collection as a cycle of its own, and so do we.

use super::bracket::{Bracket, Collection};
use super::{Operation, Role, Rules, Sample};
use crate::event::{Cycle, CycleStart, Dropped, Event, Kind, Pause};
use crate::units::Uptime;

#[derive(Default)]
pub struct Shenandoah {
    cycle: Option<CycleStart>,
    /// The start of a cycle that was under way before the recording.
    earlier: Option<Uptime>,
}

impl Rules for Shenandoah {
    fn first(&mut self, sample: &Sample) {
        self.earlier = sample.cycle_start;
    }

    fn bracket(&mut self, mut bracket: Bracket, out: &mut Vec<Event>) {
        let name = match bracket.start.operation {
            Some(Operation::Named(name)) => Some(name),
            // A heap dump or inspection, which collects nothing under Shenandoah.
            Some(_) => return,
            None => None,
        };
        let (cycle_name, heap) = match name {
            Some("Degenerated GC") => ("Degenerated Cycle", bracket.heap()),
            Some("Full") => ("Full Cycle", bracket.heap()),
            _ => (CONCURRENT, None),
        };
        let known = [self.earlier, self.cycle.as_ref().map(|cycle| cycle.start)];
        if let Some(start) = bracket.start.cycle_start.filter(|start| !known.contains(&Some(*start))) {
            let cycle = CycleStart {
                id: bracket.start.current_id,
                name: cycle_name.into(),
                cause: bracket.cause(),
                start,
            };
            out.push(self.cycle.insert(cycle).clone().into());
        }
        let pause = Pause { heap, ..bracket.pause(name) };
        out.push(bracket.book(pause).into());
    }

    fn collection(&mut self, collection: Collection, _: Option<&str>, out: &mut Vec<Event>) {
        if collection.role != Role::Cycles || Some(collection.start) == self.earlier {
            return;
        }
        if collection.missed > 0 {
            let dropped = Dropped { kind: Kind::Cycle, count: collection.missed };
            out.push(Event::new(collection.start, dropped));
        }
        let cycle = self.cycle.take().filter(|cycle| cycle.start == collection.start).unwrap_or_else(|| {
            // It had no pause: it was cancelled at once, or resumed marking the old generation.
            let cycle =
                CycleStart { id: None, name: CONCURRENT.into(), cause: None, start: collection.start };
            out.push(cycle.clone().into());
            cycle
        });
        let cycle = Cycle { heap: collection.heap(), ..cycle.ended(collection.end) };
        out.push(collection.book_cycle(cycle).into());
    }
}

const CONCURRENT: &str = "Concurrent Cycle";
