//! HotSpot's own GC log. It shares no code with the product's reader, so that the two cannot err alike.

use jvmpulse_test_support::Finished;

pub struct Line {
    /// Uptime in milliseconds.
    pub t: f64,
    pub tags: String,
    pub id: Option<u32>,
    pub text: String,
}

#[derive(Clone, Debug, Default)]
pub struct Pause {
    pub end: f64,
    pub id: Option<u32>,
    /// `Pause Young (Normal) (G1 Evacuation Pause)`
    pub title: String,
    /// Before, after and committed, in megabytes.
    pub heap: Option<[u64; 3]>,
    pub millis: f64,
    pub evacuation_failure: bool,
}

pub struct Oracle {
    pub lines: Vec<Line>,
    pub pauses: Vec<Pause>,
}

impl Oracle {
    pub fn of(run: &Finished) -> Oracle {
        let log = run.read("oracle.log");
        if !log.starts_with('[') {
            return Oracle { lines: Vec::new(), pauses: jdk_8_pauses(&log) };
        }
        let lines: Vec<Line> = log.lines().filter_map(line).collect();
        let failed = |id| lines.iter().any(|line| line.id == id && line.text == "To-space exhausted");
        let mut pauses: Vec<Pause> = lines.iter().filter_map(pause).collect();
        pauses.iter_mut().for_each(|pause| pause.evacuation_failure |= failed(pause.id));
        // JDK 11 prints a Full collection inside the young one that led to it, and so ends it first.
        pauses.sort_by(|a, b| (a.end - a.millis).total_cmp(&(b.end - b.millis)));
        Oracle { lines, pauses }
    }

    /// The lines under these tags whose text starts so.
    pub fn find<'a>(&'a self, tags: &'a str, start: &'a str) -> impl Iterator<Item = &'a Line> {
        self.lines.iter().filter(move |line| line.tags == tags && line.text.starts_with(start))
    }

    /// `Old regions: 3->5` of one collection.
    pub fn regions(&self, id: Option<u32>, kind: &str) -> [u64; 2] {
        let line = self.find("gc,heap", kind).find(|line| line.id == id).expect("a line of regions");
        let counts = numbers(&line.text);
        [counts[0] as u64, counts[1] as u64]
    }
}

pub fn numbers(text: &str) -> Vec<f64> {
    text.split(|c: char| !c.is_ascii_digit() && c != '.').filter_map(|number| number.parse().ok()).collect()
}

fn line(line: &str) -> Option<Line> {
    let (nanos, rest) = line.strip_prefix('[')?.split_once("ns][")?;
    let (tags, text) = rest.split_once("] ")?;
    let with_id = text.strip_prefix("GC(").and_then(|text| text.split_once(") "));
    let (id, text) = with_id.map_or((None, text), |(id, text)| (id.parse().ok(), text));
    Some(Line { t: nanos.trim().parse::<f64>().ok()? / 1e6, tags: tags.trim().into(), id, text: text.into() })
}

/// `24M->3M(256M)`, or the same in K.
fn heap(text: &str) -> Option<[u64; 3]> {
    let sizes = text.split(['-', '>', '(', ')']).filter(|size| !size.is_empty()).map(|size| {
        let shift = [("B", 20), ("K", 10), ("M", 0)].into_iter().find(|(unit, _)| size.ends_with(unit))?.1;
        Some(size[..size.len() - 1].parse::<u64>().ok()? >> shift)
    });
    sizes.collect::<Option<Vec<_>>>()?.try_into().ok()
}

fn pause(line: &Line) -> Option<Pause> {
    let is_pause = line.text.starts_with("Pause ") || line.text.get(1..9) == Some(": Pause ");
    let (title, millis) = line
        .text
        .strip_suffix("ms")
        .filter(|_| is_pause && matches!(&*line.tags, "gc" | "gc,phases"))?
        .rsplit_once(' ')?;
    let (title, heap) = title
        .rsplit_once(' ')
        .and_then(|(title, sizes)| Some((title, Some(heap(sizes)?))))
        .unwrap_or((title, None));
    let (title, failure) = title.split_once(" (Evacuation Failure").unwrap_or((title, "none"));
    let evacuation_failure = failure != "none";
    Some(Pause {
        end: line.t,
        id: line.id,
        title: title.into(),
        heap,
        millis: millis.parse().ok()?,
        evacuation_failure,
    })
}

/// `0.123: #7: [GC (Allocation Failure)  17472K->2176K(63360K), 0.0021 secs]`, in the words of later releases.
fn jdk_8_pauses(log: &str) -> Vec<Pause> {
    let pause = |line: &str| {
        let (start, text) = line.split_once(": [")?;
        let (text, seconds) = text.strip_suffix(" secs]")?.rsplit_once(", ")?;
        let cause = text
            .split_once('(')
            .and_then(|(_, cause)| cause.split_once(") ").or(cause.split_once(")-")))
            .map(|(cause, _)| cause);
        let title = match cause {
            _ if text.starts_with("GC remark") => "Pause Remark".into(),
            _ if text.starts_with("GC cleanup") => "Pause Cleanup".into(),
            Some("CMS Initial Mark") => "Pause Initial Mark".into(),
            Some("CMS Final Remark") => "Pause Remark".into(),
            _ => format!("Pause {} ({})", if text.starts_with("Full") { "Full" } else { "Young" }, cause?),
        };
        let (millis, heap) = (seconds.parse::<f64>().ok()? * 1e3, heap(text.rsplit(' ').next()?));
        let (start, id) = start.split_once(": #")?;
        let end = start.parse::<f64>().ok()? * 1e3 + millis;
        Some(Pause { end, id: id.parse().ok(), title, heap, millis, evacuation_failure: text.contains("--") })
    };
    without_concurrent_lines(log).lines().filter_map(pause).collect()
}

/// On JDK 8, G1's concurrent thread prints into the middle of other lines.
fn without_concurrent_lines(log: &str) -> String {
    let mut log = log.to_string();
    while let Some(at) = log.find(": [GC concurrent") {
        let start = log[..at]
            .rfind('.')
            .map_or(0, |dot| log[..dot].trim_end_matches(|c: char| c.is_ascii_digit()).len());
        log.replace_range(start..=at + log[at..].find('\n').unwrap(), "");
    }
    log
}

/// Runs again if that thread has printed into the middle of a pause's time stamp, which cannot be undone.
pub fn legible(run: impl Fn() -> Finished) -> Finished {
    (0..5).map(|_| run()).find(|run| !is_garbled(run)).expect("a legible log")
}

fn is_garbled(run: &Finished) -> bool {
    let log = run.read("oracle.log");
    let ends = || without_concurrent_lines(&log).matches(" secs]").count();
    log.contains("[GC concurrent") && ends() != jdk_8_pauses(&log).len()
}
