//! What the agent reads from the JVM. All of it has a fixed size, so that a callback can copy it.

use crate::event::CpuTimes;
use crate::units::{Bytes, Span, Uptime};
use std::ffi::CStr;

/// HotSpot has at most three heap pools, two for metadata and three for code.
pub const MAX_POOLS: usize = 8;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Edge {
    Start,
    Finish,
    /// Read by the writer, at any moment.
    #[default]
    Poll,
}

/// The JVM at one moment. What this JVM or this edge does not give is `None`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sample {
    pub edge: Edge,
    pub at: Uptime,
    /// The cause under way or, at a Finish or a poll, the last one.
    pub cause: Option<CauseText>,
    pub operation: Option<Operation>,
    /// The id that the VM thread is working under.
    pub current_id: Option<u32>,
    pub next_id: Option<u32>,
    pub total_collections: Option<u32>,
    /// Young and full collections so far, read under CMS and where the collectors' statistics are out of reach.
    pub invocations: Option<[u64; 2]>,
    pub safepoint: Option<Safepoint>,
    /// Since the process began.
    pub cpu: Option<CpuTimes>,
    pub heap: Option<Occupancy>,
    pub regions: Option<Regions>,
    pub g1_state: Option<G1State>,
    /// Whether Parallel's policy chose a Full collection after, or in place of, its last young one.
    pub full_follows_young: bool,
    /// When the cycle that is under way began.
    pub cycle_start: Option<Uptime>,
}

/// A cause as the perf counters hold it, ending at a zero byte.
#[derive(Clone, Copy, Debug)]
pub struct CauseText(pub [u8; 48]);

impl CauseText {
    /// HotSpot's word for the time between collections.
    pub fn is_idle(&self) -> bool {
        self.0.starts_with(b"No GC\0")
    }

    pub fn get(&self) -> Option<&str> {
        let text = CStr::from_bytes_until_nul(&self.0).ok()?.to_str().ok()?;
        (!text.is_empty() && !self.is_idle()).then_some(text)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Safepoint {
    /// Tells one safepoint from the next.
    pub began: Uptime,
    pub sync: Span,
}

#[derive(Clone, Copy, Debug)]
pub struct Occupancy {
    pub used: Bytes,
    pub committed: Option<Bytes>,
}

/// How many of G1's regions are old, and how many humongous.
#[derive(Clone, Copy, Debug)]
pub struct Regions {
    pub old: u32,
    pub humongous: u32,
}

/// The first fields of `G1CollectorState`.
#[derive(Clone, Copy, Debug, Default)]
pub struct G1State {
    pub young_only: bool,
    pub before_mixed: bool,
    pub in_concurrent_start: bool,
    pub wants_to_mark: bool,
    pub marking: bool,
}

/// The VM operation that a bracket belongs to, where that names the pause.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operation {
    Named(&'static str),
    /// G1's Remark or Cleanup up to JDK 11.
    G1Concurrent,
    ZYoung(&'static str),
    ZOld(&'static str),
    /// The Mark Start that serves both generations.
    ZMajorMarkStart,
    Other,
}

/// HotSpot's classes of VM operation.
pub const OPERATIONS: &[(&str, Operation)] = &[
    ("VM_G1PauseRemark", Operation::Named("Remark")),
    ("VM_G1PauseCleanup", Operation::Named("Cleanup")),
    ("VM_CGC_Operation", Operation::G1Concurrent),
    ("VM_CMS_Initial_Mark", Operation::Named("Initial Mark")),
    ("VM_CMS_Final_Remark", Operation::Named("Remark")),
    ("VM_ZMarkStart", Operation::Named("Mark Start")),
    ("VM_ZMarkEnd", Operation::Named("Mark End")),
    ("VM_ZRelocateStart", Operation::Named("Relocate Start")),
    ("VM_XMarkStart", Operation::Named("Mark Start")),
    ("VM_XMarkEnd", Operation::Named("Mark End")),
    ("VM_XRelocateStart", Operation::Named("Relocate Start")),
    ("VM_ZMarkStartYoung", Operation::ZYoung("Mark Start")),
    ("VM_ZMarkStartYoungAndOld", Operation::ZMajorMarkStart),
    ("VM_ZMarkEndYoung", Operation::ZYoung("Mark End")),
    ("VM_ZRelocateStartYoung", Operation::ZYoung("Relocate Start")),
    ("VM_ZMarkEndOld", Operation::ZOld("Mark End")),
    ("VM_ZRelocateStartOld", Operation::ZOld("Relocate Start")),
    ("VM_ShenandoahInitMark", Operation::Named("Init Mark")),
    ("VM_ShenandoahFinalMarkStartEvac", Operation::Named("Final Mark")),
    ("VM_ShenandoahInitUpdateRefs", Operation::Named("Init Update Refs")),
    ("VM_ShenandoahFinalUpdateRefs", Operation::Named("Final Update Refs")),
    ("VM_ShenandoahFinalRoots", Operation::Named("Final Roots")),
    ("VM_ShenandoahDegeneratedGC", Operation::Named("Degenerated GC")),
    ("VM_ShenandoahFullGC", Operation::Named("Full")),
];

/// HotSpot's `MemoryUsage`: init, used, committed and max. All bits set means undefined.
pub type RawUsage = [usize; 4];

/// HotSpot's own record of a collector's last completed collection, which `GcInfo` is made from.
#[derive(Clone, Copy, Debug, Default)]
pub struct Completion {
    /// A position in `Layout::managers`.
    pub manager: usize,
    pub index: u64,
    pub start: Uptime,
    pub end: Uptime,
    pub before: [RawUsage; MAX_POOLS],
    pub after: [RawUsage; MAX_POOLS],
}

/// What a GarbageCollectorMXBean counts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Young,
    /// Full collections and, under CMS, cycles too.
    Old,
    /// The pauses inside cycles.
    Pauses,
    Cycles,
}

impl Role {
    pub fn of(manager: &str) -> Option<Role> {
        match manager {
            "Copy" | "ParNew" | "PS Scavenge" | "G1 Young Generation" => Some(Role::Young),
            "MarkSweepCompact" | "ConcurrentMarkSweep" | "PS MarkSweep" | "G1 Old Generation" => {
                Some(Role::Old)
            }
            _ if manager.ends_with(" Pauses") || manager == "G1 Concurrent GC" => Some(Role::Pauses),
            _ if manager.ends_with(" Cycles") || manager == "ZGC" => Some(Role::Cycles),
            _ => None,
        }
    }
}
