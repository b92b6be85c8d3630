//! `--html`: one file that holds its script, style and data. The script sets every name as text.

mod charts;
mod flame;
mod tables;

pub use charts::Charts;

use super::Report;
use super::rows::{heading, rows};
use serde_json::json;

const STYLE: &str = concat!(include_str!("vendor/uPlot.min.css"), include_str!("page.css"));

const SCRIPT: &str = concat!(
    "/* uPlot\n",
    include_str!("vendor/LICENSE"),
    "*/\n",
    include_str!("vendor/uPlot.iife.min.js"),
    include_str!("common.js"),
    include_str!("charts.js"),
    include_str!("flame.js"),
    include_str!("tables.js"),
    include_str!("page.js"),
);

pub fn render(report: &Report, charts: Charts) -> serde_json::Result<String> {
    let log = &report.figures.log;
    let findings = report.findings.iter().map(|finding| {
        let (from, to) = (finding.from.axis, finding.to.axis);
        json!({ "kind": finding.kind, "text": finding.text, "from": from, "to": to })
    });
    let data = json!({
        "heading": heading(log),
        "from": log.from.axis,
        "to": log.to.axis,
        "epoch": log.from.time.filter(|_| log.runs == 1).map(|time| time.0.as_millisecond()),
        "findings": findings.collect::<Vec<_>>(),
        "verdict": report.verdict,
        "rows": rows(&report.figures),
        "tables": tables::tables(&report.figures),
        "flame": charts.stacks.frames(),
        "runs": charts.later_runs,
        "charts": charts.finish(log.to.axis),
    });
    // Without a `<`, no name can end the script element or open a comment in it.
    let data = serde_json::to_string(&data)?.replace('<', "\\u003c");
    Ok(format!(include_str!("page.html"), style = STYLE, data = data, script = SCRIPT))
}
