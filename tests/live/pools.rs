//! The `jvm_` metrics against the MXBeans, from which Prometheus's Java client reads them.

use crate::{Samples, address, eventually, samples, scrape};
use jvmpulse_test_support::{Gc, Jdk, Puppet, on_jdks, records};
use std::time::Duration;
use std::{fs, thread};

fn beans(target: &mut Puppet) -> Samples {
    target.ask("beans");
    samples(fs::read_to_string(target.jvm.path("out.txt")).unwrap().rsplit_once("beans\n").unwrap().1)
}

/// Asking the beans allocates and loads classes, so the two agree only when that happens to change nothing.
fn assert_agreement(target: &mut Puppet, address: &str, gc: Gc) {
    let is_epsilon = gc == Gc::Epsilon;
    eventually(|| {
        let beans = beans(target);
        thread::sleep(Duration::from_millis(200));
        let ours = scrape(address);
        let agrees = |series: &str, value: f64| match ours.get(series) {
            // Parallel keeps an estimate of one survivor space out of the heap's maximum.
            Some(ours) if series == r#"jvm_memory_max_bytes{area="heap"}"# && gc == Gc::Parallel => {
                (ours / value - 1.0).abs() < 0.15
            }
            // Epsilon's TLABs are so small that printing the answer takes new ones.
            Some(ours) if is_epsilon && series.contains("used") => (ours - value).abs() < 200_000.0,
            // Some builds of JDK 8 leave G1's eden out of this total until the next collection.
            Some(ours) if series == r#"jvm_memory_used_bytes{area="heap"}"# && gc == Gc::G1 => {
                *ours
                    == ["Eden Space", "Survivor Space", "Old Gen"]
                        .map(|pool| beans[&format!("jvm_memory_pool_used_bytes{{pool=\"G1 {pool}\"}}")])
                        .iter()
                        .sum::<f64>()
            }
            // Generational Shenandoah's pools do not add up to this.
            _ if series == r#"jvm_memory_committed_bytes{area="heap"}"#
                && gc == Gc::GenerationalShenandoah =>
            {
                !ours.contains_key(series)
            }
            Some(ours) => *ours == value,
            // The beans say -1 for "no maximum", and 0 for "not collected yet".
            None => value == -1.0 || value == 0.0 && (is_epsilon || series.contains("collection_used")),
        };
        let differences = beans.iter().filter(|(series, value)| !agrees(series, **value));
        let differences: Vec<_> = differences
            .map(|(series, value)| format!("{series} {value}, not {:?}", ours.get(series)))
            .collect();
        if differences.is_empty() && beans.len() > 12 { Ok(()) } else { Err((gc, differences)) }
    });
}

on_jdks!(pools_areas_and_counts_equal_the_mxbeans_before_and_after_collections);
fn pools_areas_and_counts_equal_the_mxbeans_before_and_after_collections(jdk: &Jdk) {
    for gc in Gc::all_of(jdk).into_iter().chain((jdk.release >= 11).then_some(Gc::Epsilon)) {
        let java = gc.plain(jdk).agent("metrics=0,interval=10ms,jit=off,alloc=off");
        let mut target = Puppet::start(java.flags(["-Xint", "-Xms128m", "-Xmx256m"]));
        let address = address(&mut target.jvm);
        target.ask("beans");
        assert_agreement(&mut target, &address, gc);
        ["promote 60", "gc 1", "promote 60"].into_iter().for_each(|request| target.ask(request));
        assert_agreement(&mut target, &address, gc);
    }
}

#[test]
fn pools_are_logged_without_the_metrics_option_and_only_when_they_change() {
    let java = Jdk::local().java().agent("format=json,interval=10ms").flags(["-XX:+UseSerialGC", "-Xmn64m"]);
    let mut target = Puppet::start(java);
    target.jvm.wait_for_in("jvmpulse.log", "Eden Space");
    target.ask("thread steady 256");
    eventually(|| {
        let log = fs::read_to_string(target.jvm.path("jvmpulse.log")).unwrap();
        if log.matches(r#""pool":"Eden Space""#).count() >= 10 { Ok(()) } else { Err(log) }
    });
    let samples = records!(target.jvm.finish().events(), MemoryUse);
    let count = |pool| samples.iter().filter(|sample| sample.pool == pool).count();
    assert!((1..count("Eden Space") / 2).contains(&count("Tenured Gen")), "{samples:#?}");
}
