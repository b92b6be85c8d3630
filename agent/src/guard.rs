//! Keeps a panic from reaching the JVM, where it would abort the process.

use crate::outbox;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// A callback or a thread. Its first panic switches it off.
pub struct Part {
    name: &'static str,
    off: AtomicBool,
}

impl Part {
    pub const fn new(name: &'static str) -> Self {
        Self { name, off: AtomicBool::new(false) }
    }

    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Runs `work` unless this part is off. `None` means that it is.
    #[inline]
    pub fn run<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        if self.off.load(Relaxed) {
            return None;
        }
        panic::catch_unwind(AssertUnwindSafe(work)).map_err(|_| self.switch_off()).ok()
    }

    #[cold]
    fn switch_off(&self) {
        if !self.off.swap(true, Relaxed) {
            outbox::warn(format!("a fault in jvmpulse switched off its {}", self.name));
        }
    }
}
