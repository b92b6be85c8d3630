//! Takes the sources' events to the output.
//!
//! The output thread makes each poll and writes its lines, which spares waking a second thread. The writer's own
//! thread stands in while a disk holds that one up, and makes the last poll. Neither is attached to the JVM, so both
//! keep running during a pause.

use crate::guard::{Part, lock};
use crate::outbox;
use crate::output::{Log, Output};
use crate::sources::{POLL, Sources};
use crate::worker::{Reserved, Worker};
use jvmpulse_core::event::Event;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

pub static WRITER: Part = Part::new("writer");

/// How many polls a stuck output thread may miss. Meanwhile the events wait in the sources' queues.
const POLLS_A_LOOK: u32 = 6;

struct Writer {
    sources: Sources,
    output: Output,
    /// When the output thread should make its next poll.
    due: Instant,
}

/// `header` opens each file. `cut_short` is set if the process ends without the JVM shutting down, and such a log has
/// no summary.
pub fn start(
    sources: Sources,
    (log, header): (Log, Vec<Event>),
    cut_short: Arc<AtomicBool>,
    open: outbox::Open,
    thread: Reserved,
) -> Worker {
    let shared = Arc::new(Mutex::new(None));
    let lent = Arc::downgrade(&shared);
    let output = log.start(header, move || {
        let due = lent.upgrade().and_then(|writer| lock(&writer).as_mut().map(Writer::poll_for_output));
        due.unwrap_or_else(|| Instant::now() + POLL.into())
    });
    *lock(&shared) = Some(Writer { sources, output, due: Instant::now() });
    thread.start(move |stop| {
        let (_open, mut wait) = (open, POLL.into());
        while stop.sleep(wait) {
            wait = lock(&shared).as_mut().map_or(wait, Writer::stand_in);
        }
        let Some(Writer { sources, output, .. }) = lock(&shared).take() else { return };
        output.close(sources.finish(!cut_short.load(Relaxed)), stop.deadline().unwrap_or_else(Instant::now));
    })
}

impl Writer {
    /// Tells how long the next one can wait.
    fn poll(&mut self) -> Duration {
        self.output.write(self.sources.poll());
        self.sources.patience().into()
    }

    fn poll_for_output(&mut self) -> Instant {
        self.due = Instant::now() + self.poll();
        self.due
    }

    /// Tells when to look again.
    fn stand_in(&mut self) -> Duration {
        if Instant::now() > self.due {
            self.poll()
        } else {
            POLLS_A_LOOK * Duration::from(self.sources.patience())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::output::Sink;
    use crate::sources::Source;
    use jvmpulse_core::event::Unload;
    use jvmpulse_core::format::Format;
    use jvmpulse_core::units::{Span, Uptime};
    use std::io;
    use std::sync::mpsc::{Receiver, Sender, channel};

    /// Makes one event at each poll, and tells of it.
    struct Ticks(u64, Sender<u64>);

    impl Source for Ticks {
        fn part(&self) -> &'static Part {
            static TICKS: Part = Part::new("ticks");
            &TICKS
        }

        fn poll(&mut self, now: Uptime, out: &mut Vec<Event>) {
            self.0 += 1;
            out.push(Event::new(now, Unload { count: self.0 }));
            self.1.send(self.0).unwrap();
        }

        fn patience(&self) -> Span {
            Span::from_millis(1)
        }
    }

    /// Hangs until the sender is dropped.
    struct Disk(Receiver<()>, Sender<Vec<u8>>);

    impl Sink for Disk {
        fn prepare(&mut self, _: usize) -> io::Result<bool> {
            Ok(self.0.recv().is_ok())
        }

        fn room(&self) -> usize {
            usize::MAX
        }

        fn append(&mut self, lines: &[u8]) -> io::Result<()> {
            self.1.send(lines.into()).map_err(io::Error::other)
        }
    }

    #[test]
    fn polls_go_on_while_the_disk_hangs_and_their_events_follow_in_order() {
        let ((hang, hung), (tick, ticks), (write, written)) = (channel(), channel(), channel());
        let (limit, thread) = (Duration::from_secs(30), || Worker::reserve(&WRITER).unwrap());
        let sources = Sources::new(vec![Box::new(Ticks(0, tick))], None, Arc::default());
        let log = Log::new("disk".into(), Format::Json, Box::new(Disk(hung, write)), thread());
        let writer = start(sources, (log, Vec::new()), Arc::default(), outbox::open(), thread());
        while ticks.recv_timeout(limit).unwrap() < 50 {}
        assert!(written.try_recv().is_err());
        drop(hang);
        while ticks.recv_timeout(limit).unwrap() < 100 {}
        assert!(writer.stop(Instant::now() + limit));
        let text = String::from_utf8(written.iter().flatten().collect()).unwrap();
        let counts = text.lines().filter(|line| line.contains("unload"));
        let counts: Vec<u64> =
            counts.map(|line| line.rsplit([':', '}']).nth(1).unwrap().parse().unwrap()).collect();
        assert_eq!(counts, Vec::from_iter(1..=ticks.iter().last().unwrap()));
    }
}
