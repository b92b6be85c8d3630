//! Asks the agent in a JVM for something, loading it first if need be.

use super::listener::{Deadline, Listener};
use super::target::{NotYet, Target};
use crate::replies::Replies;
use crate::unpack::Embedded;
use crate::words::printable;
use anyhow::bail;
use jvmpulse_core::control::{self, Action, Recording, Reply, Request};
use jvmpulse_core::units::Span;
use std::io::{self, ErrorKind, Read};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

const TIMEOUT: &str = "5s";

/// Longer than the agent takes to give up on a log that is stuck.
const CLOSING_LIMIT: Duration = Duration::from_secs(10);

/// How to reach a JVM.
#[derive(clap::Args)]
pub struct Route {
    /// The JVM's process id, as 'jvmpulse ps' shows it
    pub pid: u32,
    /// How long to wait for the JVM to answer
    #[arg(long, value_name = "TIME", default_value = TIMEOUT)]
    timeout: Span,
    /// Load this libagent.so, an absolute path as the JVM sees it, rather than unpack one
    #[arg(long, value_name = "PATH")]
    library: Option<PathBuf>,
}

pub enum Answer {
    Started(Recording, Lease),
    AlreadyRunning(Recording),
    Detached(Recording),
    NotRunning,
}

impl Route {
    pub fn to(pid: u32) -> Route {
        Route { pid, timeout: TIMEOUT.parse().expect("a valid time"), library: None }
    }

    pub(super) fn deadline(&self) -> Deadline {
        Deadline::after(self.timeout.into())
    }

    /// Waits for a launcher that has yet to load its JVM.
    pub fn target(&self) -> anyhow::Result<Arc<Target>> {
        let deadline = self.deadline();
        loop {
            match Target::open(self.pid) {
                Err(why) if why.is::<NotYet>() && deadline.pause() => {}
                target => return target.map(Arc::new),
            }
        }
    }

    pub fn ask(&self, target: &Target, action: Action) -> anyhow::Result<Answer> {
        let (pid, deadline) = (self.pid, self.deadline());
        target.process.as_owner(|| {
            // Nothing is unpacked for a JVM that cannot be reached.
            let mut listener = Listener::connect(target, deadline)?;
            let library = self.library.clone().map_or_else(|| Embedded::Agent.unpack(target.places()), Ok)?;
            let replies = Replies::listen(target.places())?;
            let request = control::line(&Request { reply: Some(replies.path.clone()), action });
            loop {
                let remark = listener.load(&library, &request)?;
                match replies.take() {
                    Some((Reply::Started(recording), stream)) => return Ok(Answer::Started(recording, Lease(stream))),
                    Some((Reply::AlreadyRunning(recording), _)) => return Ok(Answer::AlreadyRunning(recording)),
                    Some((Reply::Detached(recording), _)) => return Ok(Answer::Detached(recording)),
                    Some((Reply::NotRunning, _)) => return Ok(Answer::NotRunning),
                    Some((Reply::Failed(why), _)) => bail!("JVM {pid}: {}", printable(&why)),
                    Some((Reply::StillStarting, _)) => {}
                    None if remark.contains("live phase") => {}
                    None if remark.contains("EnableDynamicAgentLoading") => bail!(
                        "JVM {pid} runs with -XX:-EnableDynamicAgentLoading; restart it without that, or with -agentpath"
                    ),
                    None => bail!("JVM {pid} did not load {}: {remark}", library.display()),
                }
                if !deadline.pause() {
                    bail!(NotYet::Started(pid));
                }
                listener = Listener::connect(target, deadline)?;
            }
        })
    }
}

/// The connection that a recording `Until::Released` cannot outlive.
pub struct Lease(UnixStream);

impl Lease {
    /// Waits a while for the recording's end, and tells whether it came. A signal cuts the wait short.
    pub fn ends_within(&self, time: Duration) -> bool {
        let outcome = self.0.set_read_timeout(Some(time)).and_then(|()| (&self.0).read(&mut [0]));
        let is_wait =
            |error: &io::Error| matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted);
        !outcome.as_ref().is_err_and(is_wait)
    }

    /// Ends the recording, and tells whether the agent has closed the log.
    pub fn release(&self) -> bool {
        let _ = self.0.shutdown(Shutdown::Write);
        self.ends_within(CLOSING_LIMIT)
    }
}
