//! One interval's allocation samples by stack, class and thread, in a bounded number of records.

use super::OTHER;
use crate::event::Site;
use crate::summary::thread_pool;
use crate::units::Bytes;
use std::cmp::Reverse;
use std::collections::HashMap;
use std::hash::Hash;
use std::ops;
use std::sync::Arc;

/// How many records of an interval have a stack and a thread.
pub const MAX_STACKS: usize = 32;
/// How many more have only a site and a class.
pub const MAX_BARE_SITES: usize = 96;
/// How many of each compete for those places.
const MAX_COUNTED: usize = 4096;

/// The mean gaps between samples, in bytes: the one that the user asked for, and the one that the JVM is given.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gaps {
    pub wanted: u32,
    pub jvm: u32,
}

impl Gaps {
    /// HotSpot's errors grow with the gap: before JDK 25 it loses its place whenever an object misses the thread's
    /// allocation buffer, and brief threads all draw the same gaps. So it samples more often, and we thin that out.
    pub fn new(wanted: Bytes) -> Gaps {
        const FINE_ENOUGH: u32 = 32 << 10;
        let wanted = wanted.0.min(i32::MAX as u64) as u32;
        Gaps { wanted, jvm: (wanted / 16).max(FINE_ENOUGH).min(wanted) }
    }

    /// The bytes that the JVM's sample of an object stands for, if it is to be kept. `luck` is uniform in 0..1.
    pub fn weigh(self, size: u64, wake: Option<Wake>, luck: f64) -> Option<f64> {
        // The gaps are exponential, so an object's chance grows with its size.
        let chance = |gap: u32| -(-(size as f64) / f64::from(gap)).exp_m1();
        let sampled = wake.and_then(|wake| wake.chance(size, self.jvm)).unwrap_or_else(|| chance(self.jvm));
        let kept = chance(self.wanted).min(sampled);
        (luck * sampled <= kept).then(|| size as f64 / kept)
    }
}

/// Where an object lies behind its thread's last sampled one. JDK 11 shortens the next gap by that object's size,
/// but only if the gap is longer than that. So short gaps come too often.
#[derive(Clone, Copy, Debug)]
pub struct Wake {
    /// Of the last sampled object.
    pub size: u64,
    /// The bytes between the two objects.
    pub distance: u64,
}

impl Wake {
    /// The raised chance of an object of `size` bytes, unless it is too far behind to have one.
    fn chance(self, size: u64, gap: u32) -> Option<f64> {
        let [cut, distance, size] =
            [self.size, self.distance, size].map(|bytes| bytes as f64 / f64::from(gap));
        // How likely the next gap is to pass `reach`, whether it was shortened or was too short for that.
        let passes = |reach: f64| (-reach - cut).exp() + ((-reach).exp() - (-cut).exp()).max(0.0);
        (distance < cut.min(20.0)).then(|| 1.0 - passes(distance + size) / passes(distance))
    }
}

/// `java.lang.String[]` for `[Ljava/lang/String;`.
pub fn class_name(signature: &str) -> String {
    let element = signature.trim_start_matches('[');
    let name = match element {
        "B" => "byte",
        "C" => "char",
        "D" => "double",
        "F" => "float",
        "I" => "int",
        "J" => "long",
        "S" => "short",
        "Z" => "boolean",
        _ => element.strip_prefix('L').and_then(|name| name.strip_suffix(';')).unwrap_or(element),
    };
    name.replace('/', ".") + &"[]".repeat(signature.len() - element.len())
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Estimate {
    pub bytes: f64,
    pub samples: u64,
}

impl Estimate {
    pub fn rounded(self) -> Bytes {
        Bytes(self.bytes.round() as u64)
    }
}

impl ops::AddAssign for Estimate {
    fn add_assign(&mut self, more: Estimate) {
        self.bytes += more.bytes;
        self.samples += more.samples;
    }
}

/// The largest first, and equal ones in the order of their keys.
pub(super) fn ranked<K: Ord>(rows: HashMap<K, Estimate>) -> Vec<(K, Estimate)> {
    let mut rows: Vec<_> = rows.into_iter().collect();
    rows.sort_by(|(a, of_a), (b, of_b)| (Reverse(of_a.rounded()), a).cmp(&(Reverse(of_b.rounded()), b)));
    rows
}

/// What was allocated, and where.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Origin {
    pub site: Arc<str>,
    pub class: Arc<str>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Trace {
    pub origin: Origin,
    pub thread: String,
    pub stack: Vec<Arc<str>>,
}

#[derive(Default)]
pub struct Tally {
    traces: HashMap<Trace, Estimate>,
    bare: HashMap<Origin, Estimate>,
    other: Estimate,
}

fn fits<K: Hash + Eq>(table: &HashMap<K, Estimate>, key: &K) -> bool {
    table.len() < MAX_COUNTED || table.contains_key(key)
}

impl Tally {
    pub fn add(&mut self, trace: Trace, estimate: Estimate) {
        if fits(&self.traces, &trace) {
            *self.traces.entry(trace).or_default() += estimate;
        } else {
            self.add_bare(trace.origin, estimate);
        }
    }

    fn add_bare(&mut self, origin: Origin, estimate: Estimate) {
        let row =
            if fits(&self.bare, &origin) { self.bare.entry(origin).or_default() } else { &mut self.other };
        *row += estimate;
    }

    /// To fit, samples first give up their thread for its pool, then their stack, then their site.
    pub fn into_records(mut self) -> Vec<Site> {
        if self.traces.len() > MAX_STACKS {
            for (trace, estimate) in std::mem::take(&mut self.traces) {
                self.add(Trace { thread: thread_pool(&trace.thread), ..trace }, estimate);
            }
        }
        let mut traces = ranked(std::mem::take(&mut self.traces));
        for (trace, estimate) in traces.split_off(traces.len().min(MAX_STACKS)) {
            self.add_bare(trace.origin, estimate);
        }
        let mut bare = ranked(self.bare);
        for (_, estimate) in bare.split_off(bare.len().min(MAX_BARE_SITES)) {
            self.other += estimate;
        }
        let other = Origin { site: OTHER.into(), class: OTHER.into() };
        bare.extend((self.other.samples > 0).then_some((other, self.other)));
        let bare = bare.into_iter().map(|(origin, estimate)| {
            (Trace { stack: vec![origin.site.clone()], origin, thread: OTHER.into() }, estimate)
        });
        let record = |(trace, estimate): (Trace, Estimate)| Site {
            site: trace.origin.site.to_string(),
            class: trace.origin.class.to_string(),
            thread: trace.thread,
            estimated_bytes: estimate.rounded(),
            samples: estimate.samples,
            stack: trace.stack.iter().map(|frame| frame.to_string()).collect(),
        };
        traces.into_iter().chain(bare).map(record).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn records(sites: usize, threads: usize) -> Vec<Site> {
        let mut tally = Tally::default();
        for n in 0..sites * threads {
            let origin = Origin { site: (n % sites).to_string().into(), class: "byte[]".into() };
            let trace = Trace { origin, thread: format!("worker-{}", n / sites), stack: Vec::new() };
            tally.add(trace, Estimate { bytes: 100.0, samples: 1 });
        }
        tally.into_records()
    }

    #[test]
    fn a_small_object_stands_for_the_gap_and_a_huge_one_for_itself() {
        let gaps = Gaps { wanted: 1 << 19, jvm: 1 << 19 };
        assert_eq!(gaps.weigh(16, None, 1.0).map(f64::round), Some(f64::from((1 << 19) + 8)));
        assert_eq!(gaps.weigh(1 << 30, None, 1.0), Some(f64::from(1 << 30)));
    }

    #[test]
    fn of_samples_that_come_too_often_a_fair_share_is_kept() {
        let gaps = Gaps::new(Bytes(1 << 19));
        let kept =
            |size| (0..1600).filter_map(|n| gaps.weigh(size, None, (f64::from(n) + 0.5) / 1600.0)).count();
        assert_eq!((gaps.jvm, kept(16), kept(1 << 30)), (1 << 15, 100, 1600));
    }

    #[test]
    fn classes_are_named_as_in_source_code() {
        assert_eq!(
            ["[[J", "[Ljava/lang/String;", "LB;"].map(class_name),
            ["long[][]", "java.lang.String[]", "B"]
        );
    }

    #[test]
    fn threads_keep_their_names_until_there_are_too_many() {
        assert_eq!(records(1, 2)[1].thread, "worker-1");
        let pooled = records(1, 100);
        assert_eq!((pooled.len(), pooled[0].thread.as_str(), pooled[0].samples), (1, "worker-#", 100));
    }

    #[test]
    fn any_number_of_sites_adds_up_in_a_few_records() {
        let records = records(10_000, 1);
        assert_eq!(records.len(), MAX_STACKS + MAX_BARE_SITES + 1);
        assert_eq!(records.iter().map(|record| record.estimated_bytes.0).sum::<u64>(), 1_000_000);
    }
}
