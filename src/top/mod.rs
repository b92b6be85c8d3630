//! `jvmpulse top`: `follow` reads a growing log into a `model`, which `screen` or `plain` shows.

mod follow;
mod model;
mod panels;
mod plain;
mod recent;
mod screen;
mod terminal;
#[cfg(test)]
mod tests;

use anyhow::Context;
use follow::Feed;
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use std::env;
use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

/// How often the log is read, and how soon a signal is noticed.
const TICK: Duration = Duration::from_millis(100);

const ENDING_SIGNALS: [i32; 4] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM];

/// Watch a JVM or a log in the terminal
#[derive(clap::Args)]
pub struct Args {
    /// A running JVM, or a log to follow; write a log whose name is a number as ./123
    #[arg(value_name = "PID|LOG")]
    source: PathBuf,
    /// Print a line a second, as when the output is not a terminal
    #[arg(long)]
    plain: bool,
    /// Print this many lines and exit; implies --plain
    #[arg(long, short = 'n', value_name = "LINES", value_parser = clap::value_parser!(u64).range(1..))]
    count: Option<u64>,
}

pub fn run(Args { source, plain, count }: Args) -> anyhow::Result<ExitCode> {
    let mut feed = match source.to_str().and_then(|text| text.parse().ok()) {
        Some(pid) => Feed::of_jvm(pid)?,
        None => Feed::of_log(&source).with_context(|| format!("cannot follow {}", source.display()))?,
    };
    let is_dumb = env::var_os("TERM").is_some_and(|kind| kind == "dumb");
    if plain || count.is_some() || is_dumb || !io::stdout().is_terminal() {
        plain::run(&mut feed, count)?;
    } else {
        terminal::run(&mut feed)?;
    }
    Ok(ExitCode::SUCCESS)
}
