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
    /// Nothing if the stream needs no change. Fails where the heap has no room for the commands.
    pub fn new(log: &UnifiedLog, jni: &mut JNIEnv, stream: &'static str) -> Result<Option<Muted>, String> {
        let (selections, decorators) = configuration(log, jni, stream)?;
        let is_noisy = |level: &&str| matches!(*level, "warning" | "error") && !selections.contains("jvmti");
        let level = selections.split(',').next().and_then(|first| first.strip_prefix("all="));
        let Some(level) = level.filter(is_noisy) else { return Ok(None) };
        let prepared_undo = set_level(log, jni, stream, level, &decorators)?;
        let _ = set_level(log, jni, stream, "off", &decorators)?.apply(jni);
        Ok(Some(Muted { log: log.clone(), stream, level: level.into(), prepared_undo }))
    }

    pub fn undo(self, jni: &mut JNIEnv) {
        let undo = match configuration(&self.log, jni, self.stream) {
            Ok((selections, _)) if !selections.contains("jvmti=off") => return,
            Ok((_, decorators)) => set_level(&self.log, jni, self.stream, &self.level, &decorators).ok(),
            Err(_) => None,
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
) -> Result<Change, String> {
    log.prepare(jni, &format!("output={stream} what=jvmti={level} decorators={decorators}"))
}

/// The selections and the decorators in a line such as `#0: stdout all=warning uptime,level,tags`.
fn configuration(log: &UnifiedLog, jni: &mut JNIEnv, stream: &str) -> Result<(String, String), String> {
    let outputs = log.list(jni)?;
    let line = outputs.split_once(&format!(": {stream} ")).unwrap_or_default().1;
    let mut words = line.split_whitespace().map(String::from);
    Ok(words.next().zip(words.next()).unwrap_or_default())
}
