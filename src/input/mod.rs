//! Opens the logs that a command is given.

mod order;
mod source;
mod twins;
mod window;

pub use source::{Decoded, GZIP_MAGIC, decoded};
pub use window::Window;

use crate::console::say;
use anyhow::Context;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use jvmpulse_core::event::Event;
use jvmpulse_core::read::Reader;
use source::Source;
use std::collections::HashSet;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

/// Less than this is read before anyone would see a progress bar.
const WORTH_A_BAR: u64 = 32 << 20;

/// Streams the events of `paths` into `each`, oldest first. Each run opens with exactly one `Start`.
/// Gives the number of lines that were no part of a log.
pub fn read(paths: &[PathBuf], mut each: impl FnMut(Event) -> anyhow::Result<()>) -> anyhow::Result<u64> {
    let sources = paths.iter().map(|path| Source::new(path).with_context(|| path.display().to_string()));
    let mut sources = sources.collect::<anyhow::Result<Vec<_>>>()?;
    // Overlapping patterns, as in `gc.log gc.log*`, name a file twice.
    let mut seen = HashSet::new();
    sources.retain(|source| seen.insert(source.metadata.as_ref().map(|file| (file.dev(), file.ino()))));
    let sources = order::oldest_first(sources)?;

    let progress = progress_bar(&sources);
    let (mut reader, mut events) = (Reader::default(), Vec::new());
    for source in &sources {
        let name = || source.name();
        let mut text = source.open(0, &progress).with_context(name)?;
        while let Some(chunk) = text.next_chunk().with_context(name)? {
            reader.feed(chunk, &mut events).with_context(name)?;
            events.drain(..).try_for_each(&mut each)?;
        }
        reader.end_file(&mut events).with_context(name)?;
        if text.cut_short {
            progress.suspend(|| say(format!("{} is cut short; reading what is there", name())));
        }
    }
    let names = || sources.iter().map(Source::name).collect::<Vec<_>>().join(", ");
    reader.finish(&mut events).with_context(names)?;
    events.drain(..).try_for_each(&mut each)?;
    Ok(reader.skipped())
}

/// It is drawn only on a terminal. A stream has no known size and gets none.
fn progress_bar(sources: &[Source]) -> ProgressBar {
    let Some(size @ WORTH_A_BAR..) = sources.iter().map(Source::size).sum() else {
        return ProgressBar::hidden();
    };
    let style = ProgressStyle::with_template("reading {wide_bar} {bytes} of {total_bytes}, {eta} left");
    ProgressBar::new(size).with_style(style.expect("a valid template")).with_finish(ProgressFinish::AndClear)
}

#[cfg(test)]
mod tests;
