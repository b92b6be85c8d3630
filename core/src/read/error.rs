//! Why a file cannot be read as a log.

use crate::event::SCHEMA;
use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    LineTooLong {
        line: u64,
    },
    NewerSchema(u64),
    Empty,
    /// The GC log of JDK 8 and earlier.
    LegacyGcLog,
    /// A GC log of HotSpot's whose decorators give no time.
    NoTime,
    /// A unified log of HotSpot's that names no collector and no collection.
    NoCollections,
    Foreign,
}

impl Error {
    /// What a line that could not be read says about its file.
    pub(super) fn suggested_by(line: &str) -> Option<Error> {
        const LEGACY: [&str; 6] =
            ["[GC ", "[GC[", "[Full GC", "[CMS", "[Pause Init Mark", "CommandLine flags: -XX:"];
        if LEGACY.iter().any(|sign| line.contains(sign)) {
            Some(Error::LegacyGcLog)
        } else {
            let names_a_collection = line.contains(") Pause ") || line.contains(" Collection (");
            (line.contains("GC(") && names_a_collection && !line.contains("s]")).then_some(Error::NoTime)
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::LineTooLong { line } => {
                write!(f, "line {line} is longer than 1 MB, the limit for a line of a log")
            }
            Self::NewerSchema(schema) => {
                write!(
                    f,
                    "the log has schema {schema}, and this release reads up to {SCHEMA}; upgrade jvmpulse"
                )
            }
            Self::Empty => f.write_str("the file is empty"),
            Self::LegacyGcLog => f.write_str(
                "this is the old GC log of JDK 8 or earlier (-Xloggc, -XX:+PrintGC), which jvmpulse does not \
                 read; record that JVM with `jvmpulse run` or `jvmpulse attach`",
            ),
            Self::NoTime => f.write_str(
                "the lines of this GC log have no time; add the `uptime` or `time` decorator to -Xlog",
            ),
            Self::NoCollections => f.write_str(
                "this log of HotSpot's names no collector and no collection; write it with -Xlog:gc*",
            ),
            Self::Foreign => f.write_str(
                "this is neither a jvmpulse log nor a unified GC log (-Xlog:gc), as plain text or gzip",
            ),
        }
    }
}

impl std::error::Error for Error {}
