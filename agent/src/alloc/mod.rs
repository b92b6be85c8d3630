//! Who allocated: threads, trackers and sites.

pub fn start(_: &mut crate::session::Setup) {}
