//! Objects one after another, however they are spread over lines, or in an array, or in an array
//! inside one object.

use std::borrow::Cow;

use exam_format::text::excerpt;
use serde_json::value::RawValue;

use super::Lines;
use crate::set::cell::{Cell, Members, members};
use crate::set::names;
use crate::set::reading::{Reading, Role};
use crate::set::table::{ROW_BYTES, Table, too_wide};

pub fn read(text: &str, reading: &Reading) -> Result<Table, String> {
    // Files that were joined keep their byte-order marks.
    let joined = text.contains('\u{feff}').then(|| text.replace("\n\u{feff}", "\n"));
    let text = joined.as_deref().unwrap_or(text);
    let (mut table, mut lines) = (Table::default(), Lines::new(text));
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<&RawValue>().peekable();
    let mut is_first = true;
    while let Some(value) = values.next() {
        let mut value = value.map_err(|error| format!("this is not JSON Lines: {error}"))?;
        let mut shared = Members::new();
        if std::mem::take(&mut is_first) && values.peek().is_none() {
            (value, shared) = unwrap(value, reading, &mut table.remarks)?;
        }
        let mut add = |object: &RawValue| {
            let line = lines.at(object.get().as_ptr().addr() - text.as_ptr().addr());
            if object.get().len() > ROW_BYTES {
                return Err(too_wide(line));
            }
            let blame = |fault: &str| format!("line {line}: {fault}");
            let own =
                members(object.get()).filter(|members| !members.is_empty()).ok_or_else(|| {
                    blame(r#"a row must be an object like {"prompt": "2 + 2?", "answer": "4"}, of at most 1000 members"#)
                })?;
            table.start_row(line)?;
            own.iter().chain(&shared).try_for_each(|(name, value)| {
                let column = table.column(name);
                table.push(column, Cell::from_json(value).map_err(|fault| blame(&fault))?)
            })
        };
        match value.get().strip_prefix('[') {
            Some(items) => each_item(items, &mut add)?,
            None => add(value)?,
        }
    }
    Ok(table)
}

/// Goes through a valid array one item at a time, so that a huge one is refused before it is held.
fn each_item<'a>(
    mut rest: &'a str,
    add: &mut impl FnMut(&'a RawValue) -> Result<(), String>,
) -> Result<(), String> {
    loop {
        let mut items = serde_json::Deserializer::from_str(rest).into_iter::<&RawValue>();
        let Some(Ok(item)) = items.next() else { return Ok(()) };
        add(item)?;
        rest = rest[items.byte_offset()..].trim_start().trim_start_matches(',');
    }
}

/// The rows inside a wrapper, and those of its other members that belong to every question. Any
/// other value is given back.
fn unwrap<'a>(
    value: &'a RawValue,
    reading: &Reading,
    remarks: &mut Vec<String>,
) -> Result<(&'a RawValue, Members<'a>), String> {
    let outer = members(value.get()).unwrap_or_default();
    let has = |role| outer.iter().any(|(name, _)| names::role(name) == Some(role));
    let is_row = has(Role::Prompt) && (has(Role::Answer) || has(Role::Cases));
    let holds_rows = |(name, value): &(Cow<str>, &RawValue)| {
        let items = value.get().strip_prefix('[');
        items.is_some_and(|items| items.trim_start().starts_with('{'))
            && names::role(name).is_none()
    };
    let listed = |members: &Members| {
        excerpt(&Vec::from_iter(members.iter().map(|member| &*member.0)).join(", "), 200)
    };
    let wanted = reading.chosen(Role::Rows).next().map(|choice| &*choice.name);
    let (lists, others): (Members, Members) =
        outer.iter().cloned().partition(|member| match wanted {
            Some(wanted) => member.0 == wanted,
            None => !is_row && holds_rows(member),
        });
    let (name, rows) = match (&lists[..], wanted) {
        ([], None) => return Ok((value, Members::new())),
        ([one], _) => one,
        ([], Some(name)) => {
            return Err(format!("there is no member {name:?} among {}", listed(&outer)));
        }
        _ => {
            let names = listed(&lists);
            return Err(format!(
                "the rows could be in any of {names}: choose with --column rows=NAME"
            ));
        }
    };
    let (shared, dropped): (Members, Members) =
        others.into_iter().partition(|(name, _)| names::role(name) == Some(Role::Context));
    let dropped = match &dropped[..] {
        [] => String::new(),
        _ => format!(", and no model sees {}", listed(&dropped)),
    };
    remarks.push(format!("the rows are those in {}{dropped}", excerpt(name, 40)));
    Ok((rows, shared))
}
