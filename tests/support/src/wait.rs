//! Waiting for what another process does.

use std::fmt::Debug;
use std::thread::sleep;
use std::time::{Duration, Instant};

/// Generous, since it only has to catch what never happens.
pub const PATIENCE: Duration = Duration::from_secs(180);

/// Tries until it gets an `Ok`, at first often and then less so. A failure shows the last `Err`.
#[track_caller]
pub fn eventually<T, Seen: Debug>(mut attempt: impl FnMut() -> Result<T, Seen>) -> T {
    let began = Instant::now();
    loop {
        match attempt() {
            Ok(value) => return value,
            Err(seen) => assert!(began.elapsed() < PATIENCE, "gave up at {seen:#?}"),
        }
        sleep((began.elapsed() / 16).clamp(Duration::from_millis(5), Duration::from_millis(50)));
    }
}

#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    eventually(|| holds().then_some(()).ok_or(what));
}
