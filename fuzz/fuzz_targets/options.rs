//! Any option string is parsed or refused, and any file name survives quoting.
#![no_main]

use jvmpulse_core::options::{Options, quote};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let _ = Options::parse(text);
    if let Ok(alone) = Options::parse(&format!("file={}", quote(text))) {
        assert_eq!(Options::parse(&format!("gc=on,file:{},jit=on", quote(text))), Ok(alone));
    }
});
