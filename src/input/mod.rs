//! Opens the logs that a command is given.

mod window;

pub use window::Window;

use anyhow::Context;
use jvmpulse_core::event::Event;
use jvmpulse_core::read::Reader;
use std::path::PathBuf;

/// What is left to say about the input once it is read.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// Lines that were no part of a log.
    pub skipped_lines: u64,
}

/// Streams the events of `paths` into `each`, oldest first. Each run opens with exactly one `Start`.
pub fn read(paths: &[PathBuf], mut each: impl FnMut(Event) -> anyhow::Result<()>) -> anyhow::Result<Outcome> {
    let (mut reader, mut events) = (Reader::default(), Vec::new());
    for path in paths {
        let bytes = std::fs::read(path).with_context(|| path.display().to_string())?;
        reader.feed(&bytes, &mut events)?;
        reader.end_file(&mut events)?;
    }
    reader.finish(&mut events)?;
    events.drain(..).try_for_each(&mut each)?;
    Ok(Outcome { skipped_lines: reader.skipped() })
}
