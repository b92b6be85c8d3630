//! Who allocated: threads, trackers and sites, on real JVMs.

mod threads;

use jvmpulse_test_support::{Finished, Java, Jdk};

const KIB: u64 = 1 << 10;
const MIB: u64 = 1 << 20;

/// A JVM whose agent writes JSON about allocation alone.
fn java(jdk: &Jdk, options: &str) -> Java {
    jdk.java().agent(&format!("format=json,gc=off,jit=off,{options}"))
}

#[track_caller]
fn assert_near(actual: u64, expected: u64, percent: u64) {
    assert!(actual.abs_diff(expected) * 100 <= expected * percent, "{actual} is not {expected} ± {percent}%");
}

/// For a run with `-Xcheck:jni`. JDK 8's launcher draws a warning about a function that the agent never calls.
#[track_caller]
fn assert_no_jni_warning(run: &Finished) {
    let ours = |line: &&str| line.starts_with("WARNING") && !line.ends_with("CallStaticObjectMethod");
    assert_eq!(run.stdout.lines().chain(run.stderr.lines()).find(ours), None, "{}", run.stdout);
    assert!(!run.stderr.contains("jvmpulse"), "{}", run.stderr);
}
