//! Pauses, cycles and pools. A pause goes from `callbacks` through `queue` to `source`, and so to `core`.

mod callbacks;
mod cpu;
mod g1;
mod heap;
mod managers;
mod probe;
mod queue;
mod safepoint;
mod source;
mod spaces;

pub use heap::field as heap_field;
pub use managers::{POOL_LIST, pools};

use crate::jvm::Jvm;
use crate::session::Setup;
use jvmpulse_core::gc::{Layout, tap_selections};

pub fn start(setup: &mut Setup) {
    let watch = match callbacks::watch(setup.jvm) {
        Ok(watch) => watch,
        Err(why) => return setup.unavailable("pauses", why),
    };
    for (what, why) in &watch.probe.unavailable {
        setup.unavailable(what, why);
    }
    if let Err(why) = tap_cycles(setup, &watch.probe.layout) {
        setup.unavailable("concurrent cycles and allocation stalls", why);
    }
    let source = source::GcSource::new(watch, setup.options.threshold, setup.attached);
    match watch.enable() {
        Ok(()) => {
            setup.sources.push(Box::new(source));
            setup.tasks.push(Box::new(callbacks::Detach(watch)));
        }
        Err(why) => setup.unavailable("pauses", why),
    }
}

/// Each collector's name, and how many collections it has completed.
pub fn collectors(jvm: &Jvm) -> Vec<(String, u64)> {
    let managers = callbacks::watch(jvm).map_or(&[][..], |watch| &watch.probe.managers);
    managers.iter().map(|manager| (manager.name.clone(), manager.completed())).collect()
}

fn tap_cycles(setup: &mut Setup, layout: &Layout) -> Result<(), String> {
    for selection in tap_selections(layout) {
        setup.tap.as_mut().map_err(|why| why.clone())?.select(setup.jni, selection)?;
    }
    Ok(())
}
