//! Compilations and the code cache.

pub fn prepare(_: &'static crate::jvm::Jvm) {}

pub fn start(_: &mut crate::session::Setup) {}
