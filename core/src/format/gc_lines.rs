//! Pauses and cycles as text. Lines under `[gc]`, `[gc,start]`, `[gc,cpu]` and `[gc,phases]` follow HotSpot
//! to the letter; what those cannot hold follows under `[gc,pool]` and `[gc,detail]`.

use super::fields::{Between, Quoted, write_pairs};
use super::text::in_seconds;
use super::{Format, Formatter};
use crate::event::{
    Change, Collector, Cycle, CycleStart, Generation, GenerationPhase, Heap, Pause, Pool, Stall,
};
use crate::units::{Bytes, Span, Uptime};
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use std::fmt;
use std::io::{self, Write};

/// The `[gc,detail]` line, which closes the lines of a pause or a cycle.
#[skip_serializing_none]
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Detail {
    pub collector: Option<String>,
    pub index: Option<u64>,
    pub start: Uptime,
    /// Only where the line before it rounds to milliseconds or gives no time.
    pub duration_ms: Option<Span>,
    pub heap: Option<Heap>,
    pub safepoint_sync_ms: Option<Span>,
    pub promoted_bytes: Option<Bytes>,
    pub humongous: Option<Change>,
    pub evacuation_failure: Option<bool>,
    pub merged: Option<u32>,
    pub cpu_estimated: Option<bool>,
    pub aborted: Option<bool>,
}

impl Detail {
    pub fn complete_pause(self, pause: &mut Pause) {
        (pause.collector, pause.index, pause.start) = (self.collector, self.index, self.start);
        (pause.heap, pause.humongous, pause.merged) = (self.heap, self.humongous, self.merged);
        (pause.safepoint_sync, pause.promoted) = (self.safepoint_sync_ms, self.promoted_bytes);
        pause.evacuation_failure = self.evacuation_failure == Some(true);
        pause.cpu_estimated = self.cpu_estimated == Some(true);
    }

    pub fn complete_cycle(self, cycle: &mut Cycle) {
        (cycle.collector, cycle.index, cycle.start) = (self.collector, self.index, self.start);
        (cycle.heap, cycle.aborted) = (self.heap, self.aborted == Some(true));
        cycle.duration = self.duration_ms.unwrap_or(cycle.duration);
    }
}

fn gc_id(id: Option<u32>) -> Between<u32> {
    Between(" GC(", id, ")")
}

/// ` 24M->3M(256M)`
fn heap_change(heap: Option<Heap>) -> String {
    heap.map_or_else(String::new, |heap| {
        let committed = Between("(", heap.committed.map(Bytes::mib), "M)");
        format!(" {}M->{}M{committed}", heap.before.mib(), heap.after.mib())
    })
}

/// Displays as `0.02s`, without the long way through a float.
struct Hundredths(Span);

impl fmt::Display for Hundredths {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let hundredths = (self.0 + Span::from_millis(5)).0 / Span::from_millis(10).0;
        write!(f, "{}.{:02}s", hundredths / 100, hundredths % 100)
    }
}

impl Formatter {
    fn is_classic(&self) -> bool {
        self.format == Format::Classic
    }

    /// Whether lines take ZGC's own shapes.
    fn is_z(&self) -> bool {
        self.collector == Some(Collector::Z) && !self.is_classic()
    }

    /// Ends a start line: ` (1.230s)` in the classic format.
    fn started(&self, start: Uptime) -> Between<Uptime> {
        Between(" (", self.is_classic().then_some(start), ")")
    }

    /// Ends a stop line: ` 3.456ms`, after ` (1.230s, 1.234s)` in the classic format.
    fn stopped(&self, start: Uptime, duration: Span) -> String {
        if self.is_classic() {
            format!(" ({start}, {}) {duration}", start + duration)
        } else {
            format!(" {duration}")
        }
    }

    /// ` 88M(92%)->26M(27%)`
    fn z_heap_change(&self, heap: Option<Heap>) -> String {
        let Some((heap, max)) = heap.zip(self.heap_max) else { return String::new() };
        let share = |used: Bytes| format!("{}M({:.0}%)", used.mib(), used.0 as f64 * 100.0 / max.0 as f64);
        format!(" {}->{}", share(heap.before), share(heap.after))
    }

    pub(super) fn pause(&mut self, t: Uptime, pause: &Pause, out: &mut Vec<u8>) -> io::Result<()> {
        let id = gc_id(pause.id);
        let title = format!(
            "{id} {}Pause{}{}{}",
            pause.generation.map_or("", Generation::prefix),
            Between(" ", pause.name.as_ref(), ""),
            Between(" (", pause.subtype.as_ref(), ")"),
            Between(" (", pause.cause.as_ref(), ")"),
        );
        // GCToolKit loses a pause that has a start line and no CPU line.
        if self.is_classic() || pause.cpu.is_some() {
            let started = self.started(pause.start);
            writeln!(self.line("gc,start", pause.start, out)?, "{title}{started}")?;
        }
        let tags = if self.is_z() { "gc,phases" } else { "gc" };
        let stopped = self.stopped(pause.start, pause.duration);
        writeln!(self.line(tags, t, out)?, "{title}{}{stopped}", heap_change(pause.heap))?;
        if let Some(cpu) = pause.cpu {
            let (user, sys, real) = (Hundredths(cpu.user), Hundredths(cpu.sys), Hundredths(pause.duration));
            writeln!(self.line("gc,cpu", t, out)?, "{id} User={user} Sys={sys} Real={real}")?;
        }
        let detail = Detail {
            collector: pause.collector.clone(),
            index: pause.index,
            start: pause.start,
            heap: pause.heap,
            safepoint_sync_ms: pause.safepoint_sync,
            promoted_bytes: pause.promoted,
            humongous: pause.humongous,
            evacuation_failure: pause.evacuation_failure.then_some(true),
            merged: pause.merged,
            cpu_estimated: pause.cpu_estimated.then_some(true),
            ..Detail::default()
        };
        self.details(t, pause.id, &pause.pools, &detail, out)
    }

    pub(super) fn cycle_start(&mut self, t: Uptime, cycle: &CycleStart, out: &mut Vec<u8>) -> io::Result<()> {
        let tags = if self.is_z() && cycle.name == PLAIN_Z_CYCLE { "gc,start" } else { "gc" };
        let (cause, started) = (Between(" (", cycle.cause.as_ref(), ")"), self.started(cycle.start));
        writeln!(self.line(tags, t, out)?, "{} {}{cause}{started}", gc_id(cycle.id), cycle.name)
    }

    pub(super) fn cycle(&mut self, t: Uptime, cycle: &Cycle, out: &mut Vec<u8>) -> io::Result<()> {
        let ending = if !self.is_z() {
            self.stopped(cycle.start, cycle.duration)
        } else if cycle.aborted {
            " Aborted".into()
        } else {
            let seconds = (cycle.name != PLAIN_Z_CYCLE).then_some(in_seconds(cycle.duration));
            format!("{}{}", self.z_heap_change(cycle.heap), Between(" ", seconds, ""))
        };
        let cause = Between(" (", cycle.cause.as_ref(), ")");
        writeln!(self.line("gc", t, out)?, "{} {}{cause}{ending}", gc_id(cycle.id), cycle.name)?;
        let detail = Detail {
            collector: cycle.collector.clone(),
            index: cycle.index,
            start: cycle.start,
            duration_ms: self.is_z().then_some(cycle.duration),
            heap: cycle.heap,
            aborted: cycle.aborted.then_some(true),
            ..Detail::default()
        };
        self.details(t, cycle.id, &cycle.pools, &detail, out)
    }

    pub(super) fn generation(
        &mut self,
        t: Uptime,
        phase: &GenerationPhase,
        out: &mut Vec<u8>,
    ) -> io::Result<()> {
        let age = if phase.generation == Generation::MajorOld { "Old" } else { "Young" };
        let (heap, seconds) =
            (self.z_heap_change(phase.heap), Between(" ", phase.duration.map(in_seconds), ""));
        let (id, prefix) = (gc_id(phase.id), phase.generation.prefix());
        writeln!(self.line("gc,phases", t, out)?, "{id} {prefix}{age} Generation{heap}{seconds}")
    }

    pub(super) fn stall(&mut self, t: Uptime, stall: &Stall, out: &mut Vec<u8>) -> io::Result<()> {
        let quoted = Quoted(&stall.thread).to_string();
        writeln!(
            self.line("gc", t, out)?,
            " Allocation Stall ({}) {}",
            &quoted[1..quoted.len() - 1],
            stall.duration
        )
    }

    fn details(
        &mut self,
        t: Uptime,
        id: Option<u32>,
        pools: &[Pool],
        detail: &Detail,
        out: &mut Vec<u8>,
    ) -> io::Result<()> {
        let id = gc_id(id).to_string();
        for Pool { name, before, after } in pools {
            write!(self.line("gc,pool", t, out)?, "{id} ")?;
            write_pairs(out, name)?;
            writeln!(
                out,
                " {}K({}K)->{}K({}K){}{}{}",
                before.used.kib(),
                before.committed.kib(),
                after.used.kib(),
                after.committed.kib(),
                Between(" init=", after.init.map(Bytes::kib), "K"),
                Between(" max=", after.max.map(Bytes::kib), "K"),
                Between(" max-before=", before.max.filter(|_| before.max != after.max).map(Bytes::kib), "K"),
            )?;
        }
        write!(self.line("gc,detail", t, out)?, "{id}")?;
        write_pairs(out, detail)?;
        writeln!(out)
    }
}

/// The one cycle of ZGC without generations. HotSpot starts it under `[gc,start]` and gives it no time.
const PLAIN_Z_CYCLE: &str = "Garbage Collection";
