//! The summary that `run` and `attach --duration` end with.

use crate::console::say;
use crate::report;
use crate::words::printable;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{fs, iter};

/// How far a file's time may lag behind the clock.
const FILE_TIME_SLACK: Duration = Duration::from_secs(2);

/// Summarizes on stderr the recording that began `since`. `shown` is the log's name as the user knows it.
pub fn print(log: &Path, shown: &str, since: SystemTime) {
    // What went into a FIFO or a device cannot be read back.
    if log.metadata().map_or(true, |about| about.is_file()) {
        match report::summarize(&files(log, since)) {
            Ok(summary) => _ = io::stderr().write_all(summary.as_bytes()),
            Err(why) => say(format!("no summary: {why:#}")),
        }
    }
    say(format!("the log is {}", printable(shown)));
}

/// The log, and those of its rotated files that are recent enough to belong to the recording.
pub fn files(log: &Path, since: SystemTime) -> Vec<PathBuf> {
    let rotated = (0..).map(|number| {
        let mut name = log.as_os_str().to_owned();
        name.push(format!(".{number}"));
        PathBuf::from(name)
    });
    let is_recent = |file: &PathBuf| {
        let modified =
            fs::symlink_metadata(file).ok().filter(|about| about.is_file()).map(|about| about.modified());
        modified.is_some_and(|time| time.is_ok_and(|time| time + FILE_TIME_SLACK >= since))
    };
    iter::once(log.into()).chain(rotated.take_while(is_recent)).collect()
}
