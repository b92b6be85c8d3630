//! Memory-use trackers. A call from Java goes through `natives` to the thread's scopes in `local`, usually by a
//! `shortcut`, and a closed scope's figures go into `books`.
//! `mounts` moves a virtual thread's scopes from carrier to carrier, and `link` tells the Java classes when a
//! session starts and stops.

mod books;
mod link;
mod local;
mod mounts;
mod natives;
mod shortcut;

use super::counter::Layout;
use crate::guard::{Part, lock};
use crate::jvm::jvmti::Environment;
use crate::sampler::Task;
use crate::session::Setup;
use jni::JNIEnv;
use jvmpulse_core::alloc::trackers::{MAX_ROWS, Written};
use jvmpulse_core::event::Event;
use jvmpulse_core::units::{Span, Uptime};
use std::ffi::CString;
use std::sync::Mutex;

static TRACKERS: Part = Part::new("memory-use trackers");
static ENVIRONMENT: Environment = Environment::new();
/// The `trackers` option.
static GLOBS: Mutex<Option<String>> = Mutex::new(None);

/// How many rows an interval writes. The end of a session writes all that are left.
const ROWS_AN_INTERVAL: usize = 128;

struct Trackers {
    session: i32,
    period: Span,
    written: Written,
}

pub fn start(setup: &mut Setup) -> Result<(), String> {
    let jvmti = ENVIRONMENT.get(setup.jvm)?;
    Layout::find(setup.jvm, jvmti, setup.jni)?;
    lock(&GLOBS).clone_from(&setup.options.trackers);
    books::restart();
    let switch = (setup.jvm.release >= Some(19)).then(|| mounts::Switch::allow(jvmti));
    let session = link::begin_session(setup.jni);
    // Once the library is loaded, classes find it themselves.
    if session == link::FIRST_SESSION && setup.attached {
        link::find_classes(jvmti, setup.jni);
        setup.tasks.push(Box::new(link::SecondSearch(Some(jvmti))));
    }
    setup.tasks.push(Box::new(Trackers {
        session,
        period: setup.options.interval,
        written: Written::default(),
    }));
    // Tasks finish in this order, and the mount events have to outlast the session's scopes.
    setup.tasks.extend(switch.map(|switch| Box::new(switch) as _));
    Ok(())
}

fn is_switched_on(name: &str) -> bool {
    let matches = |glob: &str| {
        // SAFETY: both are C strings, which `fnmatch` only reads.
        let compare =
            |(glob, name): (CString, CString)| unsafe { libc::fnmatch(glob.as_ptr(), name.as_ptr(), 0) };
        CString::new(glob.trim()).ok().zip(CString::new(name).ok()).map(compare) == Some(0)
    };
    lock(&GLOBS).iter().flat_map(|globs| globs.split(',')).any(matches)
}

impl Trackers {
    fn write(&mut self, limit: usize, now: Uptime, out: &mut Vec<Event>) {
        let rows = books::all_rows();
        if !rows.is_empty() {
            let records = self.written.news(&books::names(), &rows, limit);
            out.extend(records.into_iter().map(|record| Event::new(now, record)));
        }
    }
}

impl Task for Trackers {
    fn part(&self) -> &'static Part {
        &TRACKERS
    }

    fn period(&self) -> Span {
        self.period
    }

    fn run(&mut self, _: &mut JNIEnv, now: Uptime, out: &mut Vec<Event>) {
        self.write(ROWS_AN_INTERVAL, now, out);
    }

    fn finish(&mut self, jni: &mut JNIEnv, now: Uptime, out: &mut Vec<Event>) {
        link::end_session(jni, self.session);
        self.write(MAX_ROWS, now, out);
    }
}
