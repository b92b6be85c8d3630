//! Pieces of HotSpot's GC lines that both the agent's tap and the log reader take apart.

use crate::units::Span;

/// Splits `GC(7) rest`.
#[inline]
pub fn gc_id(message: &str) -> (Option<u32>, &str) {
    let split = || {
        let text = message.strip_prefix("GC(")?;
        let (mut id, mut digits) = (0u32, 0);
        while let Some(digit) = text.as_bytes().get(digits).filter(|byte| byte.is_ascii_digit()) {
            (id, digits) = (id.checked_mul(10)?.checked_add((digit - b'0').into())?, digits + 1);
        }
        let rest = text[digits..].strip_prefix(')').filter(|_| digits > 0)?;
        Some((Some(id), rest.strip_prefix(' ').unwrap_or(rest)))
    };
    split().unwrap_or((None, message))
}

/// The thread and the time of `Allocation Stall (main) 6.875ms`.
pub fn allocation_stall(message: &str) -> Option<(&str, Span)> {
    let (thread, duration) = message.strip_prefix("Allocation Stall (")?.rsplit_once(") ")?;
    Some((thread, duration.parse().ok()?))
}
