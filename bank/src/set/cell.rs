//! One value of a row, as its file wrote it.

use std::borrow::Cow;

use exam_format::text::excerpt;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;
use serde_with::BorrowCow;
use serde_with::de::DeserializeAsWrap;

use super::table::MOST_COLUMNS;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// A string in a format that has types.
    Text,
    /// A cell of a table, which may spell out a list.
    Untyped,
    /// With the digits that were written, however many.
    Number,
    /// `true` or `false`.
    Truth,
    /// Empty, but for the kind `json`.
    Null,
    /// The source text of a JSON array or object.
    Json,
    /// What a spreadsheet made of something that looked like a date or a time.
    Date,
}

#[derive(Debug, Clone)]
pub struct Cell<'a> {
    pub form: Form,
    /// Trimmed.
    pub source: Cow<'a, str>,
}

/// Without white space, or the invisible characters that come with pasted text, at either end.
pub fn trim(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}'))
}

pub type Members<'a> = Vec<(Cow<'a, str>, &'a RawValue)>;

/// As pairs, since a map would silently keep one of two members with the same name. It gives up on
/// an object with more members than a row may have.
pub fn members(object: &str) -> Option<Members<'_>> {
    struct Pairs;
    impl<'a> Visitor<'a> for Pairs {
        type Value = Members<'a>;

        fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
            f.write_str("an object")
        }

        fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Members<'a>, A::Error> {
            let mut members = Members::new();
            while members.len() <= MOST_COLUMNS
                && let Some((name, value)) =
                    map.next_entry::<DeserializeAsWrap<_, BorrowCow>, _>()?
            {
                members.push((name.into_inner(), value));
            }
            Ok(members)
        }
    }
    serde_json::Deserializer::from_str(object).deserialize_map(Pairs).ok()
}

impl<'a> Cell<'a> {
    pub fn new(form: Form, source: &'a str) -> Self {
        Self { form, source: trim(source).into() }
    }

    pub fn owned(form: Form, source: &str) -> Self {
        Self { form, source: trim(source).to_owned().into() }
    }

    pub fn from_json(value: &'a RawValue) -> Result<Self, String> {
        let source = value.get();
        Ok(match source.as_bytes()[0] {
            b'"' if !source.contains('\\') => Self::new(Form::Text, &source[1..source.len() - 1]),
            b'"' => {
                let text: String = serde_json::from_str(source).map_err(|it| it.to_string())?;
                Self::owned(Form::Text, &text)
            }
            b'[' | b'{' => Self::new(Form::Json, source),
            b'n' => Self::new(Form::Null, ""),
            b't' | b'f' => Self::new(Form::Truth, source),
            _ => Self::new(Form::Number, source),
        })
    }

    pub fn into_owned(self) -> Cell<'static> {
        Cell { form: self.form, source: self.source.into_owned().into() }
    }

    pub fn text(&self, what: &str) -> Result<&str, String> {
        let shown = || excerpt(&self.source, 40);
        match self.form {
            Form::Json => Err(format!("{what} must be text, and is {}", shown())),
            Form::Date => Err(format!(
                "{what} is a spreadsheet's date or time, {}: format the column as text and enter it again",
                shown()
            )),
            _ => Ok(&self.source),
        }
    }

    /// The items, if this is an array.
    pub fn items(&self) -> Option<Result<Vec<Cell<'_>>, String>> {
        let items: Vec<&RawValue> = serde_json::from_str(self.json('[')?).ok()?;
        Some(items.into_iter().map(Cell::from_json).collect())
    }

    /// The members, if this is an object.
    pub fn members(&self) -> Option<Vec<(Cow<'_, str>, Cell<'_>)>> {
        let members = members(self.json('{')?)?.into_iter();
        members.map(|(name, value)| Some((name, Cell::from_json(value).ok()?))).collect()
    }

    fn json(&self, opening: char) -> Option<&str> {
        (self.form == Form::Json && self.source.starts_with(opening)).then_some(&self.source)
    }

    /// [`Self::spelled_out`] for a table's cell of strings. `[1, 2]` may as well be an interval.
    pub fn spelled_out_texts(&self) -> Option<Cell<'static>> {
        self.spelled_out().filter(|json| self.form == Form::Untyped && json.source.contains('"'))
    }

    /// The array or object that the text spells, in JSON or as Python prints one.
    pub fn spelled_out(&self) -> Option<Cell<'static>> {
        if self.form == Form::Json || !self.source.starts_with(['[', '{']) {
            return None;
        }
        let is_json = |text: &str| serde_json::from_str::<&RawValue>(text).is_ok();
        let json = match is_json(&self.source) {
            true => self.source.to_string(),
            false => from_python(&self.source).filter(|json| is_json(json))?,
        };
        Some(Cell { form: Form::Json, source: json.into() })
    }
}

/// The first of an object's members to have one of these names, in any letter case.
pub fn member<'a, 'b>(members: &'a [(Cow<str>, Cell<'b>)], names: &[&str]) -> Option<&'a Cell<'b>> {
    let named = |name: &&str| members.iter().find(|member| member.0.eq_ignore_ascii_case(name));
    names.iter().find_map(named).map(|member| &member.1)
}

/// pandas saves a list as `['a', 'b']`, and an array as `['a' 'b']` or `array(['a'], dtype=object)`.
fn from_python(mut rest: &str) -> Option<String> {
    let mut json = String::new();
    while let Some(next) = rest.chars().next() {
        let noise = ["array(", ", dtype=object)", ", dtype=int32)", "dtype=object)"];
        if let Some(after) = noise.iter().find_map(|noise| rest.strip_prefix(noise)) {
            rest = after;
            continue;
        }
        rest = &rest[next.len_utf8()..];
        if !matches!(next, '\'' | '"') {
            if matches!(next, ']' | '}' | ',') {
                json.truncate(json.trim_end().trim_end_matches(',').len());
            }
            json.push(next);
            continue;
        }
        json.truncate(json.trim_end().len());
        json += if json.ends_with('"') { ",\"" } else { "\"" };
        let mut chars = rest.chars();
        loop {
            match chars.next()? {
                quote if quote == next => break,
                '"' => json += "\\\"",
                '\\' => match chars.next()? {
                    '\'' => json.push('\''),
                    'x' => json += "\\u00",
                    escaped => json.extend(['\\', escaped]),
                },
                plain => json.push(plain),
            }
        }
        json.push('"');
        rest = chars.as_str();
    }
    Some(json)
}
