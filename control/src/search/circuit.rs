//! Keeps the XOR of every pair of known values, and takes any result that is one more value away.

use std::collections::HashMap;

use itertools::Itertools;

use super::{number, paragraph};

pub fn solve(prompt: &str) -> Option<String> {
    let inputs = number(prompt.strip_prefix("A program ")?, "has ", " input bits")?;
    let bits = |used: &str| {
        used.bytes()
            .filter(u8::is_ascii_lowercase)
            .map(|c| 1 << (c - b'a'))
            .fold(0_u32, |a, b| a ^ b)
    };
    let result = |line| str::split_once(line, ':').map(|(name, used)| (name, bits(used)));
    let mut wanted: Vec<_> = paragraph(prompt, 1)?.map(result).collect::<Option<_>>()?;
    let mut known = ('a'..='z').take(inputs).map(String::from).map(|v| (bits(&v), v)).collect_vec();
    let (mut pairs, mut steps, mut newest) = (HashMap::new(), Vec::new(), 0);
    while !wanted.is_empty() {
        // A step is found when the last of its three values has its turn.
        let (value, name) = known.get(newest)?.clone();
        wanted.retain(|&(result, goal)| {
            let Some(pair) = pairs.get(&(goal ^ value)) else { return true };
            steps.push(format!("{result} = {pair} ^ {name}"));
            known.push((goal, result.to_owned()));
            false
        });
        pairs.extend(
            known[..newest].iter().map(|(v, other)| (v ^ value, format!("{other} ^ {name}"))),
        );
        newest += 1;
    }
    Some(steps.join(", "))
}
