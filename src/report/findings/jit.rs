//! Findings about the compilers and the code cache.

use super::{Finding, Trouble};
use crate::report::analysis::Analysis;
use crate::report::figures::{Figures, Jit};
use crate::words::{count, if_known, number, percent_of, size, without_signature};

/// A large method is deoptimized a few times as its rare branches are first taken.
const STORM_OF_DEOPTIMIZATIONS: u64 = 12;
/// Each deoptimization costs a compilation at tier 3 and one at tier 4, and loops add their own.
const STORM_OF_COMPILATIONS: u64 = 2 * STORM_OF_DEOPTIMIZATIONS;
const STORMS_NAMED: usize = 3;
const WAVE: u64 = 100;
const NEARLY_FULL_PERCENT: f64 = 90.0;

pub fn find(analysis: &Analysis, figures: &Figures, out: &mut Vec<Finding>) {
    out.extend(code_cache(analysis, figures));
    let wave = analysis.compilers.wave;
    if wave.count >= WAVE {
        let text = format!(
            "Compiled code was thrown away {} within a second at {}, long after the warm-up, so those methods ran slowly until they were compiled again.",
            count(wave.count, "time"),
            wave.from,
        );
        out.push(Finding { kind: Trouble::DeoptimizationWave, text, from: wave.from, to: wave.to });
    }
    let Some(jit) = &figures.jit else { return };
    match jit.deoptimizations {
        Some(1..) => out.extend(deoptimization_storms(jit).take(STORMS_NAMED)),
        _ => out.extend(compilation_storms(jit, figures).take(STORMS_NAMED)),
    }
}

fn deoptimization_storms(jit: &Jit) -> impl Iterator<Item = Finding> {
    jit.deoptimized.iter().filter(|row| row.streak.count >= STORM_OF_DEOPTIMIZATIONS).map(|row| {
        let text = format!(
            "{} was deoptimized {} between {} and {}{}, and ran slowly until it was compiled again each time.",
            without_signature(&row.method),
            count(row.streak.count, "time"),
            row.streak.from,
            row.streak.to,
            if_known(row.reason.as_ref(), |reason| format!(" ({reason})")),
        );
        Finding { kind: Trouble::RecompileStorm, text, from: row.streak.from, to: row.streak.to }
    })
}

/// For a JVM that does not reveal deoptimizations. Each run compiles a method anew.
fn compilation_storms(jit: &Jit, Figures { log, .. }: &Figures) -> impl Iterator<Item = Finding> {
    jit.recompiled.iter().filter(|row| row.count / u64::from(log.runs) >= STORM_OF_COMPILATIONS).map(|row| {
        let text = format!(
            "{} was compiled {} times, so its code keeps being thrown away.",
            without_signature(&row.method),
            number(row.count),
        );
        Finding { kind: Trouble::RecompileStorm, text, from: log.from, to: log.to }
    })
}

fn code_cache(analysis: &Analysis, figures: &Figures) -> Option<Finding> {
    let cache = figures.jit.as_ref().and_then(|jit| jit.code_cache);
    let holds = if_known(cache, |cache| format!(" It holds {} of {}.", size(cache.used), size(cache.max)));
    let (text, at) = match analysis.compilers.cache_full_at {
        Some(at) if analysis.summary.jit.compiling_stopped => {
            (format!("The code cache filled at {at} and compiling stopped, so new hot code stays slow."), at)
        }
        Some(at) => (format!("The code cache filled at {at}."), at),
        None => {
            cache.filter(|cache| percent_of(cache.used.0, cache.max.0) >= NEARLY_FULL_PERCENT)?;
            ("The code cache is nearly full, and compiling stops when it is.".into(), figures.log.to)
        }
    };
    let text = format!("{text}{holds} Raise -XX:ReservedCodeCacheSize.");
    Some(Finding { kind: Trouble::CodeCacheFull, text, from: at, to: at })
}
