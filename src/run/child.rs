//! Stands between a command and its caller, so that neither notices: signals go down, and the end comes up.

use libc::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, c_int, sigset_t};
use rustix::process::{DumpableBehavior, Signal, set_dumpable_behavior, set_parent_process_death_signal};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitCode, ExitStatus};
use std::{io, mem, ptr};

const AWAITED: [c_int; 7] = [SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2];

/// Runs the command to its end. Calls `meanwhile` every second, and once more after the end.
pub fn supervise(command: &mut Command, mut meanwhile: impl FnMut()) -> io::Result<ExitStatus> {
    // Blocking the signals, unlike catching them, lets the command inherit what `nohup` ignores.
    let awaited = signal_set(&AWAITED);
    let original = change_mask(libc::SIG_BLOCK, &awaited);
    // SAFETY: no handler is installed. Between fork and exec, the closure makes only system calls.
    unsafe {
        // While SIGCHLD is ignored, the kernel discards exit codes.
        libc::signal(SIGCHLD, libc::SIG_DFL);
        command.pre_exec(move || {
            change_mask(libc::SIG_SETMASK, &original);
            // SIGKILL is the one signal that cannot be passed on.
            Ok(set_parent_process_death_signal(Some(Signal::KILL))?)
        });
    }
    let mut child = command.spawn()?;
    loop {
        let status = child.try_wait()?;
        meanwhile();
        if let Some(status) = status {
            // A signal that was meant for the command must not cut the summary short.
            while next_signal(&awaited, 0).is_some() {}
            change_mask(libc::SIG_SETMASK, &original);
            return Ok(status);
        }
        if let Some(signal) = next_signal(&awaited, 1).filter(is_for_us_alone) {
            // SAFETY: the pid is that of our own child, which has not been waited for.
            unsafe { libc::kill(child.id() as i32, signal.si_signo) };
        }
    }
}

/// The terminal sends Ctrl-C and Ctrl-\ to the command too, but a hang-up may reach only the session's leader.
fn is_for_us_alone(signal: &libc::siginfo_t) -> bool {
    signal.si_signo != SIGCHLD && (signal.si_code != libc::SI_KERNEL || signal.si_signo == SIGHUP)
}

/// Dies of the signal that the command died of, or gives its exit code.
pub fn end_like(status: ExitStatus) -> ExitCode {
    let Some(signal) = status.signal() else {
        return ExitCode::from(status.code().unwrap_or(1) as u8);
    };
    // A core file of ours could replace the command's.
    let _ = set_dumpable_behavior(DumpableBehavior::NotDumpable);
    // SAFETY: this restores the default action, and installs no handler.
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
    // The first process of a container cannot signal itself.
    ExitCode::from(128 + signal as u8)
}

fn signal_set(signals: &[c_int]) -> sigset_t {
    // SAFETY: the set is plain data that `sigemptyset` initialises.
    unsafe {
        let mut set = mem::zeroed();
        libc::sigemptyset(&mut set);
        signals.iter().for_each(|&signal| _ = libc::sigaddset(&mut set, signal));
        set
    }
}

/// Gives the mask as it was.
fn change_mask(how: c_int, signals: &sigset_t) -> sigset_t {
    let mut before = signal_set(&[]);
    // SAFETY: both sets are initialised.
    unsafe { libc::pthread_sigmask(how, signals, ptr::from_mut(&mut before)) };
    before
}

fn next_signal(awaited: &sigset_t, seconds: libc::time_t) -> Option<libc::siginfo_t> {
    // SAFETY: `signal` is plain data that is valid to write to.
    unsafe {
        let mut signal = mem::zeroed();
        let limit = libc::timespec { tv_sec: seconds, tv_nsec: 0 };
        (libc::sigtimedwait(awaited, &mut signal, &limit) > 0).then_some(signal)
    }
}
