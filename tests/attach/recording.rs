//! What an attach records, and the ways to ask for one.

use crate::{Target, explicit_pauses, success, tool};
use jvmpulse_core::units::{Bytes, Span, Uptime};
use jvmpulse_test_support::{Jdk, agent, on_jdks, records};
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::{fs, io};

const SERIAL: &str = "-XX:+UseSerialGC";

fn oracle_flag(jdk: &Jdk) -> &'static str {
    if jdk.release == 8 { "-Xloggc:oracle.log" } else { "-Xlog:gc,gc+start:oracle.log:uptimenanos" }
}

/// HotSpot's lines for finished Young and Full pauses.
fn oracle(target: &Target) -> Vec<String> {
    let log = fs::read_to_string(target.path("oracle.log")).unwrap();
    log.lines().filter(|line| line.contains("->")).map(String::from).collect()
}

on_jdks!(pauses_between_attach_and_detach_equal_hotspots);
fn pauses_between_attach_and_detach_equal_hotspots(jdk: &Jdk) {
    for collector in [SERIAL, "-XX:+UseParallelGC", "-XX:+UseG1GC"] {
        let mut target = Target::start(jdk, &[collector, "-Xms64m", "-Xmn16m", oracle_flag(jdk)]);
        // After a Full collection, the little that an attach allocates starts no other.
        ["churn 50", "gc 2"].iter().for_each(|request| target.ask(request));
        let before = oracle(&target).len();
        target.attach("");
        ["churn 100", "gc 2"].iter().for_each(|request| target.ask(request));
        target.detach();
        let theirs = oracle(&target).split_off(before);
        target.await_no_trace_of_the_agent();

        let events = target.finish_unharmed().events();
        let ours = records!(events, Pause);
        assert!(records!(events, Start)[0].attached);
        assert!(ours.len() == theirs.len() && ours.len() > 5, "{collector}: {ours:#?} {theirs:#?}");
        for (pause, line) in ours.iter().zip(theirs) {
            let (name, heap) = (pause.name.as_deref().unwrap(), pause.heap.unwrap());
            assert!(line.contains(&format!("({})", pause.cause.as_ref().unwrap())), "{pause:?} {line}");
            assert_eq!(name == "Full", line.contains("Full"), "{pause:?} {line}");
            assert!(
                jdk.release == 8 || line.contains(&format!("GC({}) Pause {name} ", pause.id.unwrap())),
                "{line}"
            );
            let sizes = line
                .split_once("->")
                .map(|(before, after)| [before.rsplit(' ').next(), after.split('(').next()]);
            for (theirs, ours) in sizes.unwrap().into_iter().zip([heap.before, heap.after]) {
                let theirs: Bytes = theirs.unwrap().parse().unwrap();
                assert!(theirs.mib().abs_diff(ours.mib()) <= 1, "{pause:?} {line}");
            }
        }
    }
}

on_jdks!(an_older_thread_reports_only_what_it_allocates_after_each_attach);
fn an_older_thread_reports_only_what_it_allocates_after_each_attach(jdk: &Jdk) {
    let mut target = Target::start(jdk, &[SERIAL]);
    for log in ["first.log", "second.log"] {
        target.ask("churn 300");
        target.attach(&format!("--file {log}"));
        target.ask("churn 40");
        target.detach();
    }
    let run = target.finish_unharmed();
    for log in ["first.log", "second.log"] {
        let allocations = records!(run.events_in(log), Alloc);
        let bytes: u64 =
            allocations.iter().filter(|alloc| alloc.thread == "veteran").map(|alloc| alloc.bytes.0).sum();
        assert!((39..=41).contains(&(bytes >> 20)), "{log}: {allocations:?}");
    }
}

on_jdks!(a_cycle_that_is_under_way_gives_no_false_record: local jdk11 jdk21 jdk25);
fn a_cycle_that_is_under_way_gives_no_false_record(jdk: &Jdk) {
    for collector in ["-XX:+UseG1GC", "-XX:+UseZGC"].into_iter().take(if jdk.release == 8 { 1 } else { 2 }) {
        let flags = [
            "-XX:+UnlockExperimentalVMOptions",
            collector,
            "-XX:+ExplicitGCInvokesConcurrent",
            "-Xmx256m",
            oracle_flag(jdk),
        ];
        let mut target = Target::start(jdk, &flags);
        target.ask("live 20");
        // One cycle follows another without a gap, so the attach comes in the middle of one.
        target.puppet.jvm.send("gc 1000000");
        target.puppet.jvm.wait_for_in("oracle.log", "System.gc()");
        target.attach("--jit off");
        target.puppet.jvm.wait_for_in("jvmpulse.log", "\"type\":\"cycle\"");
        target.detach();
        target.puppet.jvm.signal(libc::SIGTERM);

        let run = target.puppet.jvm.finish();
        let (events, oracle) = (run.events(), run.read("oracle.log"));
        let since = records!(events, Start)[0].since.unwrap();
        for cycle in records!(events, Cycle) {
            assert!(cycle.start >= since, "{collector}: {cycle:?} began before {since}");
            if jdk.release > 8 {
                let opening =
                    oracle.lines().find(|line| line.contains(&format!(" GC({}) ", cycle.id.unwrap())));
                let began: u64 = opening.unwrap()[1..].split_once("ns]").unwrap().0.trim().parse().unwrap();
                assert!(Uptime(began) + Span::from_millis(1) >= since, "{collector}: {cycle:?}, {opening:?}");
            }
        }
    }
}

on_jdks!(latency_flags_and_xrs_do_not_get_in_the_way);
fn latency_flags_and_xrs_do_not_get_in_the_way(jdk: &Jdk) {
    for flag in ["-XX:+PerfDisableSharedMem", "-XX:-UsePerfData", "-Xrs"] {
        let mut target = Target::start(jdk, &[SERIAL, flag]);
        let listing = success(&mut tool("ps"));
        let row = listing.lines().find(|row| row.starts_with(&format!("{} ", target.pid)));
        assert!(row.is_some_and(|row| row.ends_with("  AttachTarget")), "{flag}: {listing}");
        target.attach("");
        target.ask("gc 3");
        target.detach();
        let events = target.finish_unharmed().events();
        let pauses = records!(events, Pause);
        assert_eq!(pauses.len(), 3, "{flag}");
        assert!(pauses[0].cause.is_some() || !records!(events, Unavailable).is_empty(), "{flag}");
    }
}

/// Has `pidfd_send_signal` fail in this process, as it does before Linux 5.1.
fn lose_pidfds() -> io::Result<()> {
    let step = |code: u32, k: u32, jf: u8| libc::sock_filter { code: code as u16, jt: 0, jf, k };
    let mut steps = [
        step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0),
        step(libc::BPF_JMP | libc::BPF_JEQ, libc::SYS_pidfd_send_signal as u32, 1),
        step(libc::BPF_RET, libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32, 0),
        step(libc::BPF_RET, libc::SECCOMP_RET_ALLOW, 0),
    ];
    let filter = libc::sock_fprog { len: steps.len() as u16, filter: steps.as_mut_ptr() };
    rustix::thread::set_no_new_privs(true)?;
    // SAFETY: `filter` points to `len` steps, which the kernel copies.
    let status = unsafe { libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER, &filter) };
    if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

#[test]
fn a_kernel_without_pidfds_does_not_get_in_the_way() {
    let target = Target::start(&Jdk::local(), &[SERIAL]);
    let mut attach = target.command("attach", "--format json");
    // SAFETY: between fork and exec, it makes only system calls.
    success(unsafe { attach.pre_exec(lose_pidfds) });
    assert_eq!(explicit_pauses(&target.finish_unharmed().events()), 1);
}

on_jdks!(the_jvms_exit_closes_the_log_of_an_attach);
fn the_jvms_exit_closes_the_log_of_an_attach(jdk: &Jdk) {
    let target = Target::start(jdk, &[SERIAL, "-Xcheck:jni"]);
    let log = target.path("").canonicalize().unwrap().join("jvmpulse.log").display().to_string();
    assert!(target.attach("").contains(&log));
    let listing = success(&mut tool("ps"));
    assert!(
        listing.lines().any(|row| row.starts_with(&format!("{} ", target.pid)) && row.contains(&log)),
        "{listing}"
    );
    let run = target.finish();
    assert_eq!(explicit_pauses(&run.events()), 1);
    assert!(!run.stdout.contains("WARNING"), "{}", run.stdout);
}

on_jdks!(jcmd_loads_and_detaches_the_agent: jdk11 jdk17 jdk21 jdk25);
fn jcmd_loads_and_detaches_the_agent(jdk: &Jdk) {
    load_through(jdk, |pid, options| {
        let mut jcmd = Command::new(jdk.tool("jcmd"));
        jcmd.args([pid, "JVMTI.agent_load"]).arg(agent()).arg(options);
        jcmd
    });
}

#[test]
#[ignore = "needs Debian's jattach, and the JDKs that scripts/fetch-jdks installs"]
fn jattach_loads_and_detaches_the_agent() {
    for release in [8, 11, 17, 21, 25] {
        load_through(&Jdk::fetched(release), |pid, options| {
            let mut jattach = Command::new("jattach");
            jattach.args([pid, "load"]).arg(agent()).args(["true", options]);
            jattach
        });
    }
}

/// The JVM unloads a library whose attach fails, so a collection follows the failure.
fn load_through(jdk: &Jdk, loader: impl Fn(&str, &str) -> Command) {
    let mut target = Target::start(jdk, &[SERIAL]);
    let pid = target.pid.to_string();
    let load = |options| String::from_utf8(loader(&pid, options).output().unwrap().stdout).unwrap();
    assert!(load("fromat:json").contains("-1"));
    target.ask("gc 1");
    load("format:json");
    target.ask("gc 2");
    load("detach");
    target.await_no_trace_of_the_agent();
    let run = target.finish_unharmed();
    assert_eq!(explicit_pauses(&run.events()), 2);
    assert!(run.stderr.contains("unknown option 'fromat'"), "{}", run.stderr);
}

on_jdks!(a_jvm_that_archives_its_classes_refuses_agentpath_but_takes_an_attach: jdk17 jdk21 jdk25);
fn a_jvm_that_archives_its_classes_refuses_agentpath_but_takes_an_attach(jdk: &Jdk) {
    let flags = [SERIAL, "-XX:ArchiveClassesAtExit=classes.jsa"];
    // The archive takes classes only from jars.
    let jar = tempfile::Builder::new().suffix(".jar").tempfile().unwrap();
    success(Command::new(jdk.tool("jar")).arg("cf").arg(jar.path()).arg("-C").arg(Jdk::harness()).arg("."));
    let java = || jdk.java().flags(flags).flags(["-cp", jar.path().to_str().unwrap()]);

    let refused = java().agent("").spawn("AttachTarget").finish();
    assert!(!refused.status.success() && refused.stdout.contains("CDS dumping"), "{}", refused.stdout);

    let target = Target::of(java());
    target.attach("");
    assert_eq!(explicit_pauses(&target.finish().events()), 1);
}
