//! Formats events and writes them to the log.

use jvmpulse_core::event::Event;
use jvmpulse_core::format::Formatter;
use jvmpulse_core::options::Options;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, Write};

/// Prints one line on stderr.
pub fn complain(message: impl Display) {
    let _ = io::stderr().write_all(format!("jvmpulse: {message}\n").as_bytes());
}

pub struct Output {
    file: File,
    formatter: Formatter,
}

impl Output {
    pub fn open(options: &Options) -> Result<Output, String> {
        let file = File::options().create(true).append(true).open(&options.file);
        let file = file.map_err(|error| format!("cannot open {}: {error}", options.file))?;
        Ok(Output { file, formatter: Formatter::new(options.format) })
    }

    /// Writes the events that open each file.
    pub fn start(&mut self, header: Vec<Event>) {
        self.write(header);
    }

    pub fn write(&mut self, events: Vec<Event>) {
        let mut lines = Vec::new();
        events.iter().for_each(|event| self.formatter.write(event, &mut lines));
        let _ = self.file.write_all(&lines);
    }

    pub fn close(self) {}
}
