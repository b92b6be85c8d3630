use super::*;
use crate::event::Record;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn say(ledger: &mut Ledger, t: u64, thread: u32, tags: &str, message: &str) {
    ledger.read(&Line { t: Uptime(t), thread, tags, message });
}

fn task(ledger: &mut Ledger, t: u64, thread: u32, id: u32, name: &str, remark: &str) {
    say(ledger, t, thread, "jit,compilation", &format!("{id:4}       3       a.B::{name} (9 bytes){remark}"));
}

fn install(ledger: &mut Ledger, t: u64, thread: u32) {
    say(ledger, t, thread, "nmethod,install", "Installing method (3) a.B.c()V ");
}

fn failures(
    ledger: &mut Ledger,
    counted: u64,
    latest: &str,
    last: bool,
) -> Vec<(Option<u32>, Option<String>)> {
    let mut out = Vec::new();
    ledger.settle_failures(Uptime(0), counted, latest, last, &mut out);
    let failure = |event: Event| match event.record {
        Record::FailedCompilation(failure) => (failure.id, failure.method),
        other => panic!("{other:?}"),
    };
    out.into_iter().map(failure).collect()
}

#[test]
fn tier_ups_are_not_deoptimizations_and_a_trap_gives_the_reason() {
    let mut ledger = Ledger::new(true);
    task(&mut ledger, 1, 10, 1, "early", "   made not entrant");
    install(&mut ledger, 2, 10);
    task(&mut ledger, 3, 10, 5, "c", "");
    task(&mut ledger, 4, 10, 2, "c", "   made not entrant");
    task(&mut ledger, 5, 99, 3, "d", "   made not entrant: OSR invalidation back branch");
    let trap = "cid=   4     level=4 a.B.e()V trap_bci=5 unstable_if reinterpret pc=0x1 relative_pc=0x2";
    say(&mut ledger, 6, 99, "deoptimization", trap);
    task(&mut ledger, 7, 99, 4, "e", "   made not entrant: uncommon trap");
    let mut out = Vec::new();
    ledger.take_deoptimizations(&mut out);
    let (method, reason) = (Some("a.B.e".into()), Some("unstable_if".into()));
    assert_eq!(out, [Event::new(Uptime(7), Deoptimization { id: Some(4), tier: Some(3), method, reason })]);
}

#[test]
fn the_last_job_of_an_idle_thread_fails_once_hotspot_names_it() {
    let mut ledger = Ledger::new(true);
    task(&mut ledger, 1, 10, 1, "slow", "");
    task(&mut ledger, 2, 11, 2, "failing", "");
    assert_eq!(failures(&mut ledger, 1, "a/B failing", false), []);
    assert_eq!(failures(&mut ledger, 1, "a/B failing", false), [(Some(2), Some("a.B.failing".into()))]);
    task(&mut ledger, 3, 11, 3, "next", "");
    assert_eq!(failures(&mut ledger, 1, "a/B failing", true), []);
}

#[test]
fn a_lost_line_is_no_failure() {
    let mut ledger = Ledger::new(true);
    task(&mut ledger, 1, 10, 1, "c", "");
    task(&mut ledger, 2, 10, 2, "d", "");
    assert_eq!(failures(&mut ledger, 0, "", true), []);
}

#[test]
fn without_ends_there_are_starts_and_counted_failures() {
    let mut ledger = Ledger::new(false);
    task(&mut ledger, 1, 10, 1, "c", "");
    task(&mut ledger, 2, 10, 2, "d", "");
    assert_eq!(ledger.take_timing(1), Some(Timing { start: Uptime(1), duration: None }));
    assert_eq!(failures(&mut ledger, 2, "a/B d", false), [(None, Some("a.B.d".into())), (None, None)]);
}

#[test]
fn tables_stay_bounded_when_nothing_is_claimed() {
    let mut ledger = Ledger::new(true);
    for id in 0..MOST_TIMINGS as u32 + 10 {
        let thread = id.min(MOST_THREADS as u32 + 10);
        task(&mut ledger, id.into(), thread, id, "c", "");
        install(&mut ledger, id.into(), thread);
    }
    assert_eq!((ledger.timings.len(), ledger.jobs.len()), (MOST_TIMINGS, MOST_THREADS));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn every_job_of_interleaved_threads_is_timed_or_failed_once(
        steps in prop::collection::vec((0..4u32, any::<bool>(), any::<bool>()), 0..80)
    ) {
        let (mut ledger, mut running) = (Ledger::new(true), BTreeMap::new());
        let (mut failed, mut reported, mut latest) = (Vec::new(), Vec::new(), String::new());
        for (t, (thread, succeeds, polls)) in (1..).zip(steps) {
            match running.remove(&thread) {
                None => {
                    running.insert(thread, t);
                    task(&mut ledger, t, thread, t as u32, &format!("m{t}"), "");
                }
                Some(start) if succeeds => {
                    install(&mut ledger, t, thread);
                    let timing = Timing { start: Uptime(start), duration: Some(Span(t - start)) };
                    prop_assert_eq!(ledger.take_timing(start as u32), Some(timing));
                }
                Some(start) => {
                    failed.push(start as u32);
                    latest = format!("a/B m{start}");
                }
            }
            if polls {
                reported.extend(failures(&mut ledger, failed.len() as u64, &latest, false));
            }
        }
        reported.extend(failures(&mut ledger, failed.len() as u64, &latest, true));
        prop_assert_eq!(reported.len(), failed.len());
        prop_assert!(reported.iter().filter_map(|(id, _)| *id).all(|id| failed.contains(&id)));
    }
}
