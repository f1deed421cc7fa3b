//! The words that version 2 adds to those of version 1.

use crate::marking::v1::words::{HEDGING, among, says};

const DENYING: &[&str] = &["cannot", "except", "neither", "never", "nor", "not", "unable"];
pub const CONCLUDING: &[&str] = &["finally", "hence", "so", "therefore", "thus"];
/// What joins a subject to the answer.
pub const COPULAS: &[&str] = &["are", "be", "equals", "is", "was", "were"];
/// Units that are too short to be told from variables by their looks.
#[rustfmt::skip]
pub const UNITS: &[&str] = &[
    "cm", "day", "deg", "ft", "hr", "hrs", "hz", "in", "kg", "km", "kph", "lb", "lbs", "mg", "mi",
    "min", "ml", "mm", "mol", "mph", "ms", "oz", "rad", "sec", "sq", "usd", "yd",
];
/// Beside a number, each of these makes it part of an expression.
#[rustfmt::skip]
pub const OPERATING: &[&str] = &[
    "cos", "divided", "double", "exp", "halves", "hundredths", "ln", "log", "millions", "multiplied",
    "pi", "power", "root", "sin", "sqrt", "tan", "tenths", "thirds", "thousands", "twice",
];

pub fn denies(text: &str) -> bool {
    says(text, DENYING) || text.contains("n't") || text.contains("n’t")
}

/// Whether words that lead up to a value leave it as the answer.
pub fn asserts(lead: &str) -> bool {
    !denies(lead) && !says(lead, HEDGING) && !says(lead, &["incorrect", "mistake", "wrong"])
}

/// What follows the only copula of a sentence, if the words before it assert that.
pub fn complement(sentence: &str) -> Option<&str> {
    let mut at = 0;
    let mut copulas = sentence.split_inclusive(' ').filter_map(|word| {
        at += word.len();
        among(word.trim_end_matches([' ', ':']), COPULAS).then_some(at)
    });
    let (lead, value) = sentence.split_at(copulas.next()?);
    (copulas.next().is_none() && asserts(lead)).then_some(value)
}

/// The end of the text, from the start of its last sentence or line.
pub fn last_sentence(text: &str) -> &str {
    let near = &text[text.floor_char_boundary(text.len().saturating_sub(200))..];
    near.rsplit('\n').next().and_then(|line| line.rsplit(". ").next()).unwrap_or(near)
}

/// The text with each of the replacements made, in order.
pub fn replaced<'a>(text: &str, pairs: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
    let replace =
        |text: String, (from, to)| if text.contains(from) { text.replace(from, to) } else { text };
    pairs.into_iter().fold(text.to_owned(), replace)
}
