//! The row of each compilation.

use crate::oracle::{self, LOG_COMPILATION};
use crate::{HOT_METHODS, hot_rows, is_unavailable, run_loaders, watched};
use jvmpulse_core::event::Compilation;
use jvmpulse_core::units::Span;
use jvmpulse_test_support::{Java, Jdk, on_jdks, records};
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::process::Command;

fn by_id(rows: Vec<Compilation>) -> BTreeMap<u32, Compilation> {
    let count = rows.len();
    let rows: BTreeMap<_, _> = rows.into_iter().map(|row| (row.id.unwrap(), row)).collect();
    assert_eq!(rows.len(), count, "a compilation is there twice");
    rows
}

on_jdks!(rows_are_those_of_log_compilation_from_the_first_on);
fn rows_are_those_of_log_compilation_from_the_first_on(jdk: &Jdk) {
    // Without its archive, the JVM compiles much before it lets an agent listen.
    let java = watched(jdk).flags(LOG_COMPILATION).flags(["-Xshare:off", "-Xcheck:jni"]);
    let run = java.run("JitDeopts");
    let events = run.events();
    let (rows, nmethods) = (by_id(records!(events, Compilation)), oracle::nmethods(&run));
    assert_eq!(records!(events, Dropped), []);
    for (id, nmethod) in nmethods.range(..=rows.keys().last().unwrap()) {
        let row = rows.get(id).unwrap_or_else(|| panic!("no row for {id}: {nmethod:?}"));
        let method = format!("{} {} {}", row.method.holder, row.method.name, row.method.signature);
        assert_eq!(method.replace('/', "."), nmethod.method.replace('/', "."));
        assert_eq!((row.tier, row.osr), (Some(nmethod.tier), Some(nmethod.osr)), "{row:?}");
        assert_eq!(row.native_wrapper, nmethod.native_wrapper, "{row:?}");
        assert_eq!(row.bytecode_size.unwrap().0, nmethod.bytecode_size, "{row:?}");
        assert!((1..nmethod.size).contains(&row.code_size.0), "{row:?}");
    }
    assert!(rows.keys().all(|id| nmethods.contains_key(id)));
    assert!(rows.values().any(|row| row.osr == Some(true) && row.method.name == "main"));
    assert!(!run.stdout.contains("WARNING") || jdk.release == 8, "{}", run.stdout);
}

on_jdks!(rows_have_durations_or_else_the_log_has_totals);
fn rows_have_durations_or_else_the_log_has_totals(jdk: &Jdk) {
    let events = run_loaders(watched(jdk), "keep", 50).events();
    let (rows, totals) = (hot_rows(&events), records!(events, CompileTime));
    assert_eq!(rows.len(), 50 * HOT_METHODS);
    assert_eq!(rows.iter().map(|row| row.method_key.unwrap()).collect::<BTreeSet<_>>().len(), rows.len());
    let has_durations = jdk.release >= 17;
    assert!(rows.iter().all(|row| row.duration.is_some() == has_durations));
    assert!(rows.iter().all(|row| row.start.is_some() == (jdk.release >= 11)));
    assert_eq!(is_unavailable(&events, "durations"), !has_durations);
    assert_eq!(totals.iter().map(|total| total.compiling).sum::<Span>() > Span(0), !has_durations);
    assert!(is_unavailable(&events, "memory that compilations use"));
}

on_jdks!(total_compile_time_is_that_of_the_perf_counter: jdk8 jdk11);
fn total_compile_time_is_that_of_the_perf_counter(jdk: &Jdk) {
    let java = watched(jdk).flags(["-XX:+PerfDataSaveToFile", "-XX:PerfDataSaveFile=counters"]);
    let run = java.run("JitDeopts");
    let file = format!("file://{}", run.path("counters").display());
    let jstat = Command::new(jdk.tool("jstat")).args(["-snap", "-name", "java.ci.totalTime", &file]).output();
    let printed = String::from_utf8(jstat.unwrap().stdout).unwrap();
    let counted = printed.lines().find_map(|line| line.strip_prefix("java.ci.totalTime=")).unwrap();
    let total: Span = records!(run.events(), CompileTime).iter().map(|total| total.compiling).sum();
    assert_eq!(total, Span(counted.parse().unwrap()));
}

on_jdks!(odd_and_long_names_arrive_whole);
fn odd_and_long_names_arrive_whole(jdk: &Jdk) {
    let events = watched(jdk).run("JitNames").events();
    let names: BTreeSet<_> = hot_rows(&events).into_iter().map(|row| row.method.name).collect();
    let expected = ["run", "a \"b\"\n]\0é😀", &"n".repeat(65535), "c (1 bytes)   made not entrant"];
    assert_eq!(names, expected.map(String::from).into());
    assert!(
        records!(events, Deoptimization).iter().all(|deopt| !deopt.method.as_ref().unwrap().contains("Hot"))
    );
}

on_jdks!(with_memstat_a_row_has_the_memory_that_hotspot_prints: jdk25);
fn with_memstat_a_row_has_the_memory_that_hotspot_prints(jdk: &Jdk) {
    let java = watched(jdk)
        .flags(["-XX:CompileCommand=MemStat,*.*,print", "-XX:+PrintCompilerMemoryStatisticsAtExit"]);
    let mut jvm = java.spawn("JitLoaders keep");
    // Batches that fit HotSpot's table, so that a busy machine loses none.
    for batch in 1..=12 {
        crate::define(&mut jvm, 5, 5 * batch);
        crate::wait_for_rows(&mut jvm, 5 * batch * HOT_METHODS);
    }
    let run = crate::succeed(jvm);
    // c1 (12) (ok) Arena usage a/B::c(()V): Total Usage: 98184
    let peak = |line: &str| {
        let id = line.split(['(', ')']).nth(1)?.parse::<u32>().ok()?;
        Some((id, line.split_once("Total Usage: ")?.1.split(' ').next()?.parse::<u64>().ok()?))
    };
    let printed: BTreeMap<_, _> = run.stdout.lines().filter_map(peak).collect();
    let rows = hot_rows(&run.events());
    let measured: Vec<_> = rows.iter().filter_map(|row| row.id.zip(row.memory)).collect();
    assert!(measured.len() > rows.len() / 2, "{} of {}", measured.len(), rows.len());
    assert!(measured.iter().all(|(id, memory)| printed[id] == memory.0));
    let (_, report) = run.stdout.split_once("10 most expensive compilations").unwrap();
    let mut largest: Vec<u64> = printed.into_values().collect();
    largest.sort_by(|a, b| b.cmp(a));
    let reported: Vec<u64> =
        jvmpulse_core::jit::peaks(report).unwrap().iter().map(|peak| peak.memory.0).collect();
    assert_eq!(reported, largest[..10], "HotSpot's own report is as it was");
}

on_jdks!(on_javac_rows_agree_with_log_compilation_and_durations_with_jfr: jdk17 jdk21 jdk25);
fn on_javac_rows_agree_with_log_compilation_and_durations_with_jfr(jdk: &Jdk) {
    const PACKAGES: [&str; 3] = ["java/util/regex", "java/util/zip", "java/time/format"];
    let (jdk8, javac) = (Jdk::fetched(8), Java::new(Command::new(jdk.tool("javac"))));
    let mut unpack = Command::new(jdk8.tool("jar"));
    unpack.arg("xf").arg(jdk8.home.join("src.zip")).args(PACKAGES);
    assert!(unpack.current_dir(javac.path("")).status().unwrap().success());
    fs::write(javac.path("compilations.jfc"), oracle::JFR_SETTINGS).unwrap();
    let sources = PACKAGES.map(|package| fs::read_dir(javac.path(package)).unwrap()).into_iter().flatten();
    let agent = format!("-agentpath:{}=format=json", jvmpulse_test_support::agent().display());
    let jfr = "-XX:StartFlightRecording=settings=./compilations.jfc,filename=recording.jfr";
    let jvm_flags = [&agent, jfr, "-XX:+UnlockDiagnosticVMOptions"].into_iter().chain(LOG_COMPILATION);
    let run = javac
        .flags(jvm_flags.map(|flag| format!("-J{flag}")))
        .flags(["-source", "8", "-target", "8", "-nowarn", "-bootclasspath"])
        .flags([jdk8.home.join("jre/lib/rt.jar").display().to_string()])
        .flags(sources.map(|source| source.unwrap().path().display().to_string()))
        .run("");

    let (rows, nmethods) = (by_id(records!(run.events(), Compilation)), oracle::nmethods(&run));
    let agrees = |(id, nmethod): &(&u32, &oracle::Nmethod)| {
        rows.get(id).is_some_and(|row| (row.tier, row.osr) == (Some(nmethod.tier), Some(nmethod.osr)))
    };
    let (agreeing, all) = (nmethods.iter().filter(agrees).count(), nmethods.len());
    let compiled = rows.values().filter(|row| !row.native_wrapper).count();
    let timed = rows.values().filter(|row| row.duration.is_some()).count();
    let jfr = oracle::jfr_durations(jdk, &run);
    let pairs = jfr.iter().filter_map(|(id, theirs)| Some((rows.get(id)?.duration?.millis(), *theirs)));
    let (ours, theirs): (Vec<f64>, Vec<f64>) = pairs.unzip();
    let mut gaps: Vec<f64> = ours.iter().zip(&theirs).map(|(ours, theirs)| ours - theirs).collect();
    gaps.sort_by(f64::total_cmp);
    let (gap, ratio) = (gaps[gaps.len() / 2], ours.iter().sum::<f64>() / theirs.iter().sum::<f64>());
    println!(
        "{agreeing} of {all} agree; {timed} of {compiled} timed; to JFR: median {gap:+.3} ms, sum {ratio:.3}"
    );
    assert!(all > 1000 && agreeing * 100 >= all * 99);
    assert!(timed * 100 >= compiled * 95);
    assert!(gaps.len() > 500 && gap.abs() < 0.2);

    let [log, out] = ["jvmpulse.log", "tables"].map(|name| run.path(name).display().to_string());
    fs::create_dir(&out).unwrap();
    crate::jvmpulse(&["compilations", &log, "--out", &out]);
    let mut files = fs::read_dir(&out).unwrap().map(|file| file.unwrap());
    let timeline = files.find(|file| file.file_name().to_string_lossy().starts_with("timeline")).unwrap();
    // One percent of a tick is a millisecond.
    let ticks: Vec<f64> = fs::read_to_string(timeline.path())
        .unwrap()
        .split_whitespace()
        .map(|tick| tick.parse().unwrap())
        .collect();
    let total: Span = rows.values().filter_map(|row| row.duration).sum();
    assert!((ticks.iter().sum::<f64>() - total.millis()).abs() <= ticks.len() as f64, "{ticks:?} {total}");
}
