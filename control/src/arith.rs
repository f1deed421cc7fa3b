//! Follows a chain of arithmetic.

use num_bigint::BigUint;

use crate::text::{numbers, steps};

pub fn solve(prompt: &str) -> Option<String> {
    let start: u64 =
        prompt.strip_prefix("Start with the number ")?.split_once(" and apply")?.0.parse().ok()?;
    steps(prompt).try_fold(start.into(), apply).map(|value| value.to_string())
}

fn apply(value: BigUint, step: &str) -> Option<BigUint> {
    let operand = |pattern| numbers::<u64, 1>(step, pattern).map(|[n]| n).filter(|&n| n > 0);
    if let Some(n) = operand("Multiply it by {}.") {
        Some(value * n)
    } else if let Some(n) = operand("Add {} to it.") {
        Some(value + n)
    } else if let Some(n) = operand("Subtract {} from it.") {
        (value >= n.into()).then(|| value - n)
    } else if let Some(n) = operand("Divide it by {} and round down to a whole number.") {
        Some(value / n)
    } else if let Some(n) = operand("Replace it with its remainder on division by {}.") {
        Some(value % n)
    } else if step == "Add the number that its digits make when read backwards." {
        let backwards: String = value.to_string().chars().rev().collect();
        Some(value + backwards.parse::<BigUint>().ok()?)
    } else {
        let [even, odd] = numbers::<u64, 2>(step, "If it is even, add {}; if it is odd, add {}.")?;
        let term = if value.bit(0) { odd } else { even };
        Some(value + term)
    }
}
