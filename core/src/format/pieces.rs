//! The pieces of a text line. They go straight into the buffer, since `fmt` would double the cost of a line.

use super::fields::write_pairs;
use crate::units::{Bytes, Span, Uptime};
use serde::Serialize;

pub(super) trait Piece {
    fn put(&self, out: &mut Vec<u8>);
}

/// Appends each piece to the buffer.
macro_rules! put {
    ($out:expr, $($piece:expr),+ $(,)?) => {{
        let out: &mut Vec<u8> = $out;
        $($crate::format::pieces::Piece::put(&$piece, out);)+
    }};
}
pub(super) use put;

impl Piece for str {
    // One copy, since the agent runs this code with cold caches.
    #[inline(never)]
    fn put(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(self.as_bytes());
    }
}

impl Piece for u64 {
    #[inline(never)]
    fn put(&self, out: &mut Vec<u8>) {
        itoa::Buffer::new().format(*self).put(out);
    }
}

impl<T: Piece + ?Sized> Piece for &T {
    fn put(&self, out: &mut Vec<u8>) {
        (**self).put(out);
    }
}

/// Writes each type as another piece.
macro_rules! put_as {
    ($($type:ty: |$value:ident| $piece:expr;)+) => {$(
        impl Piece for $type {
            fn put(&self, out: &mut Vec<u8>) {
                let $value = self;
                $piece.put(out);
            }
        }
    )+};
}

put_as! {
    String: |text| text.as_str();
    bool: |flag| if *flag { "true" } else { "false" };
    u8: |number| u64::from(*number);
    u32: |number| u64::from(*number);
    Bytes: |size| size.0;
    Span: |span| Decimal::<3>(span.rounded_micros(), "ms");
    Uptime: |t| Decimal::<3>(t.rounded_millis(), "s");
}

/// A number whose last `PLACES` digits follow the point, and its unit.
pub(super) struct Decimal<const PLACES: u32>(pub u64, pub &'static str);

impl<const PLACES: u32> Piece for Decimal<PLACES> {
    #[inline(never)]
    fn put(&self, out: &mut Vec<u8>) {
        let one = 10u64.pow(PLACES);
        // The leading 1 keeps the zeros that follow it.
        put!(out, self.0 / one, ".", &itoa::Buffer::new().format(one + self.0 % one)[1..], self.1);
    }
}

/// A value between two fixed texts, or nothing if the value is unknown.
pub(super) struct Between<T>(pub &'static str, pub Option<T>, pub &'static str);

impl<T: Piece> Piece for Between<T> {
    fn put(&self, out: &mut Vec<u8>) {
        if let Some(value) = &self.1 {
            put!(out, self.0, value, self.2);
        }
    }
}

/// A name as a JSON string that no GC-log parser mistakes for its own, or a record as ` key=value` pairs.
pub(super) struct Fields<T>(pub T);

impl<T: Serialize> Piece for Fields<T> {
    fn put(&self, out: &mut Vec<u8>) {
        write_pairs(out, &self.0);
    }
}
