//! `pegs`, version 1: count the ways to put coloured pegs in a board so that no two are neighbours.

use crate::draw::v1::Rng;
use crate::draw::v2::Drawn;
use crate::types::v2::Key;

pub const WORK: &str = "partial counts in a sweep from hole to hole";

/// Rows and columns. Every cell is a hole, since solid cells would cut the board into narrow pieces.
#[rustfmt::skip]
const LEVELS: [(usize, usize); 12] = [
    (7, 2), (6, 3), (6, 4), (7, 5), (7, 6), (7, 7),
    (8, 8), (9, 9), (10, 10), (11, 11), (12, 12), (13, 13),
];

const MODULUS: u32 = 10_000;

pub fn generate(rng: &mut Rng, level: u8) -> Drawn {
    let (rows, columns) = LEVELS[usize::from(level) - 1];
    let board: Vec<_> = (0..rows * columns).map(|_| rng.between(1, 9) as u32).collect();

    let line = |row: &[u32]| Vec::from_iter(row.iter().map(u32::to_string)).join(" ");
    let text = format!(
        "A pegboard has {rows} rows of {columns} holes. Each hole is left empty or takes one peg, \
         and its digit says how many colours that peg can have.\n\n{}\n\n\
         Count the ways to put pegs in the board so that no two are next to each other in a row or \
         in a column, whatever their colours. Diagonal neighbours are allowed. Two ways differ if \
         some hole is empty in only one of them or has pegs of different colours. Any number of \
         pegs may be used, and using none counts as one way. Give the remainder when the count is \
         divided by {MODULUS}.",
        Vec::from_iter(board.chunks(columns).map(line)).join("\n")
    );
    Drawn::new(text, Key::Integer(count(&board, columns).to_string()))
}

fn count(board: &[u32], columns: usize) -> u32 {
    // Bit c of an index says whether the last hole seen in column c has a peg.
    let mut ways = vec![0; 1 << columns];
    ways[0] = 1;
    for (hole, colours) in board.iter().enumerate() {
        let bit = 1_usize << (hole % columns);
        for block in ways.chunks_mut(2 * bit) {
            let (empty, pegged) = block.split_at_mut(bit);
            for (at, (empty, pegged)) in empty.iter_mut().zip(pegged).enumerate() {
                // Only the first half of a block has no peg on the left.
                let with_peg = if at < bit.div_ceil(2) { *empty * colours } else { 0 };
                (*empty, *pegged) = ((*empty + *pegged) % MODULUS, with_peg % MODULUS);
            }
        }
    }
    ways.into_iter().sum::<u32>() % MODULUS
}
