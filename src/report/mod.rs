//! `jvmpulse report`.

pub mod words;

use crate::input;
use jvmpulse_core::summary::Summary;
use std::path::PathBuf;
use std::process::ExitCode;

/// Say what happened in a log, and why
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> anyhow::Result<ExitCode> {
    anyhow::bail!("not built yet")
}

/// The few lines that close `jvmpulse run` and `attach`, each ended by a line break.
pub fn summarize(logs: &[PathBuf]) -> anyhow::Result<String> {
    let mut summary = Summary::default();
    input::read(logs, |event| {
        summary.add(&event);
        Ok(())
    })?;
    let pauses = summary.gc.pauses.spread();
    Ok(format!("Pauses      {}, {} in all\n", pauses.count, words::time(pauses.total)))
}
