//! The lines of HotSpot's log that tell of compilations.

use crate::tap::Line;

/// A compilation, as HotSpot names it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Task<'a> {
    pub id: u32,
    /// Not printed with `-XX:-TieredCompilation`.
    pub tier: Option<u8>,
    /// `java.lang.String::charAt`
    pub method: &'a str,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Step<'a> {
    Started(Task<'a>),
    /// The code of what this thread last started is in the code cache.
    Installed,
    /// The code of a compilation will not be entered again. JDK 25 says why.
    Discarded(Task<'a>, Option<&'a str>),
    /// The code of a compilation met a case that it was not compiled for.
    Trapped {
        id: u32,
        reason: &'a str,
    },
}

impl<'a> Step<'a> {
    pub fn parse(line: &Line<'a>) -> Option<Step<'a>> {
        match line.tags {
            "jit,compilation" => compilation(line.message),
            "nmethod,install" => Some(Step::Installed),
            "deoptimization" => trap(line.message),
            _ => None,
        }
    }
}

/// `  12 %s!b  3       a.B::c @ 5 (42 bytes)   made not entrant`. A native wrapper has no `bytes`.
fn compilation(message: &str) -> Option<Step<'_>> {
    const ATTRIBUTES: usize = "%s!bn ".len();
    let is_numbered = message.starts_with(|c: char| c == ' ' || c.is_ascii_digit());
    // -XX:+CIPrintCompilerName puts `C1:` first.
    let numbered = if is_numbered { message } else { message.split_once(':')?.1 };
    let (id, rest) = numbered.trim_ascii_start().split_once(' ')?;
    let (osr, rest) = (rest.starts_with('%'), rest.get(ATTRIBUTES..)?);
    let tier = rest.chars().next()?.to_digit(10).map(|tier| tier as u8);
    let (method, size_and_remark) = rest.get(1..)?.trim_ascii_start().rsplit_once('(')?;
    let remark = size_and_remark.trim_start_matches(|c: char| c.is_ascii_digit()).strip_prefix(" bytes)")?;
    let method = if osr { method.rsplit_once(" @ ")?.0 } else { method.strip_suffix(' ')? };
    let task = Task { id: id.parse().ok()?, tier, method };
    match remark.trim_ascii() {
        "" => Some(Step::Started(task)),
        remark => Some(Step::Discarded(task, remark.strip_prefix("made not entrant")?.strip_prefix(": "))),
    }
}

/// `cid=  12     level=4 a.B.c()V trap_bci=5 unstable_if reinterpret pc=0x7f relative_pc=0x10`
fn trap(message: &str) -> Option<Step<'_>> {
    const WORDS_AFTER_REASON: usize = 3;
    let (id, rest) = message.strip_prefix("cid=")?.trim_ascii_start().split_once(' ')?;
    Some(Step::Trapped { id: id.parse().ok()?, reason: rest.rsplit(' ').nth(WORDS_AFTER_REASON)? })
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    #[test]
    fn lines_of_real_jvms_are_understood() {
        let task = Task { id: 4, tier: Some(3), method: "a.B::c" };
        for (message, step) in [
            ("   4       3       a.B::c (42 bytes)", Some(Step::Started(task))),
            ("C1:   4 % !   3       a.B::c @ 7 (42 bytes)", Some(Step::Started(task))),
            ("   4             a.B::c (42 bytes)", Some(Step::Started(Task { tier: None, ..task }))),
            ("   4       3       a.B::c (42 bytes)   made not entrant", Some(Step::Discarded(task, None))),
            (
                "   4       3       a.B::c (42 bytes)   made not entrant: not used",
                Some(Step::Discarded(task, Some("not used"))),
            ),
            ("   4       3       a.B::c (42 bytes)   made zombie", None),
            ("   4       3      (method)   made not entrant", None),
            ("  48     n 0       java.lang.System::arraycopy (native)   (static)", None),
        ] {
            assert_eq!(compilation(message), step, "{message}");
        }
        assert_eq!(
            trap(
                "cid=  12 osr level=4 a.B.c()V trap_bci=5 osr_bci=2 null_check reinterpret pc=0x1 relative_pc=0x2"
            ),
            Some(Step::Trapped { id: 12, reason: "null_check" })
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn any_method_name_stays_a_name(id: u32, name in r"(.| \(1 bytes\)| @ 2|made not entrant){0,8}") {
            let method = format!("a.B::{name}");
            let task = Task { id, tier: Some(4), method: &method };
            let message = format!("{id:4} %     4       {method} @ 3 (9 bytes)");
            prop_assert_eq!(compilation(&message), Some(Step::Started(task)));
            prop_assert_eq!((compilation(&name), trap(&name)), (None, None));
        }
    }
}
