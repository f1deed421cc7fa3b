//! Moves the tiles of a row.

use crate::text::{between, numbers, read, steps};

pub fn first_row(prompt: &str) -> Option<Vec<char>> {
    let row = between(prompt.strip_prefix("A row of ")?, "reads from left to right:\n\n", "\n")?;
    row.is_ascii().then(|| row.chars().collect())
}

pub fn solve(prompt: &str) -> Option<String> {
    let row = String::from_iter(first_row(prompt)?);
    prompt.contains("Positions count from 1 at the left end").then_some(())?;
    steps(prompt).try_fold(row, |row, step| apply(&row, step))
}

fn apply(row: &str, step: &str) -> Option<String> {
    let reversed = |part: &str| part.chars().rev().collect::<String>();
    // The tiles before a position, the tile there, and those after it.
    let around = |position: usize| {
        let (before, rest) = row.split_at_checked(position.checked_sub(1)?)?;
        Some((before, rest.get(..1)?, rest.get(1..)?))
    };
    Some(if step == "Reverse the whole row." {
        reversed(row)
    } else if let Some([n]) =
        numbers(step, "Move the leftmost {} tiles to the right end, keeping their order.")
    {
        let (moved, rest) = row.split_at_checked(n)?;
        [rest, moved].concat()
    } else if let Some([n]) =
        numbers(step, "Move the rightmost {} tiles to the left end, keeping their order.")
    {
        let (rest, moved) = row.split_at_checked(row.len().checked_sub(n)?)?;
        [moved, rest].concat()
    } else if let Some([i, j]) = numbers(step, "Swap the tiles at positions {} and {}.") {
        let ((before, first, _), (_, second, after)) = (around(i)?, around(j)?);
        [before, second, row.get(i..j - 1)?, first, after].concat()
    } else if let Some([i, j]) =
        numbers(step, "Reverse the tiles at positions {} to {}, both included.")
    {
        [around(i)?.0, &reversed(row.get(i - 1..j)?), around(j)?.2].concat()
    } else if let Some([i]) = numbers(step, "Remove the tile at position {} and close the gap.") {
        let (before, _, after) = around(i)?;
        [before, after].concat()
    } else if let Some([new, i]) =
        read(step, "Insert a new tile showing \"{}\" so that it is at position {}.")
    {
        let (before, after) = row.split_at_checked(i.parse::<usize>().ok()?.checked_sub(1)?)?;
        [before, new, after].concat()
    } else if let Some([old, new]) = read(step, "Repaint every tile showing \"{}\" to show \"{}\".")
    {
        (old.len() == 1 && new.len() == 1).then(|| row.replace(old, new))?
    } else if step == "Move the tiles at even positions to the right end, keeping their order." {
        let mut tiles: Vec<_> = (1..).zip(row.chars()).collect();
        tiles.sort_by_key(|(position, _)| position % 2 == 0);
        tiles.into_iter().map(|(_, tile)| tile).collect()
    } else if let Some([tile]) =
        read(step, "Move the leftmost tile showing \"{}\" to the right end.")
    {
        let (before, after) = row.split_once(tile)?;
        [before, after, tile].concat()
    } else {
        let [i] = numbers(
            step,
            "If the tile at position {} shows a digit, move it to the left end; if it shows a letter, move it to the right end.",
        )?;
        let (before, tile, after) = around(i)?;
        if tile.parse::<u8>().is_ok() { [tile, before, after] } else { [before, after, tile] }
            .concat()
    })
}
