//! A JVM that has run out of something still logs.

use crate::*;
use jvmpulse_test_support::on_jdks;

fn times_exhausted(run: &Finished, resource: &str) -> u64 {
    let all = records!(run.events(), Exhausted);
    all.iter().filter(|record| record.resource.contains(resource)).map(|record| record.count).sum()
}

on_jdks!(ten_full_heaps_are_logged_with_every_pause_and_stdout_is_unchanged);
fn ten_full_heaps_are_logged_with_every_pause_and_stdout_is_unchanged(jdk: &Jdk) {
    let run = observed(jdk, "format=json").flags(["-Xmx16m"]).run("Exhaust heap 10");
    assert!(times_exhausted(&run, "Java heap space") >= 10);
    assert_complete(&run, &run.events());
    assert_eq!((run.stdout.as_str(), run.stderr.as_str()), ("survived\n", ""));
}

on_jdks!(full_metaspace_and_no_more_threads_are_logged);
fn full_metaspace_and_no_more_threads_are_logged(jdk: &Jdk) {
    let java =
        observed(jdk, "format=json").flags(["-XX:MaxMetaspaceSize=12m", "-XX:-UseCompressedClassPointers"]);
    assert!(times_exhausted(&java.run("Exhaust metaspace 1"), "Metaspace") >= 1);
    assert_eq!(times_exhausted(&observed(jdk, "format=json").run("Exhaust threads 3"), "native thread"), 3);
}

on_jdks!(the_users_own_log_on_stdout_keeps_its_tags_and_decorators: jdk17 jdk25);
fn the_users_own_log_on_stdout_keeps_its_tags_and_decorators(jdk: &Jdk) {
    let stdout = |log| jdk.java().agent("").flags(["-Xmx16m", log]).run("Exhaust heap 1").stdout;
    let plain = stdout("-Xlog:gc:stdout:none");
    assert!(plain.contains("\nGC(0) Pause") && !plain.contains("Resource Exhausted"), "{plain}");
    assert!(stdout("-Xlog:jvmti").contains("Resource Exhausted"));
}

on_jdks!(warnings_that_the_user_moved_to_stderr_gain_no_line: jdk17 jdk25);
fn warnings_that_the_user_moved_to_stderr_gain_no_line(jdk: &Jdk) {
    let java = jdk.java().agent("").flags(["-Xmx16m", "-Xlog:disable", "-Xlog:all=warning:stderr"]);
    assert_eq!(java.run("Exhaust heap 1").stderr, "");
}
