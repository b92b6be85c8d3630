//! Names and figures, as a person reads them.

use jvmpulse_core::units::{Bytes, Span};

/// Makes a user's text safe for a terminal: what would move the cursor, break the line or reorder it is
/// written as an escape such as `\u{1b}`.
pub fn printable(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control()
            || matches!(c, '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
        {
            safe.extend(c.escape_default());
        } else {
            safe.push(c);
        }
    }
    safe
}

/// Three significant digits, or all that stand before the point.
fn rounded(value: f64) -> String {
    let decimals = if value >= 99.95 {
        0
    } else if value >= 9.995 {
        1
    } else {
        2
    };
    format!("{value:.decimals$}")
}

/// `1.50 GB`, where a GB is 1024 MB, as in HotSpot's log.
pub fn size(bytes: Bytes) -> String {
    let units = [("TB", 1u64 << 40), ("GB", 1 << 30), ("MB", 1 << 20), ("KB", 1 << 10)];
    match units.into_iter().find(|&(_, scale)| bytes.0 >= scale) {
        Some((unit, scale)) => format!("{} {unit}", rounded(bytes.0 as f64 / scale as f64)),
        None => format!("{} B", bytes.0),
    }
}

/// `0.012 ms`, `12.3 ms`, `1.50 s`, `2.25 h`.
pub fn time(span: Span) -> String {
    match span.seconds() {
        ..0.001 => format!("{:.3} ms", span.millis()),
        ..1.0 => format!("{} ms", rounded(span.millis())),
        seconds @ ..600.0 => format!("{} s", rounded(seconds)),
        seconds @ ..7200.0 => format!("{} min", rounded(seconds / 60.0)),
        seconds => format!("{} h", rounded(seconds / 3600.0)),
    }
}
