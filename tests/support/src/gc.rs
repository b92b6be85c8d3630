//! The collectors of each JDK.

use crate::{Java, Jdk};

/// A collector, in one of its modes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Gc {
    Serial,
    Parallel,
    Cms,
    G1,
    Z,
    GenerationalZ,
    Shenandoah,
    GenerationalShenandoah,
    Epsilon,
}

impl Gc {
    /// Those of this JDK that collect, so all but Epsilon.
    pub fn all_of(jdk: &Jdk) -> Vec<Gc> {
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
        all.retain(|gc| !gc.is_shenandoah() || gc.plain(jdk).spawn("-version").finish().status.success());
        all
    }

    pub fn is_z(self) -> bool {
        matches!(self, Gc::Z | Gc::GenerationalZ)
    }

    pub fn is_shenandoah(self) -> bool {
        matches!(self, Gc::Shenandoah | Gc::GenerationalShenandoah)
    }

    /// A JVM with this collector and a small heap, without the agent.
    pub fn plain(self, jdk: &Jdk) -> Java {
        let flags: &[&str] = match self {
            Gc::Serial => &["-XX:+UseSerialGC"],
            Gc::Parallel => &["-XX:+UseParallelGC"],
            Gc::Cms => &["-XX:+UseConcMarkSweepGC"],
            Gc::G1 => &["-XX:+UseG1GC"],
            Gc::GenerationalZ if jdk.release == 21 => &["-XX:+UseZGC", "-XX:+ZGenerational"],
            Gc::Z | Gc::GenerationalZ => &["-XX:+UseZGC"],
            Gc::Shenandoah => &["-XX:+UseShenandoahGC"],
            Gc::GenerationalShenandoah => &["-XX:+UseShenandoahGC", "-XX:ShenandoahGCMode=generational"],
            Gc::Epsilon => &["-XX:+UseEpsilonGC"],
        };
        jdk.java().flags(["-XX:+UnlockExperimentalVMOptions", "-Xmx64m"]).flags(flags)
    }
}
