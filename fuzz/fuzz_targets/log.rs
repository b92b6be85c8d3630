//! Any bytes are read or refused, and whatever is read can be summed up and written again.
#![no_main]

use jvmpulse_core::event::Record;
use jvmpulse_core::format::{Format, Formatter};
use jvmpulse_core::read::Reader;
use jvmpulse_core::summary::Summary;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (mut reader, mut events) = (Reader::default(), Vec::new());
    // A form feed stands for the end of one file of a set.
    let read = bytes.split(|&byte| byte == 0x0c).try_for_each(|file| {
        reader.feed(file, &mut events)?;
        reader.end_file(&mut events)
    });
    if read.and_then(|()| reader.finish(&mut events)).is_err() {
        return;
    }
    assert!(matches!(events[0].record, Record::Start(_)));
    let (mut summary, mut formatter, mut text) =
        (Summary::default(), Formatter::new(Format::Hotspot), Vec::new());
    for event in &events {
        summary.add(event);
        formatter.write(event, &mut text);
    }
    summary.totals();
});
