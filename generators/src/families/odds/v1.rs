//! `odds`, version 1: the exact chance of where a token was, given where it ends, in a drawn game.

use std::fmt::Write;

use crate::draw::v1::Rng;
use crate::draw::v2::Drawn;
use crate::types::v2::Key;

pub const WORK: &str = "squares times turns";

/// Squares and turns. The turns grow slowly, which keeps the answer short. At most 24 fit in `u64`.
const LEVELS: [(usize, usize); 12] = [
    (6, 3),
    (8, 4),
    (12, 5),
    (18, 7),
    (30, 9),
    (50, 11),
    (88, 13),
    (150, 15),
    (250, 17),
    (430, 19),
    (740, 21),
    (1260, 23),
];

pub fn generate(rng: &mut Rng, level: u8) -> Drawn {
    let (squares, turns) = LEVELS[usize::from(level) - 1];
    let (midway, half) = (turns / 2, squares / 2);
    loop {
        let moves: Vec<[usize; 6]> = (0..squares).map(|from| row(rng, from, squares)).collect();
        let start = rng.int(squares);

        // For each square, the sequences of rolls that reach it: all, and those that were low midway.
        let mut ways = vec![[0u64; 2]; squares];
        ways[start][0] = 1;
        for turn in 1..=turns {
            let mut next = vec![[0; 2]; squares];
            for ([all, low], row) in ways.iter().zip(&moves) {
                for &to in row {
                    next[to] = [next[to][0] + all, next[to][1] + low];
                }
            }
            if turn == midway {
                next[..half].iter_mut().for_each(|ways| ways[1] = ways[0]);
            }
            ways = next;
        }
        let [all, low] = [0, 1].map(|which| ways.iter().step_by(2).map(|w| w[which]).sum::<u64>());
        if low == 0 || low == all {
            continue;
        }

        let mut text = format!(
            "A token moves on squares numbered 1 to {squares}. On each turn a fair six-sided die is rolled. The line for the token's square gives the square that it moves to on a roll of 1, 2, 3, 4, 5 and 6, in that order:\n"
        );
        for (from, row) in (1..).zip(&moves) {
            let [a, b, c, d, e, f] = row.map(|to| to + 1);
            let _ = write!(text, "\n{from}: {a} {b} {c} {d} {e} {f}");
        }
        let _ = write!(
            text,
            "\n\nThe token starts on square {}. Given that it is on an odd-numbered square after turn {turns}, what is the probability that it was on one of the squares 1 to {half} just after turn {midway}? Give an exact fraction, which need not be in lowest terms.",
            start + 1
        );
        let common = gcd(low, all);
        let value = format!("{}/{}", low / common, all / common);
        return Drawn::new(text, Key::Math { value, tolerance: None });
    }
}

/// Three other squares, which share the six faces in three runs.
fn row(rng: &mut Rng, from: usize, squares: usize) -> [usize; 6] {
    let mut to = [from; 3];
    for at in 0..3 {
        while to[at] == from || to[..at].contains(&to[at]) {
            to[at] = rng.int(squares);
        }
    }
    let cuts = rng.sample(&[1, 2, 3, 4, 5], 2);
    std::array::from_fn(|face| to[cuts.iter().filter(|&&cut| cut <= face).count()])
}

fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}
