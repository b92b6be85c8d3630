//! The table that `jcmd Compiler.memory` prints.

use crate::units::Bytes;

/// The most arena memory that one compilation held at a time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Peak {
    pub id: u32,
    pub memory: Bytes,
}

/// The rows in their order, or `None` if the answer holds no table.
pub fn peaks(answer: &str) -> Option<Vec<Peak>> {
    let mut lines = answer.lines();
    let header = lines.find(|line| line.trim_start().starts_with("ctyp"))?;
    let column = |name| header.split_whitespace().position(|title| title == name);
    let (total, id) = (column("total")?, column("id")?);
    let peak = |line: &str| {
        let cell = |column| line.split_whitespace().nth(column);
        Some(Peak { id: cell(id)?.parse().ok()?, memory: Bytes(cell(total)?.parse().ok()?) })
    };
    Some(lines.filter_map(peak).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_are_found_by_their_titles() {
        let answer = "Compiler Memory Statistic
    ctyp  total     ra        #nodes  result  limit     time    id    thread             method
    c2    1867208   720216    431     ok      -         0.031   14    0x00007f3c2812cd30 a/B::c(()V)
    c1    98184     32728     -       err     -         0.020   3     0x00007f3c2812e4c0 a/B::d e(()V)
    Total: 2 (C1: 1, C2: 1)";
        let expected = [Peak { id: 14, memory: Bytes(1867208) }, Peak { id: 3, memory: Bytes(98184) }];
        assert_eq!(peaks(answer).unwrap(), expected);
        assert_eq!(peaks("Compilation memory statistics disabled."), None);
    }
}
