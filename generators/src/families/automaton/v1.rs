//! `automaton`, version 1: sweep a ring of cells with a drawn rule.

use std::fmt::Write;

use crate::draw::v1::Rng;
use crate::draw::v2::{Drawn, steps_at};
use crate::types::v2::Key;

pub const WORK: &str = "sweeps";

/// At level 6.
const SWEEPS: usize = 288;

const CELLS: usize = 12;
const STATES: [u8; 6] = [1, 2, 3, 4, 5, 6];

pub fn generate(rng: &mut Rng, level: u8) -> Drawn {
    let sweeps = steps_at(level, SWEEPS);
    loop {
        // Each row is a permutation, so a sweep can be undone. The ring therefore never dies out
        // or forgets a mistake, and it can repeat itself only by coming back to its start.
        let rule = STATES.map(|_| rng.sample(&STATES, STATES.len()));
        let start: [u8; CELLS] = std::array::from_fn(|_| rng.pick(&STATES));
        let mut ring = start;
        let never_repeats = (0..sweeps).all(|_| {
            let mut left = ring[CELLS - 1];
            for cell in &mut ring {
                *cell = rule[usize::from(left) - 1][usize::from(*cell) - 1];
                left = *cell;
            }
            ring != start
        });
        if !never_repeats {
            continue;
        }

        let mut text = format!(
            "A ring of {CELLS} cells holds these digits, from the first cell to the last:\n\n{}\n\nA sweep updates the cells one at a time, from the first to the last. A cell's new digit depends on its own digit and on the digit that the cell before it holds at that moment, so it sees that cell's latest update. The cell before the first is the last. Each line of the rule gives the new digit for an own digit of 1, 2, 3, 4, 5 and 6, in that order:\n",
            digits(&start, " ")
        );
        for (left, row) in STATES.iter().zip(&rule) {
            let _ = write!(text, "\nIf the cell before holds {left}: {}", digits(row, " "));
        }
        let _ = write!(
            text,
            "\n\nWhat does the ring hold after {sweeps} sweeps? Give its {CELLS} digits from the first cell to the last, with nothing between them."
        );
        return Drawn::new(text, Key::String(digits(&ring, "")));
    }
}

fn digits(cells: &[u8], gap: &str) -> String {
    cells.iter().map(u8::to_string).collect::<Vec<_>>().join(gap)
}
