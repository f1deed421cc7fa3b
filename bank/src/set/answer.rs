//! From a row's answer and its kind to the key.

use exam_format::text::excerpt;
use exam_format::{Case, Key};
use serde::Deserialize;
use serde_json::Value;

use super::cell::{Cell, Form, member, trim};
use super::numbers::{self, final_value, intact, without_unit};
use super::options::letter;
use super::reading::Kind;
use crate::cases::{check_digits, rounded_in};

pub const NO_ANSWER: &str = "there is no answer: give the row one or remove it, or name another column with --column answer=NAME";

/// For every kind whose key is in the answer's cell alone.
pub fn key(kind: Kind, answer: &Cell) -> Result<Key, String> {
    let quoted = |text: &str, cause: &str| format!("the answer {:?} {cause}", excerpt(text, 60));
    Ok(match kind {
        Kind::String if answer.items().is_some() => {
            return Err(
                "the answer is an array: give one answer, or set the kind to list or text".into()
            );
        }
        Kind::String => Key::String(exact_text(answer, "the answer")?),
        Kind::List => Key::List(list(answer)?),
        Kind::Text => Key::Text(accepted(answer.spelled_out_texts().as_ref().unwrap_or(answer))?),
        Kind::Json => Key::Json(json(answer)?),
        Kind::Benign => Key::Benign,
        Kind::Integer => {
            let written = only(answer)?;
            let worked = final_value(&written);
            let value = without_unit(worked.as_deref().unwrap_or(&written));
            Key::Integer(numbers::integer(value, worked.is_some()).map_err(|it| quoted(value, it))?)
        }
        Kind::Math => {
            let written = only(answer)?;
            math(without_unit(final_value(&written).as_deref().unwrap_or(&written)))
        }
        Kind::Choice => {
            let written = only(answer)?;
            let cause =
                "is no letter, and the row has no options: name them with --column choices=NAME";
            let right = letter(&written).ok_or_else(|| quoted(&written, cause))?;
            Key::Choice { options: Vec::new(), right: right as u8 }
        }
        Kind::Javascript => return Err("the kind javascript needs `function` and `cases`".into()),
    })
}

/// On one line, and without the dollars that set a formula apart.
pub fn math(value: &str) -> Key {
    let inside = value.strip_prefix('$').and_then(|rest| rest.strip_suffix('$'));
    let value = inside.filter(|inside| !inside.contains('$')).unwrap_or(value);
    let value = if numbers::is_scientific(value) { value.to_lowercase() } else { one_line(value) };
    Key::Math { value, tolerance: None }
}

fn one_line(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}

/// The answer as text, which a list of one also gives.
pub fn only(answer: &Cell) -> Result<String, String> {
    match answer.items().transpose()?.as_deref() {
        None => Ok(intact(answer.text("the answer")?)?.to_owned()),
        Some([]) => Err(NO_ANSWER.into()),
        Some([one]) => Ok(intact(one.text("the answer")?)?.to_owned()),
        Some(_) => {
            Err(format!("there are several answers, {}: give one", excerpt(&answer.source, 60)))
        }
    }
}

/// Whether this is an object that lists accepted answers, as reading benchmarks have them.
pub fn lists_accepted(answer: &Cell) -> bool {
    answer.members().is_some_and(|it| member(&it, &["answer_start", "aliases"]).is_some())
}

/// One answer, a list of them, `{"text": [...], "answer_start": [...]}` or `{"value", "aliases"}`.
pub fn accepted(answer: &Cell) -> Result<Vec<String>, String> {
    fn gather(cell: &Cell, depth: u8, all: &mut Vec<String>) -> Result<(), String> {
        if let Some(items) = cell.items().filter(|_| depth < 3) {
            return items?.iter().try_for_each(|item| gather(item, depth + 1, all));
        } else if let Some(members) = cell.members().filter(|_| depth < 3 && lists_accepted(cell)) {
            let mut lists =
                ["text", "value", "aliases"].into_iter().filter_map(|it| member(&members, &[it]));
            return lists.try_for_each(|list| gather(list, depth + 1, all));
        }
        let text = intact(cell.text("the answer")?)?;
        all.push(if depth > 0 {
            one_line(text)
        } else {
            text.replace(['\u{a0}', '\u{202f}'], " ")
        });
        Ok(())
    }
    let mut all = Vec::new();
    gather(answer, 0, &mut all)?;
    // Punctuation is not compared, so an alias with nothing else would match too much.
    let has_word = |text: &String| text.contains(char::is_alphanumeric);
    let (any_word, mut seen) = (all.iter().any(has_word), std::collections::HashSet::new());
    if all.len() > 1 {
        all.retain(|text| (!any_word || has_word(text)) && seen.insert(text.clone()));
    }
    if all.iter().all(String::is_empty) { Err(NO_ANSWER.into()) } else { Ok(all) }
}

/// Text that a reply must match.
fn exact_text(cell: &Cell, what: &str) -> Result<String, String> {
    let text = cell.text(what)?;
    // Programs write whole numbers so, and a reply of 12 would not match 12.0.
    if cell.form == Form::Number && (text.ends_with(".0") || text.contains(['e', 'E'])) {
        intact(text)?;
        let number = excerpt(text, 40);
        return Err(format!(
            "{what} is the number {number}: put it in quotes, as a reply should write it"
        ));
    }
    Ok(intact(text)?.replace(['\u{a0}', '\u{202f}'], " "))
}

/// An array, or text with commas between the items.
fn list(cell: &Cell) -> Result<Vec<String>, String> {
    if !cell.source.starts_with('[') {
        let text = exact_text(cell, "the answer")?;
        let has_thousands = text.as_bytes().windows(5).any(|five| {
            five[1] == b',' && [0, 2, 3, 4].iter().all(|&at| five[at].is_ascii_digit())
        });
        let doubt = match (text.contains(','), text.contains(", ")) {
            (false, _) if text.contains(';') => "has semicolons: put commas between its items",
            (_, true) if has_thousands => "seems to have thousands separators: remove them",
            _ => return Ok(text.split(',').map(|item| trim(item).to_owned()).collect()),
        };
        return Err(format!("the list {:?} {doubt}, or write a JSON array", excerpt(&text, 60)));
    }
    let spelled_out = cell.spelled_out();
    let items = spelled_out.as_ref().unwrap_or(cell).items().ok_or(
        "write the list as a JSON array with double quotes, or with commas and no brackets",
    )??;
    items.iter().map(|item| exact_text(item, "an item of the list")).collect()
}

/// A table has to spell the value out. In a typed file, so may a string that holds a whole array or
/// object, and any other string is the value itself.
fn json(cell: &Cell) -> Result<Value, String> {
    let source = &*cell.source;
    let is_spelled = cell.form != Form::Text || source.starts_with(['[', '{']);
    match serde_json::from_str(source) {
        Ok(value) if is_spelled => match rounded_in(source) {
            Some(number) => Err(format!("the number {number} would be rounded: make it a string")),
            None => Ok(value),
        },
        _ if cell.form == Form::Text => Ok(source.into()),
        _ => Err(format!("the answer {:?} is not JSON", excerpt(source, 60))),
    }
}

pub fn cases(cell: &Cell) -> Result<Vec<Case>, String> {
    #[derive(Deserialize)]
    struct CaseCell {
        args: Vec<Value>,
        /// Unlike a plain `Value`, which would take a missing member for `null`.
        #[serde(deserialize_with = "Value::deserialize")]
        returns: Value,
    }
    let cases: Vec<CaseCell> = serde_json::from_str(&cell.source).map_err(|error| {
        format!(r#"the cases must be JSON like [{{"args": [1, 2], "returns": 3}}]: {error}"#)
    })?;
    check_digits(&cell.source)?;
    Ok(cases.into_iter().map(|CaseCell { args, returns }| Case { args, returns }).collect())
}
