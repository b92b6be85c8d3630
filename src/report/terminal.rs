//! Lays the report out on one screen. All text passes through `paragraph`, which keeps names harmless.

use super::Report;
use super::findings::{allocated_before, title, where_the_time_went};
use super::rows::{heading, rows};
use crate::words::{if_known, printable, time};
use ratatui::crossterm::style::{ContentStyle, Stylize};
use ratatui::crossterm::terminal;
use std::io::IsTerminal;
use textwrap::{Options, WordSplitter};

const WIDTH: usize = 110;
const LABEL_WIDTH: usize = 14;
const WORST_SHOWN: usize = 3;

pub struct Screen {
    text: String,
    /// Nothing is wrapped for a file or a pipe, so that a sentence can be searched for.
    width: Option<usize>,
    colour: bool,
}

impl Screen {
    pub fn of(stream: &impl IsTerminal) -> Screen {
        let columns = || terminal::size().map_or(WIDTH, |(columns, _)| usize::from(columns).clamp(40, WIDTH));
        let plain = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty())
            || std::env::var_os("TERM").is_some_and(|term| term == "dumb");
        let is_terminal = stream.is_terminal();
        Screen { text: String::new(), width: is_terminal.then(columns), colour: is_terminal && !plain }
    }

    fn paragraph(&mut self, label: &str, style: ContentStyle, text: &str) {
        let (text, indent) = (printable(text), " ".repeat(label.chars().count()));
        let width = self.width.map_or(usize::MAX, |width| width - indent.len());
        let lines = textwrap::wrap(&text, Options::new(width).word_splitter(WordSplitter::NoHyphenation));
        let label = if self.colour { style.apply(label).to_string() } else { label.into() };
        self.text += &format!("{label}{}\n", lines.join(&format!("\n{indent}")));
    }

    fn row(&mut self, label: &str, text: &str) {
        let style =
            if label.starts_with(' ') { ContentStyle::new().dim() } else { ContentStyle::new().bold() };
        self.paragraph(&format!("{label:LABEL_WIDTH$}"), style, text);
    }

    fn findings(&mut self, report: &Report) {
        for finding in &report.findings {
            self.paragraph("! ", ContentStyle::new().red().bold(), &finding.text);
        }
        let verdict = report.verdict.as_deref().unwrap_or("");
        match report.findings.len() {
            0 => self.paragraph("No findings. ", ContentStyle::new().green().bold(), verdict),
            _ if verdict.is_empty() => {}
            _ => self.paragraph("  ", ContentStyle::new(), verdict),
        }
    }

    pub fn full(mut self, report: &Report) -> String {
        self.paragraph("", ContentStyle::new(), &heading(&report.figures.log));
        self.text.push('\n');
        self.findings(report);
        self.text.push('\n');
        for row in rows(&report.figures) {
            self.row(row.label, &row.text);
            if row.label == "  by kind" {
                self.worst_pauses(report);
            }
        }
        self.text
    }

    fn worst_pauses(&mut self, report: &Report) {
        let worst = report.figures.pauses.iter().flat_map(|pauses| &pauses.worst).take(WORST_SHOWN);
        for (rank, stop) in worst.enumerate() {
            let sync = if_known(stop.safepoint_sync, |sync| format!(" + {} to safepoint", time(sync)));
            let went_to = if_known(where_the_time_went(stop), |what| format!(", spent on {what}"));
            let text = format!("{}{sync} at {}: {}{went_to}", time(stop.duration), stop.at, title(stop));
            self.row(if rank == 0 { "  worst" } else { " " }, &text);
            if let Some(who) = allocated_before(stop) {
                self.paragraph(
                    &" ".repeat(LABEL_WIDTH + 2),
                    ContentStyle::new(),
                    &format!("around it, {who}"),
                );
            }
        }
    }

    /// The few lines that close a run.
    pub fn brief(mut self, report: &Report) -> String {
        self.paragraph("jvmpulse: ", ContentStyle::new().bold(), &heading(&report.figures.log));
        self.findings(report);
        for row in rows(&report.figures).iter().filter(|row| !row.is_detail) {
            self.row(row.label, &row.text);
        }
        self.text
    }
}
