//! Rolls a cube by turning the direction in which each of its faces points.

use std::collections::BTreeMap;

use super::{small, step_count};
use crate::text::{between, numbers, read};

/// South, east and up.
type Direction = [i64; 3];

const DOWN: Direction = [0, 0, -1];
const COMPASS: [(&str, Direction); 4] =
    [("north", [-1, 0, 0]), ("east", [0, 1, 0]), ("south", [1, 0, 0]), ("west", [0, -1, 0])];

pub fn solve(prompt: &str) -> Option<String> {
    let lines = |pattern| {
        let found = prompt.lines().filter_map(move |line| read(line, pattern));
        found.map(|[name, words]| (name, words.split(' ').collect::<Vec<_>>()))
    };
    let map: Vec<_> = lines("Row {}: {}").map(|(_, tiles)| tiles).collect();
    let rules: BTreeMap<_, _> = lines("Tile {}: {}").collect();
    let start = between(prompt, "The cube starts in ", ", with a score of 0.")?;
    let [row, column, heading] = read(start, "row {}, column {}, heading {}")?;
    let (mut row, mut column) = (small(row)? - 1, small(column)? - 1);
    let [mut south, mut east, _] = COMPASS.iter().find(|(name, _)| *name == heading)?.1;
    let shown: [u8; 6] = numbers(
        between(prompt, "Its faces show ", ".")?,
        "{} on top, {} on the bottom, {} to the north, {} to the east, {} to the south and {} to the west",
    )?;
    let mut faces = [[0, 0, 1], DOWN, COMPASS[0].1, COMPASS[1].1, COMPASS[2].1, COMPASS[3].1];

    let (size, mut score) = (map.len() as i64, 0);
    for _ in 0..step_count(between(prompt, "the score after ", " moves.")?)? {
        for [s, e, up] in &mut faces {
            let ahead = *s * south + *e * east;
            (*s, *e, *up) = (*s + (*up - ahead) * south, *e + (*up - ahead) * east, -ahead);
        }
        row = (row + south).checked_rem_euclid(size)?;
        column = (column + east).checked_rem_euclid(size)?;
        let bottom = usize::from(shown[faces.iter().position(|&face| face == DOWN)?]);
        score += bottom;
        let rule = rules.get(map[row as usize].get(column as usize)?)?;
        (south, east) = match *rule.get(bottom.checked_sub(1)?)? {
            "left" => (-east, south),
            "right" => (east, -south),
            "straight" => (south, east),
            _ => return None,
        };
    }
    Some(format!("{}, {}, {score}", row + 1, column + 1))
}
