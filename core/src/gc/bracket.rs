//! A Start with its Finish, and the collections that HotSpot booked between them.

use super::{Layout, Role, Sample};
use crate::event::{CpuTimes, Cycle, CycleStart, Event, Heap, Pause, Pool, UntimedPause, is_heap_pool};
use crate::units::{Span, Uptime};

/// A collection as its GarbageCollectorMXBean knows it.
#[derive(Clone, Debug)]
pub struct Collection {
    pub manager: String,
    pub role: Role,
    pub index: u64,
    /// Earlier collections of this manager whose statistics were overwritten before we could read them.
    pub missed: u64,
    pub start: Uptime,
    pub end: Uptime,
    pub pools: Vec<Pool>,
}

pub struct Bracket {
    pub start: Sample,
    pub finish: Sample,
    pub collections: Vec<Collection>,
    /// Only the first bracket of a safepoint has it.
    pub safepoint_sync: Option<Span>,
}

impl Collection {
    pub fn heap(&self) -> Option<Heap> {
        let pools = || self.pools.iter().filter(|pool| is_heap_pool(&pool.name));
        pools().next().map(|_| Heap {
            before: pools().map(|pool| pool.before.used).sum(),
            after: pools().map(|pool| pool.after.used).sum(),
            committed: Some(pools().map(|pool| pool.after.committed).sum()),
        })
    }

    /// `Young` or `Full`.
    pub fn name(&self) -> &'static str {
        if self.role == Role::Young { "Young" } else { "Full" }
    }

    /// Adds the collector, the index and the pools to a pause.
    pub fn book(self, pause: Pause) -> Pause {
        Pause { collector: Some(self.manager), index: Some(self.index), pools: self.pools, ..pause }
    }

    /// A pause with nothing but what the MXBean knows.
    pub fn into_pause(self) -> Pause {
        let (start, duration) = (self.start, self.end - self.start);
        let pause =
            Pause { name: Some(self.name().into()), start, duration, heap: self.heap(), ..Pause::default() };
        self.book(pause)
    }

    /// A Young or Full collection that posted no event, after any like it that left only a count.
    pub fn report_unannounced(self, id: Option<u32>, cause: Option<&str>, out: &mut Vec<Event>) {
        if self.missed > 0 {
            let (collector, name) = (Some(self.manager.clone()), self.name().into());
            out.push(Event::new(self.start, UntimedPause { collector, name, count: self.missed }));
        }
        out.push(Pause { id, cause: cause.map(String::from), ..self.into_pause() }.into());
    }

    /// Adds the collector, the index and the pools to a cycle.
    pub fn book_cycle(self, cycle: Cycle) -> Cycle {
        Cycle { collector: Some(self.manager), index: Some(self.index), pools: self.pools, ..cycle }
    }
}

impl Bracket {
    pub fn cause(&self) -> Option<String> {
        [&self.start, &self.finish].iter().find_map(|sample| sample.cause.as_ref()?.get()).map(String::from)
    }

    pub fn heap(&self) -> Option<Heap> {
        let (before, after) = self.start.heap.zip(self.finish.heap)?;
        Some(Heap { before: before.used, after: after.used, committed: after.committed })
    }

    /// Young and full collections inside, where only counters tell.
    pub fn invocations(&self) -> Option<[u64; 2]> {
        let (before, after) = self.start.invocations.zip(self.finish.invocations)?;
        Some([0, 1].map(|kind| after[kind].saturating_sub(before[kind])))
    }

    pub fn counted_by_heap(&self) -> Option<u32> {
        Some(self.finish.total_collections?.wrapping_sub(self.start.total_collections?))
    }

    /// The whole bracket as one pause, without heap figures or a cause.
    pub fn pause(&self, name: Option<&str>) -> Pause {
        let cpu = self.start.cpu.zip(self.finish.cpu);
        Pause {
            id: self.start.current_id,
            name: name.map(String::from),
            start: self.start.at,
            duration: self.finish.at - self.start.at,
            safepoint_sync: self.safepoint_sync,
            cpu: cpu.map(|(before, after)| CpuTimes {
                user: after.user - before.user,
                sys: after.sys - before.sys,
            }),
            ..Pause::default()
        }
    }

    /// Adds what the MXBean knows of the bracket's collection, if one was booked.
    pub fn book(&mut self, pause: Pause) -> Pause {
        match self.collections.pop() {
            Some(collection) => collection.book(pause),
            None => pause,
        }
    }
}

/// Collections that posted no event, where only counters tell of them.
pub fn report_counted(layout: &Layout, earlier: &Sample, now: &Sample, out: &mut Vec<Event>) {
    let Some((before, after)) = earlier.invocations.zip(now.invocations) else { return };
    for (kind, name) in
        ["Young", "Full"].into_iter().enumerate().filter(|(kind, _)| after[*kind] > before[*kind])
    {
        let (collector, count) = (layout.managers.get(kind).cloned(), after[kind] - before[kind]);
        out.push(Event::new(now.at, UntimedPause { collector, name: name.into(), count }));
    }
}

impl CycleStart {
    pub(super) fn ended(self, end: Uptime) -> Cycle {
        let CycleStart { id, name, cause, start } = self;
        Cycle { id, name, cause, start, duration: end - start, ..Cycle::default() }
    }
}

impl From<Pause> for Event {
    fn from(pause: Pause) -> Event {
        Event::new(pause.end(), pause)
    }
}

impl From<CycleStart> for Event {
    fn from(cycle: CycleStart) -> Event {
        Event::new(cycle.start, cycle)
    }
}

impl From<Cycle> for Event {
    fn from(cycle: Cycle) -> Event {
        Event::new(cycle.start + cycle.duration, cycle)
    }
}

/// Finds a cycle's id on JDK 8, whose threads do not carry one: it is the latest that no pause took.
#[derive(Default)]
pub struct SpareId {
    next_unseen: u32,
    spare: Option<u32>,
}

impl SpareId {
    pub fn taken_by_pause(&mut self, id: Option<u32>) {
        self.latest(id);
        self.next_unseen = id.map_or(self.next_unseen, |id| id.saturating_add(1));
    }

    pub fn latest(&mut self, next_id: Option<u32>) -> Option<u32> {
        if let Some(next_id) = next_id.filter(|next_id| *next_id > self.next_unseen) {
            (self.next_unseen, self.spare) = (next_id, Some(next_id - 1));
        }
        self.spare
    }
}
