//! What the tool and the agent say to each other.
//!
//! The tool's request travels as the option string of an attach. HotSpot passes back only a number, so the
//! agent answers on a Unix socket at which the tool listens, in one line of JSON.

use crate::options::Options;
use serde::{Deserialize, Serialize};
use std::time::Duration;

/// The environment variable in which `jvmpulse run` names its socket.
pub const REPLY_VARIABLE: &str = "JVMPULSE_REPLY";

/// The name of the memfd that holds a [`Recording`] for as long as it lasts, for all who may read `/proc`.
pub const STATUS_NAME: &str = "jvmpulse-recording";

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Request {
    /// The tool's socket. Without one, a failure is printed on the JVM's stderr.
    pub reply: Option<String>,
    pub action: Action,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum Action {
    Start { options: String, until: Until },
    Detach,
}

/// What ends a recording, besides a detach and the JVM's exit.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Until {
    Detached,
    /// The tool hangs up, as it also does by dying, or the limit passes. The agent hangs up once the log is closed.
    Released {
        limit: Option<Duration>,
    },
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum Reply {
    Started(Recording),
    AlreadyRunning(Recording),
    Detached(Recording),
    NotRunning,
    StillStarting,
    Failed(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Recording {
    /// As the JVM sees it. None for its stdout or stderr.
    pub log: Option<String>,
    pub options: String,
}

impl Request {
    /// Reads the tool's request, or what a person gave to `jcmd` or `jattach`: options, or the word `detach`.
    pub fn parse(text: &str) -> Result<Request, String> {
        let action = if text.starts_with('{') {
            return serde_json::from_str(text)
                .map_err(|_| "the agent in this JVM is of another release than the tool".into());
        } else if text.trim().eq_ignore_ascii_case("detach") {
            Action::Detach
        } else {
            Action::Start { options: text.into(), until: Until::Detached }
        };
        Ok(Request { reply: None, action })
    }
}

impl Recording {
    /// Whether one who asks for `options` already has what they ask for.
    pub fn satisfies(&self, options: &str) -> bool {
        options.trim().is_empty() || Options::parse(options) == Options::parse(&self.options)
    }
}

/// One message, as a line.
pub fn line(message: &impl Serialize) -> String {
    serde_json::to_string(message).expect("a message is plain data") + "\n"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_comes_from_the_tool_or_from_a_person() {
        let start = |until| Action::Start { options: "file=\"a,\nb\"".into(), until };
        let request =
            Request { reply: Some("/tmp/x".into()), action: start(Until::Released { limit: None }) };
        assert_eq!(Request::parse(&line(&request)), Ok(request));
        assert_eq!(Request::parse("file=\"a,\nb\"").unwrap().action, start(Until::Detached));
        assert_eq!(Request::parse(" Detach ").unwrap().action, Action::Detach);
        assert!(Request::parse("{\"action\":\"Dance\"}").unwrap_err().contains("another release"));
    }

    #[test]
    fn a_recording_satisfies_the_same_options_in_any_spelling_and_no_others() {
        let recording = Recording { log: None, options: "format=json".into() };
        assert!(recording.satisfies("") && recording.satisfies("FORMAT:Json,gc=on"));
        assert!(!recording.satisfies("format=json,gc=off") && !recording.satisfies("fromat=json"));
    }
}
