//! From the cells of one row, in either kind of file, to a question and its answer.

use exam_format::text::excerpt;
use exam_format::{Case, Key, limits};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::v1::{self, Row};

/// Leaves room for the answer-format line.
const QUESTION_BYTES: usize = limits::PROMPT_BYTES - 1024;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Column {
    Prompt,
    Answer,
    Kind,
    Function,
    Cases,
}

/// The names that a column or a member may have.
const NAMES: [(&str, Column); 8] = [
    ("prompt", Column::Prompt),
    ("question", Column::Prompt),
    ("input", Column::Prompt),
    ("answer", Column::Answer),
    ("target", Column::Answer),
    ("kind", Column::Kind),
    ("function", Column::Function),
    ("cases", Column::Cases),
];

impl Column {
    pub fn named(name: &str) -> Option<Self> {
        let name = trim(name);
        NAMES.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|&(_, column)| column)
    }
}

/// Without white space, or the invisible characters that come with pasted text, at either end.
pub fn trim(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}'))
}

#[derive(Debug, Clone)]
pub enum Cell {
    Text(String),
    /// The source text of a JSON array or object.
    Json(String),
}

impl Cell {
    /// A number keeps the digits that were written, however many. `null` is an empty cell.
    pub fn from_json(value: &RawValue) -> Result<Self, String> {
        let source = value.get();
        Ok(match source.as_bytes()[0] {
            b'"' => Self::Text(serde_json::from_str(source).map_err(|error| error.to_string())?),
            b'[' | b'{' => Self::Json(source.to_owned()),
            b'n' => Self::Text(String::new()),
            _ => Self::Text(source.to_owned()),
        })
    }

    fn text(&self, what: &str) -> Result<&str, String> {
        match self {
            Self::Text(text) => Ok(trim(text)),
            Self::Json(json) => Err(format!("{what} must be text, and is {}", excerpt(json, 40))),
        }
    }

    fn source(&self) -> &str {
        let (Self::Text(text) | Self::Json(text)) = self;
        trim(text)
    }
}

/// The cells of a row that are not empty, by column.
#[derive(Default)]
pub struct Cells([Option<Cell>; 5]);

impl Cells {
    pub fn set(&mut self, column: Column, cell: Cell) -> Result<(), String> {
        if cell.source().is_empty() || self.0[column as usize].replace(cell).is_none() {
            return Ok(());
        }
        let names: Vec<_> =
            NAMES.iter().filter(|name| name.1 == column).map(|name| name.0).collect();
        Err(format!("the {} is given twice (as {}): keep one", names[0], names.join(" or ")))
    }

    fn get(&self, column: Column, missing: &str) -> Result<&Cell, String> {
        self.0[column as usize].as_ref().ok_or_else(|| format!("there is no {missing}"))
    }

    pub fn into_row(self) -> Result<Row, String> {
        let question = self.get(Column::Prompt, "prompt (or question, or input)")?;
        let question = question.text("the prompt")?.replace("\r\n", "\n").replace('\r', "\n");
        if question.len() > QUESTION_BYTES {
            return Err(format!("the prompt is longer than {QUESTION_BYTES} bytes"));
        }
        let kind = match &self.0[Column::Kind as usize] {
            Some(kind) => kind.text("the kind")?.to_ascii_lowercase(),
            None => "string".to_owned(),
        };
        let answer = || self.get(Column::Answer, "answer (or target)");
        let key = match kind.as_str() {
            "integer" => Key::Integer(integer(answer()?.text("the answer")?)?),
            "string" if answer().is_err() && self.0[Column::Cases as usize].is_some() => {
                return Err("a row with cases needs the kind javascript".to_owned());
            }
            "string" => {
                let hint = |fault| format!("{fault}; for a list, set the kind to list");
                Key::String(answer()?.text("the answer").map_err(hint)?.to_owned())
            }
            "list" => Key::List(list(answer()?)?),
            "javascript" => Key::Javascript {
                function: self.get(Column::Function, "function")?.text("the function")?.to_owned(),
                cases: cases(self.get(Column::Cases, "list of cases")?)?,
            },
            other => {
                let other = excerpt(other, 40);
                return Err(format!(
                    "the kind {other:?} is not integer, string, list or javascript"
                ));
            }
        };
        let row = (question, key);
        v1::check(&row)?;
        Ok(row)
    }
}

/// Reads an integer wherever its spelling can mean only one number.
fn integer(text: &str) -> Result<String, String> {
    let (sign, unsigned) = match text.strip_prefix(['-', '\u{2212}']) {
        Some(unsigned) => ("-", unsigned),
        None => ("", text.strip_prefix('+').unwrap_or(text)),
    };
    let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    let mark = unsigned.chars().find(|c| !c.is_ascii_digit()).unwrap_or('.');
    let parts: Vec<_> = unsigned.split(mark).collect();
    let in_thousands = parts[0].len() <= 3 && parts[1..].iter().all(|part| part.len() == 3);
    let fault = |cause| Err(format!("the answer {:?} {cause}", excerpt(text, 60)));
    let digits = match (mark, &parts[..]) {
        _ if unsigned.contains("E+") || unsigned.contains("e+") => {
            return fault(
                "has been rounded, as spreadsheets do to long numbers: format the column as text and enter every digit",
            );
        }
        _ if !parts.iter().all(|part| is_digits(part)) => return fault("is not an integer"),
        (_, [whole]) => (*whole).to_owned(),
        ('.' | ',', [_, _]) if in_thousands => {
            return fault("could have a decimal point or a thousands separator: write only digits");
        }
        ('.' | ',', [whole, zeros]) if zeros.bytes().all(|byte| byte == b'0') => {
            (*whole).to_owned()
        }
        ('.' | ',' | '\'' | '’' | '_' | ' ' | '\u{a0}' | '\u{202f}', _) if in_thousands => {
            parts.concat()
        }
        _ => return fault("is not an integer"),
    };
    Ok(match digits.trim_start_matches('0') {
        "" => "0".to_owned(),
        digits => format!("{sign}{digits}"),
    })
}

/// A JSON array, or text with commas between the items.
fn list(cell: &Cell) -> Result<Vec<String>, String> {
    let source = cell.source();
    if !source.starts_with('[') {
        return Ok(cell.text("the answer")?.split(',').map(|item| trim(item).to_owned()).collect());
    }
    let items: Vec<&RawValue> = serde_json::from_str(source).map_err(
        |_| "write the list as a JSON array with double quotes, or with commas and no brackets",
    )?;
    let item = |item| Ok(Cell::from_json(item)?.text("each item of a list")?.to_owned());
    items.into_iter().map(item).collect()
}

fn cases(cell: &Cell) -> Result<Vec<Case>, String> {
    #[derive(Deserialize)]
    struct Written {
        args: Vec<Value>,
        /// Unlike a plain `Value`, which would take a missing member for `null`.
        #[serde(deserialize_with = "Value::deserialize")]
        returns: Value,
    }
    let cases: Vec<Written> = serde_json::from_str(cell.source()).map_err(|error| {
        format!(r#"the cases must be JSON like [{{"args": [1, 2], "returns": 3}}]: {error}"#)
    })?;
    Ok(cases.into_iter().map(|Written { args, returns }| Case { args, returns }).collect())
}
