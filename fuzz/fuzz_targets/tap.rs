//! The parsers that run inside the JVM, on HotSpot's log lines and on its answers to diagnostic commands.
#![no_main]

use jvmpulse_core::jit::{Ledger, class_name, peaks};
use jvmpulse_core::tap::{Line, is_refusal};
use jvmpulse_core::units::Uptime;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let _ = (peaks(text), class_name(text), is_refusal(text), Line::parse(text).map(|line| line.lines_lost()));
    for has_ends in [false, true] {
        let (mut ledger, mut events) = (Ledger::new(has_ends), Vec::new());
        for (number, line) in text.lines().enumerate() {
            match Line::parse(line) {
                Some(line) => ledger.read(&line),
                None => ledger.settle_failures(Uptime(0), number as u64, line, false, &mut events),
            }
        }
        ledger.take_deoptimizations(&mut events);
        ledger.take_abandoned(&mut events);
    }
});
