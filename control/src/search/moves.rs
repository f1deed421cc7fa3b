//! Searches forwards from the start and backwards from the goal until the two meet.

use itertools::Itertools;
use pathfinding::prelude::bfs_reach;

use super::{number, paragraph};
use crate::text::{between, read};

type Row = Vec<u8>;

pub fn solve(prompt: &str) -> Option<String> {
    let rules = paragraph(prompt.strip_prefix("A row of ")?, 1)?;
    let most = number(prompt, "in at most ", " moves").filter(|&most: &usize| most <= 16)?;
    let tiles = |text: &str| text.replace(' ', "").into_bytes();
    let [start, goal] = ["Start: ", "Goal: "].map(|label| between(prompt, label, "\n").map(tiles));
    let (mut forwards, mut backwards) = (Vec::new(), Vec::new());
    for rule in rules {
        let [name, before, after] = read(rule, "{} turns {} into {}")?;
        forwards.push((name, sources(&tiles(before), &tiles(after))?));
        backwards.push((name, sources(&tiles(after), &tiles(before))?));
    }
    let ends: std::collections::HashMap<_, _> = reach(goal?, &backwards, most / 2).collect();
    reach(start?, &forwards, most.div_ceil(2))
        .find_map(|(row, plan)| Some(plan.iter().chain(ends.get(&row)?.iter().rev()).join(", ")))
}

/// Where each tile of `after` comes from.
fn sources(before: &[u8], after: &[u8]) -> Option<Vec<usize>> {
    after.iter().map(|tile| before.iter().position(|other| other == tile)).collect()
}

/// Every plan of at most `depth` moves, after the row that it leads to.
fn reach<'a>(
    from: Row,
    moves: &[(&'a str, Vec<usize>)],
    depth: usize,
) -> impl Iterator<Item = (Row, Vec<&'a str>)> {
    bfs_reach((from, Vec::new()), move |(row, plan): &(Row, Vec<&'a str>)| {
        let after = |(name, sources): &(&'a str, Vec<usize>)| {
            let row = sources.iter().map(|&at| row.get(at).copied()).collect::<Option<Row>>()?;
            Some((row, [&plan[..], &[*name]].concat()))
        };
        moves.iter().filter(|_| plan.len() < depth).filter_map(after).collect_vec()
    })
}
