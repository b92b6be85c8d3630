//! Reads a log back into events.

use crate::event::{Event, Kind, Record, SCHEMA, Start};
use crate::units::Uptime;
use serde::Deserialize;
use std::fmt;

/// The longest line that a log may hold, in bytes.
pub const MAX_LINE: usize = 1 << 20;

/// Why a file cannot be read as a log.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    LineTooLong { line: u64 },
    NewerSchema(u32),
    Empty,
    Foreign,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::LineTooLong { line } => write!(f, "line {line} is longer than 1 MB"),
            Self::NewerSchema(schema) => write!(f, "the log has schema {schema}; upgrade jvmpulse"),
            Self::Empty => f.write_str("the file is empty"),
            Self::Foreign => f.write_str("this is neither a jvmpulse log nor a GC log of HotSpot's"),
        }
    }
}

impl std::error::Error for Error {}

/// Takes a log's bytes in pieces of any size and gives its events. Each run opens with exactly one `Start`.
#[derive(Default)]
pub struct Reader {
    partial: Vec<u8>,
    lines: u64,
    skipped: u64,
    run: Option<Start>,
}

#[derive(Deserialize)]
struct Head {
    r#type: Kind,
    t: Uptime,
}

impl Reader {
    /// Appends to `out` the events that `bytes` completes.
    pub fn feed(&mut self, bytes: &[u8], out: &mut Vec<Event>) -> Result<(), Error> {
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            self.partial.extend_from_slice(piece);
            if self.partial.len() > MAX_LINE {
                return Err(Error::LineTooLong { line: self.lines + 1 });
            }
            if piece.ends_with(b"\n") {
                self.line(out)?;
            }
        }
        Ok(())
    }

    /// Ends a file. The next file of the set may follow.
    pub fn end_file(&mut self, out: &mut Vec<Event>) -> Result<(), Error> {
        if self.partial.is_empty() { Ok(()) } else { self.line(out) }
    }

    /// Ends the input. Fails if nothing in it was a log.
    pub fn finish(&mut self, out: &mut Vec<Event>) -> Result<(), Error> {
        self.end_file(out)?;
        match (&self.run, self.lines) {
            (Some(_), _) => Ok(()),
            (None, 0) => Err(Error::Empty),
            (None, _) => Err(Error::Foreign),
        }
    }

    /// How many lines were no part of a log.
    pub fn skipped(&self) -> u64 {
        self.skipped
    }

    fn line(&mut self, out: &mut Vec<Event>) -> Result<(), Error> {
        let line = std::mem::take(&mut self.partial);
        self.lines += 1;
        let parsed = serde_json::from_slice(&line)
            .and_then(|head: Head| Ok(Event { t: head.t, record: Record::from_json(head.r#type, &line)? }));
        let Ok(event) = parsed else {
            self.skipped += 1;
            return Ok(());
        };
        if let Record::Start(start) = &event.record {
            if let Some(schema) = start.schema.filter(|&schema| schema > SCHEMA) {
                return Err(Error::NewerSchema(schema));
            }
            if self.run.replace((**start).clone()).as_ref() == Some(start) {
                return Ok(());
            }
        } else if self.run.is_none() {
            out.push(Event::new(event.t, self.run.insert(Start::default()).clone()));
        }
        out.push(event);
        Ok(())
    }
}
