//! `strings`, version 1: a pipeline of edits to a string, told as a row of tiles. Frozen.

use std::fmt::Write;

use exam_format::Key;

use crate::draw::v1::Rng;

/// Tiles at the start, steps, and how many kinds of step there are to draw from.
const LEVELS: [(usize, usize, usize); 5] =
    [(10, 4, 7), (12, 8, 8), (16, 16, 10), (20, 28, 10), (24, 48, 10)];

/// Without l, o, 0 and 1, which look alike.
const FACES: &[u8; 32] = b"abcdefghijkmnpqrstuvwxyz23456789";

pub fn generate(rng: &mut Rng, level: u8) -> (String, Key) {
    let (tiles, steps, kinds) = LEVELS[usize::from(level) - 1];
    let mut row: Vec<char> = (0..tiles).map(|_| face(rng)).collect();
    let mut text = format!(
        "A row of {tiles} tiles, each showing one letter or digit, reads from left to right:\n\n{}\n\n\
         Apply these steps to the row in order. Positions count from 1 at the left end, in the row \
         as it stands when the step begins.\n",
        String::from_iter(&row)
    );
    let mut kind = rng.int(kinds);
    for step in 1..=steps {
        let _ = write!(text, "\n{step}. ");
        let _ = edit(rng, kind, tiles, &mut row, &mut text);
        // Never the same kind twice running: the second could undo the first.
        kind = (kind + 1 + rng.int(kinds - 1)) % kinds;
    }
    text.push_str("\n\nWhat does the final row read from left to right? Write it with no spaces.");
    (text, Key::String(String::from_iter(row)))
}

fn face(rng: &mut Rng) -> char {
    char::from(rng.pick(FACES))
}

/// Two indices, in order, with at least one between them.
fn span(rng: &mut Rng, length: usize) -> (usize, usize) {
    let first = rng.int(length - 2);
    (first, first + 2 + rng.int(length - 2 - first))
}

/// Draws one step of a kind, applies it and describes it.
fn edit(
    rng: &mut Rng,
    kind: usize,
    tiles: usize,
    row: &mut Vec<char>,
    text: &mut String,
) -> std::fmt::Result {
    let length = row.len();
    match kind {
        0 => {
            row.reverse();
            write!(text, "Reverse the whole row.")
        }
        1 => {
            let count = 2 + rng.int(length - 3);
            row.rotate_left(count);
            write!(text, "Move the leftmost {count} tiles to the right end, keeping their order.")
        }
        2 => {
            let count = 2 + rng.int(length - 3);
            row.rotate_right(count);
            write!(text, "Move the rightmost {count} tiles to the left end, keeping their order.")
        }
        3 => {
            let (i, j) = span(rng, length);
            row.swap(i, j);
            write!(text, "Swap the tiles at positions {} and {}.", i + 1, j + 1)
        }
        4 => {
            let (i, j) = span(rng, length);
            row[i..=j].reverse();
            write!(text, "Reverse the tiles at positions {} to {}, both included.", i + 1, j + 1)
        }
        // The longer the row, the likelier a removal, so its length stays within two of the start.
        5 if rng.int(4) + tiles < length + 2 => {
            let at = rng.int(length);
            row.remove(at);
            write!(text, "Remove the tile at position {} and close the gap.", at + 1)
        }
        5 => {
            let (at, new) = (rng.int(length + 1), face(rng));
            row.insert(at, new);
            write!(
                text,
                "Insert a new tile showing \"{new}\" so that it is at position {}.",
                at + 1
            )
        }
        6 => {
            let old = rng.pick(row);
            let others: Vec<char> = FACES.iter().map(|&f| f.into()).filter(|&f| f != old).collect();
            let new = rng.pick(&others);
            row.iter_mut().filter(|tile| **tile == old).for_each(|tile| *tile = new);
            write!(text, "Repaint every tile showing \"{old}\" to show \"{new}\".")
        }
        7 => {
            *row = row.iter().step_by(2).chain(row[1..].iter().step_by(2)).copied().collect();
            write!(text, "Move the tiles at even positions to the right end, keeping their order.")
        }
        8 => {
            let wanted = rng.pick(row);
            let at = row.iter().take_while(|&&tile| tile != wanted).count();
            row[at..].rotate_left(1);
            write!(text, "Move the leftmost tile showing \"{wanted}\" to the right end.")
        }
        _ => {
            let at = rng.int(length);
            let tile = row.remove(at);
            row.insert(if tile.is_ascii_digit() { 0 } else { length - 1 }, tile);
            write!(
                text,
                "If the tile at position {} shows a digit, move it to the left end; if it shows a \
                 letter, move it to the right end.",
                at + 1
            )
        }
    }
}
