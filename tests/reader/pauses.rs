//! The count and the sum of pauses equal their source's, under every collector.

use crate::read;
use jvmpulse_core::event::Pause;
use jvmpulse_core::units::Span;
use jvmpulse_test_support::{Java, Jdk, on_jdks, records};

/// The live set is large enough for Full pauses and evacuation failures.
const WORKLOAD: &str = "Churn 400 30";

/// The flags of each collector that this JDK was built with.
fn collectors(jdk: &Jdk) -> Vec<&'static str> {
    let mut all = vec!["-XX:+UseSerialGC", "-XX:+UseParallelGC", "-XX:+UseG1GC"];
    let optional = [
        ("-XX:+UseConcMarkSweepGC", 8..=13),
        ("-XX:+UseZGC", 11..=u32::MAX),
        ("-XX:+UseZGC -XX:+ZGenerational", 21..=22),
        ("-XX:+UseShenandoahGC", 17..=u32::MAX),
        ("-XX:+UseShenandoahGC -XX:ShenandoahGCMode=generational", 25..=u32::MAX),
    ];
    let starts = |flags| java(jdk, flags).spawn("-version").finish().status.success();
    all.extend(
        optional.iter().filter(|(flags, on)| on.contains(&jdk.release) && starts(flags)).map(|gc| gc.0),
    );
    all
}

fn java(jdk: &Jdk, collector: &str) -> Java {
    let heap =
        if collector.contains("ZGC") || collector.contains("Shenandoah") { "-Xmx160m" } else { "-Xmx64m" };
    jdk.java().flags(["-XX:+UnlockExperimentalVMOptions", heap]).flags(collector.split(' '))
}

fn count_and_sum(pauses: &[Pause]) -> (u64, Span) {
    (pauses.len() as u64, pauses.iter().map(|pause| pause.duration).sum())
}

/// Counts the lines that end a pause. One that ends inside another adds nothing to the sum.
fn counted_by_line(log: &str) -> (u64, Span) {
    let (mut count, mut sum, mut open) = (0, Span(0), 0);
    for line in log.lines().filter(|line| line.contains(" Pause ") && !line.contains("gc,stats")) {
        if line.contains("[gc,start") {
            open += 1;
        } else if let Ok(duration) = line.rsplit(' ').next().unwrap().parse::<Span>() {
            (count, open) = (count + 1, open.max(1) - 1);
            sum += if open == 0 { duration } else { Span(0) };
        }
    }
    (count, sum)
}

on_jdks!(hotspots_logs_give_every_pause: jdk11 jdk17 jdk21 jdk25);
fn hotspots_logs_give_every_pause(jdk: &Jdk) {
    let outputs = [
        ("gc*,safepoint", "uptime,level,tags"),
        ("gc", "uptime,level,tags"),
        ("gc*", "time"),
        ("gc*=debug", "utctime,uptimemillis,hostname,pid,tid,level,tags"),
        ("gc*", "timemillis,timenanos,uptimenanos,tags"),
    ];
    for collector in collectors(jdk) {
        let flag = |(file, (what, how))| format!("-Xlog:{what}:{file}.log:{how}:filecount=0");
        let run = java(jdk, collector).flags(outputs.into_iter().enumerate().map(flag)).run(WORKLOAD);
        let expected = counted_by_line(&run.read("0.log"));
        assert!(expected.0 > 0, "{collector}");
        for (file, output) in outputs.into_iter().enumerate() {
            let events = read(&run.read(&format!("{file}.log")));
            assert_eq!(records!(events, Start).len(), 1, "{collector} {output:?}");
            let (count, sum) = count_and_sum(&records!(events, Pause));
            if collector.contains("ZGC") && output.0 == "gc" {
                let gaps = records!(events, Unavailable);
                assert!(records!(events, Cycle).is_empty() || gaps.iter().any(|gap| gap.what == "pauses"));
            } else {
                assert_eq!((count, sum), expected, "{collector} {output:?}");
            }
        }
    }
}

on_jdks!(each_of_our_formats_gives_the_pauses_that_the_agent_summed);
fn each_of_our_formats_gives_the_pauses_that_the_agent_summed(jdk: &Jdk) {
    for collector in collectors(jdk) {
        for format in ["hotspot", "classic", "json"] {
            let run = java(jdk, collector).agent(&format!("format={format}")).run(WORKLOAD);
            let events = read(&run.read("jvmpulse.log"));
            let (count, sum) = count_and_sum(&records!(events, Pause));
            let totals = records!(events, Totals).remove(0);
            let summed: Span = totals.pauses.values().map(|kind| kind.total).sum();
            assert!(count > 0, "{collector} {format}");
            assert_eq!(
                count,
                totals.pauses.values().map(|kind| kind.count).sum::<u64>(),
                "{collector} {format}"
            );
            assert!(sum.0.abs_diff(summed.0) <= count * 1_000, "{collector} {format}: {sum}, not {summed}");
            let cycles: u64 = totals.cycles.values().map(|kind| kind.count).sum();
            assert_eq!(records!(events, Cycle).len() as u64, cycles, "{collector} {format}");
        }
    }
}
