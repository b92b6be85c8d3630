//! The page: its size, and what it does in Chromium.

use crate::log::*;
use crate::{assert_says, report};
use jvmpulse_core::format::Format;
use serde_json::{Value, json};
use std::fs;
use std::path::Path;
use std::process::Command;

fn page_of(log: &[u8]) -> String {
    let folder = folder_with(log);
    report(folder.path(), "gc.log --html gc.html").success();
    fs::read_to_string(folder.path().join("gc.html")).unwrap()
}

fn between<'t>(text: &'t str, open: &str, close: &str) -> &'t str {
    let (_, rest) = text.rsplit_once(open).unwrap_or_else(|| panic!("no {open} in:\n{text}"));
    rest.split_once(close).unwrap().0
}

#[test]
fn thinning_keeps_the_page_small_and_every_outlier_on_it() {
    let pause = |n: u32| {
        let millis = if n.is_multiple_of(10_007) { 40 + n / 10_007 } else { 1 + n % 7 };
        format!(
            "[{}.000s][info][gc] GC({n}) Pause Young (Allocation Failure) 24M->3M(256M) {millis}.000ms\n",
            n + 1
        )
    };
    let page = page_of((0..50_000).map(pause).collect::<String>().as_bytes());
    assert!(page.len() < 500_000, "{} bytes", page.len());
    let data: Value =
        serde_json::from_str(between(&page, r#"type="application/json">"#, "</script>")).unwrap();
    let drawn = data["charts"][0]["series"][0]["values"].as_array().unwrap();
    let outliers: Vec<_> = drawn.iter().filter_map(Value::as_f64).filter(|&millis| millis > 7.0).collect();
    assert_eq!((outliers, &data["charts"][0]["thinned"]), (vec![40.0, 41.0, 42.0, 43.0, 44.0], &json!(true)));
}

/// Opens the page with `visitor.js` after its own script, and returns what that saw.
fn visit(page: &str, folder: &Path) -> Value {
    let visitor = format!("<script>{}</script></body>", include_str!("visitor.js"));
    let path = folder.join("visited.html");
    fs::write(&path, page.replace("</body>", &visitor)).unwrap();
    let mut chromium = Command::new("chromium");
    chromium
        .args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"])
        .args(["--disable-background-networking", "--disable-component-update", "--window-size=1280,900"])
        .arg(format!("--user-data-dir={}", folder.join("profile").display()));
    if rustix::process::geteuid().is_root() {
        chromium.arg("--no-sandbox");
    }
    let output = chromium.arg("--dump-dom").arg(path).output().expect("chromium is on the path");
    let dom = String::from_utf8_lossy(&output.stdout);
    serde_json::from_str(between(&dom, r#"<script type="application/json" id="seen">"#, "</script>")).unwrap()
}

#[test]
#[ignore = "needs Chromium"]
fn the_page_zooms_sorts_and_keeps_names_as_text_in_a_browser() {
    let name = "</script><!--<img src=x onerror=\"document.title='run'\">";
    let log = troubled(name).at(5, site(name, name, 2000));
    let seen = visit(&page_of(&log.text(Format::Json)), tempfile::tempdir().unwrap().path());
    assert_eq!(seen["error"], Value::Null);
    assert_eq!((&seen["title"], &seen["images"]), (&json!("jvmpulse report"), &json!(0)));
    assert_says(seen["findings"].as_str().unwrap(), &["Long pause", "Leak", "Recompile storm", name]);
    assert_eq!(
        seen["charts"],
        json!(["Pauses", "Heap", "Allocation by thread", "Time spent compiling", "Compilations"])
    );
    assert_eq!(seen["blank charts"], 0);
    assert_eq!(seen["after a drag"], json!(["15 to 30"]), "every chart follows");
    assert_eq!(seen["after Show all"], json!(["0 to 60"]));
    assert_eq!(seen["after Show"], json!(["11 to 13"]));
    assert_eq!(seen["threads, sorted twice"], json!([name, "worker-2", "worker-1"]));
    assert_eq!(seen["frames after a click"], json!(["all", "Thread.run", "Cache.put", "byte[]"]));
    assert_ne!(seen["backgrounds"][0], seen["backgrounds"][1]);
}
