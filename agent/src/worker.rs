//! The agent's own threads: named, deaf to the application's signals, and never waited for without a limit.

use crate::guard::Part;
use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, bounded};
use std::time::{Duration, Instant};
use std::{io, mem, ptr, thread};

pub struct Worker {
    stop: Sender<()>,
    finished: Receiver<()>,
}

/// How a worker learns that it should end.
pub struct Stop(Receiver<()>);

impl Stop {
    /// Sleeps, and tells whether to go on afterwards.
    pub fn sleep(&self, time: Duration) -> bool {
        self.0.recv_timeout(time) == Err(RecvTimeoutError::Timeout)
    }
}

impl Worker {
    pub fn spawn(part: &'static Part, work: impl FnOnce(Stop) + Send + 'static) -> io::Result<Worker> {
        let ((stop, stopped), (finishing, finished)) = (bounded(0), bounded(0));
        thread::Builder::new().name(format!("jvmpulse-{}", part.name())).spawn(move || {
            block_asynchronous_signals();
            part.run(|| work(Stop(stopped)));
            drop(finishing);
        })?;
        Ok(Worker { stop, finished })
    }

    /// Asks the thread to end, and tells whether it did by `deadline`.
    pub fn stop(self, deadline: Instant) -> bool {
        drop(self.stop);
        self.finished.recv_deadline(deadline) == Err(RecvTimeoutError::Disconnected)
    }
}

/// Leaves alone the signals that report a fault, and SIGUSR2, with which HotSpot suspends a thread.
fn block_asynchronous_signals() {
    // SAFETY: the set is plain data that `sigfillset` initialises, and the mask is this thread's own.
    unsafe {
        let mut signals = mem::zeroed();
        libc::sigfillset(&mut signals);
        for kept in [libc::SIGSEGV, libc::SIGBUS, libc::SIGFPE, libc::SIGILL, libc::SIGTRAP, libc::SIGUSR2] {
            libc::sigdelset(&mut signals, kept);
        }
        libc::pthread_sigmask(libc::SIG_BLOCK, &signals, ptr::null_mut());
    }
}
