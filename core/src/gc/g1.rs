//! G1. Each pause has a bracket of its own, and HotSpot's log marks the ends of its cycles.

use super::bracket::{Bracket, Collection, SpareId};
use super::g1_cycle::{CycleTracker, Step};
use super::{G1State, Layout, Operation, Role, Rules, Sample, generational};
use crate::event::{Change, Cycle, CycleStart, Event, Pause, UntimedPause};
use crate::gc_text::gc_id;
use crate::units::{Bytes, Uptime};

pub struct G1 {
    layout: Layout,
    ids: SpareId,
    tracker: CycleTracker,
    /// The name of the cycle that a Concurrent Start pause has asked for.
    requested: Option<&'static str>,
    cycle: Option<CycleStart>,
    last_cycle_id: Option<u32>,
    /// The id of the last Remark.
    remark: Option<u32>,
    /// Whether the last pause of a cycle may have been a Remark.
    awaits_cleanup: bool,
    /// Whether a Full collection, which aborts a cycle, has followed that pause.
    is_aborted: bool,
    /// A Remark or Cleanup, which HotSpot books just after the Finish.
    unbooked: Option<Pause>,
}

impl G1 {
    pub fn new(layout: &Layout) -> Self {
        let (ids, tracker) = Default::default();
        Self {
            layout: layout.clone(),
            ids,
            tracker,
            requested: None,
            cycle: None,
            last_cycle_id: None,
            remark: None,
            awaits_cleanup: false,
            is_aborted: false,
            unbooked: None,
        }
    }

    fn in_regions(&self, count: u32) -> Option<Bytes> {
        self.layout.region_size.map(|size| Bytes(size.0 * u64::from(count)))
    }

    /// `Some` if the bracket is a pause of a cycle, with its name if that is known.
    fn cycle_pause_name(&self, bracket: &Bracket) -> Option<Option<&'static str>> {
        let is_idle = bracket.start.cause.map(|cause| cause.is_idle());
        let by_heap_count = || match (self.layout.release?, bracket.counted_by_heap()? > 0) {
            (..=21, true) => Some("Cleanup"),
            (25, true) => Some("Remark"),
            // JDK 8 posts no event for a Cleanup.
            (8, false) => Some("Remark"),
            // No pause of an aborted cycle is counted, so only its id tells which it is.
            (..=21, false) if self.is_aborted && self.awaits_cleanup => {
                bracket.start.current_id.map(|id| if self.remark == Some(id) { "Cleanup" } else { "Remark" })
            }
            (..=21, false) => Some("Remark"),
            (25, false) if !self.is_aborted => Some("Cleanup"),
            _ => None,
        };
        match bracket.start.operation {
            Some(Operation::Named(name)) => Some(Some(name)),
            Some(Operation::G1Concurrent) => Some(by_heap_count()),
            None if is_idle == Some(true) && bracket.invocations() == Some([0, 0]) => Some(by_heap_count()),
            // With neither symbols nor counters, a bracket is a pause of some kind.
            None if is_idle.is_none() => Some(None),
            _ => None,
        }
    }

    /// A Young or Full pause, unless the bracket is empty.
    fn collection_pause(&mut self, bracket: &mut Bracket) -> Option<Pause> {
        // JDK 8 takes the id before the Start, and for a Concurrent Start the cycle's after it.
        let id = bracket.start.current_id.or(bracket.start.next_id.and_then(|next| next.checked_sub(1)));
        let name = bracket.collections.last().map(Collection::name);
        let pause = Pause { id, cause: bracket.cause(), heap: bracket.heap(), ..bracket.pause(name) };
        let pause = if name.is_some() {
            bracket.book(pause)
        } else {
            generational::counted(&self.layout, bracket, pause)?
        };
        self.ids.taken_by_pause(id);
        Some(pause)
    }

    fn describe_young(&mut self, bracket: &Bracket, pause: &mut Pause, old_growth: Option<Bytes>) -> Step {
        pause.evacuation_failure = self.retained_regions(bracket, pause).unwrap_or(false);
        let Some((before, after)) = bracket.start.g1_state.zip(bracket.finish.g1_state) else {
            return Step::Reset;
        };
        let subtype = subtype(before, after);
        pause.subtype = Some(subtype.into());
        // A Mixed pause also frees old regions, which hides what it promoted.
        pause.promoted = old_growth.filter(|_| subtype != "Mixed");
        if subtype == "Concurrent Start" {
            self.requested = Some(match (self.layout.release, after.marking) {
                (Some(..16), _) => "Concurrent Cycle",
                (_, true) => "Concurrent Mark Cycle",
                (_, false) => "Concurrent Undo Cycle",
            });
        }
        match subtype {
            _ if pause.cause.as_deref() == Some("G1 Periodic Collection") => Step::Reset,
            "Concurrent Start" if after.marking => Step::ConcurrentStart,
            "Concurrent Start" => Step::Reset,
            "Mixed" => Step::Mixed,
            _ => Step::Other,
        }
    }

    /// Whether more regions hold survivors than were free to copy them to: then some stayed where they were.
    /// Freed old regions can hide a failure, but nothing can feign one.
    fn retained_regions(&self, bracket: &Bracket, pause: &Pause) -> Option<bool> {
        let (size, (before, after)) =
            (self.layout.region_size?.0, bracket.start.regions.zip(bracket.finish.regions)?);
        let pool = |name: &str| pause.pools.iter().find(|pool| pool.name.contains(name));
        let (eden, survivor) = (pool("Eden")?, pool("Survivor")?);
        let regions = |bytes: Bytes| bytes.0.div_ceil(size);
        // From JDK 17 the eden pool lacks its last region, but the other two pools add up exactly.
        let in_eden = match self.layout.release? {
            17.. => pause.heap?.before - survivor.before.used - pool("Old")?.before.used,
            _ => eden.before.used,
        };
        let taken =
            regions(in_eden) + regions(survivor.before.used) + u64::from(before.old + before.humongous);
        let free = regions(self.layout.heap_max?).saturating_sub(taken);
        Some(u64::from(after.old) + regions(survivor.after.used) > u64::from(before.old) + free)
    }
}

fn subtype(before: G1State, after: G1State) -> &'static str {
    // The wish to mark is granted just after the Start, and only a Concurrent Start clears it.
    match before {
        _ if before.in_concurrent_start || before.wants_to_mark && !after.wants_to_mark => "Concurrent Start",
        G1State { young_only: false, .. } => "Mixed",
        G1State { before_mixed: true, .. } => "Prepare Mixed",
        _ => "Normal",
    }
}

impl Rules for G1 {
    fn bracket(&mut self, mut bracket: Bracket, out: &mut Vec<Event>) {
        self.flush(out);
        let in_cycle = self.cycle_pause_name(&bracket);
        let pause = match in_cycle {
            Some(name) => {
                let id = bracket.start.current_id.or_else(|| self.ids.latest(bracket.start.next_id));
                let pause = Pause { id, heap: bracket.heap(), ..bracket.pause(name) };
                Some(bracket.book(pause))
            }
            None => self.collection_pause(&mut bracket),
        };
        let Some(mut pause) = pause else { return };
        let regions = bracket.start.regions.zip(bracket.finish.regions);
        let old_growth =
            regions.and_then(|(before, after)| self.in_regions(after.old.saturating_sub(before.old)));
        pause.humongous = regions.and_then(|(before, after)| {
            Some(Change {
                before: self.in_regions(before.humongous)?,
                after: self.in_regions(after.humongous)?,
            })
        });
        if let Some(name) = in_cycle {
            (self.awaits_cleanup, self.is_aborted) = (name != Some("Cleanup"), false);
            self.remark = pause.id.filter(|_| self.awaits_cleanup);
        } else if pause.name.as_deref() == Some("Full") {
            self.is_aborted = true;
        }
        let step = match pause.name.as_deref() {
            Some("Young") => self.describe_young(&bracket, &mut pause, old_growth),
            Some("Remark" | "Cleanup") => Step::InCycle,
            _ => Step::Reset,
        };
        let completed = self.tracker.pause(step, &pause, old_growth);
        let completed = completed.map(|cycle| Event::new(pause.end(), cycle));
        let is_booked_later =
            self.layout.managers.iter().any(|manager| Role::of(manager) == Some(Role::Pauses));
        if in_cycle.is_some() && is_booked_later && pause.index.is_none() {
            self.unbooked = Some(pause);
        } else {
            out.push(pause.into());
        }
        out.extend(completed);
    }

    fn collection(&mut self, collection: Collection, cause: Option<&str>, out: &mut Vec<Event>) {
        if collection.role == Role::Pauses {
            out.extend(self.unbooked.take().map(|pause| collection.book(pause).into()));
        } else {
            self.tracker = CycleTracker::default();
            collection.report_unannounced(None, cause, out);
        }
    }

    fn between(&mut self, earlier: &Sample, now: &Sample, out: &mut Vec<Event>) {
        // JDK 8 posts no event for Cleanup, the only thing there that moves this count between brackets.
        let count = now
            .total_collections
            .zip(earlier.total_collections)
            .map(|(now, earlier)| now.saturating_sub(earlier));
        if let (Some(8), Some(count @ 1..)) = (self.layout.release, count) {
            out.push(Event::new(
                now.at,
                UntimedPause { collector: None, name: "Cleanup".into(), count: count.into() },
            ));
        }
    }

    fn message(&mut self, t: Uptime, message: &str, out: &mut Vec<Event>) {
        let (Some(id), phase) = gc_id(message) else { return };
        if self.last_cycle_id.replace(id) != Some(id) {
            self.cycle = self.requested.take().map(|name| CycleStart {
                id: Some(id),
                name: name.into(),
                cause: None,
                start: t,
            });
            out.extend(self.cycle.clone().map(Event::from));
        }
        let aborted = phase == "Concurrent Mark Abort";
        if aborted || phase.starts_with("Concurrent Cleanup for Next Mark ") {
            out.extend(self.cycle.take().map(|cycle| Cycle { aborted, ..cycle.ended(t) }.into()));
        }
    }

    fn pending_since(&self) -> Option<Uptime> {
        self.unbooked.as_ref().map(|pause| pause.start)
    }

    fn flush(&mut self, out: &mut Vec<Event>) {
        out.extend(self.unbooked.take().map(Event::from));
    }
}
