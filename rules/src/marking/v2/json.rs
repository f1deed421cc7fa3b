//! One JSON value, which may take many lines.

use serde_json::{Deserializer, Map, Value};

use crate::marking::v1::label::{is_filler, split_line};
use crate::marking::v1::peel;
use crate::marking::v1::words::{HEDGING, doubts, is_plain_prose, says, words};

/// Only so many lines that open a value are tried.
const MOST_TRIES: usize = 64;
/// Up to here a double holds every whole number.
const EXACT: f64 = (1_u64 << 53) as f64;

/// The value that starts on the line, in any marks, if the rest of its last line offers no other.
pub fn read(line: &str, more: &str) -> Option<Value> {
    let unfenced = line.trim_start_matches(['`', '*']);
    let whole = format!("{}\n{more}", unfenced.strip_prefix("json").unwrap_or(unfenced));
    let value = first(&whole).filter(|(_, after)| {
        let remark = split_line(after).0.trim_start_matches(['`', '*', '.', ' ']);
        let is_prose = after.starts_with(['.', '`', '*', ' ']) && words(remark).nth(1).is_some();
        remark.trim().is_empty() || is_prose && !doubts(remark) && !remark.contains(is_json)
    });
    let peeled = || peel::layers(line).iter().find_map(|it| serde_json::from_str(it).ok());
    value.map(|(value, _)| value).or_else(peeled).map(canonical)
}

fn is_json(c: char) -> bool {
    c.is_ascii_digit() || "{[\"".contains(c)
}

/// In a reply with no label: the whole of it, or the last object or array that starts a line
/// or follows a plain lead-in and its colon.
pub fn last(text: &str) -> Option<&str> {
    let mut lines = text.lines().filter(|line| !is_filler(line));
    if let (Some(only), None) = (lines.next(), lines.next())
        && read(only, "").is_some()
    {
        return Some(only);
    }
    let (mut found, mut rest) = (None, text);
    for _ in 0..MOST_TRIES {
        let Some(gap) = before_opening(rest) else { return found };
        let opening = &rest[gap.len()..];
        let Some((_, after)) = first(opening) else {
            // What lies inside a broken value is no value of its own.
            (found, rest) = (None, opening.split_once("\n\n").map_or("", |(_, rest)| rest));
            continue;
        };
        let is_bare = gap.lines().all(is_filler);
        if found.is_some() && (is_bare || says(gap, HEDGING)) {
            return None;
        }
        (found, rest) = (Some(&opening[..opening.len() - after.len()]), after);
    }
    None
}

fn before_opening(text: &str) -> Option<&str> {
    let starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1));
    let opening = |at: usize| {
        let lead_in = split_line(&text[at..]).0.split_once(": ").filter(|it| is_plain_prose(it.0));
        let at = at + lead_in.map_or(0, |(lead, _)| lead.len() + ": ".len());
        text[at..].starts_with(['{', '[']).then(|| &text[..at])
    };
    starts.into_iter().find_map(opening)
}

/// The text or whole number under "answer", in a reply that is one object.
pub fn answer_member(reply: &str) -> Option<String> {
    let unfenced = reply.trim().trim_matches('`');
    let object = unfenced.strip_prefix("json").unwrap_or(unfenced);
    match serde_json::from_str::<Map<_, _>>(object).ok()?.remove("answer")? {
        Value::String(text) => Some(text),
        other => other.as_i64().map(|number| number.to_string()),
    }
}

/// The value that starts the text, and what follows it.
fn first(text: &str) -> Option<(Value, &str)> {
    let mut values = Deserializer::from_str(text).into_iter();
    let value = values.next()?.ok()?;
    Some((value, &text[values.byte_offset()..]))
}

/// With members in order, and `1.0` as `1`.
pub fn canonical(value: Value) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(canonical).collect(),
        Value::Object(mut members) => {
            members.sort_keys();
            members.into_iter().map(|(name, value)| (name, canonical(value))).collect()
        }
        _ => match value.as_f64() {
            Some(number) if number.fract() == 0.0 && number.abs() < EXACT => (number as i64).into(),
            _ => value,
        },
    }
}
