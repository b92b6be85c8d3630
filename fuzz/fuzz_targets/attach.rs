//! What an attach reads from another process: requests, replies and the JVM's performance counters.
#![no_main]

#[path = "../../src/attach/counters.rs"]
mod counters;

use jvmpulse_core::control::{Reply, Request, line};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let counters = counters::Counters::parse(bytes);
    let _ = (counters.text(""), counters.number(""));
    if let Ok(request) = Request::parse(&String::from_utf8_lossy(bytes)) {
        assert_eq!(Request::parse(&line(&request)), Ok(request));
    }
    if let Ok(Reply::Started(recording) | Reply::AlreadyRunning(recording)) = serde_json::from_slice(bytes) {
        recording.satisfies("format=json");
    }
});
