//! Reads a log as it grows, from one file to the next, and keeps the model's clock going while it is quiet.

use super::TICK;
use super::model::Model;
use crate::attach::Watch;
use crate::input::{Decoded, GZIP_MAGIC, decoded};
use crate::words::printable;
use anyhow::{Context, ensure};
use jvmpulse_core::event::Event;
use jvmpulse_core::read::Reader;
use jvmpulse_core::units::Span;
use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::Instant;

const PIECE: usize = 256 << 10;

/// It shares its position with `file`.
fn text_of(file: &File) -> io::Result<Decoded<File>> {
    file.try_clone().map(decoded)
}

enum Origin {
    Jvm(Box<Watch>),
    Log(PathBuf),
}

impl Origin {
    fn open(&self) -> io::Result<File> {
        match self {
            Origin::Jvm(watch) => watch.log.open(),
            Origin::Log(path) => File::open(path),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Status {
    /// There is more to read.
    Reading,
    /// The log has not grown since it was opened, and may never.
    Waiting,
    Live,
    Ended,
}

pub struct Feed {
    pub model: Model,
    pub status: Status,
    /// What is being followed, fit for a terminal.
    pub name: String,
    origin: Origin,
    file: File,
    text: Decoded<File>,
    reader: Reader,
    piece: Vec<u8>,
    has_caught_up: bool,
    has_grown: bool,
}

impl Feed {
    pub fn of_jvm(pid: u32) -> anyhow::Result<Feed> {
        let watch = Watch::begin(pid)?;
        let name = if watch.attached() { "attached until top exits".into() } else { watch.log.shown.clone() };
        Ok(Feed { has_grown: true, ..Feed::new(Origin::Jvm(Box::new(watch)), name)? })
    }

    pub fn of_log(path: &Path) -> anyhow::Result<Feed> {
        ensure!(fs::metadata(path)?.is_file(), "it is not a regular file");
        let feed = Feed::new(Origin::Log(path.into()), printable(&path.to_string_lossy()))?;
        let mut magic = [0; 2];
        feed.file.read_at(&mut magic, 0)?;
        ensure!(magic != GZIP_MAGIC, "it is compressed, so it no longer grows; try 'jvmpulse report'");
        Ok(feed)
    }

    fn new(origin: Origin, name: String) -> io::Result<Feed> {
        let file = origin.open()?;
        Ok(Feed {
            model: Model::default(),
            status: Status::Reading,
            name,
            text: text_of(&file)?,
            file,
            origin,
            reader: Reader::default(),
            piece: vec![0; PIECE],
            has_caught_up: false,
            has_grown: false,
        })
    }

    pub fn is_own_recording(&self) -> bool {
        matches!(&self.origin, Origin::Jvm(watch) if watch.attached())
    }

    /// Reads what is new, but for no longer than a tick, so that a long log keeps no key waiting.
    pub fn update(&mut self) -> anyhow::Result<()> {
        // Asked first, so that the last lines are read afterwards.
        let is_over = matches!(&self.origin, Origin::Jvm(watch) if watch.is_over());
        let is_at_end = self.read().with_context(|| format!("cannot follow {}", self.name))?;
        self.has_caught_up |= is_at_end;
        self.status = match () {
            () if !is_at_end => Status::Reading,
            () if is_over || self.model.has_ended => Status::Ended,
            () if self.has_grown => Status::Live,
            () => Status::Waiting,
        };
        let silence =
            self.file.metadata()?.modified()?.elapsed().ok().filter(|_| self.status == Status::Live);
        self.model.silence = Span(silence.unwrap_or_default().as_nanos() as u64);
        Ok(())
    }

    /// Tells whether it came to the end.
    fn read(&mut self) -> anyhow::Result<bool> {
        let (began, mut events) = (Instant::now(), Vec::<Event>::new());
        while began.elapsed() < TICK {
            // Looked for before the read, so that nothing written to the old file is left behind.
            let successor = self.successor()?;
            let length = self.text.read(&mut self.piece)?;
            match successor {
                _ if length > 0 => self.reader.feed(&self.piece[..length], &mut events)?,
                Some(successor) => {
                    self.reader.end_file(&mut events)?;
                    (self.text, self.file) = (text_of(&successor)?, successor);
                }
                None if self.model.summary.start.is_none() && self.reader.skipped() > 0 => {
                    // The reader says what the file is instead.
                    std::mem::take(&mut self.reader).finish(&mut events)?;
                }
                None => return Ok(true),
            }
            self.has_grown |= self.has_caught_up;
            events.drain(..).for_each(|event| self.model.add(&event));
        }
        Ok(false)
    }

    /// The file to go on with, if the log was rotated or emptied. Between two files its name may be missing.
    fn successor(&mut self) -> io::Result<Option<File>> {
        let Ok(named) = self.origin.open() else { return Ok(None) };
        let (ours, theirs) = (self.file.metadata()?, named.metadata()?);
        let is_same = (ours.dev(), ours.ino()) == (theirs.dev(), theirs.ino());
        Ok((!is_same || theirs.len() < self.file.stream_position()?).then_some(named))
    }
}
