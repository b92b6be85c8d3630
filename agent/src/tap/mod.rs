//! HotSpot's unified log, tapped in-process as one more output of `VM.log`. The user's outputs stay as they are.
//!
//! The writer thread reads the lines through `Tap`. Changing the output needs JNI, so `Keeper` does that
//! on the sampler thread.

mod keeper;
mod spool;

use crate::jvm::Jvm;
use crate::jvm::jmm::Jmm;
use crate::sampler::Task;
use crossbeam_channel::{Receiver, bounded};
use jni::JNIEnv;
use jvmpulse_core::tap::Line;
use jvmpulse_core::units::Uptime;
use keeper::Keeper;
use spool::Spool;
use std::collections::HashSet;
use std::sync::Arc;

pub struct Tap {
    jmm: &'static Jmm,
    selections: Vec<String>,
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
    pub fn open(jvm: &'static Jvm, jni: &mut JNIEnv) -> Result<Tap, String> {
        if jvm.release == Some(8) {
            return Err("JDK 8 has no unified log".into());
        }
        let jmm = jvm.jmm(jni).ok_or("this JVM's management interface is unfamiliar")?;
        keeper::check_size_limit()?;
        Ok(Tap {
            jmm,
            selections: Vec::new(),
            spool: Arc::new(Spool::new()?),
            successors: crossbeam_channel::never(),
            seen: HashSet::new(),
            overlap: HashSet::new(),
            buffer: Vec::new(),
        })
    }

    /// Asks for lines with an `-Xlog` selection such as `gc+marking=info`. Fails if this JVM lacks those tags.
    pub fn select(&mut self, jni: &mut JNIEnv, selection: &str) -> Result<(), String> {
        self.spool.configure(self.jmm, jni, selection)?;
        self.selections.push(selection.into());
        Ok(())
    }

    /// `None` if nothing was selected.
    pub fn start(self, tasks: &mut Vec<Box<dyn Task>>) -> Option<Tap> {
        if self.selections.is_empty() {
            return None;
        }
        let (sender, successors) = bounded(1);
        tasks.push(Box::new(Keeper::new(self.jmm, self.selections.join(","), self.spool.clone(), sender)));
        Some(Tap { successors, ..self })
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
                if !self.seen.contains(&key) {
                    receive(line);
                }
            });
            let Ok(successor) = successor else { return };
            self.spool = successor;
            self.seen = std::mem::take(&mut self.overlap);
        }
    }
}
