//! Answers that have one spelling. A reply to such a question is right exactly when the value that
//! is found without the key equals the key's, so someone who never sees the key can find it.

use exam_format::private::PlainForm;
use exam_format::{Key, Question};

use super::answer::{Answer, Value};
use super::asked::Asked;
use super::compare::unsigned;
use super::{find, items, json};
use crate::marking::v1::peel::fold;
use crate::marking::v1::thinking;

#[cfg(test)]
mod tests;

/// The form and the value of a key, unless replies must be read with the key in hand.
pub fn plain_key(key: &Key) -> Option<(PlainForm, String)> {
    Some(match key {
        Key::Integer(digits) => (PlainForm::Integer, digits.clone()),
        Key::Choice { right, .. } => (PlainForm::Choice, right.to_string()),
        Key::Json(value) => (PlainForm::Json, json::canonical(value.clone()).to_string()),
        Key::String(text) => (PlainForm::String, string(text.trim())?),
        Key::List(items) if items.iter().all(|item| is_in_one_case(item)) && !has_twins(items) => {
            (PlainForm::Words, words(items)?)
        }
        Key::List(items) => (PlainForm::Numbers, numbers(items)?),
        _ => return None,
    })
}

pub fn plain_answer(form: PlainForm, question: &Question, reply: &str) -> Option<String> {
    let answer = find::find(&Asked::of(question)?, &thinking::visible(reply))?;
    match (form, answer.value) {
        (PlainForm::Integer, Value::Integer) | (PlainForm::Json, Value::Json(_)) => {
            Some(answer.spelling)
        }
        (PlainForm::Choice, Value::Choice(option)) => Some(option.to_string()),
        (PlainForm::String, Value::String(layers)) => layers.iter().find_map(|it| string(it)),
        (PlainForm::Words, Value::List(readings)) => {
            readings.iter().find_map(|items| words(&folded(items)))
        }
        (PlainForm::Numbers, Value::List(readings)) => {
            numbers_given(&readings, question.own_prompt())
        }
        _ => None,
    }
}

/// The one list of whole numbers that an answer gives. In `f(3) = 5` the fullest reading has the 5.
pub fn numbers_given(readings: &[Vec<String>; 3], prompt: &str) -> Option<String> {
    let readings = readings.iter().map(|items| folded(items));
    let as_written = readings.clone().find_map(|items| numbers(&unsigned(&items)));
    as_written
        .or_else(|| readings.rev().find_map(|items| numbers(&items::figures(&items, prompt)?)))
}

pub fn folded(items: &[String]) -> Vec<String> {
    items.iter().map(|item| fold(item)).collect()
}

/// A string is plain if nothing can be taken off it.
fn string(text: &str) -> Option<String> {
    let text = fold(text).trim().to_owned();
    let Value::String(layers) = Answer::read(&Asked::String, &text, "")?.value else { return None };
    (!text.is_empty() && layers.iter().all(|layer| *layer == text)).then_some(text)
}

fn words(items: &[String]) -> Option<String> {
    let is_word = |word: &str| !word.is_empty() && word.bytes().all(|it| it.is_ascii_alphabetic());
    let are_words = items.iter().all(|item| item.split(' ').all(is_word));
    // The case of a lone letter counts.
    let spelled = |it: &String| if it.len() > 1 { it.to_ascii_lowercase() } else { it.clone() };
    let spelled = Vec::from_iter(items.iter().map(spelled));
    (are_words && reads_as_itself(items)).then(|| spelled.join(","))
}

pub fn numbers(items: &[String]) -> Option<String> {
    let is_number = |item: &String| item.parse::<i128>().is_ok_and(|it| it.to_string() == *item);
    (items.len() > 1 && items.iter().all(is_number)).then(|| items.join(","))
}

/// One item is no plain list, since `a b` is one item or two.
fn reads_as_itself(items: &[String]) -> bool {
    let read = Answer::read(&Asked::List, &items.join(", "), "").map(|answer| answer.value);
    items.len() > 1 && matches!(read, Some(Value::List(all)) if all.iter().all(|it| it == items))
}

/// As `list::equal` has it: only such an item may be given in another case.
fn is_in_one_case(item: &str) -> bool {
    item.split(' ').all(|word| word.bytes().skip(1).all(|it| it.is_ascii_lowercase()))
        && item.starts_with(|c: char| c.is_ascii_alphabetic())
}

fn has_twins(items: &[String]) -> bool {
    let mut sorted = Vec::from_iter(items.iter().map(|item| (item.to_ascii_lowercase(), item)));
    sorted.sort();
    sorted.windows(2).any(|pair| pair[0].0 == pair[1].0 && pair[0].1 != pair[1].1)
}
