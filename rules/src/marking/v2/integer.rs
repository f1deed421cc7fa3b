//! One whole number, with its unit or in its sentence, that is not part of an expression.

use super::foreign;
use super::text::plain_letter;
use super::words::{COPULAS, OPERATING, UNITS, asserts, complement, replaced};
use crate::marking::v1::integer::read_between;
use crate::marking::v1::peel;
use crate::marking::v1::words::{among, doubts, recants, says, strip_suffix, words};

#[rustfmt::skip]
const SPELLED: [&str; 21] = [
    "zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven",
    "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen",
    "twenty",
];
/// After a number these are variables. The other letters may be units.
const VARIABLES: &str = "bcdeijknpqruvwxyzπθ";
/// Before a number, each of these makes it a bound, a part of something or no answer at all.
#[rustfmt::skip]
const QUALIFYING: [&str; 9] =
    ["but", "except", "factor of", "multiple of", "no", "quarter of", "step", "third of", "up to"];
/// The same after it.
const QUALIFIED: [&str; 2] = ["is too", "mod "];
/// A clause with one of these gives a reason, and not the answer.
const REASONING: &[&str] = &["although", "because", "since"];
/// In this order, each text on the left is replaced by one that version 1 passes over as a unit.
#[rustfmt::skip]
const UNIT_SPELLINGS: [(&str, &str); 10] = [
    ("$^", "^"), ("^\\circ", "°"), ("^{\\circ}", "°"), ("\\degree", "°"), ("\\mbox", "\\text"),
    ("\\text{", "\\text{ "), ("{ ,", "{,"), (" times", " ×"), ("p.m.", "pm"), (" left over", " left"),
];
const ORDINALS: &[&str] = &["nd", "rd", "st", "th"];
const DRESSING: [char; 8] = [' ', '$', '{', '}', '(', ')', '`', '_'];
const OPERATORS: [char; 9] = ['+', '-', '*', '/', '×', '·', '÷', '–', '—'];

pub fn read(written: &str) -> Option<String> {
    // Peeling would take a factorial for an exclamation.
    if ["!$", "!}", "!\\)"].iter().any(|it| written.replace("\\!", "").contains(it)) {
        return None;
    }
    // An accent would cut a word in two, and "dólares" would begin with the variable d.
    let unaccented = |c: char| if c.is_ascii() { c } else { plain_letter(c) };
    let value = String::from_iter(peel::bare(written).chars().map(unaccented));
    let value = without_unit_signs(&without_zero_cents(value));
    let value = value.split_once("\\pmod").map_or(&*value, |(residue, _)| residue);
    let spelled = || SPELLED.iter().position(|word| word.eq_ignore_ascii_case(value));
    let parts: [fn(&str) -> Option<&str>; 5] =
        [after_working, |whole| Some(whole), plain_complement, before_phrase, before_gap];
    let number = parts.iter().find_map(|part| read_between(part(value)?, stands_alone));
    number.or_else(|| Some(spelled()?.to_string()))
}

/// The end of "Dividing by 11, we get 8".
fn after_working(value: &str) -> Option<&str> {
    let (lead, result) = value.rsplit_once(", we ").or(value.rsplit_once(", so "))?;
    (asserts(lead) && !doubts(result) && !value.starts_with(|c: char| c.is_ascii_digit()))
        .then_some(result)
}

/// The end of "The root of 144 is 12".
fn plain_complement(value: &str) -> Option<&str> {
    complement(value).filter(|it| asserts(it) && !says(it, &["and"]))
}

/// The start of "60 minutes in 1 hour", and of "5 cousins: 2 boys and 3 girls".
fn before_phrase(value: &str) -> Option<&str> {
    let links = [" in ", " for ", " per ", " than ", ": "];
    let cuts = links.iter().filter_map(|link| Some((link, value.split_once(link)?)));
    let (link, (head, phrase)) = cuts.min_by_key(|(_, (head, _))| head.len())?;
    let is_aside = match *link {
        " than " => phrase.len() > 1 && !phrase.contains(|c: char| c.is_ascii_digit()),
        ": " => phrase.contains(" and ") || phrase.contains(" + "),
        _ => !phrase.contains([',', '=']) && !says(phrase, &["and", "is", "are"]),
    };
    let has_unit = head.ends_with(|c: char| c.is_ascii_alphabetic());
    (has_unit && is_aside && asserts(phrase) && !doubts(phrase)).then_some(head)
}

/// Some logs and servers turn line breaks into spaces, so two spaces may end the line.
fn before_gap(value: &str) -> Option<&str> {
    let (line, more) = value.split_once("  ")?;
    let opening = words(more).next().filter(|it| it.starts_with(|c: char| c.is_ascii_uppercase()));
    (asserts(opening?) && !recants(more)).then_some(line)
}

/// "18 €" for "18,00 €".
fn without_zero_cents(value: String) -> String {
    let is_cents = |(whole, rest): &(&str, &str)| {
        !whole.contains(['.', ',']) && !rest.starts_with(|c: char| c.is_ascii_digit())
    };
    value.split_once(",00").filter(is_cents).map(|it| [it.0, it.1].concat()).unwrap_or(value)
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
        if c.is_ascii_digit() && (among(glued(), UNITS) || among(glued(), ORDINALS)) {
            plain.push(' ');
        }
    }
    plain
}

fn ends_in_unit(text: &str) -> bool {
    let mut last = text.strip_suffix('}').unwrap_or(text).chars().rev();
    match (last.next(), last.next()) {
        (Some('m' | 'м' | 's'), _) => true,
        (Some(last), Some(before)) => is_letter(last) && is_letter(before),
        _ => false,
    }
}

/// Whether the text on each side of a number's digits leaves the number as the answer.
fn stands_alone(before: &str, after: &str) -> bool {
    let (before, after) = (before.replace("**", ""), after.replace("**", ""));
    if is_aside(&before, &after) || foreign::alters(&before, &after) {
        return false;
    }
    // In "ab + 14" and "total – 14" the mark is no sign.
    let is_spaced = before.ends_with(' ');
    let (before, after) = (before.trim_end_matches(DRESSING), after.trim_start_matches(DRESSING));
    let follows_operand = match before.strip_suffix(OPERATORS) {
        Some(operand) if is_spaced && operand.trim_end().ends_with(is_letter) => true,
        operand => {
            let operand = operand.or(before.strip_suffix("minus"));
            operand.is_some_and(|it| lone_letter(it.chars().rev()).is_some())
        }
    };
    let operand = after.strip_prefix(OPERATORS).or(after.strip_prefix("minus")).unwrap_or(after);
    let has_operand = lone_letter(operand.chars()).is_some_and(|c| VARIABLES.contains(c));
    let neighbours = [words(before.trim_end_matches(" of")).last(), words(after).next()];
    let is_qualified =
        |it: &&str| strip_suffix(before, it).is_some_and(|it| !it.ends_with(is_letter));
    !follows_operand
        && !has_operand
        && !neighbours.into_iter().flatten().any(|word| among(word, OPERATING))
        && !before.contains("n't")
        && !QUALIFYING.iter().any(is_qualified)
        && !QUALIFIED.iter().any(|word| after.starts_with(word))
}

/// As in "Impossible, since 18 is even" and "Unknown (18 is a guess)".
fn is_aside(before: &str, after: &str) -> bool {
    let opens_remark = before.strip_suffix(" (").is_some_and(|head| head.ends_with(is_letter));
    let remark = after.split(')').next().unwrap_or(after);
    says(before.rsplit([',', '.']).next().unwrap_or(before), REASONING)
        || opens_remark && says(remark, COPULAS)
}

fn is_letter(c: char) -> bool {
    c.is_ascii_alphabetic() || ('а'..='я').contains(&c) || VARIABLES.contains(c)
}

/// The first of the characters after any spaces, if it is a word of one letter.
fn lone_letter(mut chars: impl Iterator<Item = char>) -> Option<char> {
    let letter = chars.find(|c| *c != ' ').filter(|c| is_letter(*c));
    letter.filter(|_| chars.next().is_none_or(|c| !is_letter(c) && c != '\''))
}
