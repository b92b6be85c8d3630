//! `jvmpulse top`.

use std::process::ExitCode;

/// Watch a JVM or a log in the terminal
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> anyhow::Result<ExitCode> {
    anyhow::bail!("not built yet")
}
