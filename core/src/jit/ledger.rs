//! Follows each compiler thread through HotSpot's log, for the times of compilations, their failures, and
//! deoptimizations.

use super::lines::{Step, Task};
use crate::event::{Deoptimization, Event, FailedCompilation};
use crate::tap::Line;
use crate::units::{Span, Uptime};
use std::collections::{BTreeMap, VecDeque};

/// Times wait for their compilation's event. The oldest give way, since an event can be lost.
const MOST_TIMINGS: usize = 16_384;

/// Compiler threads come and go without a line.
const MOST_THREADS: usize = 1024;

/// A trap's line comes just before the line that discards its code.
const MOST_TRAPS: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Timing {
    pub start: Uptime,
    pub duration: Option<Span>,
}

/// What a compiler thread last started.
#[derive(Default)]
struct Job {
    id: u32,
    tier: Option<u8>,
    method: String,
    start: Uptime,
    /// Neither installed nor known to have failed.
    open: bool,
}

impl Job {
    fn fail(&mut self) -> FailedCompilation {
        self.open = false;
        FailedCompilation {
            id: Some(self.id),
            tier: self.tier,
            method: Some(dotted(&self.method)),
            reason: None,
        }
    }
}

#[derive(Default)]
pub struct Ledger {
    /// Whether the log tells when code is installed, as it does from JDK 17.
    has_ends: bool,
    jobs: BTreeMap<u32, Job>,
    timings: BTreeMap<u32, Timing>,
    traps: VecDeque<(u32, String)>,
    /// With the thread that discarded the code.
    deoptimizations: Vec<(u32, Event)>,
    /// Jobs that a thread left without installing code.
    abandoned: Vec<Event>,
    /// HotSpot's count of failures when last settled, and how many of those are reported.
    failures_counted: u64,
    failures_reported: u64,
}

impl Ledger {
    pub fn new(has_ends: bool) -> Ledger {
        Ledger { has_ends, ..Ledger::default() }
    }

    pub fn read(&mut self, line: &Line) {
        match Step::parse(line) {
            Some(Step::Started(task)) => self.start(line, task),
            Some(Step::Installed) => self.install(line),
            Some(Step::Discarded(task, reason)) => self.discard(line, task, reason),
            Some(Step::Trapped { id, reason }) => {
                self.traps.truncate(MOST_TRAPS - 1);
                self.traps.push_front((id, reason.into()));
            }
            None => {}
        }
    }

    fn job(&mut self, thread: u32) -> &mut Job {
        if !self.jobs.contains_key(&thread) {
            // It compiles, so what it discarded during a job from before our first line was a tier-up.
            self.deoptimizations.retain(|(discarder, _)| *discarder != thread);
            if self.jobs.len() == MOST_THREADS {
                let idlest = self.jobs.iter().min_by_key(|(_, job)| job.start).map(|(thread, _)| *thread);
                self.jobs.retain(|thread, _| Some(*thread) != idlest);
            }
        }
        self.jobs.entry(thread).or_default()
    }

    fn start(&mut self, line: &Line, task: Task) {
        let has_ends = self.has_ends;
        let job = self.job(line.thread);
        let abandoned = job.open.then(|| Event::new(line.t, job.fail()));
        (job.id, job.tier, job.start, job.open) = (task.id, task.tier, line.t, has_ends);
        task.method.clone_into(&mut job.method);
        self.abandoned.extend(abandoned);
        if !has_ends {
            self.keep(task.id, Timing { start: line.t, duration: None });
        }
    }

    fn install(&mut self, line: &Line) {
        let job = self.job(line.thread);
        if std::mem::take(&mut job.open) {
            let (id, start) = (job.id, job.start);
            self.keep(id, Timing { start, duration: Some(line.t - start) });
        }
    }

    fn keep(&mut self, id: u32, timing: Timing) {
        if self.timings.len() == MOST_TIMINGS {
            self.timings.pop_first();
        }
        self.timings.insert(id, timing);
    }

    fn discard(&mut self, line: &Line, task: Task, reason: Option<&str>) {
        let routine = match reason {
            Some(reason) => {
                matches!(reason, "not used" | "JVMCI replaced with new code")
                    || reason.starts_with("OSR invalidation")
            }
            // A compiler thread discards a method's old code as it installs the new.
            None => self.jobs.get(&line.thread).is_some_and(|job| job.method == task.method),
        };
        if !routine {
            let trap = self.traps.iter().find(|(id, _)| *id == task.id).map(|(_, reason)| reason.as_str());
            let reason = match reason {
                None | Some("uncommon trap") => trap.or(reason),
                other => other,
            };
            let record = Deoptimization {
                id: Some(task.id),
                tier: task.tier,
                method: Some(dotted(task.method)),
                reason: reason.map(String::from),
            };
            self.deoptimizations.push((line.thread, Event::new(line.t, record)));
        }
    }

    pub fn take_timing(&mut self, id: u32) -> Option<Timing> {
        self.timings.remove(&id)
    }

    pub fn take_deoptimizations(&mut self, out: &mut Vec<Event>) {
        out.extend(self.deoptimizations.drain(..).map(|(_, event)| event));
    }

    /// Reports failures where HotSpot keeps no count of them.
    pub fn take_abandoned(&mut self, out: &mut Vec<Event>) {
        out.append(&mut self.abandoned);
    }

    /// Reports as many failures as HotSpot has `counted`, with the names that can be told. A failure has no
    /// line, so it shows only when its thread starts something else, or in HotSpot's note of the `latest`,
    /// such as `a/B c`. Call this after reading the lines so far, and with `last` at the end.
    pub fn settle_failures(
        &mut self,
        now: Uptime,
        counted: u64,
        latest: &str,
        last: bool,
        out: &mut Vec<Event>,
    ) {
        let mut owed = counted.saturating_sub(self.failures_reported) as usize;
        let before = out.len();
        // Beyond the count, it is a line that was lost, as `-Xlog:async` allows.
        out.extend(self.abandoned.drain(..).take(owed));
        owed -= out.len() - before;
        // Once the count has stood still since the last call, the lines have caught up with it.
        let is_settled = last || std::mem::replace(&mut self.failures_counted, counted) == counted;
        if owed > 0 && (is_settled || !self.has_ends) {
            let latest = latest.split_once(' ').map(|(class, name)| (super::class_name(class), name));
            let mut latest = latest.map(|(class, name)| format!("{class}.{name}"));
            if self.has_ends {
                let is_latest = |job: &&mut Job| job.open && Some(dotted(&job.method)) == latest;
                if let [job] = &mut self.jobs.values_mut().filter(is_latest).collect::<Vec<_>>()[..] {
                    out.push(Event::new(now, job.fail()));
                    owed -= 1;
                }
                latest = None;
            }
            if last || !self.has_ends {
                let unknown = |_| FailedCompilation { method: latest.take(), ..FailedCompilation::default() };
                out.extend((0..owed).map(unknown).map(|failure| Event::new(now, failure)));
            }
        }
        self.failures_reported += (out.len() - before) as u64;
    }
}

fn dotted(method: &str) -> String {
    method.replacen("::", ".", 1)
}

#[cfg(test)]
mod tests;
