//! Which sites' sampled objects have outlived collections. `R` is a weak reference to an object.

use super::sites::{Estimate, Origin, ranked};
use crate::event::Survivors;
use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

/// How many objects are followed.
pub const MAX_FOLLOWED: usize = 16_384;
/// How many sites the log lists.
pub const MAX_LISTED: usize = 64;

/// A collector's count may include one pause that collects nothing, such as G1's Remark.
const COLLECTIONS_TO_OUTLIVE: u32 = 2;

pub struct Sample<R> {
    object: R,
    origin: Origin,
    bytes: f64,
    serial: u64,
    born: u32,
    /// Drawn once, so that repeated thinning does not wear the old samples away.
    priority: f64,
}

impl<R> Sample<R> {
    /// `serial` rises with each sample, and `born` is the count of collections so far.
    pub fn new(object: R, origin: Origin, bytes: f64, serial: u64, born: u32) -> Self {
        let mut hasher = DefaultHasher::new();
        serial.hash(&mut hasher);
        let uniform = (hasher.finish() as f64 + 1.0) / u64::MAX as f64;
        Sample { object, origin, bytes, serial, born, priority: bytes / uniform }
    }
}

/// A bounded set of samples whose sums stay unbiased (priority sampling).
pub struct Followed<R> {
    samples: Vec<Sample<R>>,
    /// The serial of the youngest sample that was collected. Older ones have outlived that collection.
    youngest_dead: u64,
}

impl<R> Default for Followed<R> {
    fn default() -> Self {
        Followed { samples: Vec::new(), youngest_dead: 0 }
    }
}

impl<R> Followed<R> {
    /// Gives back the samples that had to make room. Those that stay then stand for them too.
    pub fn add(&mut self, sample: Sample<R>) -> Vec<Sample<R>> {
        self.samples.push(sample);
        if self.samples.len() < MAX_FOLLOWED {
            return Vec::new();
        }
        let kept = MAX_FOLLOWED / 4 * 3;
        let (above, cut, _) =
            self.samples.select_nth_unstable_by(kept, |a, b| b.priority.total_cmp(&a.priority));
        above.iter_mut().for_each(|sample| sample.bytes = sample.bytes.max(cut.priority));
        self.samples.split_off(kept)
    }

    /// Forgets the objects that have been collected, and takes over the live ones of `fresh`.
    pub fn update(&mut self, mut fresh: Followed<R>, is_dead: impl Fn(&R) -> bool) {
        for samples in [&mut self.samples, &mut fresh.samples] {
            let dead = samples.extract_if(.., |sample| is_dead(&sample.object));
            self.youngest_dead = dead.map(|sample| sample.serial).fold(self.youngest_dead, u64::max);
        }
        // A collection during that pass may have taken older objects that it had already found alive.
        self.samples.retain(|sample| !is_dead(&sample.object));
        fresh.samples.retain(|sample| !is_dead(&sample.object));
        fresh.samples.into_iter().for_each(|sample| drop(self.add(sample)));
    }

    /// `collections` is the count so far, or a constant if a collection need not clear weak references.
    pub fn survivors(&self, collections: u32) -> HashMap<Origin, Estimate> {
        let mut by_origin = HashMap::<_, Estimate>::new();
        for sample in &self.samples {
            if sample.serial < self.youngest_dead
                || collections.wrapping_sub(sample.born) >= COLLECTIONS_TO_OUTLIVE
            {
                *by_origin.entry(sample.origin.clone()).or_default() +=
                    Estimate { bytes: sample.bytes, samples: 1 };
            }
        }
        by_origin
    }
}

/// The sites that the log lists, as it last gave them.
#[derive(Default)]
pub struct Listed(HashMap<Origin, Estimate>);

impl Listed {
    /// Records for the largest sites that changed, and an empty one for each site that has left the list.
    pub fn news(&mut self, survivors: HashMap<Origin, Estimate>) -> Vec<Survivors> {
        let mut largest = ranked(survivors);
        largest.truncate(MAX_LISTED);
        let mut before = std::mem::replace(&mut self.0, largest.iter().cloned().collect());
        largest.retain(|(origin, now)| before.remove(origin).map(Estimate::rounded) != Some(now.rounded()));
        let gone = ranked(before).into_iter().map(|(origin, _)| (origin, Estimate::default()));
        let record = |(origin, estimate): (Origin, Estimate)| Survivors {
            site: origin.site.to_string(),
            class: origin.class.to_string(),
            estimated_bytes: estimate.rounded(),
            samples: estimate.samples,
        };
        largest.into_iter().chain(gone).map(record).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn origin(site: &str) -> Origin {
        Origin { site: site.into(), class: "byte[]".into() }
    }

    /// Each sample's object is whether it is dead.
    fn follow(followed: &mut Followed<bool>, site: &str, serials: std::ops::Range<u64>, dead: bool) {
        let mut fresh = Followed::default();
        serials.for_each(|serial| drop(fresh.add(Sample::new(dead, origin(site), 100.0, serial, 0))));
        followed.update(fresh, |dead| *dead);
    }

    #[test]
    fn a_live_object_is_no_survivor_until_a_collection_has_seen_it() {
        let mut followed = Followed::default();
        follow(&mut followed, "old", 0..3, false);
        assert!(followed.survivors(1).is_empty());
        follow(&mut followed, "garbage", 3..4, true);
        follow(&mut followed, "young", 4..9, false);
        assert_eq!(ranked(followed.survivors(1)), [(origin("old"), Estimate { bytes: 300.0, samples: 3 })]);
        assert_eq!(followed.survivors(2).len(), 2);
    }

    #[test]
    fn thinning_keeps_the_estimates_of_old_and_new_sites() {
        let mut followed = Followed::default();
        follow(&mut followed, "old", 0..40_000, false);
        follow(&mut followed, "new", 40_000..160_000, false);
        assert!(followed.samples.len() < MAX_FOLLOWED);
        let survivors = followed.survivors(2);
        for (site, bytes) in [("old", 4e6), ("new", 12e6)] {
            assert!((survivors[&origin(site)].bytes / bytes - 1.0).abs() < 0.05, "{survivors:?}");
        }
    }

    #[test]
    fn a_site_is_written_when_it_changes_and_when_it_is_gone() {
        let mut listed = Listed::default();
        let mut news = |bytes: Option<f64>| {
            let survivors = bytes.map(|bytes| (origin("leak"), Estimate { bytes, samples: 1 }));
            listed.news(survivors.into_iter().collect()).pop().map(|record| record.estimated_bytes.0)
        };
        let written = [Some(5.0), Some(5.0), Some(9.0), None, None].map(&mut news);
        assert_eq!(written, [Some(5), None, Some(9), Some(0), None]);
    }
}
