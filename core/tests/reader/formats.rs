//! Our three formats say the same.

use crate::{RELEASED, read, seeded, write};
use jvmpulse_core::event::{Event, Kind, Record};
use jvmpulse_core::format::Format;
use jvmpulse_core::units::{Span, Uptime};
use proptest::prelude::*;
use proptest::test_runner::TestRng;
use serde_json::{Value, json};

#[test]
fn a_released_log_of_each_format_opens_whole() {
    let (_, json) = RELEASED[0];
    let events = read(json);
    assert_eq!(events.len(), json.lines().count());
    for (format, log) in RELEASED {
        assert_eq!(read(log), events, "{format:?}");
    }
}

#[test]
fn lines_keep_their_shapes() {
    let events = read(RELEASED[0].1);
    insta::assert_snapshot!("json", write(Format::Json, &events));
    insta::assert_snapshot!("hotspot", write(Format::Hotspot, &events));
    insta::assert_snapshot!("classic", write(Format::Classic, &events));
}

#[test]
fn keys_of_a_later_release_are_ignored() {
    let [(_, json), (_, text), _] = RELEASED;
    assert_eq!(read(&json.replace(",\"count\":3", ",\"new\":[1],\"count\":3")), read(json));
    assert_eq!(read(&text.replace(" start=", " new={\"a b\":1} start=")), read(text));
}

const HOSTILE: [&str; 24] = [
    "\n",
    "\r\n",
    "\t",
    "\"",
    "\\",
    " ",
    "=",
    "(",
    ")",
    ".",
    "]",
    "\0",
    "\u{1b}[2J",
    "\u{2028}",
    "\u{feff}",
    "größe",
    "😀",
    "\\u0041",
    ") 1.000ms",
    " bytes=1",
    "Using G1",
    "{\"type\":\"unload\",\"t\":1,\"count\":1}",
    "[0.100s][info][gc] GC(1) Pause Full (System.gc()) 9M->1M(9M) 9.000ms",
    "[]",
];

/// Whether the JVM or the agent chooses this text from a fixed list.
fn is_vocabulary(kind: Kind, key: &str) -> bool {
    let is_titled = matches!(kind, Kind::Pause | Kind::Cycle | Kind::CycleStart);
    is_titled && matches!(key, "name" | "subtype" | "cause")
        || matches!(key, "generation" | "kind")
        || kind == Kind::Start && key != "jvm"
}

/// Gives names hostile text, and figures other values at the precision that the text formats print.
fn scramble(kind: Kind, key: &str, value: &mut Value, rng: &mut TestRng) {
    match value {
        Value::Object(object) => {
            let within = if key == "pools" { Kind::MemoryUse } else { kind };
            object.iter_mut().for_each(|(key, value)| scramble(within, key, value, rng));
        }
        Value::Array(items) => items.iter_mut().for_each(|item| scramble(kind, key, item, rng)),
        Value::String(text) if !is_vocabulary(kind, key) => {
            *text =
                (0..rng.next_u32() % 5).map(|_| HOSTILE[rng.next_u32() as usize % HOSTILE.len()]).collect();
        }
        Value::Number(_) if kind == Kind::GenerationPhase || matches!(key, "start" | "init" | "schema") => {}
        Value::Number(number) => {
            let random = u64::from(rng.next_u32() >> (rng.next_u32() % 32));
            *value = match key {
                "tier" => json!(random % 5),
                "id" => json!(random),
                "user_ms" | "sys_ms" | "interval_ms" => json!(random * 10),
                _ if number.is_f64() => json!(random as f64 / 1e3),
                _ if number.as_u64().is_some_and(|size| size % 1024 == 0) => json!(random * 1024),
                _ => json!(random),
            };
        }
        _ => {}
    }
}

/// A record like `event`'s, with other values and without some of the keys that may be missing.
fn variant(event: &Event, rng: &mut TestRng) -> Event {
    let (kind, mut value) = (event.record.kind(), serde_json::to_value(&event.record).unwrap());
    let parse = |value: &Value| Record::from_json(kind, value.to_string().as_bytes());
    scramble(kind, "", &mut value, rng);
    for key in value.as_object().unwrap().keys().cloned().collect::<Vec<_>>() {
        let mut without = value.clone();
        without.as_object_mut().unwrap().remove(&key);
        let shapes_lines = kind == Kind::GenerationPhase || kind == Kind::Start && key == "heap_max";
        if rng.next_u32().is_multiple_of(4) && !shapes_lines && parse(&without).is_ok() {
            value = without;
        }
    }
    Event { t: event.t, record: parse(&value).unwrap() }
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn what_is_written_is_read_back(
        events in Just(read(RELEASED[0].1))
            .prop_perturb(|events, mut rng| events.iter().map(|event| variant(event, &mut rng)).collect::<Vec<_>>())
    ) {
        for format in [Format::Json, Format::Hotspot, Format::Classic] {
            let log = write(format, &events);
            let read_back = read(&log);
            prop_assert_eq!(read_back.len(), events.len(), "{}", log);
            for (read_back, event) in read_back.iter().zip(&events) {
                prop_assert_eq!(read_back, event, "{:?}", format);
            }
        }
    }
}

#[test]
fn the_text_formats_round_only_what_they_print_rounded() {
    let mut events = read(RELEASED[0].1);
    events.retain(|event| matches!(&event.record, Record::Pause(pause) if !pause.pools.is_empty()));
    let rounded = events.clone();
    events[0].t = events[0].t + Span(400_000);
    let Record::Pause(pause) = &mut events[0].record else { unreachable!() };
    pause.duration += Span(400);
    pause.start = Uptime(pause.start.0 + 400);
    pause.pools[0].before.used.0 += 1_000;
    for format in [Format::Hotspot, Format::Classic] {
        assert_eq!(read(&write(format, &events))[1..], rounded);
    }
}
