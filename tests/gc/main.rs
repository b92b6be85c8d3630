//! Pauses, cycles and pools, against HotSpot's own log and MXBeans in the same JVM.

mod cases;
mod cycles;
mod fields;
mod oracle;
mod pauses;
mod pools;

use jvmpulse_test_support::{Java, Jdk};

/// A collector, with the flags that select one of its modes.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Gc {
    Serial,
    Parallel,
    Cms,
    G1,
    Z,
    GenerationalZ,
    Shenandoah,
    GenerationalShenandoah,
}

impl Gc {
    /// Those that every build of this release has.
    fn all_of(jdk: &Jdk) -> Vec<Gc> {
        let mut all = vec![Gc::Serial, Gc::Parallel, Gc::G1];
        all.extend(match jdk.release {
            8 => &[Gc::Cms][..],
            11 => &[Gc::Cms, Gc::Z],
            17 => &[Gc::Z, Gc::Shenandoah],
            21 => &[Gc::Z, Gc::GenerationalZ, Gc::Shenandoah],
            25 => &[Gc::GenerationalZ, Gc::Shenandoah, Gc::GenerationalShenandoah],
            _ => &[],
        });
        // Oracle builds without Shenandoah.
        all.retain(|gc| gc.plain(jdk).spawn("-version").finish().status.success());
        all
    }

    fn is_z(self) -> bool {
        matches!(self, Gc::Z | Gc::GenerationalZ)
    }

    fn is_shenandoah(self) -> bool {
        matches!(self, Gc::Shenandoah | Gc::GenerationalShenandoah)
    }

    fn plain(self, jdk: &Jdk) -> Java {
        let flags: &[&str] = match self {
            Gc::Serial => &["-XX:+UseSerialGC"],
            Gc::Parallel => &["-XX:+UseParallelGC"],
            Gc::Cms => &["-XX:+UseConcMarkSweepGC"],
            Gc::G1 => &["-XX:+UseG1GC"],
            Gc::GenerationalZ if jdk.release == 21 => &["-XX:+UseZGC", "-XX:+ZGenerational"],
            Gc::Z | Gc::GenerationalZ => &["-XX:+UseZGC"],
            Gc::Shenandoah => &["-XX:+UseShenandoahGC"],
            Gc::GenerationalShenandoah => &["-XX:+UseShenandoahGC", "-XX:ShenandoahGCMode=generational"],
        };
        jdk.java().flags(["-XX:+UnlockExperimentalVMOptions", "-Xmx64m"]).flags(flags)
    }

    /// A JVM with the agent, and with HotSpot's own log in `oracle.log`.
    fn java(self, jdk: &Jdk) -> Java {
        self.java_with(jdk, "")
    }

    fn java_with(self, jdk: &Jdk, options: &str) -> Java {
        let oracle: &[&str] = match jdk.release {
            8 => &["-Xloggc:oracle.log", "-XX:+PrintGCID"],
            // Reading CPU times lets a busy kernel deschedule the thread, just outside HotSpot's own timer.
            _ => &["-Xlog:gc*,gc+cpu=off,safepoint:oracle.log:uptimenanos,tags:filecount=0"],
        };
        self.plain(jdk).flags(oracle).agent(&format!("format=json,jit=off,alloc=off,filesize=0,{options}"))
    }
}
