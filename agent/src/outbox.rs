//! The bounded way to the writer for events made on other threads, and the count of what was lost.

use crate::jvm;
use crossbeam_channel::{Receiver, Sender, unbounded};
use jvmpulse_core::event::{Dropped, Event, Kind, Warning};
use jvmpulse_core::units::Uptime;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

/// Room for a record of every thread of a very large JVM. Only what is in use takes memory.
const CAPACITY: usize = 65_536;

static CHANNEL: LazyLock<(Sender<Event>, Receiver<Event>)> = LazyLock::new(unbounded);
static OPEN: AtomicBool = AtomicBool::new(false);
static DROPPED: [AtomicU64; Kind::ALL.len()] = [const { AtomicU64::new(0) }; Kind::ALL.len()];

/// Held by each thread that an event needs on its way to the log. When one of them ends, the way is closed.
pub struct Open;

impl Drop for Open {
    fn drop(&mut self) {
        OPEN.store(false, Relaxed);
    }
}

pub fn open() -> Open {
    OPEN.store(true, Relaxed);
    Open
}

pub fn is_open() -> bool {
    OPEN.load(Relaxed)
}

/// Never blocks: an event that does not fit is counted as dropped.
pub fn send(event: Event) {
    if CHANNEL.0.len() < CAPACITY {
        let _ = CHANNEL.0.send(event);
    } else {
        count_dropped(event.record.kind(), 1);
    }
}

pub fn warn(message: String) {
    send(Event::new(jvm::clock::now(), Warning { message }));
}

/// Lock-free, so a GC callback may call it.
pub fn count_dropped(kind: Kind, count: u64) {
    DROPPED[kind as usize].fetch_add(count, Relaxed);
}

/// Takes the waiting events, and a record for each kind that has lost some since the last call.
pub fn drain(now: Uptime, out: &mut Vec<Event>) {
    out.extend(CHANNEL.1.try_iter().take(CAPACITY));
    for (&kind, dropped) in Kind::ALL.iter().zip(&DROPPED) {
        if dropped.load(Relaxed) > 0 {
            out.push(Event::new(now, Dropped { kind, count: dropped.swap(0, Relaxed) }));
        }
    }
}
