//! Each thread's allocated bytes.

use crate::{KIB, MIB, assert_near, assert_no_jni_warning, java, with_freed_threads_unmapped};
use jvmpulse_core::alloc::threads::{EXITED, MAX_POOLS, MAX_THREADS};
use jvmpulse_core::event::Alloc;
use jvmpulse_test_support::{Finished, Jdk, on_jdks, records};

const WORKER: &str = "\"wörker\"\n[😀]-";

fn sum(records: &[Alloc], wanted: impl Fn(&Alloc) -> bool) -> u64 {
    records.iter().filter(|record| wanted(record)).map(|record| record.bytes.0).sum()
}

/// The ids and bytes that `AllocWorkers` printed.
fn oracle(run: &Finished) -> Vec<(u64, u64)> {
    let pair =
        |line: &str| line.split_once(' ').and_then(|(id, bytes)| id.parse().ok().zip(bytes.parse().ok()));
    run.stdout.lines().filter_map(pair).collect()
}

on_jdks!(each_thread_has_the_bytes_of_thread_mx_bean_under_its_latest_name);
fn each_thread_has_the_bytes_of_thread_mx_bean_under_its_latest_name(jdk: &Jdk) {
    let run = java(jdk, "interval=10ms").flags(["-Xmx32m", "-Xcheck:jni"]).run("AllocWorkers 6 20480");
    assert_no_jni_warning(&run);
    let (records, oracle) = (records!(run.events(), Alloc), oracle(&run));
    assert_eq!(oracle.len(), 6);
    for (number, (id, bytes)) in (1..).zip(oracle) {
        assert_eq!(sum(&records, |record| record.thread_id == Some(id)), bytes);
        let last = records.iter().rfind(|record| record.thread_id == Some(id)).unwrap();
        assert_eq!(last.thread, format!("{WORKER}{number}"));
    }
    assert!(records.iter().all(|record| record.bytes.0 > 0), "an idle thread wrote a record");
}

on_jdks!(thousands_of_live_threads_add_up_in_a_few_records);
fn thousands_of_live_threads_add_up_in_a_few_records(jdk: &Jdk) {
    let run = java(jdk, "interval=1h").flags(["-XX:+UseSerialGC"]).run("AllocWorkers 1000 1");
    let (records, oracle) = (records!(run.events(), Alloc), oracle(&run));
    assert!(records.len() <= MAX_THREADS + MAX_POOLS + 1);
    let workers: Vec<_> = records.into_iter().filter(|record| record.thread.starts_with(WORKER)).collect();
    assert_eq!(sum(&workers, |_| true), oracle.iter().map(|(_, bytes)| bytes).sum::<u64>());
    assert_eq!(workers.iter().map(|record| record.threads.unwrap_or(1)).sum::<u64>(), 1000);
    assert_eq!(workers.last().unwrap().thread, format!("{WORKER}#"));
}

on_jdks!(threads_that_exit_between_samples_are_counted_by_name);
fn threads_that_exit_between_samples_are_counted_by_name(jdk: &Jdk) {
    let run = java(jdk, "interval=1h").flags(["-Xmx64m", "-XX:+UseSerialGC"]).run("AllocExits 1000 1024");
    let records = records!(run.events(), Alloc);
    assert!(records.len() <= MAX_THREADS + MAX_POOLS + 1);
    assert_near(sum(&records, |record| record.exited && record.thread.starts_with("job-")), 1000 * MIB, 1);
}

on_jdks!(threads_that_exit_while_they_are_sampled_are_counted_once);
fn threads_that_exit_while_they_are_sampled_are_counted_once(jdk: &Jdk) {
    let run = java(jdk, "interval=10ms").flags(["-Xmx32m", "-XX:+UseSerialGC"]).run("AllocExits 4000 64");
    let records = records!(run.events(), Alloc);
    assert_near(sum(&records, |record| record.thread.starts_with("job-")), 4000 * 64 * KIB, 2);
}

on_jdks!(exited_threads_add_up_beside_virtual_threads: jdk21 jdk25);
fn exited_threads_add_up_beside_virtual_threads(jdk: &Jdk) {
    let run =
        java(jdk, "interval=50ms").flags(["-Xmx64m", "-Xcheck:jni"]).run("AllocExits 1000 1024 virtual");
    assert_no_jni_warning(&run);
    let (events, unnamed) = (run.events(), jdk.release == 21);
    let records = records!(events, Alloc);
    assert_near(sum(&records, |record| record.thread != "main"), 1000 * MIB, 2);
    assert_eq!(records.iter().any(|record| record.thread == EXITED), unnamed);
    assert_eq!(records!(events, Note).iter().any(|note| note.message.contains(EXITED)), unnamed);
}

on_jdks!(threads_whose_end_is_not_heard_of_are_read_without_harm: jdk21);
fn threads_whose_end_is_not_heard_of_are_read_without_harm(jdk: &Jdk) {
    let java = with_freed_threads_unmapped(java(jdk, "interval=10ms")).flags(["-Xmx64m", "-XX:+UseSerialGC"]);
    let records = records!(java.run("AllocExits 4000 256 virtual").events(), Alloc);
    assert!(records.iter().any(|record| record.thread.starts_with("job-")));
    assert_near(sum(&records, |record| record.thread != "main"), 1000 * MIB, 2);
}

on_jdks!(large_arrays_are_counted);
fn large_arrays_are_counted(jdk: &Jdk) {
    let run = java(jdk, "interval=50ms").flags(["-XX:+UseG1GC", "-Xmx64m"]).run("AllocLargeArrays");
    assert_near(sum(&records!(run.events(), Alloc), |record| record.thread == "large"), 512 * MIB, 1);
}

on_jdks!(a_steady_rate_reads_as_steady_without_a_collection);
fn a_steady_rate_reads_as_steady_without_a_collection(jdk: &Jdk) {
    let run = java(jdk, "interval=1s").flags(["-XX:+UseSerialGC", "-Xmn1g", "-Xmx1100m"]).run("AllocSteady");
    let records = records!(run.events(), Alloc);
    let main = records.iter().filter(|record| record.thread == "main");
    let rates: Vec<f64> =
        main.map(|record| record.bytes.0 as f64 / record.interval.seconds() / MIB as f64).collect();
    // The first interval holds the JVM's start, and a busy machine may hold the program up in another.
    assert!(rates.iter().filter(|rate| (18.0..22.0).contains(*rate)).count() >= 2, "{rates:?}");
    assert_near(sum(&records, |record| record.thread == "main"), 100 * MIB, 5);
}

on_jdks!(sampling_goes_on_with_a_full_heap_and_only_the_base_module);
fn sampling_goes_on_with_a_full_heap_and_only_the_base_module(jdk: &Jdk) {
    let modules = (jdk.release > 8).then_some("--limit-modules=java.base");
    let mut running = java(jdk, "interval=10ms")
        .flags(["-Xmx16m", "-XX:+UseSerialGC"])
        .flags(modules)
        .spawn("AllocFullHeap");
    running.send("");
    running.wait_for("ready");

    let run = running.finish();
    assert!(run.status.success(), "{}", run.stderr);
    let records = records!(run.events(), Alloc);
    assert!(sum(&records, |record| record.thread == "main") > 14 * MIB);
    assert!(records.iter().filter(|record| record.thread.starts_with("jvmpulse")).count() <= 1);
}

#[test]
fn alloc_off_silences_the_threads() {
    assert_eq!(records!(java(&Jdk::local(), "alloc=off").run("AllocExits 4 1").events(), Alloc), []);
}
