//! Lines of HotSpot's unified log, as the agent's tap receives them.

use crate::units::Uptime;

/// What `Line::parse` expects each line to open with.
pub const DECORATORS: &str = "uptimenanos,tid,tags";

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Line<'a> {
    pub t: Uptime,
    /// The kernel's id of the thread that wrote the line.
    pub thread: u32,
    /// Without padding, such as `gc,marking`.
    pub tags: &'a str,
    pub message: &'a str,
}

impl<'a> Line<'a> {
    /// `None` for the later lines of a message that has several, which carry no decorations.
    pub fn parse(text: &'a str) -> Option<Line<'a>> {
        let (t, rest) = decoration(text)?;
        let (thread, rest) = decoration(rest)?;
        let (tags, rest) = decoration(rest)?;
        Some(Line {
            t: Uptime(t.strip_suffix("ns")?.parse().ok()?),
            thread: thread.parse().ok()?,
            tags,
            message: rest.strip_prefix(' ')?,
        })
    }

    /// The count in the line with which `-Xlog:async` admits a loss.
    pub fn lines_lost(&self) -> Option<u64> {
        let message = Some(self.message).filter(|_| self.tags.is_empty())?;
        message.strip_suffix(" messages dropped due to async logging")?.trim_ascii().parse().ok()
    }
}

/// HotSpot pads each decoration to the widest that it has written so far.
fn decoration(text: &str) -> Option<(&str, &str)> {
    let (inside, rest) = text.strip_prefix('[')?.split_once(']')?;
    Some((inside.trim_ascii_end(), rest))
}

/// Whether a line of `VM.log`'s answer says that the command was not carried out in full.
pub fn is_refusal(answer: &str) -> bool {
    !answer.trim().is_empty() && !answer.starts_with("Output options for existing outputs are ignored")
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    #[test]
    fn lines_without_our_decorations_are_not_lines() {
        for text in ["", "[", "[          ] second line", "[1ns][2]", "[1ms][2][gc] x", "\0\0[1ns][2][gc] x"]
        {
            assert_eq!(Line::parse(text), None, "{text:?}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_padded_line_reads_back(t: u64, thread: u32, tags in "[a-z,]{1,20}", message in ".*", pad in 0..30usize) {
            let text = format!("[{:pad$}][{thread:<pad$}][{tags:pad$}] {message}", format!("{t}ns"));
            prop_assert_eq!(Line::parse(&text), Some(Line { t: Uptime(t), thread, tags: &tags, message: &message }));
        }
    }
}
