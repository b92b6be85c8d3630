//! Whether the heap keeps more and more, and which site allocated what it keeps.
//!
//! The heap after a young collection rises in any run, as garbage waits in the old generation.
//! Only after a collection that looked at the old generation is it a measure of what is alive.

use super::rounds::site_name;
use super::run::{Place, Run};
use crate::report::series::Peaks;
use jvmpulse_core::event::{Collector, Cycle, Pause, Survivors};
use jvmpulse_core::summary::{Leaders, Weight, cycle_collects_old, pause_collects_old, pause_kind};
use jvmpulse_core::units::{Bytes, Span, Uptime};
use serde::Serialize;
use serde_with::skip_serializing_none;
use std::cmp::Reverse;

const STRETCHES: u64 = 8;
const LEAST_GROWTH: Bytes = Bytes::from_mib(16);
pub const LEAST_TIME: Span = Span::from_millis(4_000);
const SITES_KEPT: usize = 50;

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize)]
pub struct LiveSet {
    /// Whether the figures follow collections of the old generation. If not, they are upper bounds.
    pub measured: bool,
    pub first: Level,
    pub last: Level,
    pub heap_max: Option<Bytes>,
    /// A steady rise that lasts to the end of the run.
    pub growth: Option<Growth>,
    /// The same of one site's survivors, where the heap's own figures are too noisy to show it.
    pub site_growth: Option<Growth>,
    pub survivors: Vec<Surviving>,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Level {
    pub at: Place,
    pub bytes: Bytes,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize)]
pub struct Growth {
    pub from: Level,
    pub to: Level,
    /// The site whose survivors grew most in that time, if by a quarter of the growth or more.
    pub site: Option<Surviving>,
}

impl LiveSet {
    pub fn any_growth(&self) -> Option<&Growth> {
        self.growth.as_ref().or(self.site_growth.as_ref())
    }
}

/// Estimated from samples.
#[derive(Clone, Debug, Serialize)]
pub struct Surviving {
    pub site: String,
    pub bytes: Bytes,
    /// Since the heap began to grow, or since the site's first record if that is later.
    pub grown_bytes: Bytes,
}

type Lows<const LIMIT: usize> = Peaks<Reverse<Bytes>, LIMIT>;
type Point = (Uptime, Bytes);

#[derive(Clone, Debug, Default)]
struct SiteHistory {
    latest: Bytes,
    lows: Lows<64>,
}

impl Weight for SiteHistory {
    fn weight(&self) -> u64 {
        self.latest.0
    }
}

/// Watches one whole run, since a trend does not show in a short window.
#[derive(Default)]
pub struct HeapTrend {
    after_any: Lows<512>,
    after_old: Lows<512>,
    /// Marking has ended, so the next young collection shows what it found.
    marked: bool,
    /// HotSpot's log of Shenandoah has no pools, and tells a young cycle only in the names of its pauses.
    marks_young: bool,
    sites: Leaders<SiteHistory, 512>,
}

impl HeapTrend {
    pub fn pause(&mut self, pause: &Pause, run: &Run) {
        if pause.name.as_deref() == Some("Init Mark") {
            self.marks_young = pause_kind(pause).contains("Young");
        }
        let Some(heap) = pause.heap else { return };
        let shows_marking = match (pause.name.as_deref().unwrap_or(""), pause.subtype.as_deref()) {
            // These free no young objects, so their figures hold all of Eden.
            ("Remark" | "Initial Mark", _) => return,
            ("Cleanup", _) => return self.marked = true,
            // G1 frees most of what it found in the Mixed pauses, which it takes a subtype to tell apart.
            (_, Some(subtype)) => subtype != "Prepare Mixed",
            (_, None) => run.start.collector != Some(Collector::G1),
        };
        let marked = std::mem::take(&mut self.marked);
        self.add(pause.end(), heap.after, pause_collects_old(pause) || marked && shows_marking);
    }

    pub fn cycle(&mut self, t: Uptime, cycle: &Cycle) {
        // Generational Shenandoah gives its young and old cycles one name.
        let may_be_young =
            self.marks_young || cycle.pools.iter().any(|pool| pool.name == "Shenandoah Young Gen");
        let old = cycle_collects_old(cycle) && !may_be_young;
        match cycle.heap {
            Some(heap) if !cycle.aborted => self.add(t, heap.after, old),
            _ => self.marked |= old,
        }
    }

    fn add(&mut self, t: Uptime, used: Bytes, old: bool) {
        self.after_any.add(t, Reverse(used));
        if old {
            self.after_old.add(t, Reverse(used));
        }
    }

    pub fn survivors(&mut self, t: Uptime, survivors: &Survivors) {
        let site = self.sites.row(&site_name(&survivors.site, &survivors.class));
        site.latest = survivors.estimated_bytes;
        site.lows.add(t, Reverse(site.latest));
    }

    pub fn finish(self, run: &Run) -> Option<LiveSet> {
        let (any, old) = (floors(&self.after_any), floors(&self.after_old));
        let (first, last) = (any.first()?.0, any.last()?.0);
        let recent = old.last().is_some_and(|latest| (last - latest.0).0 <= (last - first).0 / 2);
        let measured = recent && (old.len() >= 3 || old.len() == any.len());
        let floors = if measured { &old } else { &any };
        let rise = steady_rise(floors);
        let survivors = self.surviving(rise.map(|(from, _)| from.0));
        let growth = rise.map(|(from, to)| {
            let fastest = survivors.iter().max_by_key(|site| site.grown_bytes);
            let site = fastest.filter(|site| site.grown_bytes.0 >= (to.1 - from.1).0 / 4).cloned();
            Growth { from: level(from, run), to: level(to, run), site }
        });
        let site_growth = self.growing_site(&old, run).filter(|_| growth.is_none());
        let (first, last) = (level(floors.first()?, run), level(floors.last()?, run));
        Some(LiveSet { measured, first, last, heap_max: run.start.heap_max, growth, site_growth, survivors })
    }

    /// Survivors hold garbage too, so the climb counts only if it went on through three collections of it.
    fn growing_site(&self, old: &[Point], run: &Run) -> Option<Growth> {
        self.sites.ranked().into_iter().find_map(|(name, history)| {
            let floors = floors(&history.lows);
            let (from, to) = steady_rise(&floors)?;
            let site =
                Some(Surviving { site: name.into(), bytes: history.latest, grown_bytes: to.1 - from.1 });
            let tested = old.iter().filter(|floor| (from.0..=to.0).contains(&floor.0)).count() >= 3;
            (tested && history.latest.0 >= to.1.0 / 10 * 9).then(|| Growth {
                from: level(from, run),
                to: level(to, run),
                site,
            })
        })
    }

    fn surviving(&self, since: Option<Uptime>) -> Vec<Surviving> {
        let alive = self.sites.ranked().into_iter().filter(|(_, site)| site.latest.0 > 0).take(SITES_KEPT);
        let surviving = |(name, site): (&str, &SiteHistory)| {
            let lows = site.lows.points();
            let earlier = lows.iter().rfind(|low| Some(low.0) <= since).or(lows.first());
            let grown_bytes = site.latest - earlier.map_or(Bytes(0), |low| low.1.0);
            Surviving { site: name.into(), bytes: site.latest, grown_bytes }
        };
        alive.map(surviving).collect()
    }
}

fn level(&(t, bytes): &Point, run: &Run) -> Level {
    Level { at: run.place(t), bytes }
}

/// The lowest point of each of a few equal stretches of time.
fn floors<const LIMIT: usize>(lows: &Lows<LIMIT>) -> Vec<Point> {
    let mut points: Vec<Point> = lows.points().iter().map(|&(t, Reverse(bytes))| (t, bytes)).collect();
    points.sort();
    let (Some(&(first, _)), Some(&(last, _))) = (points.first(), points.last()) else { return points };
    let stretch = |point: &Point| (point.0 - first).0 / ((last - first).0 / STRETCHES + 1);
    let stretches = points.chunk_by(|a, b| stretch(a) == stretch(b));
    stretches.filter_map(|points| points.iter().copied().min_by_key(|point| point.1)).collect()
}

/// The longest run of floors, up to the last, that climbs to a new high in steps of a like size.
/// A start-up is one large step and then none, and noise does not climb four times in a row by this much.
fn steady_rise(floors: &[Point]) -> Option<(&Point, &Point)> {
    let last = floors.last().filter(|last| floors.iter().all(|floor| floor.1 <= last.1))?;
    let fewest = floors.len().saturating_sub(1).clamp(3, 5);
    let mut tails = (0..floors.len()).map(|skip| &floors[skip..]).take_while(|tail| tail.len() >= fewest);
    let rise = tails.find(|tail| {
        let (growth, time) = (last.1 - tail[0].1, last.0 - tail[0].0);
        let least_step = growth.0 / (tail.len() as u64 - 1) / 5;
        growth >= LEAST_GROWTH.max(Bytes(tail[0].1.0 / 5))
            && time >= LEAST_TIME
            && tail.windows(2).all(|step| (step[1].1 - step[0].1).0 >= least_step)
    })?;
    Some((&rise[0], last))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rise_of(megabytes: &[u64]) -> Option<(u64, u64)> {
        let at = |index: usize| Uptime::from_seconds(index as f64 * 10.0);
        let floors: Vec<Point> =
            megabytes.iter().enumerate().map(|(i, &mb)| (at(i), Bytes::from_mib(mb))).collect();
        steady_rise(&floors).map(|(from, to)| (from.1.mib(), to.1.mib()))
    }

    #[test]
    fn a_steady_climb_is_found_even_after_a_start_up_or_a_quiet_spell() {
        assert_eq!(rise_of(&[20, 40, 60]), Some((20, 60)));
        assert_eq!(rise_of(&[5, 900, 930, 960, 990, 1020, 1050, 1100]), Some((900, 1100)));
        assert_eq!(rise_of(&[50, 50, 50, 50, 70, 90, 110, 130]), Some((50, 130)));
    }

    #[test]
    fn a_start_up_a_filling_cache_a_step_and_noise_are_no_climb() {
        for floors in [
            [5, 200, 201, 202, 203, 204, 205, 206],
            [10, 100, 160, 190, 198, 200, 201, 201],
            [50, 51, 52, 53, 54, 55, 56, 150],
            [100, 160, 90, 140, 100, 120, 140, 170],
            [300, 50, 70, 90, 110, 130, 150, 170],
        ] {
            assert_eq!(rise_of(&floors), None, "{floors:?}");
        }
    }
}
