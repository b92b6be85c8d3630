//! What listening to compilations must not do to the JVM.

use crate::oracle::{self, LOG_COMPILATION};
use crate::tap::jcmd;
use crate::{HOT_METHODS, batch, has_note, hot_rows, run_loaders, succeed, watched};
use jvmpulse_test_support::{Finished, Java, Jdk, on_jdks, records};
use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

pub const HELD_OFF: &str = "DebugNonSafepoints is held off";

fn compiled_size(java: Java) -> (f64, Finished) {
    let run = run_loaders(java.flags(LOG_COMPILATION), "keep", 100);
    (oracle::nmethods(&run).values().map(|nmethod| nmethod.size as f64).sum(), run)
}

on_jdks!(compiled_code_is_within_3_percent_of_its_size_without_the_agent);
fn compiled_code_is_within_3_percent_of_its_size_without_the_agent(jdk: &Jdk) {
    let ((plain, _), (ours, run)) = (compiled_size(batch(jdk)), compiled_size(watched(jdk)));
    assert!((ours / plain - 1.0).abs() < 0.03, "{ours} bytes against {plain}");
    assert!(has_note(&run.events(), HELD_OFF));
}

#[test]
fn a_users_own_setting_of_debug_non_safepoints_stands() {
    for setting in ["-XX:+DebugNonSafepoints", "-XX:-DebugNonSafepoints"] {
        let events = watched(&Jdk::local()).flags([setting]).run("JitDeopts").events();
        assert!(!has_note(&events, "DebugNonSafepoints"), "{setting}");
    }
}

on_jdks!(unloaded_classes_keep_their_names);
fn unloaded_classes_keep_their_names(jdk: &Jdk) {
    let events = run_loaders(watched(jdk), "unload", 410).events();
    let rows = hot_rows(&events);
    let names: BTreeSet<&str> = rows.iter().map(|row| row.method.name.as_str()).collect();
    assert_eq!(names, ["first", "run", "second", "third"].into());
    assert_eq!(rows.iter().map(|row| row.id).collect::<BTreeSet<_>>().len(), 410 * HOT_METHODS);
    assert_eq!(rows.len(), 410 * HOT_METHODS);
    assert!(records!(events, Unload).iter().map(|unload| unload.count).sum::<u64>() > 0);
}

/// A native agent that does nothing, which is all that jvmpulse can know of a profiler that is idle.
fn build_profiler(library: &Path) {
    let source = library.with_extension("rs");
    let entry = |name| format!("#[unsafe(no_mangle)] pub extern \"C\" fn {name}() -> i32 {{ 0 }}\n");
    fs::write(&source, entry("Agent_OnLoad") + &entry("Agent_OnAttach")).unwrap();
    let mut rustc = Command::new("rustc");
    assert!(rustc.args(["--crate-type=cdylib", "-o"]).arg(library).arg(source).status().unwrap().success());
}

on_jdks!(debug_non_safepoints_is_left_to_a_profiler_whenever_it_comes: jdk17 jdk25);
fn debug_non_safepoints_is_left_to_a_profiler_whenever_it_comes(jdk: &Jdk) {
    let java = watched(jdk);
    let library = java.path("libsampler.so");
    build_profiler(&library);
    let mut jvm = java.spawn("JitLoaders keep");
    jvm.wait_for("ready");
    let is_marked = |jvm: &_| jcmd(jdk, jvm, "VM.flags").contains("DebugNonSafepoints");
    assert!(is_marked(&jvm));
    jcmd(jdk, &jvm, &format!("JVMTI.agent_load {}", library.display()));
    jvm.wait_for_in("jvmpulse.log", "libsampler.so");
    assert!(!is_marked(&jvm));
    let _folder = succeed(jvm);

    let run = watched(jdk).flags([format!("-agentpath:{}", library.display())]).run("JitDeopts");
    assert!(has_note(&run.events(), "libsampler.so") && !has_note(&run.events(), HELD_OFF));
}
