//! A hand-written set as `generator.tar` stores it, version 1. Frozen.
//!
//! Each row is one line of JSON, `[question, {"kind": ..., "answer": ...}]`, ended by a line feed.
//! The paper's nth question from the set is the nth row.

use exam_format::Key;

/// A question, without its answer-format line, and the right answer.
pub type Row = (String, Key);

pub fn write(rows: &[Row]) -> Vec<u8> {
    let mut stored = Vec::new();
    for row in rows {
        serde_json::to_writer(&mut stored, row).expect("a row has only string keys");
        stored.push(b'\n');
    }
    stored
}

pub fn read(stored: &[u8]) -> Result<Vec<Row>, String> {
    let row = |(index, line): (usize, &[u8])| {
        let row: Row =
            serde_json::from_slice(line).map_err(|_| format!("row {} is malformed", index + 1))?;
        check(&row).map_err(|fault| format!("row {}: {fault}", index + 1))?;
        Ok(row)
    };
    stored.split_inclusive(|&byte| byte == b'\n').enumerate().map(row).collect()
}

/// Refuses a row that no reply could get right, or that any reply would.
pub fn check((question, key): &Row) -> Result<(), &'static str> {
    let is_line = |text: &String| !text.is_empty() && !text.contains(['\n', '\r']);
    match key {
        _ if question.is_empty() => Err("the prompt is empty"),
        Key::Integer(text) if !is_integer(text) => Err("the answer is not an integer"),
        Key::String(text) if !is_line(text) => Err("the answer must be one line of text"),
        Key::List(items) if items.is_empty() => Err("the list is empty"),
        Key::List(items) if !items.iter().all(|item| is_line(item) && !item.contains(',')) => {
            Err("each item of a list must be one line of text with no comma")
        }
        Key::Javascript { function, .. } if !is_identifier(function) => {
            Err("`function` must be the function's name alone, such as sumOfSquares")
        }
        Key::Javascript { cases, .. } if cases.is_empty() => Err("`cases` is empty"),
        _ => Ok(()),
    }
}

fn is_integer(text: &str) -> bool {
    let digits = text.strip_prefix('-').unwrap_or(text).as_bytes();
    text == "0" || matches!(digits, [b'1'..=b'9', rest @ ..] if rest.iter().all(u8::is_ascii_digit))
}

fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '$')
}
