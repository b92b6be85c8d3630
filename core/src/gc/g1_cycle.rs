//! Follows G1 from a Concurrent Start pause to the first Mixed one: how long the application ran meanwhile,
//! and how much it added to the old generation. That is what G1 must start marking early enough for.

use crate::event::{G1Cycle, Pause};
use crate::units::{Bytes, Span};

/// What a pause means to the cycle.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Step {
    /// A Concurrent Start pause that goes on to mark.
    ConcurrentStart,
    /// Remark or Cleanup, which carry the cycle's id.
    InCycle,
    /// Normal or Prepare Mixed.
    Other,
    Mixed,
    /// A Full pause, a periodic collection, a Concurrent Start that is undone, or a pause of unknown kind.
    Reset,
}

/// Inactive by default, and so after lost samples.
#[derive(Default)]
pub struct CycleTracker(Option<Active>);

struct Active {
    cycle: G1Cycle,
    humongous_at_start: Bytes,
    paused: Span,
}

impl CycleTracker {
    /// Gives the cycle that this pause completes. `old_growth` is the net rise of the old regions during the pause.
    pub fn pause(&mut self, step: Step, pause: &Pause, old_growth: Option<Bytes>) -> Option<G1Cycle> {
        let active = self.0.take();
        let (humongous, old_growth) = pause.humongous.zip(old_growth).filter(|_| step != Step::Reset)?;
        if step == Step::ConcurrentStart {
            let cycle = G1Cycle { start: pause.end(), ..G1Cycle::default() };
            self.0 = Some(Active { cycle, humongous_at_start: humongous.after, paused: Span(0) });
            return None;
        }
        let Active { mut cycle, humongous_at_start, paused } = active?;
        cycle.old_allocated += old_growth;
        cycle.peak_extra_humongous = cycle.peak_extra_humongous.max(humongous.before - humongous_at_start);
        if step == Step::Mixed {
            // This pause freed old regions too, so its net growth may be less than it allocated.
            return Some(G1Cycle {
                duration: pause.start - cycle.start - paused,
                lower_bound: true,
                ..cycle
            });
        }
        if step == Step::InCycle {
            cycle.id = pause.id;
        }
        self.0 = Some(Active { cycle, humongous_at_start, paused: paused + pause.duration });
        None
    }
}
