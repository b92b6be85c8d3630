//! HotSpot's own accounts of its compilations.

use jvmpulse_test_support::{Finished, Jdk};
use std::collections::BTreeMap;
use std::process::Command;

/// After `-XX:+UnlockDiagnosticVMOptions`.
pub const LOG_COMPILATION: [&str; 2] = ["-XX:+LogCompilation", "-XX:LogFile=hotspot.xml"];

#[derive(Debug)]
pub struct Nmethod {
    pub tier: u8,
    pub osr: bool,
    pub native_wrapper: bool,
    /// `java.lang.String charAt (I)C`
    pub method: String,
    pub bytecode_size: u64,
    /// All that it takes in the code cache.
    pub size: u64,
}

fn attribute<'a>(element: &'a str, name: &str) -> Option<&'a str> {
    element.split_once(&format!(" {name}='"))?.1.split('\'').next()
}

/// By compile id.
pub fn nmethods(run: &Finished) -> BTreeMap<u32, Nmethod> {
    let nmethod = |element: &str| {
        let kind = attribute(element, "compile_kind");
        let nmethod = Nmethod {
            tier: attribute(element, "level").map_or(Some(0), |level| level.parse().ok())?,
            osr: kind == Some("osr"),
            native_wrapper: matches!(kind, Some("c2n" | "cnt")),
            method: attribute(element, "method")?.replace("&lt;", "<").replace("&gt;", ">"),
            bytecode_size: attribute(element, "bytes")?.parse().ok()?,
            size: attribute(element, "size")?.parse().ok()?,
        };
        Some((attribute(element, "compile_id")?.parse().ok()?, nmethod))
    };
    run.read("hotspot.xml").lines().filter(|line| line.starts_with("<nmethod ")).filter_map(nmethod).collect()
}

/// The ids of the compilations that failed.
pub fn failures(run: &Finished) -> Vec<u32> {
    let (mut task, mut failed) = (None, Vec::new());
    for line in run.read("hotspot.xml").lines() {
        if line.starts_with("<task ") {
            task = attribute(line, "compile_id").and_then(|id| id.parse::<u32>().ok());
        } else if line.starts_with("<task_done success='0'") {
            failed.extend(task);
        }
    }
    failed.sort();
    failed
}

pub const JFR_SETTINGS: &str = r#"<?xml version="1.0" encoding="UTF-8"?>
<configuration version="2.0"><event name="jdk.Compilation">
<setting name="enabled">true</setting><setting name="threshold">0 ms</setting>
</event></configuration>"#;

/// The milliseconds of each `jdk.Compilation` in `recording.jfr`, by compile id.
pub fn jfr_durations(jdk: &Jdk, run: &Finished) -> BTreeMap<u32, f64> {
    let mut jfr = Command::new(jdk.tool("jfr"));
    jfr.args(["-J-XX:TieredStopAtLevel=1", "print", "--json", "--events", "jdk.Compilation"]);
    let printed = jfr.arg(run.path("recording.jfr")).output().unwrap();
    let json: serde_json::Value = serde_json::from_slice(&printed.stdout).unwrap();
    let duration = |event: &serde_json::Value| {
        let values = &event["values"];
        let duration: jiff::SignedDuration = values["duration"].as_str().unwrap().parse().unwrap();
        (values["compileId"].as_u64().unwrap() as u32, duration.as_millis_f64())
    };
    json["recording"]["events"].as_array().unwrap().iter().map(duration).collect()
}
