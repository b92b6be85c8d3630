//! Pairs the samples of the GC callbacks, which may nest, and hands each pair to the collector's rules.

use super::bracket::{Bracket, Collection};
use super::threshold::Thresholds;
use super::{Completion, Edge, RawUsage, Role, Rules, Sample, rules};
use crate::event::{Collector, Dropped, Event, Kind, LongPause, Pool, Usage};
use crate::options::Limit;
use crate::units::{Bytes, Span, Uptime};

const LONG_PAUSE: Span = Span::from_millis(1000);

/// HotSpot nests two deep. More would mean that Finish events have stopped coming.
const MAX_DEPTH: usize = 8;

/// A burst's memory is given back, down to room for this many inputs.
const KEPT_ROOM: usize = 16;

/// What stays the same for the life of a JVM.
#[derive(Clone, Debug, Default)]
pub struct Layout {
    pub collector: Option<Collector>,
    pub release: Option<u32>,
    /// The names of the GarbageCollectorMXBeans, the young one first.
    pub managers: Vec<String>,
    pub pools: Vec<String>,
    pub region_size: Option<Bytes>,
    pub heap_max: Option<Bytes>,
}

impl Layout {
    /// Whether this is generational ZGC, with the symbols that it takes to tell which generation is collected.
    pub(super) fn follows_z_generations(&self) -> bool {
        self.managers.iter().any(|manager| manager == "ZGC Minor Cycles")
    }
}

#[derive(Clone, Debug)]
#[expect(clippy::large_enum_variant, reason = "a callback cannot allocate a box")]
pub enum Input {
    Sample(Sample),
    Completion(Completion),
    /// A message from HotSpot's log.
    Message(Uptime, String),
}

impl Input {
    fn at(&self) -> Uptime {
        match self {
            Input::Sample(sample) => sample.at,
            Input::Completion(completion) => completion.end,
            Input::Message(t, _) => *t,
        }
    }
}

struct Open {
    start: Sample,
    collections: Vec<Collection>,
    holds_others: bool,
}

pub struct Classifier {
    layout: Layout,
    rules: Box<dyn Rules>,
    thresholds: Thresholds,
    waiting: Vec<Input>,
    /// Takes turns with `waiting`, since inputs are too large to allocate quickly.
    spare: Vec<Input>,
    open: Vec<Open>,
    /// Messages from while a bracket was open.
    messages: Vec<(Uptime, String)>,
    /// Each manager's last index, unless samples were lost since.
    indexes: Vec<Option<u64>>,
    previous: Option<Sample>,
    safepoint: Option<Uptime>,
    long_pause: Option<Uptime>,
    lost_samples: bool,
}

impl Classifier {
    /// `indexes` tells how many collections each manager had completed before the recording.
    pub fn new(layout: Layout, indexes: &[u64], threshold: Option<Limit>) -> Self {
        Self {
            rules: rules(&layout),
            thresholds: Thresholds::new(threshold),
            waiting: Vec::new(),
            spare: Vec::new(),
            open: Vec::new(),
            messages: Vec::new(),
            indexes: (0..layout.managers.len()).map(|manager| indexes.get(manager).copied()).collect(),
            previous: None,
            safepoint: None,
            long_pause: None,
            lost_samples: false,
            layout,
        }
    }

    /// Takes inputs from the callbacks, a poll and the tap, in any order. Those after `up_to` wait for the next call,
    /// which may bring earlier ones.
    pub fn feed<'a>(
        &mut self,
        inputs: impl IntoIterator<Item = &'a Input>,
        up_to: Uptime,
        out: &mut Vec<Event>,
    ) {
        let (first_new, spare) = (out.len(), std::mem::take(&mut self.spare));
        let mut waiting = std::mem::replace(&mut self.waiting, spare);
        let mut ordered: Vec<&Input> = waiting.iter().collect();
        inputs.into_iter().for_each(|input| ordered.push(input));
        ordered.sort_by_key(|input| input.at());
        for (position, &input) in ordered.iter().enumerate() {
            match input {
                _ if input.at() > up_to => self.waiting.push(input.clone()),
                Input::Sample(sample) => self.sample(sample, out),
                Input::Completion(completion) => self.completion(completion, &ordered[position..], out),
                Input::Message(t, message) => self.messages.push((*t, message.clone())),
            }
            // G1 starts a cycle just before the end of the pause that asks for it.
            if self.open.is_empty() {
                self.messages.drain(..).for_each(|(t, message)| self.rules.message(t, &message, out));
            }
        }
        waiting.clear();
        waiting.shrink_to(KEPT_ROOM);
        self.spare = waiting;
        let warnings: Vec<_> =
            out[first_new..].iter().flat_map(|event| self.thresholds.check(event)).collect();
        out.extend(warnings);
    }

    /// Forgets whatever was under way, since samples were lost.
    pub fn resume_after_loss(&mut self, out: &mut Vec<Event>) {
        self.feed([], Uptime(u64::MAX), out);
        self.rules.flush(out);
        self.rules = rules(&self.layout);
        self.open.clear();
        self.indexes.fill(None);
        (self.previous, self.lost_samples) = (None, true);
    }

    /// Ends the recording. A pause that is still running is counted as dropped.
    pub fn finish(&mut self, now: Uptime, out: &mut Vec<Event>) {
        self.feed([], Uptime(u64::MAX), out);
        self.rules.flush(out);
        if !self.open.is_empty() {
            out.push(Event::new(now, Dropped { kind: Kind::Pause, count: 1 }));
        }
    }

    /// The start of the earliest pause whose record is still to come.
    pub fn pending_since(&self) -> Option<Uptime> {
        self.rules.pending_since().or(self.open.first().map(|open| open.start.at))
    }

    fn sample(&mut self, sample: &Sample, out: &mut Vec<Event>) {
        match &self.previous {
            None => self.rules.first(sample),
            Some(earlier) if self.open.is_empty() && sample.edge != Edge::Finish => {
                self.rules.between(earlier, sample, out)
            }
            Some(_) => {}
        }
        match sample.edge {
            Edge::Start => self.start(sample),
            Edge::Finish => self.finish_bracket(sample, out),
            Edge::Poll => self.warn_of_long_pause(sample.at, out),
        }
        // A poll reads its counters before its clock, so they may be older than those of the last Finish.
        let is_current =
            self.previous.is_none_or(|earlier| sample.total_collections >= earlier.total_collections);
        if is_current || sample.edge != Edge::Poll {
            self.previous = Some(*sample);
        }
    }

    fn start(&mut self, sample: &Sample) {
        self.lost_samples = false;
        if self.open.len() == MAX_DEPTH {
            self.open.clear();
        }
        if let Some(outer) = self.open.last_mut() {
            outer.holds_others = true;
        }
        self.open.push(Open { start: *sample, collections: Vec::new(), holds_others: false });
    }

    fn finish_bracket(&mut self, finish: &Sample, out: &mut Vec<Event>) {
        match self.open.pop() {
            Some(Open { holds_others: true, .. }) => {}
            Some(Open { start, collections, .. }) => {
                let first = start
                    .safepoint
                    .filter(|safepoint| self.safepoint.replace(safepoint.began) != Some(safepoint.began));
                let safepoint_sync = first.map(|safepoint| safepoint.sync);
                self.rules.bracket(Bracket { start, finish: *finish, collections, safepoint_sync }, out);
            }
            None if std::mem::take(&mut self.lost_samples) => {
                out.push(Event::new(finish.at, Dropped { kind: Kind::Pause, count: 1 }));
            }
            None => {}
        }
    }

    fn warn_of_long_pause(&mut self, now: Uptime, out: &mut Vec<Event>) {
        let Some(start) = self.open.first().map(|open| open.start.at) else { return };
        if now - start >= LONG_PAUSE && self.long_pause.replace(start) != Some(start) {
            // Stamped with the pause's start, so that the pause's own lines can follow in order.
            out.push(Event::new(start, LongPause { start, running: now - start }));
        }
    }

    fn completion(&mut self, completion: &Completion, later: &[&Input], out: &mut Vec<Event>) {
        let Some(collection) = self.decode(completion) else { return };
        // CMS books its cycles with its Full collections, but a cycle began before the bracket did.
        let is_cycle = |open: &Open| {
            collection.role == Role::Cycles
                || collection.role == Role::Old && collection.start < open.start.at
        };
        match self.open.last_mut() {
            Some(open) if !is_cycle(open) => open.collections.push(collection),
            // Its pause has been counted as dropped.
            None if self.lost_samples && collection.role != Role::Cycles => {}
            _ => {
                // A poll has this collection's cause only if no other collection came in between.
                let next = later
                    .iter()
                    .find_map(|input| if let Input::Sample(sample) = input { Some(sample) } else { None });
                let cause =
                    next.filter(|next| next.edge == Edge::Poll).and_then(|poll| poll.cause.as_ref()?.get());
                self.rules.collection(collection, cause, out);
            }
        }
    }

    /// `None` for a collection that both a callback and a poll have read.
    fn decode(&mut self, completion: &Completion) -> Option<Collection> {
        let manager = self.layout.managers.get(completion.manager)?;
        let known = &mut self.indexes[completion.manager];
        let missed = known.map_or(Some(0), |known| completion.index.checked_sub(known + 1))?;
        *known = Some(completion.index);
        // The managers of ZGC's and Shenandoah's pauses record no usage.
        let recorded = completion.after.iter().any(|[_, _, committed, _]| *committed > 0);
        let pools = self
            .layout
            .pools
            .iter()
            .zip(completion.before.iter().zip(&completion.after))
            .filter(|_| recorded);
        Some(Collection {
            manager: manager.clone(),
            role: Role::of(manager)?,
            index: completion.index,
            missed,
            start: completion.start,
            end: completion.end,
            pools: pools
                .map(|(name, (before, after))| Pool {
                    name: name.clone(),
                    before: usage(before),
                    after: usage(after),
                })
                .collect(),
        })
    }
}

fn usage(&[init, used, committed, max]: &RawUsage) -> Usage {
    let defined = |size: usize| (size != usize::MAX).then_some(Bytes(size as u64));
    Usage {
        init: defined(init),
        used: Bytes(used as u64),
        committed: Bytes(committed as u64),
        max: defined(max),
    }
}
