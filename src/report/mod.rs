//! `jvmpulse report`.

use std::process::ExitCode;

/// Say what happened in a log, and why
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> anyhow::Result<ExitCode> {
    anyhow::bail!("not built yet")
}
