//! One recording, from the JVM's start or an attach to its exit or a detach.

use crate::jvm::{Jvm, clock};
use crate::output::Output;
use crate::sampler::{self, Task};
use crate::tap::Tap;
use crate::worker::Worker;
use crate::writer::{Source, Writer};
use crate::{alloc, gc, jit, metrics};
use jni::JNIEnv;
use jvmpulse_core::event::{Event, Note, Record, SCHEMA, Start, Unavailable};
use jvmpulse_core::options::Options;
use jvmpulse_core::summary::Summary;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// The longest that the JVM's exit waits for us.
const EXIT_LIMIT: Duration = Duration::from_millis(1800);

/// What a feature is given when a session starts, and where it leaves its parts.
pub struct Setup<'a, 'jni> {
    pub jvm: &'static Jvm,
    pub jni: &'a mut JNIEnv<'jni>,
    pub options: &'a Options,
    /// Whether the JVM ran before the session did.
    pub attached: bool,
    /// HotSpot's own log, where this JVM lets us tap it, or why not.
    pub tap: Result<Tap, String>,
    pub summary: Arc<Mutex<Summary>>,
    pub sources: Vec<Box<dyn Source>>,
    pub tasks: Vec<Box<dyn Task>>,
    /// Threads of a feature's own, which end with the session.
    pub workers: Vec<Worker>,
    header: Vec<Record>,
}

impl Setup<'_, '_> {
    /// Says at the start of each file of the log what is left out, and why.
    pub fn unavailable(&mut self, what: &str, why: impl Into<String>) {
        self.header.push(Unavailable { what: what.into(), why: why.into() }.into());
    }

    pub fn note(&mut self, message: impl Into<String>) {
        self.header.push(Note { message: message.into() }.into());
    }
}

pub struct Session {
    /// In the order in which they stop: the writer last, so that it sees the others' final events.
    workers: Vec<Worker>,
}

impl Session {
    /// What has to happen before the JVM initialises, when the agent is loaded with it.
    pub fn prepare(jvm: &'static Jvm, options: &Options) {
        if options.jit {
            jit::prepare(jvm);
        }
    }

    /// Opens the log first, so that a failure leaves nothing switched on.
    pub fn start(
        jvm: &'static Jvm,
        jni: &mut JNIEnv,
        options: &Options,
        attached: bool,
    ) -> Result<Session, String> {
        let clock_fault = clock::set_origin(jvm, jni).err();
        let now = clock::now();
        let mut output = Output::open(options)?;
        let start = Start {
            schema: Some(SCHEMA),
            version: Some(env!("CARGO_PKG_VERSION").into()),
            pid: Some(std::process::id()),
            jvm: jvm.version.clone(),
            collector: jvm.collector(),
            time: Some(clock::wall_time_at_origin()),
            since: Some(now),
            attached,
            cpus: std::thread::available_parallelism().ok().map(|cpus| cpus.get() as u32),
            heap_max: jvm.heap_max(),
        };
        let mut setup = Setup {
            tap: Tap::open(jvm, jni),
            jvm,
            jni,
            options,
            attached,
            summary: Arc::default(),
            sources: Vec::new(),
            tasks: Vec::new(),
            workers: Vec::new(),
            header: vec![start.into()],
        };
        if let Some(why) = clock_fault {
            setup.unavailable("the JVM's uptime", why);
        }
        if options.gc {
            gc::start(&mut setup);
        }
        if options.jit {
            jit::start(&mut setup);
        }
        alloc::start(&mut setup);
        metrics::start(&mut setup);

        let Setup { tap, summary, sources, mut tasks, mut workers, header, jni, .. } = setup;
        let tap = tap.ok().and_then(|tap| tap.start(jni, &mut tasks));
        let header: Vec<Event> = header.into_iter().map(|record| Event::new(now, record)).collect();
        header.iter().for_each(|event| summary.lock().unwrap().add(event));
        output.start(header);
        let no_thread = |error| format!("cannot start a thread: {error}");
        let writer = Writer { sources, tap, summary, output }.spawn().map_err(no_thread)?;
        if !tasks.is_empty() {
            workers.insert(0, sampler::spawn(jvm, tasks).map_err(no_thread)?);
        }
        workers.push(writer);
        Ok(Session { workers })
    }

    /// Flushes the log and writes the summary. A thread that is stuck is left behind.
    pub fn stop(self) {
        let deadline = Instant::now() + EXIT_LIMIT;
        let count = self.workers.len();
        for (position, worker) in self.workers.into_iter().enumerate() {
            // A stuck sampler must leave the writer time to flush.
            worker.stop(if position + 1 == count { deadline } else { deadline - EXIT_LIMIT / 2 });
        }
    }
}
