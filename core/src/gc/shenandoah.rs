//! Shenandoah. Its MXBean counts a degenerated or Full collection as a cycle of its own, and so do we.
//! It also counts work without a pause: a cycle cancelled at once, or a slice of old marking. We log none of that.

use super::bracket::{Bracket, Collection};
use super::{Operation, Role, Rules, Sample};
use crate::event::{Cycle, CycleStart, Dropped, Event, Heap, Kind, Pause, is_old_pool};
use crate::units::Uptime;

#[derive(Default)]
pub struct Shenandoah {
    cycle: Option<CycleStart>,
    /// The start of a cycle that was under way before the recording.
    earlier: Option<Uptime>,
    /// When HotSpot's log first told of a cycle's end since the last pause.
    logged_end: Option<Uptime>,
    is_tapped: bool,
}

impl Rules for Shenandoah {
    fn first(&mut self, sample: &Sample) {
        self.earlier = sample.cycle_start;
    }

    fn bracket(&mut self, mut bracket: Bracket, out: &mut Vec<Event>) {
        let name = match bracket.start.operation {
            Some(Operation::Named(name)) => Some(name),
            _ => None,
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
        self.logged_end = None;
        let pause = Pause { heap, ..bracket.pause(name) };
        out.push(bracket.book(pause).into());
    }

    fn collection(&mut self, collection: Collection, _: Option<&str>, out: &mut Vec<Event>) {
        let is_over =
            |cycle: &mut CycleStart| collection.role == Role::Cycles && cycle.start <= collection.start;
        let Some(cycle) = self.cycle.take_if(is_over) else { return };
        // A cycle that goes straight on to old marking is not logged until that pauses.
        out.push(match self.logged_end.or(self.is_tapped.then_some(collection.start)) {
            _ if cycle.start == collection.start => {
                // A generation's pool commits only the regions that it uses, so two of them do not add up to the heap.
                let is_generational = collection.pools.iter().any(|pool| is_old_pool(&pool.name));
                let heap = collection
                    .heap()
                    .map(|heap| Heap { committed: heap.committed.filter(|_| !is_generational), ..heap });
                let cycle = Cycle { heap, ..cycle.ended(collection.end) };
                collection.book_cycle(cycle).into()
            }
            // Work without a pause has overwritten this cycle's statistics.
            Some(end) => {
                let (collector, index) =
                    (Some(collection.manager), Some(collection.index - collection.missed));
                Cycle { collector, index, ..cycle.ended(end) }.into()
            }
            None => Event::new(collection.end, Dropped { kind: Kind::Cycle, count: 1 }),
        });
    }

    /// HotSpot prints Metaspace's size after each cycle.
    fn message(&mut self, t: Uptime, _: &str, _: &mut Vec<Event>) {
        self.logged_end.get_or_insert(t);
        self.is_tapped = true;
    }
}

const CONCURRENT: &str = "Concurrent Cycle";
