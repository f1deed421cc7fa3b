//! `subset`, version 1: find numbers that add up to a target.

use crate::draw::v1::Rng;
use crate::draw::v2::Drawn;
use crate::types::v2::Key;

pub const WORK: &str = "sums of one half of the numbers";

const NUMBERS: [usize; 12] = [6, 9, 12, 15, 18, 21, 24, 26, 28, 30, 32, 34];

pub fn generate(rng: &mut Rng, level: u8) -> Drawn {
    let count = NUMBERS[usize::from(level) - 1];
    // With about as many bits as numbers, few subsets share a sum and a table of sums is no help.
    let largest = ((1_i64 << count) - 1).clamp(999, u32::MAX.into());
    let mut numbers = Vec::new();
    while numbers.len() < count {
        let number = rng.between(10, largest);
        if !numbers.contains(&number) {
            numbers.push(number);
        }
    }
    // A few numbers, or all but a few, would be quick to find, and so would a known count of them.
    let spread = (count / 7).min(2);
    let size = count / 2 - spread + rng.int(2 * spread + 1);
    let mut planted = numbers[..size].to_vec();
    let target: i64 = planted.iter().sum();
    planted.sort();
    numbers.sort();

    let written = |numbers: &[i64]| numbers.iter().map(i64::to_string).collect::<Vec<_>>();
    let text = format!(
        "Here are {count} numbers:\n\n{}\n\n\
         Choose some of them, each at most once, that add up to exactly {target}. This can be \
         done, and any such choice is right. List the numbers that you choose, smallest first, \
         with no separators inside a number.",
        written(&numbers).join(", ")
    );
    Drawn::new(text, Key::List(written(&planted))).accepting(move |items| {
        let mut unused = numbers.clone();
        // An answer may also be written as a sum.
        let written = items.join(" ");
        let terms = written.split('=').next().unwrap_or_default().split([' ', '+']);
        let take = |item: &str| {
            let number: i64 = item.parse().ok()?;
            Some(unused.remove(unused.binary_search(&number).ok()?))
        };
        terms.filter(|term| !term.is_empty()).map(take).sum::<Option<i64>>() == Some(target)
    })
}
