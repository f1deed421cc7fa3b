//! Runs Dijkstra's method from every town.

use itertools::Itertools;
use pathfinding::prelude::dijkstra_all;

use super::paragraph;
use crate::text::numbers;

pub fn solve(prompt: &str) -> Option<String> {
    let lines = paragraph(prompt.strip_prefix("Two-way roads join ")?, 1)?;
    let roads: Vec<[u16; 3]> =
        lines.map(|line| numbers(line, "{}-{}: {}")).collect::<Option<_>>()?;
    let both_ways = |[a, b, length]: [u16; 3]| [(a, (b, length.into())), (b, (a, length.into()))];
    let exits = roads.into_iter().flat_map(both_ways).into_group_map();
    let from = |town| dijkstra_all(town, |town| exits[town].iter().copied()).into_values();
    let twice: u64 = exits.keys().flat_map(from).map(|(_, distance): (u16, u64)| distance).sum();
    Some((twice / 2).to_string())
}
