//! Who allocated: threads, trackers and sites.

mod counter;
mod java;
mod roster;
mod threads;

use crate::session::Setup;

/// `alloc=off` silences only the threads: trackers and sites cost nothing unless they are asked for.
pub fn start(setup: &mut Setup) {
    if setup.options.alloc
        && let Err(why) = threads::start(setup)
    {
        setup.unavailable("allocated bytes by thread", why);
    }
}
