//! An answer as it was found, and how a value of each kind is read into one.

use exam_format::Key;

use super::asked::Asked;
use super::math::Math;
use super::{choice, foreign, integer, items, json, text};
use crate::marking::v1::{list, peel};

pub struct Answer {
    /// The same for all ways to write one value, as far as the kind allows. The sheet holds it.
    pub spelling: String,
    pub value: Value,
}

pub enum Value {
    Integer,
    /// The marks around a string may be part of it, so each layer is a way to read it.
    String(Vec<String>),
    /// The items, read with each of `ITEM_MARKS`.
    List([Vec<String>; 3]),
    Choice(usize),
    Math(Box<Math>),
    /// As written.
    Text(String),
    Json(serde_json::Value),
    /// It cannot be right, for this reason.
    Faulty(&'static str),
}

/// What an item may hold, and so is not dropped as markup: in a word, in a phrase, and in any text.
pub const ITEM_MARKS: [&str; 3] = ["", " ", " :_(*"];
const HEDGE: &str = "it offers more than one answer";

impl Answer {
    /// Reads a line's value, which the lines after it may continue. It is `None` for a value that
    /// is no attempt at the kind, such as words where a number was asked for.
    pub fn read(asked: &Asked, line: &str, more: &str) -> Option<Self> {
        let is_sign = matches!(asked, Asked::Integer | Asked::Choice(_) | Asked::Math);
        let ascii = is_sign.then(|| foreign::with_ascii_signs(line));
        let line = ascii.as_deref().unwrap_or(line);
        let faulty = |why| (peel::bare(line), Value::Faulty(why));
        let (spelling, value) = match asked {
            Asked::Integer => match integer::read(line) {
                Some(number) => (number, Value::Integer),
                None if line.contains(|c: char| c.is_ascii_digit()) => {
                    faulty("it is not one whole number")
                }
                None => return None,
            },
            Asked::String => string(line),
            Asked::List => {
                let line = items::on_one_line(line, more);
                let read = |marks: &str| match marks {
                    "" => list::read(&line, more, &[]),
                    _ => list::read(&line, more, &[marks.to_owned()]),
                };
                let readings = ITEM_MARKS.map(read);
                (readings[0].join(", "), Value::List(readings))
            }
            Asked::Choice(options) => match choice::read(line, options)? {
                Some(option) => (Key::letter(option).to_string(), Value::Choice(option)),
                None => faulty("it does not pick exactly one option"),
            },
            Asked::Math => {
                let math = Math::read(line);
                (math.spelling(), Value::Math(math.into()))
            }
            Asked::Text => (text::spelling(line), Value::Text(peel::bare(line))),
            Asked::Json => match json::read(line, more) {
                Some(value) => (value.to_string(), Value::Json(value)),
                None => faulty("it is not one JSON value"),
            },
            Asked::Javascript => return None,
        };
        Some(Self { spelling, value })
    }

    pub fn hedge(first: &Self, second: &Self) -> Self {
        let spelling = format!("{} or {}", first.spelling, second.spelling);
        Self { spelling, value: Value::Faulty(HEDGE) }
    }

    pub fn is_hedge(&self) -> bool {
        matches!(self.value, Value::Faulty(HEDGE))
    }

    pub fn is_faulty(&self) -> bool {
        matches!(self.value, Value::Faulty(_))
    }

    /// Whether it can be told from prose with no label to point at it.
    pub fn stands_out(&self) -> bool {
        let is_short = |text: &String| text.split_whitespace().nth(3).is_none();
        match &self.value {
            Value::String(_) => is_short(&self.spelling),
            Value::List([items, phrases, _]) => {
                items.iter().all(is_short) && (phrases.len() > 1 || items.len() == 1)
            }
            Value::Math(math) => math.is_formula(),
            _ => !self.is_faulty(),
        }
    }

    pub fn agrees_with(&self, other: &Self) -> bool {
        match (&self.value, &other.value) {
            (Value::List(_), Value::List(_)) => self.spelling.eq_ignore_ascii_case(&other.spelling),
            (Value::Math(a), Value::Math(b)) => a.equals(b, None, "") || b.equals(a, None, ""),
            _ => self.spelling == other.spelling,
        }
    }

    /// In words.
    pub fn size(&self) -> usize {
        self.spelling.split_whitespace().count()
    }
}

fn string(line: &str) -> (String, Value) {
    let mut layers = peel::layers(line);
    let bare = peel::bare(line);
    let in_prose = peel::before_remark(&bare).or_else(|| peel::after_lead_in(&bare));
    let inner = in_prose.or_else(|| peel::enclosed(&bare, '[', ']'));
    layers.extend(inner.map(peel::layers).unwrap_or_default());
    // As in `f(3) = 9638`, and in `9 6 3 8`.
    let is_formula = |left: &str| !left.split('(').next().unwrap_or(left).contains(' ');
    let equation = bare.split_once(" = ").filter(|(left, _)| is_formula(left));
    let value = equation.map_or(&*bare, |(_, value)| value);
    let digits = Vec::from_iter(value.split([' ', ',']).filter(|group| !group.is_empty()));
    let is_number = digits.iter().all(|group| group.bytes().all(|byte| byte.is_ascii_digit()));
    let is_one = digits.len() == 1 || digits.iter().all(|group| group.len() == 1);
    if is_number && is_one && inner.is_none() {
        layers.push(digits.concat());
    }
    let spelling = peel::fold(&in_prose.map_or_else(|| bare.clone(), peel::bare));
    (spelling, Value::String(layers))
}
