//! The process's CPU times around a pause. This is the callbacks' one system call, so it is made only where it tells
//! something and the pause can bear it.

use jvmpulse_core::event::CpuTimes;
use jvmpulse_core::gc::Edge;
use jvmpulse_core::units::{Span, Uptime};
use std::os::unix::fs::MetadataExt;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

/// The kernel adds up CPU times thread by thread. Beyond this many threads that shows in a short pause.
const FEW_THREADS: u64 = 64;

/// With more threads, CPU times are read only while pauses last this long for each: some 100 times the cost.
const PAUSE_FOR_EACH_THREAD: Span = Span(10_000);

pub struct CpuClock {
    tick: Span,
    /// In less time than this, all CPUs together cannot work for half a tick.
    too_short: Span,
    is_affordable: AtomicBool,
    /// The time of the last reading, and its two values.
    last: [AtomicU64; 3],
}

impl CpuClock {
    pub fn new() -> Self {
        // SAFETY: `sysconf` only reads its argument.
        let [ticks, cpus] = [libc::_SC_CLK_TCK, libc::_SC_NPROCESSORS_ONLN]
            .map(|name| unsafe { libc::sysconf(name) }.max(1) as u64);
        let tick = Span(1_000_000_000 / ticks);
        Self {
            tick,
            too_short: Span(tick.0 / 2 / cpus),
            is_affordable: AtomicBool::new(true),
            last: Default::default(),
        }
    }

    /// Decides whether to go on reading, given a recent pause.
    pub fn weigh(&self, recent_pause: Span) -> bool {
        let threads = std::fs::metadata("/proc/self/task").map_or(0, |tasks| tasks.nlink());
        let is_affordable = threads <= FEW_THREADS || recent_pause.0 >= threads * PAUSE_FOR_EACH_THREAD.0;
        self.is_affordable.store(is_affordable, Relaxed);
        is_affordable
    }

    #[inline]
    pub fn read(&self, edge: Edge, now: Uptime) -> Option<CpuTimes> {
        if !self.is_affordable.load(Relaxed) {
            return None;
        }
        let [at, user, sys] = &self.last;
        if edge == Edge::Start || now - Uptime(at.load(Relaxed)) >= self.too_short {
            let mut times = libc::tms { tms_utime: 0, tms_stime: 0, tms_cutime: 0, tms_cstime: 0 };
            // SAFETY: `times` is valid to write to.
            unsafe { libc::times(&mut times) };
            at.store(now.0, Relaxed);
            user.store(times.tms_utime as u64 * self.tick.0, Relaxed);
            sys.store(times.tms_stime as u64 * self.tick.0, Relaxed);
        }
        Some(CpuTimes { user: Span(user.load(Relaxed)), sys: Span(sys.load(Relaxed)) })
    }
}
