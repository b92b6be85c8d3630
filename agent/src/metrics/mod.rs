//! Serves Prometheus metrics from a thread that the JVM does not know, so that no pause or full heap stops it.

mod exposition;
mod families;
mod http;
mod server;

use crate::guard::{self, Part};
use crate::jvm::clock;
use crate::output::complain;
use crate::session::Setup;
use crate::sources::Source;
use crate::worker::Worker;
use crate::{gc, outbox};
use jvmpulse_core::event::{Event, Note};
use jvmpulse_core::units::Uptime;
use std::io::{self, Write};
use std::net::TcpListener;
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

static METRICS: Part = Part::new("metrics");

/// How long the end of a session waits for the port to be freed. Only a host name's look-up takes that long.
const CLOSING: Duration = Duration::from_millis(200);

pub fn start(setup: &mut Setup) {
    if let Some(address) = &setup.options.metrics {
        match serve(setup, address.clone()) {
            Ok(serving) => setup.sources.push(Box::new(serving)),
            Err(error) => give_up(address, error),
        }
    }
}

fn serve(setup: &Setup, address: (String, u16)) -> io::Result<Serving> {
    let collectors = if setup.options.gc { gc::collectors(setup.jvm) } else { Vec::new() };
    let summary = setup.summary.clone();
    let page = move || families::page(&guard::lock(&summary), &collectors, clock::now());
    let (bell, rung) = UnixStream::pair()?;
    // Looking up a host name can take seconds, which the JVM's start must not wait for.
    let worker = Worker::spawn(&METRICS, move |_| {
        let served = TcpListener::bind(&address).and_then(|listener| {
            let message = format!("serving metrics on http://{}/metrics", listener.local_addr()?);
            outbox::send(Event::new(clock::now(), Note { message }));
            server::run(&listener, &rung, page)
        });
        served.unwrap_or_else(|error| give_up(&address, error));
    })?;
    Ok(Serving { worker: Some(worker), bell })
}

fn give_up((host, port): &(String, u16), error: io::Error) {
    let message = format!("cannot serve metrics on port {port} of {host}: {error}");
    complain(&message);
    outbox::warn(message);
}

/// The writer holds this, so that the server ends with it and never shows figures that have stopped moving.
struct Serving {
    worker: Option<Worker>,
    /// Wakes the server, which otherwise sleeps until a client comes.
    bell: UnixStream,
}

impl Source for Serving {
    fn part(&self) -> &'static Part {
        &METRICS
    }

    fn poll(&mut self, _: Uptime, _: &mut Vec<Event>) {}
}

impl Drop for Serving {
    fn drop(&mut self) {
        let _ = self.bell.write(&[0]);
        self.worker.take().map(|worker| worker.stop(Instant::now() + CLOSING));
    }
}
