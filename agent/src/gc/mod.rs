//! Pauses, cycles and pools.

pub fn start(_: &mut crate::session::Setup) {}
