//! Made-up samples replayed through the classifier and the G1 cycle tracker.

use super::g1_cycle::{CycleTracker, Step};
use super::*;
use crate::event::{Change, G1Cycle, Pause, Record};
use crate::units::{Bytes, Span};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn serial() -> Classifier {
    let names = |names: &[&str]| names.iter().map(|name| name.to_string()).collect();
    let (managers, pools) = (names(&["Copy", "MarkSweepCompact"]), names(&["Eden Space", "Tenured Gen"]));
    Classifier::new(
        Layout { collector: Some(Collector::Serial), managers, pools, ..Layout::default() },
        &[0, 0],
        None,
    )
}

fn sample(edge: Edge, at: u64) -> Input {
    Input::Sample(Sample { edge, at: Uptime(at), ..Sample::default() })
}

fn completion(manager: usize, index: u64, start: u64, end: u64) -> Input {
    let usages = [[0, 1, 2, usize::MAX]; MAX_POOLS];
    Input::Completion(Completion {
        manager,
        index,
        start: Uptime(start),
        end: Uptime(end),
        before: usages,
        after: usages,
    })
}

/// How many collections the events account for.
fn collections(events: &[Event]) -> u64 {
    let count = |event: &Event| match &event.record {
        Record::Pause(pause) => pause.merged.unwrap_or(1).into(),
        Record::UntimedPause(pauses) => pauses.count,
        Record::Dropped(dropped) => dropped.count,
        _ => 0,
    };
    events.iter().map(count).sum()
}

#[test]
fn a_pause_that_lasts_is_told_of_once_and_holds_back_what_follows() {
    let (mut classifier, mut events) = (serial(), Vec::new());
    let inputs =
        [sample(Edge::Start, 5), sample(Edge::Poll, 1_100_000_000), sample(Edge::Poll, 1_200_000_000)];
    classifier.feed(&inputs, Uptime(u64::MAX), &mut events);
    assert!(matches!(&events[..], [Event { t: Uptime(5), record: Record::LongPause(_) }]), "{events:?}");
    assert_eq!(classifier.pending_since(), Some(Uptime(5)));
}

#[test]
fn a_pause_whose_start_was_lost_counts_as_dropped() {
    let (mut classifier, mut events) = (serial(), Vec::new());
    classifier.resume_after_loss(&mut events);
    classifier.feed(&[completion(0, 9, 1, 2), sample(Edge::Finish, 3)], Uptime(u64::MAX), &mut events);
    assert!(matches!(&events[..], [Event { record: Record::Dropped(_), .. }]), "{events:?}");
}

#[test]
fn a_pause_of_an_unfamiliar_vm_operation_is_logged_without_a_name() {
    for collector in [Collector::Z, Collector::Shenandoah] {
        let layout = Layout { collector: Some(collector), ..Layout::default() };
        let (mut classifier, mut events) = (Classifier::new(layout, &[], None), Vec::new());
        let start = Sample { edge: Edge::Start, operation: Some(Operation::Other), ..Sample::default() };
        classifier.feed(&[Input::Sample(start), sample(Edge::Finish, 3)], Uptime(u64::MAX), &mut events);
        assert!(
            matches!(&events[..], [Event { record: Record::Pause(pause), .. }] if pause.name.is_none()),
            "{events:?}"
        );
    }
}

/// The names of G1's pauses on a JVM without symbols. Each is given by whether it is Full, and whether the heap counts it.
fn names_without_symbols(release: u32, pauses: &[(bool, bool)]) -> Vec<String> {
    let layout = Layout { collector: Some(Collector::G1), release: Some(release), ..Layout::default() };
    let mut idle = CauseText([0; _]);
    idle.0[..5].copy_from_slice(b"No GC");
    let (mut inputs, mut events, mut fulls, mut total) = (Vec::new(), Vec::new(), 0, 0);
    for &(is_full, is_counted) in pauses {
        for edge in [Edge::Start, Edge::Finish] {
            fulls += u64::from(is_full && edge == Edge::Finish);
            total += u32::from(is_counted && edge == Edge::Finish);
            inputs.push(Input::Sample(Sample {
                edge,
                at: Uptime(1 + inputs.len() as u64),
                cause: Some(idle),
                invocations: Some([0, fulls]),
                total_collections: Some(total),
                ..Sample::default()
            }));
        }
    }
    Classifier::new(layout, &[], None).feed(&inputs, Uptime(u64::MAX), &mut events);
    let name = |event: Event| match event.record {
        Record::Pause(pause) => Some(pause.name.unwrap_or_default()),
        _ => None,
    };
    events.into_iter().filter_map(name).collect()
}

#[test]
fn without_ids_a_pause_of_an_aborted_g1_cycle_gets_no_wrong_name() {
    let (full, counted, uncounted) = ((true, true), (false, true), (false, false));
    assert_eq!(
        names_without_symbols(17, &[uncounted, full, uncounted, uncounted, counted, full, uncounted]),
        ["Remark", "Full", "", "Remark", "Cleanup", "Full", "Remark"]
    );
    assert_eq!(
        names_without_symbols(25, &[counted, uncounted, full, uncounted, counted, uncounted]),
        ["Remark", "Cleanup", "Full", "", "Remark", "Cleanup"]
    );
    assert_eq!(names_without_symbols(8, &[uncounted, full, uncounted]), ["Remark", "Full", "Remark"]);
}

#[test]
fn a_full_collection_whose_statistics_a_sweep_wiped_is_logged_once() {
    let layout = Layout {
        collector: Some(Collector::Cms),
        managers: vec!["ParNew".into(), "ConcurrentMarkSweep".into()],
        pools: vec!["CMS Old Gen".into()],
        ..Layout::default()
    };
    let counted = |edge, at, full| {
        Input::Sample(Sample { edge, at: Uptime(at), invocations: Some([0, full]), ..Sample::default() })
    };
    let wiped = [counted(Edge::Start, 10, 0), counted(Edge::Finish, 20, 1)];
    let next = [counted(Edge::Start, 30, 1), completion(1, 3, 31, 39), counted(Edge::Finish, 40, 2)];
    let mut events = Vec::new();
    Classifier::new(layout, &[0, 0], None).feed(wiped.iter().chain(&next), Uptime(u64::MAX), &mut events);
    assert_eq!((events.len(), collections(&events)), (2, 2), "{events:?}");
}

/// The rule of the docs, written as a look back over the pauses where the tracker looks forward.
fn completed_by_last(history: &[(Option<Step>, Pause, Bytes)]) -> Option<G1Cycle> {
    let ((Some(Step::Mixed), mixed, _), earlier) = history.split_last()? else { return None };
    let opening =
        earlier.iter().rposition(|(step, ..)| !matches!(step, Some(Step::InCycle | Step::Other)))?;
    let (Some(Step::ConcurrentStart), opener, _) = &history[opening] else { return None };
    let (inside, between) = (&history[opening + 1..], &earlier[opening + 1..]);
    let extra = |pause: &Pause| pause.humongous.unwrap().before - opener.humongous.unwrap().after;
    Some(G1Cycle {
        id: between
            .iter()
            .rfind(|(step, ..)| *step == Some(Step::InCycle))
            .and_then(|(_, pause, _)| pause.id),
        start: opener.end(),
        duration: mixed.start
            - opener.end()
            - between.iter().map(|(_, pause, _)| pause.duration).sum::<Span>(),
        old_allocated: inside.iter().map(|(_, _, growth)| *growth).sum(),
        lower_bound: true,
        peak_extra_humongous: inside.iter().map(|(_, pause, _)| extra(pause)).max()?,
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    /// A stop holds up to one young and three Full collections, and may be wrapped in another or post no event.
    #[test]
    fn each_collection_is_logged_once_however_stops_nest_and_polls_fall(
        stops in prop::collection::vec((0..2u64, 0..4u64, 0..3usize), 0..30),
        batch in 1..20usize,
    ) {
        let (mut inputs, mut indexes, mut now) = (Vec::new(), [0, 0], 0);
        let mut tick = || { now += 10; now };
        for &(young, full, depth) in &stops {
            inputs.extend((0..depth).map(|_| sample(Edge::Start, tick())));
            for (manager, count) in [young, full].into_iter().enumerate().filter(|(_, count)| *count > 0) {
                indexes[manager] += count;
                (1..count).for_each(|_| _ = tick());
                // Both a callback and a poll may read it.
                inputs.extend(vec![completion(manager, indexes[manager], tick(), tick()); 2]);
            }
            inputs.extend((0..depth).map(|_| sample(Edge::Finish, tick())));
            inputs.push(sample(Edge::Poll, tick()));
        }
        let (mut classifier, mut events) = (serial(), Vec::new());
        for (number, inputs) in inputs.chunks(batch).enumerate() {
            classifier.feed(inputs.iter().rev(), Uptime(number as u64 * 25), &mut events);
        }
        classifier.finish(Uptime(now), &mut events);
        prop_assert_eq!(collections(&events), indexes[0] + indexes[1]);
        let pauses = events.iter().filter_map(|event| if let Record::Pause(pause) = &event.record { Some(pause) } else { None });
        prop_assert!(pauses.is_sorted_by(|earlier, later| earlier.end() <= later.start));
    }

    /// Any order of pauses, so also a start in mid-cycle. No step stands for lost samples.
    #[test]
    fn the_g1_cycle_tracker_reports_just_the_cycles_that_it_saw_whole(
        pauses in prop::collection::vec((0..12usize, 0..50u64, 0..9u64, 0..9u64, 0..4u64), 0..80),
    ) {
        use Step::*;
        let steps = [ConcurrentStart, ConcurrentStart, InCycle, InCycle, Other, Other, Other, Other, Mixed, Mixed, Reset];
        let (mut tracker, mut history) = (CycleTracker::default(), Vec::new());
        for (id, (step, duration, before, after, growth)) in pauses.into_iter().enumerate() {
            let humongous = Some(Change { before: Bytes(before), after: Bytes(after) });
            let (start, duration) = (Uptime(id as u64 * 100), Span(duration));
            let pause = Pause { id: Some(id as u32), start, duration, humongous, ..Pause::default() };
            let step = steps.get(step).copied();
            let completed = match step {
                Some(step) => tracker.pause(step, &pause, Some(Bytes(growth))),
                None => { tracker = CycleTracker::default(); None }
            };
            history.push((step, pause, Bytes(growth)));
            prop_assert_eq!(completed, completed_by_last(&history));
        }
    }
}
