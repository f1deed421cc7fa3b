//! Applies Bayes' rule, counting sequences of rolls backwards from the last turn.

use num_rational::Ratio;

use super::row;
use crate::text::{between, numbers};

pub fn solve(prompt: &str) -> Option<String> {
    let moves: Vec<[usize; 6]> = between(prompt, "in that order:\n\n", "\n\n")?
        .lines()
        .map(|line| row(line.split_once(": ")?.1)?.try_into().ok())
        .collect::<Option<_>>()?;
    let [start, turns, highest, midway]: [usize; 4] = numbers(
        between(prompt, "The token starts on square ", "?")?,
        "{}. Given that it is on an odd-numbered square after turn {}, what is the probability that it was on one of the squares 1 to {} just after turn {}",
    )?;
    // The count of all sequences must fit.
    6u128.checked_pow(turns.try_into().ok()?)?;
    let count = |highest: usize| {
        let mut ways: Vec<u128> = (1..=moves.len()).map(|square| square as u128 % 2).collect();
        for turn in (1..=turns).rev() {
            if turn == midway {
                ways.get_mut(highest..)?.fill(0);
            }
            let from = |to: &[usize; 6]| to.iter().map(|to| ways.get(to.checked_sub(1)?)).sum();
            ways = moves.iter().map(from).collect::<Option<_>>()?;
        }
        ways.get(start.checked_sub(1)?).copied()
    };
    Some(Ratio::new(count(highest)?, count(moves.len()).filter(|&all| all > 0)?).to_string())
}
