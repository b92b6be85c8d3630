//! The stack of the current thread, in words.

use crate::alloc::java;
use crate::guard::lock;
use crate::jvm::jvmti::{Jvmti, jvmti_call, sys};
use jni::JNIEnv;
use jni::objects::JObject;
use jvmpulse_core::alloc::clipped;
use jvmpulse_core::alloc::sites::class_name;
use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex};
use std::{mem, ptr, slice};

/// How far down the stack the first frame outside the JDK may be.
const WALKED: usize = 64;
/// How many frames the log keeps, besides the site.
const KEPT: usize = 32;
const MAX_CACHED: usize = 16_384;

const NO_JAVA_FRAME: &str = "(no Java frame)";

/// By method id and position. An id is only ever compared, since its class may have been unloaded since.
static CACHE: LazyLock<Mutex<HashMap<(usize, i64), Frame>>> = LazyLock::new(Mutex::default);

#[derive(Clone)]
struct Frame {
    /// Such as `com.example.Parser.parse:42`.
    text: Arc<str>,
    in_jdk: bool,
}

/// Called each interval, which bounds how long a name can outlive its class.
pub fn forget() {
    let _dropped_without_the_lock = mem::take(&mut *lock(&CACHE));
}

/// The site, and the stack with its innermost frame first.
pub fn current(jvmti: Jvmti, jni: &JNIEnv, thread: &JObject) -> (Arc<str>, Vec<Arc<str>>) {
    // SAFETY: zeros are valid frames. The JVM writes at most `WALKED` of them, and leaves `count` alone on failure.
    let (walked, count) = unsafe {
        let (mut walked, mut count): ([sys::jvmtiFrameInfo; WALKED], _) = (mem::zeroed(), 0);
        let _ = jvmti_call!(
            jvmti,
            GetStackTrace(thread.as_raw().cast(), 0, WALKED as i32, walked.as_mut_ptr(), &mut count)
        );
        (walked, count as usize)
    };
    let (mut site, mut stack) = (None, Vec::with_capacity(count.min(KEPT + 1)));
    for frame in &walked[..count] {
        let frame = cached(jvmti, jni, frame);
        if site.is_none() && !frame.in_jdk {
            site = Some(frame.text.clone());
            stack.push(frame.text);
        } else if stack.len() < KEPT {
            stack.push(frame.text);
        }
        if site.is_some() && stack.len() >= KEPT {
            break;
        }
    }
    (site.or_else(|| stack.first().cloned()).unwrap_or_else(|| NO_JAVA_FRAME.into()), stack)
}

fn cached(jvmti: Jvmti, jni: &JNIEnv, frame: &sys::jvmtiFrameInfo) -> Frame {
    let key = (frame.method as usize, frame.location);
    if let Some(known) = lock(&CACHE).get(&key) {
        return known.clone();
    }
    let described = describe(jvmti, jni, frame);
    let mut cache = lock(&CACHE);
    if cache.len() < MAX_CACHED {
        cache.insert(key, described.clone());
    }
    described
}

fn describe(jvmti: Jvmti, jni: &JNIEnv, frame: &sys::jvmtiFrameInfo) -> Frame {
    let (mut name, mut class, mut loader) = (ptr::null_mut(), ptr::null_mut(), ptr::null_mut());
    // SAFETY: the method is on this thread's stack, so its class is loaded. Each result stays null on failure,
    // and is otherwise a JVMTI string or a local reference.
    let (name, class, loader) = unsafe {
        let _ = jvmti_call!(jvmti, GetMethodName(frame.method, &mut name, ptr::null_mut(), ptr::null_mut()));
        let _ = jvmti_call!(jvmti, GetMethodDeclaringClass(frame.method, &mut class));
        let _ = jvmti_call!(jvmti, GetClassLoader(class, &mut loader));
        let local = |reference| jni.auto_local(JObject::from_raw(reference));
        (jvmti.take_string(name), local(class.cast()), local(loader.cast()))
    };
    let method = clipped(format!("{}.{name}", class_name(&java::signature(jvmti, &class))));
    Frame {
        text: line(jvmti, frame).map_or_else(|| method.clone(), |line| format!("{method}:{line}")).into(),
        in_jdk: loader.is_null()
            || java::has_class(jvmti, jni, &loader, "Ljdk/internal/loader/ClassLoaders$PlatformClassLoader;"),
    }
}

fn line(jvmti: Jvmti, frame: &sys::jvmtiFrameInfo) -> Option<i32> {
    let (mut count, mut table) = (0, ptr::null_mut());
    // SAFETY: on success the JVM has written a JVMTI array of that length, which is not used after it is freed.
    unsafe {
        jvmti_call!(jvmti, GetLineNumberTable(frame.method, &mut count, &mut table))
            .ok()
            .filter(|()| !table.is_null())?;
        let before = slice::from_raw_parts(table, count as usize)
            .iter()
            .filter(|row| row.start_location <= frame.location);
        let line = before.max_by_key(|row| row.start_location).map(|row| row.line_number);
        let _ = jvmti_call!(jvmti, Deallocate(table.cast()));
        line
    }
}
