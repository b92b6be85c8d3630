//! The record that closes a log. It holds maps and no lists, since a bracket misleads GC-log parsers.

use super::{Kind, Usage};
use crate::units::{Bytes, Span, Uptime};
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use std::collections::BTreeMap;

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Totals {
    /// By kind, such as `Full` or `Young (Mixed)`.
    pub pauses: BTreeMap<String, Spread>,
    pub untimed_pauses: Option<u64>,
    /// By name. The application runs during a cycle, so it is no pause.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub cycles: BTreeMap<String, Spread>,
    pub stalls: Option<Spread>,
    /// By the name of the GarbageCollectorMXBean.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub collectors: BTreeMap<String, CollectorTotals>,
    pub allocated_bytes: Option<Bytes>,
    pub compilations: Option<u64>,
    pub deoptimizations: Option<u64>,
    /// How many times each of the most recompiled methods was compiled.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub recompiled: BTreeMap<String, u64>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub trackers: BTreeMap<String, TrackerTotals>,
    pub dropped: BTreeMap<Kind, u64>,
}

/// Some durations. The count, total and maximum are exact; a percentile is at most 1% or 1 µs too high.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Spread {
    pub count: u64,
    #[serde(rename = "total_ms")]
    pub total: Span,
    #[serde(rename = "p50_ms")]
    pub p50: Span,
    #[serde(rename = "p99_ms")]
    pub p99: Span,
    #[serde(rename = "max_ms")]
    pub max: Span,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CollectorTotals {
    /// Completed collections, as the MXBean counts them: those before an attach are included.
    pub count: u64,
    /// How many of them `time` covers.
    pub timed: u64,
    #[serde(rename = "time_ms")]
    pub time: Span,
    pub last: Option<Collection>,
}

/// A completed collection.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Collection {
    pub index: Option<u64>,
    pub start: Uptime,
    pub end: Uptime,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub pools: BTreeMap<String, PoolChange>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PoolChange {
    pub before: Usage,
    pub after: Usage,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TrackerTotals {
    pub accumulated: Bytes,
    pub flat: Bytes,
    pub count: u64,
}
