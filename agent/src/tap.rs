//! HotSpot's unified log, tapped in-process through a memfd.

use crate::jvm::Jvm;
use crate::sampler::Task;
use jni::JNIEnv;
use jvmpulse_core::tap::Line;

pub struct Tap;

impl Tap {
    pub fn open(_: &'static Jvm, _: &mut JNIEnv) -> Result<Tap, String> {
        Err("HotSpot's log is not tapped".into())
    }

    /// Asks for lines with an `-Xlog` selection such as `gc+marking=info`. Fails if this JVM lacks those tags.
    pub fn select(&mut self, _: &mut JNIEnv, _selection: &str) -> Result<(), String> {
        Ok(())
    }

    /// `None` if nothing was selected.
    pub fn start(self, _: &mut JNIEnv, _: &mut Vec<Box<dyn Task>>) -> Option<Tap> {
        None
    }

    pub fn drain(&mut self, _: impl FnMut(&Line)) {}
}
