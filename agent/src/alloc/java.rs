//! Questions about Java threads and classes. None of them runs Java code or allocates on the Java heap.

use crate::jvm;
use crate::jvm::jvmti::{Jvmti, jvmti_call, sys};
use crate::jvm::memory::Address;
use jni::JNIEnv;
use jni::objects::{JClass, JFieldID, JObject};
use jni::signature::{Primitive, ReturnType};
use jvmti_bindings::sys::jni as raw;
use std::sync::OnceLock;
use std::{mem, ptr, slice};

static FIELDS: OnceLock<ThreadFields> = OnceLock::new();

/// Fields of `java.lang.Thread`.
pub struct ThreadFields {
    id: JFieldID,
    address: JFieldID,
    /// From JDK 19 the status is in an object of its own.
    holder: Option<JFieldID>,
    status: JFieldID,
}

impl ThreadFields {
    /// `thread` is any platform thread.
    pub fn find(jvmti: Jvmti, jni: &mut JNIEnv, thread: &JObject) -> Option<&'static ThreadFields> {
        let fields = ThreadFields::look_up(jvmti, jni, thread);
        let _ = jni.exception_clear();
        fields.map(|fields| FIELDS.get_or_init(|| fields))
    }

    /// What `find` has found.
    pub fn get() -> Option<&'static ThreadFields> {
        FIELDS.get()
    }

    /// The classes come from objects, since asking for them by name would run a class loader.
    fn look_up(jvmti: Jvmti, jni: &mut JNIEnv, thread: &JObject) -> Option<ThreadFields> {
        let mut class = jni.get_object_class(thread).ok()?;
        while signature(jvmti, &class) != "Ljava/lang/Thread;" {
            class = jni.get_superclass(class).ok()??;
        }
        let field = |jni: &mut JNIEnv, class: &JClass, name, kind| jni.get_field_id(class, name, kind).ok();
        let (id, address) = (field(jni, &class, "tid", "J")?, field(jni, &class, "eetop", "J")?);
        let mut holder = None;
        if jvm::get().release >= Some(19) {
            let found = *holder.insert(field(jni, &class, "holder", "Ljava/lang/Thread$FieldHolder;")?);
            let object = jni.get_field_unchecked(thread, found, ReturnType::Object).ok()?.l().ok()?;
            class = jni.get_object_class(object).ok()?;
        }
        Some(ThreadFields { id, address, holder, status: field(jni, &class, "threadStatus", "I")? })
    }

    /// HotSpot clears this before it frees a `JavaThread`. One whose attach fails never had it set.
    pub fn is_alive(&self, jni: &mut JNIEnv, thread: &JObject) -> bool {
        let mut status = || {
            let holder =
                self.holder.map(|holder| jni.get_field_unchecked(thread, holder, ReturnType::Object)?.l());
            let holder = holder.transpose()?.map(|holder| jni.auto_local(holder));
            let owner = holder.as_deref().unwrap_or(thread);
            jni.get_field_unchecked(owner, self.status, ReturnType::Primitive(Primitive::Int))?.i()
        };
        status().is_ok_and(|status| status & sys::JVMTI_THREAD_STATE_ALIVE != 0)
    }

    /// A thread that attaches through JNI is listed as live before its constructor has given it an id.
    pub fn id(&self, jni: &mut JNIEnv, thread: &JObject) -> Option<u64> {
        long_field(jni, thread, self.id).filter(|id| *id != 0)
    }

    /// The `JavaThread` of a live platform thread.
    pub fn address(&self, jni: &mut JNIEnv, thread: &JObject) -> Option<Address> {
        Address(long_field(jni, thread, self.address)? as usize).non_null()
    }
}

fn long_field(jni: &mut JNIEnv, object: &JObject, field: JFieldID) -> Option<u64> {
    let value = jni.get_field_unchecked(object, field, ReturnType::Primitive(Primitive::Long));
    value.and_then(|value| value.j()).ok().map(|value| value as u64)
}

pub fn current_thread<'local>(jvmti: Jvmti) -> Option<JObject<'local>> {
    let mut thread = ptr::null_mut();
    // SAFETY: on success the JVM has written a local reference.
    unsafe {
        jvmti_call!(jvmti, GetCurrentThread(&mut thread)).ok().map(|()| JObject::from_raw(thread.cast()))
    }
}

/// A null `thread` means the current one. The name is empty if the JVM does not tell it.
pub fn thread_name(jvmti: Jvmti, jni: &JNIEnv, thread: &JObject) -> String {
    // SAFETY: zeros are a valid `jvmtiThreadInfo`. On success it holds a JVMTI string and two local references.
    unsafe {
        let mut info: sys::jvmtiThreadInfo = mem::zeroed();
        let _ = jvmti_call!(jvmti, GetThreadInfo(thread.as_raw().cast(), &mut info));
        for reference in [info.thread_group, info.context_class_loader] {
            let _ = jni.delete_local_ref(JObject::from_raw(reference.cast()));
        }
        jvmti.take_string(info.name)
    }
}

/// Such as `Ljava/lang/String;`.
pub fn signature(jvmti: Jvmti, class: &JObject) -> String {
    let mut text = ptr::null_mut();
    // SAFETY: the JVM checks that it is a class, and leaves `text` null on failure.
    unsafe {
        let _ = jvmti_call!(jvmti, GetClassSignature(class.as_raw().cast(), &mut text, ptr::null_mut()));
        jvmti.take_string(text)
    }
}

pub fn has_class(jvmti: Jvmti, jni: &JNIEnv, object: &JObject, wanted: &str) -> bool {
    jni.get_object_class(object).is_ok_and(|class| signature(jvmti, &jni.auto_local(class)) == wanted)
}

/// Visits each live platform thread that the JVM does not hide.
pub fn each_thread(jvmti: Jvmti, jni: &mut JNIEnv, visit: impl FnMut(&mut JNIEnv, &JObject)) {
    // SAFETY: the function fills in an array of local references.
    unsafe { each(jvmti, jni, |count, array| jvmti_call!(jvmti, GetAllThreads(count, array)), visit) }
}

pub fn each_class(jvmti: Jvmti, jni: &mut JNIEnv, visit: impl FnMut(&mut JNIEnv, &JObject)) {
    // SAFETY: the function fills in an array of local references.
    unsafe { each(jvmti, jni, |count, array| jvmti_call!(jvmti, GetLoadedClasses(count, array)), visit) }
}

/// # Safety
/// On success `list` must have given the length and address of a JVMTI array of local references.
unsafe fn each(
    jvmti: Jvmti,
    jni: &mut JNIEnv,
    list: impl FnOnce(&mut i32, &mut *mut raw::jobject) -> Result<(), String>,
    mut visit: impl FnMut(&mut JNIEnv, &JObject),
) {
    let _ = jni.with_local_frame(16, |jni| {
        let (mut count, mut array) = (0, ptr::null_mut());
        if list(&mut count, &mut array).is_ok() && !array.is_null() {
            // Only -Xcheck:jni cares, and HotSpot refuses to promise more than 65,536.
            let _ = jni.ensure_local_capacity((count + 16).min(1 << 16));
            // SAFETY: the caller vouches for the array, which is not used after it is freed.
            unsafe {
                for &object in slice::from_raw_parts(array, count as usize) {
                    visit(jni, &JObject::from_raw(object.cast()));
                }
                let _ = jvmti_call!(jvmti, Deallocate(array.cast()));
            }
        }
        jni::errors::Result::Ok(())
    });
}
