//! `cube`, version 1: roll a numbered cube about a drawn map, steered by drawn rules.

use std::fmt::Write;

use crate::draw::v1::Rng;
use crate::draw::v2::{Drawn, steps_at};
use crate::types::v2::Key;

pub const WORK: &str = "moves";

/// At level 6.
const ROLLS: usize = 512;

const TILES: [char; 4] = ['a', 'b', 'c', 'd'];
/// Clockwise.
const HEADINGS: [&str; 4] = ["north", "east", "south", "west"];
/// Each with its quarter turns clockwise.
const TURNS: [(&str, usize); 3] = [("left", 3), ("straight", 0), ("right", 1)];

#[derive(Clone, Copy, PartialEq)]
struct Cube {
    row: usize,
    column: usize,
    heading: usize,
    top: usize,
    bottom: usize,
    /// In the order of the headings.
    sides: [usize; 4],
}

impl Cube {
    fn roll(&mut self, size: usize) {
        let (front, back) = (self.heading, (self.heading + 2) % 4);
        (self.bottom, self.sides[front], self.top, self.sides[back]) =
            (self.sides[front], self.top, self.sides[back], self.bottom);
        self.row = (self.row + [size - 1, 0, 1, 0][front]) % size;
        self.column = (self.column + [0, 1, 0, size - 1][front]) % size;
    }
}

pub fn generate(rng: &mut Rng, level: u8) -> Drawn {
    let rolls = steps_at(level, ROLLS);
    // Large enough that most walks do not close.
    let size = 5 + (rolls / 8).isqrt();
    loop {
        let map: Vec<usize> = (0..size * size).map(|_| rng.int(TILES.len())).collect();
        let rules = TILES.map(|_| rng.sample(&[TURNS, TURNS].concat(), 6));
        let faces = rng.sample(&[1, 2, 3, 4, 5, 6], 6);
        let [top, bottom, north, east, south, west] = std::array::from_fn(|at| faces[at]);
        let (row, column, heading) = (rng.int(size), rng.int(size), rng.int(4));
        let start = Cube { row, column, heading, top, bottom, sides: [north, east, south, west] };

        // A move can be undone, so a walk can repeat itself only by coming back to its start.
        let (mut cube, mut score) = (start, 0);
        let never_repeats = (0..rolls).all(|_| {
            cube.roll(size);
            score += cube.bottom;
            let (_, turn) = rules[map[cube.row * size + cube.column]][cube.bottom - 1];
            cube.heading = (cube.heading + turn) % 4;
            cube != start
        });
        if !never_repeats {
            continue;
        }

        let mut text = format!(
            "A cube rolls on a map of {size} by {size} tiles. Row 1 is the northmost and column 1 the westmost. The map wraps round: a cube that leaves by one edge comes in at the opposite edge.\n"
        );
        for (number, tiles) in (1..).zip(map.chunks(size)) {
            let _ = write!(text, "\nRow {number}:");
            text.extend(tiles.iter().flat_map(|&tile| [' ', TILES[tile]]));
        }
        text.push_str("\n\nIn one move, the cube tips over an edge onto the next tile in the direction of its heading, so the face that pointed that way becomes the bottom. The number now on the bottom is added to the score. Then the heading turns a quarter left or right, as seen from above, or stays straight. The cube itself does not spin. The line for the new tile gives the turn for a bottom number of 1, 2, 3, 4, 5 and 6, in that order:\n");
        for (tile, rule) in TILES.iter().zip(&rules) {
            let _ = write!(text, "\nTile {tile}:");
            text.extend(rule.iter().flat_map(|&(word, _)| [" ", word]));
        }
        let _ = write!(
            text,
            "\n\nThe cube starts in row {}, column {}, heading {}, with a score of 0. Its faces show {top} on top, {bottom} on the bottom, {north} to the north, {east} to the east, {south} to the south and {west} to the west. List its row, its column and the score after {rolls} moves. Write each number in digits alone.",
            row + 1,
            column + 1,
            HEADINGS[heading]
        );
        let answer = [cube.row + 1, cube.column + 1, score].map(|number| number.to_string());
        return Drawn::new(text, Key::List(answer.into()));
    }
}
