//! Tests of the crate as a whole, and what they share with each family's own.

mod archive;
mod compose;
mod controls;
mod following;
mod logic;
mod open;
mod spec;

use std::sync::Arc;

use exam_format::{Api, Digest, Model, Outcome, Question, Reply, Settings};
use exam_rules::Marker;
use serde_json::json;

use crate::{Bank, BankSpec, Paper, Part, PartSource};

pub fn built_in(id: &str) -> Part {
    PartSource::BuiltIn(id.to_owned()).into()
}

pub fn paper(parts: Vec<Part>, level: u8, questions: u32) -> Paper {
    let bank = Bank::compose(&BankSpec { questions: Some(questions), level, parts }).unwrap();
    Paper::new(Arc::new(bank), Digest::of("a nonce"))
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
