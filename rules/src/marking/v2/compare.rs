//! Judges an answer that has been found. Only this step sees the key.

use exam_format::{Key, Outcome, Question};
use exam_sandbox::SandboxFailure;
use serde_json::json;

use super::answer::{Answer, ITEM_MARKS, Value};
use super::math::Math;
use super::plain::{folded, numbers, numbers_given};
use super::{items, json, text};
use crate::mark::Mark;
use crate::marking::v1::peel::{bare, fold};
use crate::marking::v1::{code, judged, list};

pub fn judge(answer: Answer, question: &Question) -> Result<Mark, SandboxFailure> {
    let (Question { key, checker, validator, .. }, prompt) = (question, question.own_prompt());
    if let Value::Faulty(why) = answer.value {
        let note = Some(why.to_owned());
        return Ok(Mark { answer: answer.spelling, ..Mark::new(Outcome::Wrong, note) });
    }
    let equals_key = equals(&answer, key, prompt);
    if let Some(checker) = checker {
        let trials = [json!({ "answer": for_check(&answer, key, equals_key) })];
        let judgement = code::check(checker, prompt, &trials, equals_key)?;
        return Ok(judged(answer.spelling, judgement));
    }
    let is_valid = validator.as_ref().is_some_and(|validator| {
        let items = match &answer.value {
            Value::List([items, ..]) => &items[..],
            _ => std::slice::from_ref(&answer.spelling),
        };
        let items: Vec<_> = items.iter().map(|item| fold(item).to_ascii_lowercase()).collect();
        validator.accepts(&items.iter().map(|item| &**item).collect::<Vec<_>>())
    });
    let outcome = if equals_key || is_valid { Outcome::Correct } else { Outcome::Wrong };
    Ok(Mark { answer: answer.spelling, ..Mark::new(outcome, None) })
}

fn equals(answer: &Answer, key: &Key, prompt: &str) -> bool {
    match (&answer.value, key) {
        (Value::Integer, Key::Integer(right)) => answer.spelling == *right,
        (Value::String(layers), Key::String(right)) => {
            let right = fold(right.trim());
            layers.iter().any(|layer| fold(layer).trim() == right)
        }
        (Value::List(readings), Key::List(right)) if let Some(right) = numbers(right) => {
            numbers_given(readings, prompt) == Some(right)
        }
        (Value::List(readings), Key::List(right)) => {
            let has_figures = right.iter().all(|item| item.contains(|c: char| c.is_ascii_digit()));
            let equal = |items: &Vec<_>| {
                list::equal(items, right)
                    || list::equal(&unsigned(items), &unsigned(right))
                    || has_figures
                        && items.len() == right.len()
                        && items::figures(items, prompt).is_some_and(|it| list::equal(&it, right))
            };
            readings.iter().any(|items| equal(&folded(items)))
        }
        (Value::Choice(option), Key::Choice { right, .. }) => *option == usize::from(*right),
        (Value::Math(math), Key::Math { value, tolerance }) => {
            math.equals(&Math::read(value), *tolerance, prompt)
        }
        (Value::Text(said), Key::Text(accepted)) => {
            accepted.iter().any(|accepted| text::gives(said, accepted, prompt))
        }
        (Value::Json(value), Key::Json(right)) => *value == json::canonical(right.clone()),
        _ => false,
    }
}

/// With `+3` as `3`.
pub fn unsigned(items: &[String]) -> Vec<String> {
    let is_number = |digits: &&str| digits.bytes().all(|digit| digit.is_ascii_digit());
    items
        .iter()
        .map(|item| item.strip_prefix('+').filter(is_number).unwrap_or(item).into())
        .collect()
}

/// What a script's `check` is given: the items of a list, and otherwise one string.
fn for_check(answer: &Answer, key: &Key, equals_key: bool) -> serde_json::Value {
    match (&answer.value, key) {
        (Value::String(_), Key::String(right)) if equals_key => json!(right),
        (Value::String(layers), _) => json!(bare(&layers[0])),
        (Value::List(readings), Key::List(right)) => {
            let holds = |marks: &str| right.iter().any(|item| item.contains(|c| marks.contains(c)));
            let phrases = holds(ITEM_MARKS[1]) || right.len() == 1;
            json!(readings[if holds(ITEM_MARKS[2].trim()) { 2 } else { usize::from(phrases) }])
        }
        (Value::Text(said), _) => json!(said),
        _ => json!(answer.spelling),
    }
}
