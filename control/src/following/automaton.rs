//! Sweeps a ring of cells, as a queue whose front cell is updated and sent to the back.

use std::collections::{BTreeMap, VecDeque};

use itertools::Itertools;

use super::{MOST_STEPS, row, step_count};
use crate::text::{between, read};

pub fn solve(prompt: &str) -> Option<String> {
    let mut ring = VecDeque::from(row::<usize>(between(prompt, "to the last:\n\n", "\n")?)?);
    let rule: BTreeMap<usize, Vec<usize>> = prompt
        .lines()
        .filter_map(|line| read(line, "If the cell before holds {}: {}"))
        .map(|[before, digits]| Some((before.parse().ok()?, row(digits)?)))
        .collect::<Option<_>>()?;
    let sweeps = step_count(between(prompt, "hold after ", " sweeps?")?)?;
    for _ in 0..Some(sweeps * ring.len()).filter(|&updates| updates <= MOST_STEPS)? {
        let digits = rule.get(ring.back()?)?;
        let own = ring.pop_front()?;
        ring.push_back(*digits.get(own.checked_sub(1)?)?);
    }
    Some(ring.iter().join(""))
}
