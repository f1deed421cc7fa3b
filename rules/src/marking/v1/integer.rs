//! Reads one whole number, of any length, from a value.

use super::peel::{self, STYLES};
use super::words::{HEDGING, among, doubts, says, words};

/// With one of these beside it, the digits are not the number that is meant.
#[rustfmt::skip]
pub const ALTERING: &[&str] = &[
    "about", "above", "almost", "approx", "approximately", "around", "below", "billion", "cannot",
    "cubed", "dozen", "factorial", "half", "hundred", "isn", "k", "least", "million", "most",
    "nearly", "never", "not", "or", "over", "plus", "roughly", "squared", "than", "thousand",
    "times", "trillion", "under", "incorrect", "wrong",
];
const DRESSING: [char; 15] =
    [' ', '*', '_', '`', '$', '"', '\'', '{', '}', '(', ')', '[', ']', '€', '£'];

/// A test of the text before a number's digits, and of the text after them.
pub type Sides = fn(&str, &str) -> bool;

/// Decimal digits with no leading zero, after `-` if below zero.
pub fn read(value: &str) -> Option<String> {
    read_between(value, |_, _| true)
}

/// The same, for a number that also passes the test.
pub fn read_between(value: &str, sides: Sides) -> Option<String> {
    let value = plain(&peel::bare(value));
    let clause = || {
        value
            .split_once(", ")
            .filter(|(_, remark)| remark.starts_with(|c: char| c.is_ascii_alphabetic()))
    };
    // As in "After all 4 steps, the number is 4821".
    let leads_in = |head: &str| {
        let opening = words(head).next();
        opening.is_some_and(|word| among(word, &["after", "applying", "following", "with"]))
    };
    if let Some((_, rest)) = clause().filter(|(head, _)| leads_in(head) && !doubts(head)) {
        return equation(rest, sides);
    }
    if let Some((head, remark)) = peel::split_remark(&value).or_else(clause)
        && let Some(number) = equation(head, sides)
    {
        let doubts = doubts(remark);
        let offers_another = match alone(remark, |_, _| true) {
            Some(other) if words(remark).all(|word| word.parse::<u128>().is_ok()) => {
                other != number
            }
            Some(other) => other != number && doubts,
            None => doubts && remark.contains(|c: char| c.is_ascii_digit()),
        };
        return (!offers_another).then_some(number);
    }
    equation(&value, sides)
}

/// With ASCII digits, and without LaTeX's styles and spaces.
fn plain(value: &str) -> String {
    let narrow = |c| char::from_digit(u32::from(c).wrapping_sub('０'.into()), 10).unwrap_or(c);
    let mut value: String = peel::fold(value).chars().map(narrow).collect();
    // A tilde in front means "about" or strikes the value out; elsewhere it is LaTeX's space.
    if value.contains(['\\', '{', '~']) && !value.starts_with('~') {
        let dropped =
            STYLES.into_iter().chain(["\\displaystyle", "\\!", "\\(", "\\)", "\\[", "\\]"]);
        let spaces = ["\\,", "\\;", "\\:", "\\ ", "\\quad", "~"].map(|space| (space, " "));
        let commas = [("{,}", ","), (",\\,", ","), ("\\$", "$"), ("\\%", "%")];
        for (from, to) in commas.into_iter().chain(spaces).chain(dropped.map(|from| (from, ""))) {
            value = value.replace(from, to);
        }
    }
    value
}

/// A number, or one side of an equation that is a number.
fn equation(text: &str, sides: Sides) -> Option<String> {
    let Some((left, right)) = text.rsplit_once('=') else { return alone(text, sides) };
    if says(text, HEDGING) || left.contains([';', '!', '<', '>']) || left.contains(", ") {
        return None;
    }
    alone(right, sides).or_else(|| alone(left, sides))
}

/// The only number in the text, among nothing but words that leave it as it is.
fn alone(text: &str, sides: Sides) -> Option<String> {
    let is_digit = |c: char| c.is_ascii_digit();
    let (first, last) = (text.find(is_digit)?, text.rfind(is_digit)?);
    let (before, after) = (&text[..first], &text[last + 1..]);
    if !sides(before, after) {
        return None;
    }
    let glued = |c: char| c.is_ascii_alphabetic();
    if before.ends_with(glued) || before.ends_with(['.', ',']) || after.starts_with(glued) {
        return None;
    }
    let before = before.trim_end_matches(DRESSING);
    let signed = before.strip_suffix(['-', '‒', '–', '—', '﹣', '－']);
    let before = signed.or(before.strip_suffix('+')).unwrap_or(before);
    let harmless = |c: char| match c {
        '±' | '≈' | '≠' | '≤' | '≥' | '√' | '²' | '³' | '¼'..='¾' | '⁰'..='⁹' => {
            false
        }
        '.' | ',' | ';' | ':' | '%' | '!' | '?' | '/' | '-' => true,
        _ => !c.is_ascii() || c.is_ascii_alphabetic() || DRESSING.contains(&c),
    };
    if [before, after].iter().any(|side| !side.chars().all(harmless) || says(side, ALTERING))
        || before.ends_with(['-', '/'])
    {
        return None;
    }
    let digits = ungroup(&text[first..=last])?;
    let negative = signed.is_some() || says(before, &["minus", "negative"]);
    Some(match digits.trim_start_matches('0') {
        "" => "0".to_owned(),
        digits if negative => format!("-{digits}"),
        digits => digits.to_owned(),
    })
}

/// Digits grouped in threes or in the Indian way, with a fraction of zeros at most.
fn ungroup(number: &str) -> Option<String> {
    let whole = match number.split_once('.') {
        Some((whole, fraction)) if !fraction.contains('.') => {
            fraction.bytes().all(|digit| digit == b'0').then_some(whole)?
        }
        _ => number,
    };
    let Some(separator) = whole.chars().find(|c| !c.is_ascii_digit()) else {
        return Some(whole.to_owned());
    };
    let sizes: Vec<_> = whole.split(separator).map(str::len).collect();
    let [1..=3, middle @ .., 3] = &sizes[..] else { return None };
    let all = |size| middle.iter().all(|group| *group == size);
    let digits = whole.replace(separator, "");
    let valid = ", _'.".contains(separator) && (all(3) || separator == ',' && all(2));
    (valid && digits.bytes().all(|digit| digit.is_ascii_digit())).then_some(digits)
}
