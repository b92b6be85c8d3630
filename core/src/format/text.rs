//! The two text formats. A record without a shape of its own is written as `key=value` pairs.

use super::Formatter;
use super::fields::{Between, Quoted, write_pairs};
use crate::event::{Alloc, Compilation, Event, G1Cycle, Kind, Record, Start};
use crate::units::{Span, Uptime};
use std::fmt;
use std::io::{self, Write};

impl Formatter {
    pub(super) fn text(&mut self, event: &Event, out: &mut Vec<u8>) -> io::Result<()> {
        let t = event.t;
        match &event.record {
            Record::Start(start) => self.start(t, start, out),
            Record::Pause(pause) => self.pause(t, pause, out),
            Record::CycleStart(cycle) => self.cycle_start(t, cycle, out),
            Record::Cycle(cycle) => self.cycle(t, cycle, out),
            Record::GenerationPhase(phase) => self.generation(t, phase, out),
            Record::Stall(stall) => self.stall(t, stall, out),
            Record::G1Cycle(cycle) => g1_cycle(cycle, self.line_of(Kind::G1Cycle, t, out)?),
            Record::Compilation(row) => compilation(row, self.line_of(Kind::Compilation, t, out)?),
            Record::Alloc(row) => alloc(row, self.line_of(Kind::Alloc, t, out)?),
            Record::LongPause(pause) => {
                write!(self.line_of(Kind::LongPause, t, out)?, " A pause is still running:")?;
                write_pairs(out, pause)?;
                writeln!(out)
            }
            record => {
                write_pairs(self.line_of(record.kind(), t, out)?, record)?;
                writeln!(out)
            }
        }
    }

    /// Opens a line at level info.
    pub(super) fn line<'o>(
        &mut self,
        tags: &str,
        t: Uptime,
        out: &'o mut Vec<u8>,
    ) -> io::Result<&'o mut Vec<u8>> {
        write!(out, "[{}][info][{tags}]", self.stamp(t))?;
        Ok(out)
    }

    fn line_of<'o>(&mut self, kind: Kind, t: Uptime, out: &'o mut Vec<u8>) -> io::Result<&'o mut Vec<u8>> {
        write!(out, "[{}][{}][{}]", self.stamp(t), kind.level(), kind.tags())?;
        Ok(out)
    }

    fn start(&mut self, t: Uptime, start: &Start, out: &mut Vec<u8>) -> io::Result<()> {
        if let Some(collector) = start.collector {
            writeln!(self.line("gc", t, out)?, " Using {}", collector.title())?;
        }
        write!(
            self.line_of(Kind::Start, t, out)?,
            " jvmpulse{}{}{}{}{}",
            Between(" ", start.version.as_ref(), ""),
            Between(" schema=", start.schema, ""),
            Between(" pid=", start.pid, ""),
            Between(" jvm=", start.jvm.as_deref().map(Quoted), ""),
            Between(" started=", start.time, ""),
        )?;
        write_pairs(out, &Start { version: None, schema: None, pid: None, jvm: None, time: None, ..*start })?;
        writeln!(out)
    }
}

fn flag(text: &'static str, set: bool) -> &'static str {
    if set { text } else { "" }
}

/// Uptime to the microsecond, for a moment that the line's own stamp does not give.
struct Exact(Uptime);

impl fmt::Display for Exact {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{:06}s", self.0.0 / 1_000_000_000, self.0.0 / 1_000 % 1_000_000)
    }
}

fn g1_cycle(cycle: &G1Cycle, out: &mut Vec<u8>) -> io::Result<()> {
    writeln!(
        out,
        "{} to-mixed={} old-allocated={}K peak-extra-humongous={}K start={}{}",
        Between(" GC(", cycle.id, ")"),
        cycle.duration,
        cycle.old_allocated.kib(),
        cycle.peak_extra_humongous.kib(),
        Exact(cycle.start),
        flag(" lower-bound=true", cycle.lower_bound),
    )
}

/// Takes `java.lang.String.charAt(I)C` apart into holder, name and signature.
pub(crate) fn split_method(method: &str) -> Option<(&str, &str, &str)> {
    let (holder, rest) = method.rsplit_once('.')?;
    let (name, signature) = rest.split_at(rest.rfind('(')?);
    Some((holder, name, signature))
}

fn compilation(row: &Compilation, out: &mut Vec<u8>) -> io::Result<()> {
    let method = row.method.full_name();
    write!(
        out,
        "{}{}{}{} code={}B{} method=",
        Between(" id=", row.id, ""),
        Between(" tier=", row.tier, ""),
        Between(" osr=", row.osr, ""),
        Between(" bytecode=", row.bytecode_size.map(|size| size.0), "B"),
        row.code_size.0,
        Between(" time=", row.duration, ""),
    )?;
    write_pairs(out, &method)?;
    write!(
        out,
        "{}{}{}{}",
        Between(" key=", row.method_key, ""),
        Between(" start=", row.start.map(Exact), ""),
        Between(" memory=", row.memory.map(|size| size.0), "B"),
        flag(" native-wrapper=true", row.native_wrapper),
    )?;
    // The JVM allows brackets in a class's name.
    if split_method(&method) != Some((&row.method.holder, &row.method.name, &row.method.signature)) {
        write_pairs(out, &row.method)?;
    }
    writeln!(out)
}

fn alloc(row: &Alloc, out: &mut Vec<u8>) -> io::Result<()> {
    writeln!(
        out,
        "{} name={} bytes={} interval={}{}{}",
        Between(" id=", row.thread_id, ""),
        Quoted(&row.thread),
        row.bytes.0,
        in_seconds(row.interval),
        Between(" threads=", row.threads, ""),
        flag(" exited=true", row.exited),
    )
}

/// Displays as `1.000s`.
pub(super) fn in_seconds(span: Span) -> Uptime {
    Uptime(span.0)
}
