//! Who allocated: threads, trackers and sites.

mod counter;
mod java;
mod roster;
mod sites;
mod threads;
mod trackers;

use crate::session::Setup;

/// `alloc=off` silences only the threads: trackers and sites do nothing unless they are asked for.
pub fn start(setup: &mut Setup) {
    if setup.options.alloc
        && let Err(why) = threads::start(setup)
    {
        setup.unavailable("allocated bytes by thread", why);
    }
    if let Err(why) = trackers::start(setup) {
        setup.unavailable("memory-use trackers", why);
    }
    if let Some(gap) = setup.options.sites
        && let Err(why) = sites::start(setup, gap)
    {
        setup.unavailable("allocation sites", why);
    }
}
