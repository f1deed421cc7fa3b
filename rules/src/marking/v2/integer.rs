//! One whole number, with its unit or in its sentence, that is not part of an expression.

use super::words::{OPERATING, UNITS, asserts, complement, replaced};
use crate::marking::v1::integer::read_between;
use crate::marking::v1::peel;
use crate::marking::v1::words::{among, doubts, says, words};

#[rustfmt::skip]
const SPELLED: [&str; 21] = [
    "zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven",
    "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen",
    "twenty",
];
/// After a number these are variables. The other letters may be units.
const VARIABLES: &str = "bcdeijknpqruvwxyzπθ";
/// "Not", and the words for thousands and millions, in other languages.
const FOREIGN_BEFORE: [&str; 5] = [" не", "不是", " nicht", " pas", " no es"];
const FOREIGN_AFTER: [&str; 6] = ["тыс", "млн", "миллион", "万", "亿", "億"];
/// In this order, each text on the left is replaced by one that version 1 passes over as a unit.
#[rustfmt::skip]
const UNIT_SPELLINGS: [(&str, &str); 8] = [
    ("^\\circ", "°"), ("^{\\circ}", "°"), ("\\degree", "°"), ("\\mbox", "\\text"),
    ("\\text{", "\\text{ "), ("{ ,", "{,"), (" times", " ×"), ("p.m.", "pm"),
];
const DRESSING: [char; 8] = [' ', '$', '{', '}', '(', ')', '`', '_'];

pub fn read(value: &str) -> Option<String> {
    let value = without_unit_signs(&peel::bare(value));
    let number = |text: &str| read_between(text, stands_alone);
    // As in "60 minutes in 1 hour".
    let before_phrase = || {
        let cuts = [" in ", " for ", " per "].iter().filter_map(|word| value.split_once(word));
        let (head, phrase) = cuts.min_by_key(|(head, _)| head.len())?;
        let is_plain = asserts(phrase) && !doubts(phrase) && !phrase.contains([',', '=']);
        let has_unit = head.ends_with(|c: char| c.is_ascii_alphabetic());
        number(head).filter(|_| has_unit && is_plain && !says(phrase, &["and", "is", "are"]))
    };
    let spelled = || SPELLED.iter().position(|word| word.eq_ignore_ascii_case(&value));
    number(&value)
        .or_else(|| number(complement(&value)?))
        .or_else(before_phrase)
        // Some logs and servers turn line breaks into spaces.
        .or_else(|| number(&value.contains("  ").then(|| value.replacen("  ", ". ", 1))?))
        .or_else(|| Some(spelled()?.to_string()))
}

/// Without the powers of units, and with a space before a unit.
fn without_unit_signs(value: &str) -> String {
    let value = replaced(value, UNIT_SPELLINGS);
    let mut plain = String::new();
    let mut rest = &*value;
    while let Some(c) = rest.chars().next() {
        let powers = ["^2", "^3", "^{2}", "^{3}", "²", "³"];
        let after_power = powers.iter().find_map(|power| rest.strip_prefix(power));
        if let Some(after) = after_power.filter(|_| ends_in_unit(&plain)) {
            rest = after;
            continue;
        }
        plain.push(c);
        rest = &rest[c.len_utf8()..];
        let glued = || rest.split(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or(rest);
        if c.is_ascii_digit() && among(glued(), UNITS) {
            plain.push(' ');
        }
    }
    plain
}

fn ends_in_unit(text: &str) -> bool {
    let mut last = text.strip_suffix('}').unwrap_or(text).chars().rev();
    let is_letter = |c: char| c.is_ascii_alphabetic() || ('а'..='я').contains(&c);
    match (last.next(), last.next()) {
        (Some('m' | 'м' | 's'), _) => true,
        (Some(last), Some(before)) => is_letter(last) && is_letter(before),
        _ => false,
    }
}

/// Whether the text on each side of a number's digits leaves the number as the answer.
fn stands_alone(before: &str, after: &str) -> bool {
    let (before, after) = (before.replace("**", ""), after.replace("**", ""));
    let (before, after) = (before.trim_end_matches(DRESSING), after.trim_start_matches(DRESSING));
    let operand = before.strip_suffix(['+', '-', '*', '/', '×', '·', '÷']);
    let operand = operand.or(before.strip_suffix("minus"));
    let follows_operand = operand.is_some_and(|it| lone_letter(it.chars().rev()).is_some());
    let operand =
        after.strip_prefix(['-', '*', '/', '×', '·', '÷']).or(after.strip_prefix("minus"));
    let has_operand =
        lone_letter(operand.unwrap_or(after).chars()).is_some_and(|c| VARIABLES.contains(c));
    let neighbours = [words(before.trim_end_matches(" of")).last(), words(after).next()];
    let spaced = format!(" {before}");
    !follows_operand
        && !has_operand
        && !neighbours.into_iter().flatten().any(|word| among(word, OPERATING))
        && !before.contains("n't")
        && !FOREIGN_BEFORE.iter().any(|word| spaced.ends_with(word))
        && !FOREIGN_AFTER.iter().any(|word| after.starts_with(word))
}

/// The first of the characters after any spaces, if it is a word of one letter.
fn lone_letter(mut chars: impl Iterator<Item = char>) -> Option<char> {
    let is_letter = |c: &char| c.is_ascii_alphabetic() || VARIABLES.contains(*c);
    let letter = chars.find(|c| *c != ' ').filter(is_letter);
    letter.filter(|_| chars.next().is_none_or(|c| !is_letter(&c) && c != '\''))
}
