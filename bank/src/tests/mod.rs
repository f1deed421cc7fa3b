//! Tests of the crate as a whole, and what they share with each family's own.

mod archive;
mod compose;
mod controls;
mod following;
mod gallery;
mod harmless;
mod ladder;
mod leap;
mod logic;
mod open;
mod search;
mod spec;
mod work;

use std::sync::Arc;

use exam_format::{Api, Digest, Model, Outcome, Question, Reply, Settings};
use exam_generators::draw::v1::Rng;
use exam_generators::draw::v2::{self, Drawn};
use exam_generators::families::Generate;
use exam_rules::Marker;
use serde_json::json;

use crate::{Bank, BankSpec, Family, Paper, Part, PartSource};

pub fn built_in(id: &str) -> Part {
    PartSource::BuiltIn(id.to_owned()).into()
}

pub fn paper(parts: Vec<Part>, level: u8, questions: u32) -> Paper {
    let bank = Bank::compose(&BankSpec {
        questions: Some(questions),
        level,
        parts,
        ..BankSpec::default()
    })
    .unwrap();
    Paper::new(Arc::new(bank), Digest::of("a nonce"))
}

/// A paper's questions change with every byte of its sources. These change only with the family's
/// behaviour, so a test of how often something happens is not drawn again by each edit.
pub fn drawn(id: &str, level: u8, count: u32) -> Vec<Question> {
    let family = Family::named(id).unwrap();
    let Generate::Puzzle(generate) = family.generate else { panic!("{id} is no puzzle") };
    let mut rng = Rng::reading_ahead(&[level]);
    let draw = |number| {
        let Drawn { text, key, validator, .. } = generate(&mut rng, level);
        let prompt = v2::prompt(&text, &key).unwrap();
        Question { validator, ..Question::new(number, id.to_owned(), prompt, key) }
    };
    (1..=count).map(draw).collect()
}

/// Near zero is at most 3%, and one more for luck.
pub fn assert_near_zero(what: &str, questions: &[Question], reply: impl Fn(&str) -> String) {
    let is_right =
        |question: &&Question| mark(question, &reply(&question.prompt)) == Outcome::Correct;
    let (right, asked) = (questions.iter().filter(is_right).count(), questions.len());
    assert!(right <= 1 + asked * 3 / 100, "{what}: {right} of {asked} right");
}

/// The lines of the paragraph that has `skipped` others before it.
pub fn paragraph(prompt: &str, skipped: usize) -> Vec<&str> {
    prompt.split("\n\n").nth(skipped).unwrap().lines().collect()
}

/// Every run of digits.
pub fn numbers(text: &str) -> Vec<i64> {
    text.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok()).collect()
}

/// What the real marking rules make of a reply's text.
pub fn mark(question: &Question, text: &str) -> Outcome {
    let model = Model {
        label: "control".into(),
        provider: "control".into(),
        api: Api::Control,
        id: "solver".into(),
        settings: Settings::default(),
    };
    let message = json!({"role": "assistant", "content": text});
    let body = json!({"choices": [{"index": 0, "message": message, "finish_reason": "stop"}]});
    Marker::uncached()
        .mark(exam_rules::Rules::newest(), question, &model, &Reply::Body(body.to_string()))
        .unwrap()
        .outcome
}

/// The prompt once for each of its numbered lines, without that line.
pub fn without_each_step(prompt: &str) -> Vec<String> {
    let steps = prompt.lines().filter(|line| line.starts_with(|c: char| c.is_ascii_digit()));
    steps.map(|step| prompt.replace(&format!("\n{step}"), "")).collect()
}
