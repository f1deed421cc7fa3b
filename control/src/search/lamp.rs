//! Tries every set of wired switches, and answers only if the trials leave no doubt.

use itertools::Itertools;

use super::{number, paragraph};

pub fn solve(prompt: &str) -> Option<String> {
    let switches: u8 = number(prompt.strip_prefix("A lamp ")?, "has ", " switches")?;
    let wired = number(prompt, "Exactly ", " of them").filter(|&wired: &usize| wired <= 8)?;
    let bits = |on: &str| {
        on.bytes().filter(u8::is_ascii_uppercase).fold(0_u32, |bits, on| bits | 1 << (on - b'A'))
    };
    let trial = |line| str::split_once(line, ':').map(|(state, on)| (state, bits(on)));
    let trials: Vec<_> = paragraph(prompt, 1)?.map(trial).collect::<Option<_>>()?;

    let sets = (0..switches.min(26)).map(|switch| 1_u32 << switch).combinations(wired);
    // A wired switch is in each of these. The smallest come first, since they rule out most sets.
    let unlike = trials.iter().tuple_combinations().filter(|(a, b)| a.0 != b.0);
    let changes = unlike.map(|(a, b)| a.1 ^ b.1).sorted_by_key(|it| it.count_ones()).collect_vec();
    let explains = |mask: &u32| changes.iter().all(|change| change & mask != 0);
    let mask = sets.map(|set| set.iter().sum()).filter(explains).exactly_one().ok()?;
    let state = |test| Some(trials.iter().find(|(_, on)| (on ^ bits(test)) & mask == 0)?.0);
    Some(paragraph(prompt, 3)?.map(state).collect::<Option<Vec<_>>>()?.join(", "))
}
