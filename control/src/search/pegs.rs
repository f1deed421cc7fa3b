//! Counts a row at a time, by the pegs in the last row.

use itertools::Itertools;

use super::{number, paragraph};

pub fn solve(prompt: &str) -> Option<String> {
    let rows = paragraph(prompt.strip_prefix("A pegboard has ")?, 1)?;
    let modulus = u64::from(number::<std::num::NonZeroU32>(prompt, "is divided by ", ".")?.get());
    let mut ways = vec![(0_u16, 1)];
    for row in rows {
        let holes = row.split(' ').fold(0, |holes, cell| holes << 1 | u16::from(cell == "o"));
        let choices = (0..=holes).filter(|pegs| pegs & !holes == 0 && pegs & pegs >> 1 == 0);
        let count = |pegs: u16| {
            let fitting = ways.iter().filter(|(above, _)| above & pegs == 0);
            (pegs, fitting.map(|(_, count)| count).sum::<u64>() % modulus)
        };
        ways = choices.map(count).collect_vec();
    }
    Some((ways.iter().map(|(_, count)| count).sum::<u64>() % modulus).to_string())
}
