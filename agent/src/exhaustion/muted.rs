//! Once an agent listens, HotSpot 17 and later announce each exhaustion as an error of the tag `jvmti`, by default on
//! the application's stdout. This switches that one tag off on a stream, unless the user's `-Xlog` asks for it.

use crate::jvm::log::{Change, UnifiedLog};
use jni::JNIEnv;

pub struct Muted {
    log: UnifiedLog,
    stream: &'static str,
    level: String,
    /// For a full heap, which cannot tell how the stream is set by then.
    prepared_undo: Change,
}

impl Muted {
    pub fn new(log: &UnifiedLog, jni: &mut JNIEnv, stream: &'static str) -> Option<Muted> {
        let (selections, decorators) = configuration(log, jni, stream)?;
        let level = selections.split(',').next()?.strip_prefix("all=")?;
        (matches!(level, "warning" | "error") && !selections.contains("jvmti")).then_some(())?;
        let prepared_undo = set_level(log, jni, stream, level, &decorators)?;
        let _ = set_level(log, jni, stream, "off", &decorators)?.apply(jni);
        Some(Muted { log: log.clone(), stream, level: level.into(), prepared_undo })
    }

    pub fn undo(self, jni: &mut JNIEnv) {
        let undo = match configuration(&self.log, jni, self.stream) {
            Some((selections, _)) if !selections.contains("jvmti=off") => return,
            Some((_, decorators)) => set_level(&self.log, jni, self.stream, &self.level, &decorators),
            None => None,
        };
        let _ = undo.unwrap_or(self.prepared_undo).apply(jni);
    }
}

/// `VM.log` resets decorators that it is not given.
fn set_level(
    log: &UnifiedLog,
    jni: &mut JNIEnv,
    stream: &str,
    level: &str,
    decorators: &str,
) -> Option<Change> {
    log.prepare(jni, &format!("output={stream} what=jvmti={level} decorators={decorators}")).ok()
}

/// The selections and the decorators in a line such as `#0: stdout all=warning uptime,level,tags`.
fn configuration(log: &UnifiedLog, jni: &mut JNIEnv, stream: &str) -> Option<(String, String)> {
    let outputs = log.list(jni).ok()?;
    let mut words = outputs.split_once(&format!(": {stream} "))?.1.split_whitespace().map(String::from);
    words.next().zip(words.next())
}
