//! The writer's end of the log. It formats events and queues them for the output thread, the only one that
//! waits for a disk or a pipe. Records are dropped here or nowhere, which keeps their count exact.

mod backlog;
mod delivery;
mod file;
mod names;
mod stream;

pub use delivery::Sink;
pub use stream::complain;

use crate::guard::{self, Part};
use crate::outbox;
use crate::worker::{Reserved, Worker};
use backlog::{Backlog, Batch, Share};
use delivery::Delivery;
use jvmpulse_core::event::{Dropped, Event, Kind, Record};
use jvmpulse_core::format::{Format, Formatter};
use jvmpulse_core::options::Options;
use jvmpulse_core::units::Uptime;
use std::collections::BTreeMap;
use std::mem;
use std::path::PathBuf;
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex};
use std::time::Instant;

static OUTPUT: Part = Part::new("output");

/// The absolute path that is being written. It changes if another JVM takes the name of a log that was moved.
#[derive(Clone, Default)]
pub struct LogPath(Arc<Mutex<Option<PathBuf>>>);

impl LogPath {
    pub fn get(&self) -> Option<PathBuf> {
        guard::lock(&self.0).clone()
    }

    fn set(&self, path: PathBuf) {
        *guard::lock(&self.0) = Some(path);
    }
}

/// A log that is open, and that nothing has been written to yet.
pub struct Log {
    pub path: LogPath,
    name: String,
    format: Format,
    sink: Box<dyn Sink>,
    thread: Reserved,
}

impl Log {
    pub fn open(options: &Options) -> Result<Log, String> {
        let thread = Worker::reserve(&OUTPUT).map_err(|error| format!("cannot start a thread: {error}"))?;
        let (name, path) = (names::expand(&options.file), LogPath::default());
        let sink =
            open_sink(&name, options, &path).map_err(|error| format!("cannot open {name}: {error}"))?;
        Ok(Log { path, ..Log::new(name, options.format, sink, thread) })
    }

    pub fn new(name: String, format: Format, sink: Box<dyn Sink>, thread: Reserved) -> Log {
        Log { path: LogPath::default(), name, format, sink, thread }
    }

    /// `header` opens each file. The output thread calls `poll`, and again at the time that it answers.
    pub fn start(self, header: Vec<Event>, poll: impl FnMut() -> Instant + Send + 'static) -> Output {
        let Log { name, format, sink, thread, .. } = self;
        let mut formatter = Formatter::new(format);
        // The formatter learns the collector and the first stamp from the header.
        header.iter().for_each(|event| formatter.write(event, &mut Vec::new()));
        let backlog = Arc::new(Backlog::default());
        let (batches, received) = mpsc::channel();
        let delivery = Delivery::new(sink, name.clone(), format, header, backlog.clone(), Box::new(poll));
        let worker = thread.start(move |stop| delivery.run(&received, &stop));
        Output { name, formatter, backlog, batches, worker, unreported: BTreeMap::new() }
    }
}

fn open_sink(name: &str, options: &Options, path: &LogPath) -> std::io::Result<Box<dyn Sink>> {
    Ok(match stream::Stream::open(name, path)? {
        Some(stream) => Box::new(stream),
        None => Box::new(file::LogFile::open(name, options, path.clone())?),
    })
}

pub struct Output {
    name: String,
    formatter: Formatter,
    backlog: Arc<Backlog>,
    batches: Sender<Batch>,
    worker: Worker,
    /// The counts of `dropped` records that were dropped themselves. The summary has them already.
    unreported: BTreeMap<Kind, u64>,
}

impl Output {
    /// Never blocks. While the backlog is full, the events are counted as dropped.
    pub fn write(&mut self, events: impl ExactSizeIterator<Item = Event>) {
        if !self.backlog.is_full() {
            return self.hand_over(events);
        }
        for event in events {
            match event.record {
                Record::Dropped(lost) => *self.unreported.entry(lost.kind).or_default() += lost.count,
                record => outbox::count_dropped(record.kind(), 1),
            }
        }
    }

    /// Writes the last events, however full the backlog is. Says on stderr what is not out by `deadline`.
    pub fn close(mut self, last: Vec<Event>, deadline: Instant) {
        self.hand_over(last.into_iter());
        self.worker.stop(deadline);
        if let Some(missing) = self.backlog.missing() {
            complain(format!("{} did not take its last records: {missing}", self.name));
        }
    }

    fn hand_over(&mut self, events: impl ExactSizeIterator<Item = Event>) {
        let unreported = mem::take(&mut self.unreported).into_iter();
        let mut batch = Batch::with_room_for(events.len());
        for event in
            unreported.map(|(kind, count)| Event::new(Uptime(0), Dropped { kind, count })).chain(events)
        {
            self.formatter.write(&event, &mut batch.text);
            batch.shares.push(Share::of(&event, batch.text.len()));
        }
        if !batch.shares.is_empty() {
            batch.text.shrink_to_fit();
            self.backlog.add(&batch);
            let _ = self.batches.send(batch);
        }
    }
}
