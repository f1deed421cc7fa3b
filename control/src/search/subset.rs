//! Looks for a sum from each half of the numbers that together make the target.

use std::collections::HashMap;

use itertools::Itertools;

use super::{number, paragraph};

pub fn solve(prompt: &str) -> Option<String> {
    let listed = paragraph(prompt.strip_prefix("Here are ")?, 1)?.next()?.split(", ");
    let numbers: Vec<u32> = listed.map(str::parse).try_collect().ok()?;
    let target: u64 = number(prompt, "add up to exactly ", ".")?;
    let (low, high) = (numbers.len() <= 40).then(|| numbers.split_at(numbers.len() / 2))?;
    let lows: HashMap<_, _> = sums(low).into_iter().zip(0_u64..).collect();
    let chosen = sums(high)
        .into_iter()
        .zip(0_u64..)
        .find_map(|(sum, bits)| Some(lows.get(&target.checked_sub(sum)?)? | bits << low.len()))?;
    Some((0..numbers.len()).filter(|i| chosen >> i & 1 == 1).map(|i| numbers[i]).join(", "))
}

/// The bits of an index say which numbers are in its sum.
fn sums(numbers: &[u32]) -> Vec<u64> {
    numbers.iter().fold(vec![0], |sums, &number| {
        sums.iter().copied().chain(sums.iter().map(|sum| sum + u64::from(number))).collect()
    })
}
