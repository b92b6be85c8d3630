//! Loading the agent: its options, and the lines that open a log.

use jvmpulse_core::options::TABLE;
use jvmpulse_test_support::{Jdk, on_jdks, records};

on_jdks!(the_log_opens_with_the_jvm_and_closes_with_a_summary);
fn the_log_opens_with_the_jvm_and_closes_with_a_summary(jdk: &Jdk) {
    let flags = ["-XX:+UseSerialGC", "-Xmx64m", "-Xcheck:jni"];
    let (alone, run) = (
        jdk.java().flags(flags).run("Churn 10 1"),
        jdk.java().agent("format=json").flags(flags).run("Churn 10 1"),
    );
    assert_eq!((&run.stdout, &run.stderr), (&alone.stdout, &alone.stderr));
    let events = run.events();
    let start = &records!(events[..1], Start)[0];
    assert_eq!(start.collector.unwrap().title(), "Serial");
    assert_eq!(start.heap_max.unwrap().mib(), 64);
    assert_eq!(records!(events[events.len() - 1..], Totals).len(), 1);
    assert!(events.is_sorted_by_key(|event| event.t));
}

#[test]
fn a_bad_option_stops_the_jvm_with_a_message_that_names_it() {
    for (options, message) in [
        ("fromat=json", "unknown option 'fromat'; did you mean 'format'?"),
        ("interval=soon", "bad value \"soon\" for option 'interval'"),
        ("gc=on,GC=off", "option 'gc' is given twice"),
    ] {
        let run = Jdk::local().java().agent(options).spawn("Churn 1 1").finish();
        assert!(!run.status.success() && run.stderr.contains(message), "{options}: {}", run.stderr);
        assert!(!run.path("jvmpulse.log").exists());
    }
}

#[test]
fn help_lists_every_option() {
    let run = Jdk::local().java().agent("help").run("NoSuchClass");
    for spec in TABLE {
        assert!(run.stdout.contains(&format!("{}={}", spec.name, spec.default)), "{}", run.stdout);
    }
}
