//! `pegs`, version 1: count the ways to put pegs in a board so that no two are neighbours.

use crate::draw::v1::Rng;
use crate::draw::v2::Drawn;
use crate::types::v2::Key;

pub const WORK: &str = "partial counts in a sweep from hole to hole";

/// The side of the board, and its holes. Sparse boards fall apart into small pieces.
#[rustfmt::skip]
const LEVELS: [(usize, usize); 12] = [
    (8, 12), (8, 18), (8, 26), (8, 35), (8, 45), (9, 58),
    (10, 73), (11, 91), (12, 111), (13, 133), (14, 157), (15, 182),
];

const MODULUS: u32 = 1_000_000_000;

pub fn generate(rng: &mut Rng, level: u8) -> Drawn {
    let (side, holes) = LEVELS[usize::from(level) - 1];
    let mut board: Vec<_> = (0..side * side).map(|cell| cell < holes).collect();
    rng.shuffle(&mut board);

    let row = |row: &[bool]| Vec::from_iter(row.iter().map(|&hole| if hole { "o" } else { "#" }));
    let rows: Vec<_> = board.chunks(side).map(|cells| row(cells).join(" ")).collect();
    let text = format!(
        "A pegboard has {side} rows of {side} cells. Each o is a hole that can take one peg, and \
         each # is solid.\n\n{}\n\n\
         Count the ways to put pegs in the holes so that no two pegs are in cells that share a \
         side. Pegs may touch at a corner. The pegs are all alike, any number of them may be used, \
         and using none counts as one way. Give the remainder when the count is divided by \
         {MODULUS}.",
        rows.join("\n")
    );
    Drawn::new(text, Key::Integer(count(&board, side).to_string()))
}

fn count(board: &[bool], side: usize) -> u32 {
    // Bit c of an index says whether the last cell seen in column c has a peg.
    let mut ways = vec![0; 1 << side];
    ways[0] = 1;
    for (cell, &hole) in board.iter().enumerate() {
        let bit = 1_usize << (cell % side);
        // Only the first half of a block has no peg on the left.
        let room = if hole { bit.div_ceil(2) } else { 0 };
        for block in ways.chunks_mut(2 * bit) {
            let (empty, pegged) = block.split_at_mut(bit);
            for (at, (empty, pegged)) in empty.iter_mut().zip(pegged).enumerate() {
                (*empty, *pegged) = (add(*empty, *pegged), if at < room { *empty } else { 0 });
            }
        }
    }
    ways.into_iter().fold(0, add)
}

fn add(a: u32, b: u32) -> u32 {
    if a + b < MODULUS { a + b } else { a + b - MODULUS }
}
