//! Serves Prometheus metrics.

pub fn start(_: &mut crate::session::Setup) {}
