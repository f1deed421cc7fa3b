//! Reads the items of a list, in the order written.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};

use super::label::{LINE_BYTES, is_filler};
use super::peel::{self, bare, enclosed, fold};
use super::words::{doubts, words};

/// The first of these that a list holds is what divides it.
#[rustfmt::skip]
const SEPARATORS: [&str; 19] = [
    "\n", ",", "，", "、", ";", "→", "⟶", "⇒", "\\rightarrow", "\\Rightarrow", "\\to ", "-->", "->",
    "=>", " > ", " < ", " | ", " - ", " – ",
];

/// `expected` says only which characters an item may hold. Any other may be stripped as markup.
pub fn read(value: &str, more: &str, expected: &[String]) -> Vec<String> {
    let holds = |c| expected.iter().any(|item| item.contains(c));
    let [spaces, colons, underscores, brackets, stars] = [' ', ':', '_', '(', '*'].map(holds);
    let [value, more] = [value, &more[..more.floor_char_boundary(LINE_BYTES)]]
        .map(|text| if stars { text.to_owned() } else { text.replace("**", "") });
    let value = match value.split_once(": ") {
        // As in "From left to right: Ana, Ben", but not "Ana: 12, Ben: 7".
        Some((lead_in, list))
            if lead_in.bytes().all(|b| b.is_ascii_alphabetic() || b == b' ')
                && !(colons
                    || doubts(lead_in)
                    || starts_with_digit(list) && list.contains(": ")) =>
        {
            list
        }
        _ => peel::after_lead_in(&value).filter(|_| !spaces).unwrap_or(&value),
    };
    let undress = |item: String| {
        let may_be_item = if item.ends_with(')') { brackets } else { spaces };
        let item = annotated(&item)
            .filter(|(_, note)| !may_be_item && !doubts(note))
            .map(|(item, _)| bare(item))
            .unwrap_or(item);
        if underscores { item } else { item.trim_matches('_').to_owned() }
    };
    let items = split(&gather(value, &more), !spaces && expected.len() != 1);
    if renumbered(&items) { items } else { items.into_iter().map(undress).collect() }
}

/// An item and the note on it, as in `Ana (seat 1)` or `Ana – 12 points`.
fn annotated(item: &str) -> Option<(&str, &str)> {
    let bracketed = item.strip_suffix(')').and_then(|item| {
        item.split_once(" (").or(item.split_once('(').filter(|(_, note)| starts_with_digit(note)))
    });
    let figure =
        || [": ", " - ", " – ", " — ", " = "].iter().find_map(|mark| item.split_once(mark));
    bracketed.or_else(|| figure().filter(|(_, note)| starts_with_digit(note)))
}

fn starts_with_digit(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit())
}

/// Whether the items' notes give another order than the written one: `Ana (2), Ben (1), Cy (3)`.
fn renumbered(items: &[String]) -> bool {
    let place = |item: &String| words(annotated(item)?.1).last()?.parse::<usize>().ok();
    let Some(mut places) = items.iter().map(place).collect::<Option<Vec<_>>>() else {
        return false;
    };
    let in_order = places.is_sorted() || places.iter().rev().is_sorted();
    places.sort_unstable();
    !in_order && places.into_iter().eq(1..=items.len())
}

pub fn equal(given: &[String], expected: &[String]) -> bool {
    let matches = |expected: &[String]| {
        let twins = LazyCell::new(|| twins(expected));
        let has_twin = |item: &str| twins.contains(&item.to_ascii_lowercase());
        given.len() == expected.len()
            && given.iter().zip(expected).all(|(a, b)| same(a, b, has_twin))
    };
    // An item may itself hold a comma or a quote. Then both lists are cut in the same way.
    matches(expected) || matches(&read(&expected.join(", "), "", expected))
}

/// The case of a plain word is ignored, unless it is what tells two items apart.
fn same(given: &str, item: &str, has_twin: impl Fn(&str) -> bool) -> bool {
    let is_word = |word: &str| {
        word.bytes().all(|b| b.is_ascii_alphabetic())
            && word.bytes().skip(1).all(|b| b.is_ascii_lowercase())
    };
    fold(given) == fold(item)
        || given.eq_ignore_ascii_case(item)
            && item.len() > 1
            && item.split(' ').all(is_word)
            && !has_twin(item)
}

/// In lower case, the items that the list has in more than one spelling.
fn twins<'a>(items: &'a [String]) -> HashSet<String> {
    let mut first = HashMap::new();
    let is_twin =
        |item: &&'a String| *first.entry(item.to_ascii_lowercase()).or_insert(*item) != *item;
    items.iter().filter(is_twin).map(|item| item.to_ascii_lowercase()).collect()
}

/// The value with the lines that continue it.
fn gather(value: &str, more: &str) -> String {
    let mut list = value.to_owned();
    let marked = unmark(value).is_some();
    let one_word = !value.contains([' ', ',', ';', '>', '→']);
    for line in more.lines().map(str::trim) {
        if marked && line.is_empty() {
            continue;
        }
        if is_filler(line) {
            break;
        } else if marked && unmark(line).is_some() {
            list.truncate(list.trim_end_matches(',').len());
            list.push('\n');
        } else if list.ends_with([',', '[']) || line == "]" {
            list.push(' ');
        } else if one_word
            && !line.contains(' ')
            && line.contains(|c: char| c.is_ascii_alphanumeric())
        {
            list.push('\n');
        } else {
            break;
        }
        list.push_str(line);
    }
    list
}

fn split(text: &str, spaces_divide: bool) -> Vec<String> {
    let lone_bullet = text.strip_prefix("- ").filter(|text| !text.contains('\n'));
    let mut text = bare(lone_bullet.unwrap_or(text));
    if let Some(head) = peel::before_remark(&text).filter(|_| unmark(&text).is_none()) {
        // With more brackets inside it, the remark belongs to the first item alone.
        if !text[head.len()..].contains("),") {
            text = bare(head);
        }
    }
    let brackets = [('[', ']'), ('(', ')'), ('{', '}')];
    let inner = brackets.iter().find_map(|&(open, close)| enclosed(&text, open, close));
    let text = inner.unwrap_or(&text).replace("\\,", " ").replace("\\;", " ").replace("\\ ", " ");
    let text = text.trim().trim_end_matches(',');
    if text.is_empty() {
        return Vec::new();
    }

    let separator = SEPARATORS.iter().find(|separator| text.contains(**separator));
    let mut pieces: Vec<_> = match separator {
        Some(separator) => text.split(separator).map(str::trim).collect(),
        None => split_numbered(text),
    };
    let last = pieces.pop().unwrap_or_default();
    let joined =
        ["and then ", "and finally ", "and ", "& "].iter().find_map(|and| last.strip_prefix(and));
    match (joined, last.split_once(" and ").or(last.split_once(" & "))) {
        (Some(last), _) if !pieces.is_empty() => pieces.push(last),
        (_, Some((first, second))) => pieces.extend([first, second]),
        _ if pieces.is_empty() && spaces_divide => pieces.extend(last.split_whitespace()),
        _ => pieces.push(last),
    }
    let undressed: Vec<_> =
        pieces.iter().map(|piece| bare(piece.strip_prefix("then ").unwrap_or(piece))).collect();
    let in_order = |(at, item): (usize, &String)| {
        unmark(item)
            .filter(|(number, _)| number.is_none_or(|n| n == at + 1))
            .map(|(_, item)| bare(item))
    };
    undressed.iter().enumerate().map(in_order).collect::<Option<_>>().unwrap_or(undressed)
}

/// `1. Ana 2. Ben`, cut before each number.
fn split_numbered(mut text: &str) -> Vec<&str> {
    let mut pieces = Vec::new();
    if let Some(mark) = [". ", ") "].iter().find(|mark| text.starts_with(&format!("1{mark}"))) {
        while let Some(at) = text.find(&format!(" {}{mark}", pieces.len() + 2)) {
            pieces.push(&text[..at]);
            text = &text[at + 1..];
        }
    }
    pieces.push(text);
    pieces
}

/// The item after a bullet, or after a number as in `2.`, `(2)` or `Seat 2:`.
fn unmark(line: &str) -> Option<(Option<usize>, &str)> {
    if let Some(item) = ["- ", "* ", "+ ", "• "].iter().find_map(|bullet| line.strip_prefix(bullet))
    {
        return Some(unmark_number(item).unwrap_or((None, item)));
    }
    unmark_number(line)
}

fn unmark_number(line: &str) -> Option<(Option<usize>, &str)> {
    let (mark, item) = line.split_once([':', '.', ')', '-'])?;
    // `2.5` is a number, and `2.Ben` an item.
    let item = item
        .strip_prefix(' ')
        .or(item.starts_with(|c: char| c.is_ascii_uppercase()).then_some(item))?;
    let number = match mark.split_once(' ') {
        Some((noun, number)) if noun.bytes().all(|b| b.is_ascii_alphabetic()) => number,
        _ => mark.trim_start_matches('(').trim_end(),
    };
    Some((Some(number.parse().ok()?), item))
}
