//! Findings about what fills the heap.

use super::{Finding, Trouble};
use crate::report::analysis::bursts::Burst;
use crate::report::analysis::live_set::LiveSet;
use crate::report::analysis::{Analysis, Crossing};
use crate::report::figures::Figures;
use crate::words::{count, if_known, percent_of, share, size, speed, time};
use jvmpulse_core::event::is_heap_pool;
use jvmpulse_core::units::Span;

const NEARLY_FULL_PERCENT: f64 = 90.0;
const BURSTS_NAMED: usize = 3;

pub fn find(analysis: &Analysis, figures: &Figures, out: &mut Vec<Finding>) {
    let live_set = figures.live_set.as_ref();
    for (resource, times) in analysis.summary.exhausted.iter() {
        let Some(at) = analysis.exhausted_at else { break };
        let text = format!("The JVM ran out of memory ({resource}) {}, from {at} on.", count(*times, "time"));
        out.push(Finding { kind: Trouble::OutOfMemory, text, from: at, to: at });
    }
    let (from, to) = (figures.log.from, figures.log.to);
    let in_window = |finding: &Finding| finding.from.axis <= to.axis && finding.to.axis >= from.axis;
    out.extend(live_set.and_then(leak).filter(in_window));

    // A young space is meant to fill up, and the code cache has a finding of its own.
    let routine = |pool: &str| ["Eden", "Survivor", "Code"].iter().any(|word| pool.contains(word));
    let crossings = analysis.crossings.iter().filter(|(pool, _)| !routine(pool));
    let crossings: Vec<_> = crossings.filter_map(|(_, crossing)| crossing.as_ref()).collect();
    out.extend(crossings.iter().map(|crossing| crossed(crossing, live_set)));
    if !crossings.iter().any(|crossing| is_heap_pool(&crossing.highest.pool)) {
        out.extend(live_set.and_then(nearly_full).filter(in_window));
    }
    out.extend(analysis.bursts.iter().take(BURSTS_NAMED).map(burst));
}

fn leak(live_set: &LiveSet) -> Option<Finding> {
    let growth = live_set.any_growth()?;
    let (from, to) = (growth.from, growth.to);
    let grown = to.bytes - from.bytes;
    let speed_of_growth = grown.per_second(to.at.t - from.at.t)?;
    let climb =
        format!("grew steadily from {} at {} to {} at {}", size(from.bytes), from.at, size(to.bytes), to.at);
    let site = if_known(growth.site.as_ref(), |site| {
        format!(" About {} of that was allocated by {}.", size(site.grown_bytes.min(grown)), site.site)
    });
    let text = if live_set.growth.is_none() {
        format!("Live objects from {} {climb}, as in a leak.", growth.site.as_ref()?.site)
    } else if live_set.measured {
        let until_full = if_known(live_set.heap_max.filter(|&max| max > to.bytes), |max| {
            let seconds = (max - to.bytes).0 as f64 / speed_of_growth.0 as f64;
            format!(
                " At that pace the heap of {} is full {} later.",
                size(max),
                time(Span((seconds * 1e9) as u64))
            )
        });
        format!("The live set {climb}, as in a leak.{site}{until_full}")
    } else {
        // Garbage that waits in the old generation climbs too, so it takes one site behind it to be suspect.
        growth.site.as_ref().filter(|site| site.grown_bytes.0 >= grown.0 / 2)?;
        format!(
            "The heap after GC {climb}, which may be a leak.{site} The old generation was collected too seldom to be sure."
        )
    };
    Some(Finding { kind: Trouble::Leak, text, from: from.at, to: to.at })
}

fn largest_survivor(live_set: Option<&LiveSet>) -> String {
    if_known(live_set.and_then(|set| set.survivors.first()), |site| {
        format!(" The most, about {}, was allocated by {}.", size(site.bytes), site.site)
    })
}

fn crossed(Crossing { first, highest }: &Crossing, live_set: Option<&LiveSet>) -> Finding {
    let text = format!(
        "{} passed its threshold of {} after a collection at {first}, with {}{}.{}",
        highest.pool,
        size(highest.threshold),
        size(highest.used),
        if_known(highest.max, |max| format!(" of {}", size(max))),
        largest_survivor(live_set.filter(|_| is_heap_pool(&highest.pool))),
    );
    Finding { kind: Trouble::PoolNearlyFull, text, from: *first, to: *first }
}

fn nearly_full(live_set: &LiveSet) -> Option<Finding> {
    let (last, max) = (live_set.last, live_set.heap_max?);
    let text = format!(
        "The heap was still {} full after a collection at {}: {} of {}.{}",
        share(last.bytes.0, max.0),
        last.at,
        size(last.bytes),
        size(max),
        largest_survivor(Some(live_set)),
    );
    (live_set.measured && percent_of(last.bytes.0, max.0) >= NEARLY_FULL_PERCENT).then_some(Finding {
        kind: Trouble::PoolNearlyFull,
        text,
        from: last.at,
        to: last.at,
    })
}

fn burst(burst: &Burst) -> Finding {
    let all = burst.all_bytes.per_second(burst.length()).unwrap_or_default();
    // In a process that is otherwise idle, the burst itself is the usual rate.
    let usual = Some(burst.usual_rate).filter(|usual| usual.0 < all.0 / 10 * 9);
    let text = format!(
        "{} \"{}\" allocated {} between {} and {}{}. That was {} of all allocation, which ran at {}{}{}.{}",
        if burst.is_pool { "Threads" } else { "Thread" },
        burst.thread,
        size(burst.bytes),
        burst.from,
        burst.to,
        if burst.exited { " and then exited" } else { "" },
        share(burst.bytes.0, burst.all_bytes.0),
        speed(all),
        if_known(usual, |usual| format!(" against a usual {}", speed(usual))),
        if_known((burst.pauses > 0).then_some(burst.pauses), |pauses| format!(
            ", and GC paused {}",
            count(pauses, "time")
        )),
        if_known(burst.site.as_ref(), |site| format!(" The largest site was {}.", site.name)),
    );
    Finding { kind: Trouble::AllocationBurst, text, from: burst.from, to: burst.to }
}
