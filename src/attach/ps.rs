//! `jvmpulse ps`, which only reads `/proc` and disturbs no JVM.

use super::log;
use super::process::Process;
use super::target::Target;
use crate::console::{self, say};
use crate::words::printable;
use std::fs;
use std::path::Path;
use std::process::ExitCode;

const HEADER: [&str; 5] = ["PID", "USER", "JAVA", "LOG", "COMMAND"];

/// A command line can hold a class path of megabytes.
const COMMAND_WIDTH: usize = 100;

pub fn run() -> anyhow::Result<ExitCode> {
    let users = fs::read_to_string("/etc/passwd").unwrap_or_default();
    let (mut rows, mut out_of_reach) = (vec![HEADER.map(String::from)], 0);
    for pid in Process::pids()? {
        match Target::open(pid) {
            Ok(target) => rows.push(row(&target, &users)),
            Err(_) => out_of_reach += u32::from(is_anothers_java(pid)),
        }
    }
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let [pids, users, versions, logs] = [0, 1, 2, 3].map(width);
    let lines = rows.iter().map(|[pid, user, version, log, command]| {
        format!("{pid:<pids$}  {user:<users$}  {version:<versions$}  {log:<logs$}  {command}\n")
    });
    console::print(&lines.collect::<String>())?;
    if out_of_reach > 0 {
        say(format!("other users' java processes are left out ({out_of_reach}); root sees them"));
    }
    Ok(ExitCode::SUCCESS)
}

fn is_anothers_java(pid: u32) -> bool {
    Process::open(pid).is_ok_and(|process| !process.is_ours() && process.status.name() == "java")
}

fn row(target: &Target, users: &str) -> [String; 5] {
    let (process, counters) = (&target.process, target.counters());
    let uid = process.status.uid().to_string();
    let user = users
        .lines()
        .find(|user| user.split(':').nth(2) == Some(&uid))
        .and_then(|user| user.split(':').next());
    let command = counters.text("sun.rt.javaCommand").filter(|command| !command.is_empty());
    let command = command.unwrap_or_else(|| without_jvm_options(&target.command_line()));
    [
        process.pid.to_string(),
        user.unwrap_or(&uid).into(),
        counters.text("java.property.java.version").map_or("?".into(), |version| printable(&version)),
        process.recording().ok().flatten().map_or("-".into(), |recording| log::shown(&recording, target)),
        printable(&command.chars().take(COMMAND_WIDTH).collect::<String>()),
    ]
}

/// The main class or jar and its arguments, as the counters would have them.
fn without_jvm_options(command: &[String]) -> String {
    const TAKE_A_VALUE: [&str; 10] = [
        "-cp",
        "-classpath",
        "--class-path",
        "-p",
        "--module-path",
        "--add-modules",
        "--add-opens",
        "--add-exports",
        "--add-reads",
        "--enable-native-access",
    ];
    let is_java = command.first().is_some_and(|program| Path::new(program).ends_with("java"));
    let is_main =
        |pair: &[String]| !pair[1].starts_with(['-', '@']) && !TAKE_A_VALUE.contains(&pair[0].as_str());
    let main = command.windows(2).position(is_main).filter(|_| is_java);
    command[main.map_or(0, |before| before + 1)..].join(" ")
}
