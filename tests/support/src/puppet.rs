//! A JVM that does what the test asks of it, one request at a time.

use crate::{Finished, Java, Running};

/// Drives `OnRequest`, or another program that answers as it does.
pub struct Puppet {
    pub jvm: Running,
    requests: u32,
}

impl Puppet {
    pub fn start(java: Java) -> Puppet {
        let mut jvm = java.spawn("OnRequest");
        jvm.wait_for("ready");
        Puppet::of(jvm)
    }

    /// Takes over a program that has had no request yet, and may still be starting.
    pub fn of(jvm: Running) -> Puppet {
        Puppet { jvm, requests: 0 }
    }

    /// Waits until the request is done.
    pub fn ask(&mut self, request: &str) {
        self.requests += 1;
        self.jvm.send(request);
        self.jvm.wait_for(&format!("done {}\n", self.requests));
    }

    /// Waits until `jvmpulse.log`, in JSON, has a pause with this index, which counts from 1.
    pub fn wait_for_pause(&mut self, index: u32) {
        self.jvm.wait_for_in("jvmpulse.log", &format!("\"index\":{index},\"name\""));
    }

    /// Lets the program end, which must be a success.
    pub fn finish(self) -> Finished {
        self.jvm.succeed()
    }
}
