//! `jvmpulse compilations`.

use std::process::ExitCode;

/// Write the table and the timeline of a log's compilations
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> anyhow::Result<ExitCode> {
    anyhow::bail!("not built yet")
}
