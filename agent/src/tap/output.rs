//! Our output of HotSpot's log: a spool, and the commands that connect it.

use super::keeper;
use super::spool::Spool;
use crate::jvm::log::{Change, UnifiedLog};
use jni::JNIEnv;
use jvmpulse_core::tap::{DECORATORS, is_refusal};
use std::sync::Arc;

pub struct Output {
    pub(super) log: UnifiedLog,
    pub(super) spool: Arc<Spool>,
    selections: Vec<String>,
    removal: Change,
}

impl Output {
    /// HotSpot hears of it with the first selection.
    pub fn new(log: UnifiedLog, jni: &mut JNIEnv) -> Result<Output, String> {
        keeper::check_size_limit()?;
        let spool = Arc::new(Spool::new()?);
        let removal = log.prepare(jni, &arguments(&spool, "all=off"))?;
        Ok(Output { log, spool, selections: Vec::new(), removal })
    }

    /// Asks for lines with an `-Xlog` selection such as `gc+marking=info`. Fails if this JVM lacks those tags.
    pub fn select(&mut self, jni: &mut JNIEnv, selection: &str) -> Result<(), String> {
        let answer = self.log.prepare(jni, &arguments(&self.spool, selection))?.apply(jni);
        // The command succeeds even when it does nothing, and its answer says why.
        if let Some(why) = answer.iter().flat_map(|answer| answer.lines()).find(|line| is_refusal(line)) {
            return Err(format!("HotSpot does not log {selection}: {}", why.trim()));
        }
        // Also where the answer was lost, since HotSpot may have the output then.
        self.selections.push(selection.into());
        answer.map(drop)
    }

    pub(super) fn has_selections(&self) -> bool {
        !self.selections.is_empty()
    }

    /// Another output with the same selections.
    pub(super) fn successor(&self, jni: &mut JNIEnv) -> Result<Output, String> {
        let mut next = Output::new(self.log.clone(), jni)?;
        next.select(jni, &self.selections.join(",")).inspect_err(|_| next.remove(jni))?;
        Ok(next)
    }

    /// Only while HotSpot has the output. Otherwise naming it would open it anew, and truncate its unread lines.
    pub(super) fn remove(&self, jni: &mut JNIEnv) {
        let _ = self.removal.apply(jni);
    }
}

fn arguments(spool: &Spool, selection: &str) -> String {
    format!(
        "output={} output_options=filecount=0 decorators={DECORATORS} what={selection}",
        spool.path().display()
    )
}
