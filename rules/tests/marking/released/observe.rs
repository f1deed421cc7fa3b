//! All that the rules say about one case. This file is also compiled within the released tree, so
//! it reaches the rules only through its parent.

use std::sync::Arc;

use exam_format::{Checker, Model, Reply, Script};
use serde_json::{Value, from_value, json};

use super::{mark, mark_text, question, read_reply, request_body, validate};

/// A case has a `key`, may have a `check`, and has either a `text` or a `model` and its `reply`.
pub fn observe(case: &Value) -> Value {
    let mut question = question(from_value(case["key"].clone()).unwrap());
    question.checker = case["check"].as_str().map(|source| {
        let files = Arc::new([("f.js".to_owned(), source.to_owned())].into());
        let script = Arc::new(Script { entry: "f.js".into(), files });
        Checker { script, context: r#"{"expected":1}"#.into(), fuel: 1_000_000_000 }
    });
    if let Some(text) = case["text"].as_str() {
        let mark = mark_text(&question, text);
        return json!([mark.outcome, mark.answer, mark.note, mark.near_limit]);
    }
    let model: Model = from_value(case["model"].clone()).unwrap();
    let reply: Reply = from_value(case["reply"].clone()).unwrap();
    let mark = mark(&question, &model, &reply);
    let end = match &reply {
        Reply::Body(body) => format!("{:?}", read_reply(&model, body).end),
        _ => String::new(),
    };
    let usage = [mark.usage.input, mark.usage.cached, mark.usage.output, mark.usage.reasoning];
    let request = request_body(&model, case["prompt"].as_str().unwrap());
    json!([
        mark.outcome,
        mark.answer,
        mark.note,
        mark.near_limit,
        { "end": end, "text": mark.text, "usage": usage, "version": mark.reported_version },
        { "request": request, "complaint": validate(&model).err() },
    ])
}
