//! The performance counters that a JVM shares in its `hsperfdata` file.

use std::collections::HashMap;

const MAGIC: [u8; 4] = [0xca, 0xfe, 0xc0, 0xc0];

#[derive(Default)]
pub struct Counters(HashMap<String, Vec<u8>>);

impl Counters {
    /// Reads as many counters as are whole. The JVM is on this machine, so its byte order is ours.
    pub fn parse(file: &[u8]) -> Counters {
        let mut counters = HashMap::new();
        let mut rest =
            word(file, 24).filter(|_| file.starts_with(&MAGIC)).and_then(|first| file.get(first..));
        while let Some((name, value, after)) = rest.and_then(entry) {
            counters.insert(name, value.into());
            rest = Some(after);
        }
        Counters(counters)
    }

    pub fn text(&self, name: &str) -> Option<String> {
        self.0.get(name).map(|value| until_nul(value))
    }

    pub fn number(&self, name: &str) -> Option<i64> {
        self.0.get(name)?.first_chunk().copied().map(i64::from_ne_bytes)
    }
}

/// An entry opens with its length, and has the offsets of its name and its value at bytes 4 and 16.
fn entry(bytes: &[u8]) -> Option<(String, &[u8], &[u8])> {
    let (entry, after) = bytes.split_at_checked(word(bytes, 0)?)?;
    Some((until_nul(entry.get(word(entry, 4)?..)?), entry.get(word(entry, 16)?..)?, after))
}

fn word(bytes: &[u8], offset: usize) -> Option<usize> {
    bytes.get(offset..)?.first_chunk().map(|word| u32::from_ne_bytes(*word) as usize)
}

fn until_nul(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or_default()).into()
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    fn words(words: &[u32]) -> Vec<u8> {
        words.iter().flat_map(|word| word.to_ne_bytes()).collect()
    }

    fn sample() -> Vec<u8> {
        let prologue = [&MAGIC[..], &words(&[0, 0, 0, 0, 0, 32, 2])].concat();
        let number = [&words(&[32, 20, 0, 0, 24])[..], b"age\0", &42i64.to_ne_bytes()].concat();
        let text = [&words(&[32, 20, 8, 0, 24])[..], b"who\0Main\0old"].concat();
        [prologue, number, text, vec![0; 64]].concat()
    }

    #[test]
    fn numbers_and_texts_are_found_by_name() {
        let counters = Counters::parse(&sample());
        assert_eq!((counters.number("age"), counters.text("who")), (Some(42), Some("Main".into())));
        assert_eq!(counters.text("other"), None);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]
        #[test]
        fn a_damaged_file_gives_no_more_counters_than_it_had(at in 0..96usize, byte: u8, length in 0..160usize) {
            let mut file = sample();
            file[at] = byte;
            prop_assert!(Counters::parse(&file[..length]).0.len() <= 2);
        }
    }
}
