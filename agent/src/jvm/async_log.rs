//! The thread that writes HotSpot's log under `-Xlog:async`, as the kernel sees it.

use libc::{FILE, c_int};
use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::time::Duration;
use std::{io, thread};

unsafe extern "C" {
    static stdout: *mut FILE;
    static stderr: *mut FILE;
    fn ftrylockfile(stream: *mut FILE) -> c_int;
    fn funlockfile(stream: *mut FILE);
}

pub struct AsyncWriter {
    /// Kept open, since the process may give up root or run out of descriptors.
    state: File,
    /// How that file begins while the thread waits on a futex.
    waiting: String,
}

impl AsyncWriter {
    /// Threads are listed oldest first, and HotSpot starts this one before its VM thread.
    pub fn find() -> io::Result<Option<AsyncWriter>> {
        for thread in fs::read_dir("/proc/self/task")? {
            let thread = thread?.path();
            let watch =
                |file, waiting| File::open(thread.join(file)).map(|state| AsyncWriter { state, waiting });
            match &*fs::read(thread.join("comm")).unwrap_or_default() {
                b"VM Thread\n" => break,
                // A `java` with file capabilities may not open the first, and not every kernel fills in the second.
                b"AsyncLog Thread\n" => {
                    let by_call = watch("syscall", format!("{} ", libc::SYS_futex));
                    return by_call.or_else(|_| watch("wchan", "futex".into())).map(Some);
                }
                _ => {}
            }
        }
        Ok(None)
    }

    /// Whether it fails to wait for lines even once in a tenth of a second.
    pub fn is_stalled(&self) -> bool {
        for _ in 0..100 {
            if self.waits_on_a_futex() && streams_are_free() {
                return false;
            }
            thread::sleep(Duration::from_millis(1));
        }
        true
    }

    /// Or has ended.
    fn waits_on_a_futex(&self) -> bool {
        let mut state = [0; 16];
        self.state.read_at(&mut state, 0).is_err() || state.starts_with(self.waiting.as_bytes())
    }
}

/// Otherwise the futex may be the lock of a stream, held by native code that is stuck in `printf`.
fn streams_are_free() -> bool {
    // SAFETY: the C library never frees these two streams, and a lock that was taken is given back at once.
    unsafe {
        [stdout, stderr].into_iter().all(|stream| {
            let is_free = ftrylockfile(stream) == 0;
            if is_free {
                funlockfile(stream);
            }
            is_free
        })
    }
}
