//! `VM.log`, the command that changes the outputs of HotSpot's log.
//!
//! Under `-Xlog:async` it waits for HotSpot's writer thread, and no safepoint can begin meanwhile. With an output of
//! the user's stalled, that would stop the whole JVM. So a change is made only once that thread is seen to be idle.

use super::Jvm;
use super::jmm::Jmm;
use jni::JNIEnv;
use jni::objects::GlobalRef;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::Duration;
use std::{fs, thread};

#[derive(Clone, Copy)]
pub struct UnifiedLog(&'static Jmm);

/// A command whose text is on the Java heap already, so that a full heap cannot keep it from running.
pub struct Change(UnifiedLog, GlobalRef);

impl UnifiedLog {
    pub fn find(jvm: &'static Jvm, jni: &JNIEnv) -> Result<UnifiedLog, String> {
        if jvm.release == Some(8) {
            return Err("JDK 8 has no unified log".into());
        }
        let jmm = jvm.jmm(jni).ok_or("this JVM's management interface is unfamiliar")?;
        if is_stalled() {
            return Err("an output of -Xlog:async may be stalled, and adding ours would stop the JVM".into());
        }
        Ok(UnifiedLog(jmm))
    }

    pub fn list(self, jni: &mut JNIEnv) -> Result<String, String> {
        self.0.diagnostic_command(jni, "VM.log list")
    }

    pub fn prepare(self, jni: &mut JNIEnv, arguments: &str) -> Result<Change, String> {
        Jmm::command(jni, &format!("VM.log {arguments}")).map(|text| Change(self, text))
    }
}

impl Change {
    /// Waits for a stall to end, without holding the JVM up. On a full heap the change is made, and the answer lost.
    pub fn apply(&self, jni: &mut JNIEnv) -> Result<String, String> {
        while is_stalled() {}
        self.0.0.execute(jni, &self.1)
    }
}

/// Whether the asynchronous writer, if there is one, fails to wait for lines even once in a tenth of a second.
pub fn is_stalled() -> bool {
    static WRITER: OnceLock<Option<PathBuf>> = OnceLock::new();
    let Some(writer) = WRITER.get_or_init(asynchronous_writer) else { return false };
    let waiting = format!("{} ", libc::SYS_futex);
    let is_idle = || fs::read_to_string(writer.join("syscall")).is_ok_and(|call| call.starts_with(&waiting));
    for _ in 0..100 {
        if is_idle() {
            return false;
        }
        thread::sleep(Duration::from_millis(1));
    }
    true
}

/// Threads are listed oldest first, and HotSpot starts this one before its VM thread.
fn asynchronous_writer() -> Option<PathBuf> {
    let threads = fs::read_dir("/proc/self/task").ok()?.flatten().map(|thread| thread.path());
    let named = threads.map(|thread| (fs::read(thread.join("comm")).unwrap_or_default(), thread));
    let mut early = named.take_while(|(name, _)| name != b"VM Thread\n");
    early.find(|(name, _)| name == b"AsyncLog Thread\n").map(|(_, thread)| thread)
}
