//! Turns what the GC callbacks read into pauses and cycles.
//!
//! `Classifier` pairs each Start with its Finish, and the file of the JVM's collector names what lay between.

mod bracket;
mod classifier;
mod cms;
mod g1;
pub mod g1_cycle;
mod generational;
mod sample;
mod shenandoah;
mod threshold;
mod z;

pub use classifier::{Classifier, Input, Layout};
pub use sample::*;

use crate::event::{Collector, Event};
use crate::units::Uptime;
use bracket::{Bracket, Collection};

/// How one collector's pauses and cycles are told apart and named.
trait Rules: Send {
    /// The first reading of the JVM, which may be in the middle of a cycle.
    fn first(&mut self, _sample: &Sample) {}

    /// A Start and a Finish with no other pair inside.
    fn bracket(&mut self, bracket: Bracket, out: &mut Vec<Event>);

    /// A collection that ended outside any bracket, or a cycle. `cause` is that of the JVM's last collection.
    fn collection(&mut self, collection: Collection, cause: Option<&str>, out: &mut Vec<Event>);

    /// A reading of the JVM while no bracket is open, and the one before it.
    fn between(&mut self, _earlier: &Sample, _now: &Sample, _out: &mut Vec<Event>) {}

    /// A message under one of the `tap_selections`.
    fn message(&mut self, _t: Uptime, _message: &str, _out: &mut Vec<Event>) {}

    /// The start of a pause whose record is being held back.
    fn pending_since(&self) -> Option<Uptime> {
        None
    }

    /// Gives up what is held back.
    fn flush(&mut self, _out: &mut Vec<Event>) {}
}

fn rules(layout: &Layout) -> Box<dyn Rules> {
    match layout.collector {
        Some(Collector::Serial | Collector::Parallel) => Box::new(generational::Generational::new(layout)),
        Some(Collector::Cms) => Box::new(cms::Cms::new(layout)),
        Some(Collector::G1) => Box::new(g1::G1::new(layout)),
        Some(Collector::Z) => Box::new(z::Z::new(layout)),
        Some(Collector::Shenandoah) => Box::<shenandoah::Shenandoah>::default(),
        Some(Collector::Epsilon) | None => Box::new(Unknown),
    }
}

/// The parts of HotSpot's log that mark this collector's cycles. It writes them outside pauses.
pub fn tap_selections(layout: &Layout) -> &'static [&'static str] {
    match layout.collector {
        Some(Collector::G1) => &["gc+marking=info"],
        Some(Collector::Z) if layout.follows_z_generations() => &["gc=info", "gc+heap=info"],
        Some(Collector::Z) => &["gc=info", "gc+start=info"],
        Some(Collector::Shenandoah) => &["gc+metaspace=info"],
        _ => &[],
    }
}

/// Under a collector that we do not know, each bracket is a pause without a name.
struct Unknown;

impl Rules for Unknown {
    fn bracket(&mut self, bracket: Bracket, out: &mut Vec<Event>) {
        out.push(bracket.pause(None).into());
    }

    fn collection(&mut self, _: Collection, _: Option<&str>, _: &mut Vec<Event>) {}
}

#[cfg(test)]
mod tests;
