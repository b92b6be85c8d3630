//! HotSpot's unified log, tapped in-process as one more output of `VM.log`. The user's outputs stay as they are.
//!
//! Features choose its lines on an `Output`, and each poll reads them through `Tap`. Changing the output needs
//! JNI, so from then on `Keeper` does that, on the sampler thread.

mod keeper;
mod output;
mod spool;

pub use output::Output;

use crate::outbox;
use crate::sampler::Task;
use crossbeam_channel::{Receiver, bounded};
use jvmpulse_core::tap::Line;
use jvmpulse_core::units::Uptime;
use keeper::Keeper;
use spool::Spool;
use std::collections::HashSet;
use std::mem;
use std::sync::Arc;

/// What the log lacks without the tap.
const LOSS: &str = "compile times, deoptimizations, stalls and the ends of concurrent cycles";

pub struct Tap {
    spool: Arc<Spool>,
    /// The spool that follows this one, once HotSpot has stopped writing to this one.
    successors: Receiver<Arc<Spool>>,
    /// The lines that HotSpot may have written both to the previous spool and to this one.
    seen: HashSet<(Uptime, u32)>,
    /// The same for this spool and the next.
    overlap: HashSet<(Uptime, u32)>,
    buffer: Vec<u8>,
}

impl Tap {
    /// `None` if nothing was selected.
    pub fn start(output: Output, tasks: &mut Vec<Box<dyn Task>>) -> Option<Tap> {
        let spool = output.has_selections().then(|| output.spool.clone())?;
        let (sender, successors) = bounded(1);
        tasks.push(Box::new(Keeper::new(output, sender)));
        Some(Tap { spool, successors, seen: HashSet::new(), overlap: HashSet::new(), buffer: Vec::new() })
    }

    pub fn drain(&mut self, mut receive: impl FnMut(&Line)) {
        loop {
            // Asked first, so that the read below is known to reach this spool's very end.
            let successor = self.successors.try_recv();
            self.spool.read(&mut self.buffer, |line| {
                let key = (line.t, line.thread);
                if self.spool.is_being_replaced() {
                    self.overlap.insert(key);
                }
                if let Some(count) = line.lines_lost() {
                    outbox::warn(format!(
                        "-Xlog:async dropped {count} lines of ours: some {LOSS} are missing"
                    ));
                } else if !self.seen.contains(&key) {
                    receive(line);
                }
            });
            let Ok(successor) = successor else { return };
            self.spool = successor;
            self.seen = mem::take(&mut self.overlap);
        }
    }
}
