//! From the cells of one row, in either kind of file, to a question and its answer.

use exam_format::text::excerpt;
use exam_format::{Case, Key, limits};
use exam_generators::set::{self, SetRow};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use strum::{EnumMessage, EnumString};

use crate::cases::check_digits;

/// Leaves room for the answer-format line.
const QUESTION_BYTES: usize = limits::PROMPT_BYTES - 1024;

/// Whether a reply that gives this answer would be marked right.
pub type KeyTest = fn(&Key) -> bool;

/// Parsed from the names that a column or a member may have.
#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumString, EnumMessage)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Column {
    #[strum(serialize = "prompt", serialize = "question", serialize = "input")]
    Prompt,
    #[strum(serialize = "answer", serialize = "target")]
    Answer,
    Kind,
    Function,
    Cases,
    /// Other tools add these to the prompt. Dropping them would leave half a question.
    Choices,
}

impl Column {
    pub fn named(name: &str) -> Option<Self> {
        trim(name).parse().ok()
    }
}

/// Without white space, or the invisible characters that come with pasted text, at either end.
pub fn trim(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}'))
}

#[derive(Debug, Clone)]
pub enum Cell {
    Text(String),
    /// A JSON number, with the digits that were written, however many.
    Number(String),
    /// The source text of a JSON array or object.
    Json(String),
}

impl Cell {
    /// `="007"` is how programs make a spreadsheet keep a cell as text.
    pub fn from_table(cell: &str) -> Self {
        let quoted = trim(cell).strip_prefix("=\"").and_then(|rest| rest.strip_suffix('"'));
        Self::Text(quoted.filter(|text| !text.contains('"')).unwrap_or(cell).to_owned())
    }

    /// `null` is an empty cell.
    pub fn from_json(value: &RawValue) -> Result<Self, String> {
        let source = value.get();
        Ok(match source.as_bytes()[0] {
            b'"' => Self::Text(serde_json::from_str(source).map_err(|error| error.to_string())?),
            b'[' | b'{' => Self::Json(source.to_owned()),
            b'n' => Self::Text(String::new()),
            b't' | b'f' => Self::Text(source.to_owned()),
            _ => Self::Number(source.to_owned()),
        })
    }

    fn text(&self, what: &str) -> Result<&str, String> {
        match self {
            Self::Text(text) | Self::Number(text) => Ok(trim(text)),
            Self::Json(json) => Err(format!("{what} must be text, and is {}", excerpt(json, 40))),
        }
    }

    /// Text that a reply must match.
    fn exact_text(&self, what: &str) -> Result<String, String> {
        match self {
            // Programs write whole numbers so, and a reply of 12 would not match 12.0.
            Self::Number(number) if number.ends_with(".0") || number.contains(['e', 'E']) => {
                Err(format!(
                    "{what} is the number {}: put it in quotes, as a reply should write it",
                    excerpt(number, 40)
                ))
            }
            _ => Ok(intact(self.text(what)?)?.replace(['\u{a0}', '\u{202f}'], " ")),
        }
    }

    fn source(&self) -> &str {
        let (Self::Text(text) | Self::Number(text) | Self::Json(text)) = self;
        trim(text)
    }
}

/// The cells of a row that are not empty, by column.
#[derive(Default)]
pub struct Cells([Option<Cell>; 6]);

impl Cells {
    pub fn set(&mut self, column: Column, cell: Cell) -> Result<(), String> {
        if cell.source().is_empty() || self.0[column as usize].replace(cell).is_none() {
            return Ok(());
        }
        let names = column.get_serializations();
        Err(format!("the {} is given twice (as {}): keep one", names[0], names.join(" or ")))
    }

    fn get(&self, column: Column, missing: &str) -> Result<&Cell, String> {
        self.0[column as usize].as_ref().ok_or_else(|| format!("there is no {missing}"))
    }

    pub fn into_row(self, can_be_marked_right: KeyTest) -> Result<SetRow, String> {
        let question = self.get(Column::Prompt, "prompt (or question, or input)")?;
        let question = question.text("the prompt")?.replace("\r\n", "\n").replace('\r', "\n");
        if question.len() > QUESTION_BYTES {
            return Err(format!("the prompt is longer than {QUESTION_BYTES} bytes"));
        }
        if self.0[Column::Choices as usize].as_ref().is_some_and(|cell| cell.source() != "[]") {
            return Err("choices are not added to a prompt: write them into it".to_owned());
        }
        let kind = match &self.0[Column::Kind as usize] {
            Some(kind) => kind.text("the kind")?.to_ascii_lowercase(),
            None => "string".to_owned(),
        };
        let answer = || self.get(Column::Answer, "answer (or target)");
        let key = match kind.as_str() {
            "integer" => Key::Integer(integer(intact(answer()?.text("the answer")?)?)?),
            "string" if answer().is_err() && self.0[Column::Cases as usize].is_some() => {
                return Err("a row with cases needs the kind javascript".to_owned());
            }
            "string" if matches!(answer()?, Cell::Json(json) if json.starts_with('[')) => {
                return Err(
                    "the answer is an array: give one answer, or set the kind to list".to_owned()
                );
            }
            "string" => Key::String(answer()?.exact_text("the answer")?),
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
        let row = set::check((question, key))?;
        if !can_be_marked_right(&row.1) {
            let answer = excerpt(&row.1.display(), 60);
            return Err(format!(
                "a reply that gives the answer {answer:?} would be read as something else: reword it"
            ));
        }
        Ok(row)
    }
}

/// Refuses an answer that a spreadsheet has destroyed on the way.
fn intact(answer: &str) -> Result<&str, String> {
    const ERRORS: [&str; 6] = ["#NAME?", "#VALUE!", "#REF!", "#DIV/0!", "#NUM!", "#N/A"];
    // Spreadsheets turn to this notation at twelve digits.
    let is_rounded = answer.split_once("E+").is_some_and(|(mantissa, exponent)| {
        mantissa.replace(',', ".").parse::<f64>().is_ok()
            && exponent.parse::<u16>().is_ok_and(|exponent| exponent >= 11)
    });
    // In a plain number format they keep fifteen digits, and write zeros for the rest.
    let digits = answer.strip_prefix('-').unwrap_or(answer);
    let is_padded = digits.len() >= 20
        && !digits.starts_with('0')
        && digits.bytes().all(|byte| byte.is_ascii_digit())
        && (13..=15).contains(&digits.trim_end_matches('0').len());
    let cause = match answer {
        _ if is_padded => {
            "has lost its digits past the fifteenth (if it is meant, set the kind to integer and write _ between thousands)"
        }
        _ if is_rounded => "has been rounded by a spreadsheet (if it is meant, write a small e)",
        _ if ERRORS.contains(&answer) => "is a spreadsheet's error",
        _ => return Ok(answer),
    };
    let answer = excerpt(answer, 60);
    Err(format!("the answer {answer:?} {cause}: format the column as text and enter it again"))
}

/// Reads an integer wherever its spelling can mean only one number.
fn integer(text: &str) -> Result<String, String> {
    let fault = |cause| Err(format!("the answer {:?} {cause}", excerpt(text, 60)));
    let (sign, unsigned) = match text.strip_prefix(['-', '\u{2212}']) {
        Some(unsigned) => ("-", unsigned),
        None => ("", text.strip_prefix('+').unwrap_or(text)),
    };
    let zero_fractions = [".0", ".00", ",0", ",00"];
    let whole =
        zero_fractions.iter().find_map(|zeros| unsigned.strip_suffix(zeros)).unwrap_or(unsigned);
    let mark = whole.chars().find(|c| ".,'’_ \u{a0}\u{202f}".contains(*c)).unwrap_or(',');
    let groups: Vec<_> = whole.split(mark).collect();
    let in_thousands = groups[0].len() <= 3 && groups[1..].iter().all(|group| group.len() == 3);
    let digits = groups.concat();
    if groups[0].is_empty()
        || !digits.bytes().all(|byte| byte.is_ascii_digit())
        || !(groups.len() == 1 || in_thousands)
    {
        return fault("is not an integer");
    }
    if groups.len() == 2 && matches!(mark, '.' | ',') && whole == unsigned {
        return fault("could have a decimal point or a thousands separator: write only digits");
    }
    Ok(match digits.trim_start_matches('0') {
        "" => "0".to_owned(),
        digits => format!("{sign}{digits}"),
    })
}

/// A JSON array, or text with commas between the items.
fn list(cell: &Cell) -> Result<Vec<String>, String> {
    let source = cell.source();
    if !source.starts_with('[') {
        let text = cell.exact_text("the answer")?;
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
    let items: Vec<&RawValue> = serde_json::from_str(source).map_err(
        |_| "write the list as a JSON array with double quotes, or with commas and no brackets",
    )?;
    let item = |item| Cell::from_json(item)?.exact_text("an item of the list");
    items.into_iter().map(item).collect()
}

fn cases(cell: &Cell) -> Result<Vec<Case>, String> {
    #[derive(Deserialize)]
    struct CaseCell {
        args: Vec<Value>,
        /// Unlike a plain `Value`, which would take a missing member for `null`.
        #[serde(deserialize_with = "Value::deserialize")]
        returns: Value,
    }
    let cases: Vec<CaseCell> = serde_json::from_str(cell.source()).map_err(|error| {
        format!(r#"the cases must be JSON like [{{"args": [1, 2], "returns": 3}}]: {error}"#)
    })?;
    check_digits(cell.source())?;
    Ok(cases.into_iter().map(|CaseCell { args, returns }| Case { args, returns }).collect())
}
