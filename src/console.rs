//! The tool's dealings with whoever started it: its output, its remarks and its interruption.

use signal_hook::flag;
use std::ffi::c_int;
use std::fmt::Display;
use std::io::{self, ErrorKind, Write};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

/// Prints a command's result. A reader that has seen enough, such as `head`, is no failure.
pub fn print(text: &str) -> io::Result<()> {
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome,
    }
}

/// Prints a line about a deed that is done, whether or not the line gets out.
pub fn announce(message: impl Display) {
    let _ = writeln!(io::stdout(), "{message}");
}

/// Prints a line on stderr. A closed stderr must not change the exit code.
pub fn say(message: impl Display) {
    let _ = writeln!(io::stderr(), "jvmpulse: {message}");
}

/// A flag that the first of these signals sets. The second ends the tool at once, in case it is stuck.
pub fn interruption(signals: &[c_int]) -> io::Result<Arc<AtomicBool>> {
    let interrupted = Arc::<AtomicBool>::default();
    for &signal in signals {
        flag::register_conditional_default(signal, interrupted.clone())?;
        flag::register(signal, interrupted.clone())?;
    }
    Ok(interrupted)
}
