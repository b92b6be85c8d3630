//! Logs of real JVMs are read back, and `jvmpulse compilations` makes its files from them.

mod compilations;
mod pauses;

use jvmpulse_core::event::Event;
use jvmpulse_core::read::Reader;

/// The events of a log, all of whose lines must be known.
fn read(log: &str) -> Vec<Event> {
    let (mut reader, mut events) = (Reader::default(), Vec::new());
    reader.feed(log.as_bytes(), &mut events).unwrap();
    reader.finish(&mut events).unwrap();
    assert_eq!(reader.skipped(), 0, "{log:.2000}");
    events
}
