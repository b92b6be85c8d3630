//! The JVM's edge: its interfaces, and the tables in which it describes its own memory.

mod async_log;
pub mod clock;
pub mod flags;
pub mod jmm;
pub mod jvmti;
#[cfg(test)]
mod layout_test;
pub mod library;
pub mod log;
pub mod memory;
pub mod perf;
pub mod prober;
pub mod safe_fetch;
pub mod structs;
pub mod symbols;

use jni::JNIEnv;
use jni::sys::{JNI_OK, JNI_VERSION_1_6, JavaVM, JavaVMAttachArgs};
use jvmpulse_core::event::Collector;
use jvmpulse_core::units::Bytes;
use std::ffi::CStr;
use std::ptr;
use std::sync::OnceLock;
use {jmm::Jmm, library::Library, perf::PerfCounters, structs::Structs, symbols::Symbols};

static JVM: OnceLock<Jvm> = OnceLock::new();

pub struct Jvm {
    vm: jni::JavaVM,
    library: Option<Library>,
    /// Empty on a JVM that is not HotSpot.
    pub structs: Structs,
    /// Such as `17.0.15+6`, or `25.472-b08` on JDK 8 update 472.
    pub version: Option<String>,
    /// 8, 11, 17 and so on. Prefer looking for what you need to comparing this.
    pub release: Option<u32>,
    jmm: OnceLock<Option<Jmm>>,
    symbols: OnceLock<Symbols>,
}

/// # Safety
/// `vm` must be the JVM of this process.
pub unsafe fn connect(vm: *mut JavaVM) -> &'static Jvm {
    JVM.get_or_init(|| {
        // SAFETY: the caller vouches for `vm`, whose function table lies in the JVM's library.
        let (vm, library) =
            unsafe { (jni::JavaVM::from_raw(vm).expect("a JVM"), Library::holding((*vm).cast())) };
        let structs = library.as_ref().map(Structs::read).unwrap_or_default();
        let version = structs.static_text("Abstract_VM_Version", "_s_vm_release").map(String::from);
        let release = version.as_deref().and_then(release_of);
        Jvm { vm, library, structs, version, release, jmm: OnceLock::new(), symbols: OnceLock::new() }
    })
}

/// The JVM that `connect` was given.
pub fn get() -> &'static Jvm {
    JVM.get().expect("an entry point connects before anything else runs")
}

/// Up to JDK 8 HotSpot had version numbers of its own, and 8's is `25.UPDATE-bBUILD`.
fn release_of(version: &str) -> Option<u32> {
    let mut numbers = version.split(|c: char| !c.is_ascii_digit()).map(str::parse::<u32>);
    match (numbers.next()?.ok()?, numbers.next()) {
        (25, Some(Ok(_)))
            if version.contains("-b") && !version.contains('+') && !version.starts_with("25.0.") =>
        {
            Some(8)
        }
        (release, _) => Some(release),
    }
}

impl Jvm {
    /// Known only once the JVM has initialised.
    pub fn collector(&self) -> Option<Collector> {
        let chosen = Collector::ALL.into_iter().find(|collector| self.is_on(collector.flag()));
        // On JDK 8, Serial is what remains when no flag is set.
        chosen.or((self.release == Some(8)).then_some(Collector::Serial))
    }

    pub fn has_generational_z(&self) -> bool {
        // The flag went in JDK 24, with the other mode.
        self.collector() == Some(Collector::Z) && (self.release >= Some(24) || self.is_on("ZGenerational"))
    }

    pub fn heap_max(&self) -> Option<Bytes> {
        self.flag("MaxHeapSize").map(|flag| Bytes(flag.size() as u64))
    }

    /// Empty before the JVM has initialised, and with `-XX:-UsePerfData`.
    pub fn perf_counters(&self) -> PerfCounters {
        PerfCounters::read(&self.structs)
    }

    /// Takes a JNI environment because asking for the table before the JVM has initialised crashes it.
    pub fn jmm(&self, _initialised: &JNIEnv) -> Option<&Jmm> {
        self.jmm.get_or_init(|| Jmm::find(self)).as_ref()
    }

    /// Runs `work` with the current thread attached as a daemon, which never keeps the JVM alive.
    pub fn as_daemon<T>(&self, name: &CStr, work: impl FnOnce(&mut JNIEnv) -> T) -> Option<T> {
        struct Attached<'a>(&'a jni::JavaVM);
        impl Drop for Attached<'_> {
            fn drop(&mut self) {
                let vm = self.0.get_java_vm_pointer();
                // SAFETY: this thread was attached below, and no Java frame or reference of it outlives `work`.
                unsafe { (**vm).DetachCurrentThread.map(|detach| detach(vm)) };
            }
        }
        let vm = self.vm.get_java_vm_pointer();
        let mut arguments = JavaVMAttachArgs {
            version: JNI_VERSION_1_6,
            name: name.as_ptr().cast_mut(),
            group: ptr::null_mut(),
        };
        let mut jni = ptr::null_mut();
        // SAFETY: `vm` is the live JVM, which only reads the arguments, and `jni` is valid once it answers OK.
        let mut jni = unsafe {
            let status = (**vm).AttachCurrentThreadAsDaemon?(vm, &mut jni, (&raw mut arguments).cast());
            JNIEnv::from_raw(jni.cast()).ok().filter(|_| status == JNI_OK)?
        };
        let _attached = Attached(&self.vm);
        Some(work(&mut jni))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn hotspot_25_is_jdk_8_and_jdk_25_is_not() {
        let versions = [
            "25.472-b08",
            "11.0.30-internal+0-adhoc",
            "25+36-LTS",
            "25.0.2+10-b329.72",
            "25.0.2-internal-build",
        ];
        assert_eq!(versions.map(super::release_of), [8, 11, 25, 25, 25].map(Some));
    }
}
