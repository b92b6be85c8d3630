//! The command-line tool.

mod compilations;
mod input;
mod report;
mod top;

use clap::{Parser, Subcommand};
use std::process::ExitCode;

#[derive(Parser)]
#[command(version, about)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Report(report::Args),
    Compilations(compilations::Args),
    Top(top::Args),
}

fn main() -> ExitCode {
    let outcome = match Cli::parse().command {
        Command::Report(args) => report::run(args),
        Command::Compilations(args) => compilations::run(args),
        Command::Top(args) => top::run(args),
    };
    outcome.unwrap_or_else(|error| {
        eprintln!("jvmpulse: {error:#}");
        ExitCode::from(2)
    })
}
