//! Counts a row at a time, by the pegs in the last row.

use itertools::Itertools;

use super::{number, paragraph};

pub fn solve(prompt: &str) -> Option<String> {
    let rows = paragraph(prompt.strip_prefix("A pegboard has ")?, 1)?;
    let modulus = u64::from(number::<std::num::NonZeroU32>(prompt, "is divided by ", ".")?.get());
    let mut ways = vec![(0_u16, 1)];
    for row in rows {
        let colours: Vec<u8> = row.split(' ').map(str::parse).try_collect().ok()?;
        let holes = (colours.len() < 16).then_some(0..colours.len())?;
        let choices = (0..1 << colours.len()).filter(|pegs| pegs & pegs >> 1 == 0);
        let count = |pegs: u16| {
            let fitting = ways.iter().filter(|(above, _)| above & pegs == 0);
            let above = fitting.map(|(_, count)| count).sum::<u64>() % modulus;
            let pegged = holes.clone().filter(|hole| pegs >> hole & 1 == 1);
            (pegs, pegged.fold(above, |count, hole| count * u64::from(colours[hole]) % modulus))
        };
        ways = choices.map(count).collect_vec();
    }
    Some((ways.iter().map(|(_, count)| count).sum::<u64>() % modulus).to_string())
}
