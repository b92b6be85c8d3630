//! The agent's own threads: named, deaf to the application's signals, and never waited for without a limit.

use crate::guard::{self, Part};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use std::{io, mem, ptr, thread};

/// Room for Java code on the sampler, yet too small for the kernel to back with a huge page.
const STACK: usize = 1 << 20;

type Work = Box<dyn FnOnce(Stop) + Send>;

#[derive(Default)]
struct State {
    work: Option<Work>,
    /// Set when the thread is asked to end.
    deadline: Option<Instant>,
    finished: bool,
}

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    changed: Condvar,
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, State> {
        guard::lock(&self.state)
    }

    fn change(&self, change: impl FnOnce(&mut State)) {
        change(&mut self.lock());
        self.changed.notify_all();
    }

    fn wait(&self, limit: Duration, until: impl Fn(&State) -> bool) -> MutexGuard<'_, State> {
        let waited = self.changed.wait_timeout_while(self.lock(), limit, |state| !until(state));
        waited.unwrap_or_else(PoisonError::into_inner).0
    }
}

/// Dropping it asks the thread to end, without waiting.
pub struct Worker(Arc<Shared>);

/// A thread that waits for its work, so that starting that work cannot fail.
pub struct Reserved(Worker);

/// How a worker learns that it should end.
pub struct Stop(Arc<Shared>);

impl Stop {
    /// Sleeps, and tells whether to go on afterwards.
    pub fn sleep(&self, time: Duration) -> bool {
        self.0.wait(time, |state| state.deadline.is_some()).deadline.is_none()
    }

    /// Until when the thread is waited for, once it has been asked to end.
    pub fn deadline(&self) -> Option<Instant> {
        self.0.lock().deadline
    }
}

impl Worker {
    pub fn spawn(part: &'static Part, work: impl FnOnce(Stop) + Send + 'static) -> io::Result<Worker> {
        Ok(Worker::reserve(part)?.start(work))
    }

    pub fn reserve(part: &'static Part) -> io::Result<Reserved> {
        let shared = Arc::new(Shared::default());
        let worker = Worker(shared.clone());
        let builder = thread::Builder::new().name(format!("jvmpulse-{}", part.name())).stack_size(STACK);
        without_asynchronous_signals(|| {
            builder.spawn(move || {
                let called = |state: &State| state.work.is_some() || state.deadline.is_some();
                let work = shared.wait(Duration::MAX, called).work.take();
                work.map(|work| part.run(|| work(Stop(shared.clone()))));
                shared.change(|state| state.finished = true);
            })
        })?;
        Ok(Reserved(worker))
    }

    /// Asks the thread to end by `deadline`, without waiting.
    pub fn ask_to_stop(&self, deadline: Instant) {
        self.0.change(|state| _ = state.deadline.get_or_insert(deadline));
    }

    /// Asks the thread to end, and tells whether it did by `deadline`.
    pub fn stop(&self, deadline: Instant) -> bool {
        self.ask_to_stop(deadline);
        self.0.wait(deadline.saturating_duration_since(Instant::now()), |state| state.finished).finished
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.ask_to_stop(Instant::now());
    }
}

impl Reserved {
    pub fn start(self, work: impl FnOnce(Stop) + Send + 'static) -> Worker {
        self.0.0.change(|state| state.work = Some(Box::new(work)));
        self.0
    }
}

/// A thread inherits the mask, so it is deaf from its first instruction, also to SIGPIPE and SIGXFSZ.
/// Left alone are the signals that report a fault, and SIGUSR2, with which HotSpot suspends a thread.
fn without_asynchronous_signals<T>(spawn: impl FnOnce() -> T) -> T {
    // SAFETY: the sets are plain data that the calls initialise, and the mask is this thread's own.
    unsafe {
        let (mut signals, mut before) = (mem::zeroed(), mem::zeroed());
        libc::sigfillset(&mut signals);
        for kept in [libc::SIGSEGV, libc::SIGBUS, libc::SIGFPE, libc::SIGILL, libc::SIGTRAP, libc::SIGUSR2] {
            libc::sigdelset(&mut signals, kept);
        }
        libc::pthread_sigmask(libc::SIG_BLOCK, &signals, &mut before);
        let spawned = spawn();
        libc::pthread_sigmask(libc::SIG_SETMASK, &before, ptr::null_mut());
        spawned
    }
}
