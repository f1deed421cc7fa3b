//! The cases on which this build is compared with the release.

use std::path::Path;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::grammar::{self, damage, fragment, pick};
use crate::key;

const CHECKS: [&str; 3] = [
    "export const check = (answer) => `${answer}`.length % 2 === 0;",
    "export function check(answer) { return answer.no.such.member; }",
    "export const check = () => true;",
];
const REASONS: &str = "length max_tokens MAX_TOKENS eos stop_sequence refusal content_filter SAFETY \
    error abort OTHER incomplete failed queued stop STOP end_turn completed";

pub fn generated(rng: &mut Rng) -> Value {
    let [kind, expected, text] = grammar::reply(rng);
    let mut case = json!({ "key": key(&kind, &expected) });
    if rng.u8(..50) == 0 {
        case["check"] = pick(rng, &CHECKS).into();
    }
    if rng.u8(..4) > 0 {
        case["text"] = text.into();
        return case;
    }
    let api = pick(rng, &["anthropic", "openai-chat", "openai-responses", "google", "control"]);
    case["model"] = model(rng, api);
    case["prompt"] = (fragment(rng) + "\u{1}\u{7f}\u{2028}").into();
    case["reply"] = match rng.u8(..30) {
        0 => pick(rng, &["tooLong", "givenUp"]).into(),
        1 => {
            let code = pick(rng, &[None, Some("safety"), Some("context_length_exceeded")]);
            json!({ "declined": { "code": code, "status": 400 } })
        }
        _ => json!({ "body": body(rng, api, &text) }),
    };
    case
}

fn model(rng: &mut Rng, api: &str) -> Value {
    let mut settings = json!({ "stream": rng.bool() });
    for (name, values) in [
        ("maxTokens", json!([0, 7, 2000, 64000])),
        ("temperature", json!([0.0, -0.0, 1e-7, 0.7, 2.5])),
        ("topP", json!([0.95, 1, 1.5])),
        ("seed", json!([0, u32::MAX])),
        ("effort", json!(["low", "High"])),
        ("thinking", json!([true, false, 500, 1024])),
        ("host", json!(["h"])),
    ] {
        if rng.u8(..3) == 0 {
            settings[name] = pick(rng, values.as_array().unwrap());
        }
    }
    let provider = pick(rng, &["lab", "openai", "azure", "openrouter", "control"]);
    let id = pick(rng, &["m", "a/\"m", "solver"]);
    json!({ "label": "m", "provider": provider, "api": api, "id": id, "settings": settings })
}

/// A plain or streamed body, which is sometimes damaged.
fn body(rng: &mut Rng, api: &str, text: &str) -> String {
    let odd = pick(rng, &Vec::from_iter(REASONS.split(' ').map(Some).chain([None])));
    let usual = rng.u8(..3) > 0;
    let reason = |finished| if usual { Some(finished) } else { odd };
    let [a, b, c] = [(); 3].map(|()| pick(rng, &[0, 5, 7, 3000, u64::MAX]));
    let (head, tail) = text.split_at(text.floor_char_boundary(text.len() / 2));
    let kind = |usual| if c == 3000 { "refusal" } else { usual };
    let (plain, mut events) = match api {
        "anthropic" => {
            let usage = json!({ "input_tokens": a, "cache_read_input_tokens": b, "output_tokens": c, "output_tokens_details": { "thinking_tokens": b } });
            let content = json!([{ "type": "thinking", "text": "ANSWER: 1" }, { "type": "text", "text": text }]);
            let plain = json!({ "model": "m-1", "content": content, "stop_reason": reason("end_turn"), "usage": usage });
            let events = vec![
                json!({ "type": "message_start", "message": { "model": "m-1", "usage": usage } }),
                json!({ "type": "content_block_start", "content_block": { "type": "text", "text": head } }),
                json!({ "type": "content_block_delta", "delta": { "type": "text_delta", "text": tail } }),
                json!({ "type": "message_delta", "delta": { "stop_reason": reason("end_turn") }, "usage": { "output_tokens": a } }),
                json!({ "type": "message_stop" }),
            ];
            (plain, events)
        }
        "openai-responses" => {
            let usage = json!({ "input_tokens": a, "output_tokens": b, "input_tokens_details": { "cached_tokens": c }, "output_tokens_details": { "reasoning_tokens": a } });
            let item = |text, phase| json!({ "type": "message", "phase": phase, "content": [{ "type": kind("output_text"), "text": text }] });
            let output = [item(head, "commentary"), item(text, "final_answer")];
            let plain = json!({ "model": "m-1", "status": reason("completed"), "incomplete_details": { "reason": (a == 0).then_some("content_filter") }, "output": output, "usage": usage });
            let events = vec![
                json!({ "type": "response.output_text.delta", "delta": head }),
                json!({ "type": "response.completed", "response": plain }),
            ];
            (plain, events)
        }
        "google" => {
            let usage = json!({ "promptTokenCount": a, "cachedContentTokenCount": b, "candidatesTokenCount": b, "thoughtsTokenCount": c });
            let part = |text, reason: Option<&str>| json!({ "modelVersion": "m-1", "usageMetadata": usage, "candidates": [{ "finishReason": reason, "content": { "parts": [{ "thought": true, "text": "no" }, { "text": text }] } }] });
            (part(text, reason("STOP")), vec![part(head, None), part(tail, reason("STOP"))])
        }
        _ => {
            let usage = json!({ "prompt_tokens": a, "completion_tokens": b, "prompt_tokens_details": { "cached_tokens": c }, "completion_tokens_details": { "reasoning_tokens": a } });
            let plain = json!({ "model": "m-1", "usage": usage, "choices": [{ "message": { "content": text }, "finish_reason": reason("stop") }] });
            let events = vec![
                json!({ "model": "m-1", "choices": [{ "delta": { "content": head } }] }),
                json!({ "choices": [{ "delta": { "content": [{ "type": kind("text"), "text": tail }] }, "finish_reason": reason("stop") }] }),
                json!({ "model": "m-2", "usage": usage, "choices": [] }),
            ];
            (plain, events)
        }
    };
    match rng.u8(..20) {
        0 => drop(events.pop()),
        1 => events.push(json!({ "error": { "code": 500 } })),
        _ => {}
    }
    let end = pick(rng, &["\n\n", "\r\n\r\n", "\r\r", "\n: ping\n\n"]);
    let mut body = match rng.u8(..4) {
        0 => plain.to_string(),
        1 => format!("\u{feff} {plain:#}"),
        _ => events.iter().map(|event| format!("data: {event}{end}")).collect(),
    };
    if rng.u8(..8) == 0 {
        damage(rng, &mut body);
    }
    body
}

/// Real models' replies. Their `choice` and `math` answers are marked as strings.
pub fn real(interop: &Path) -> Vec<Value> {
    let case = |line: &str| {
        let row: Value = serde_json::from_str(line).unwrap();
        let key = match (row["kind"].as_str().unwrap(), &row["answer"]) {
            ("javascript", function) => {
                json!({ "kind": "javascript", "answer": { "function": function, "cases": row["cases"] } })
            }
            (kind @ ("integer" | "list"), answer) => json!(key(kind, answer.as_str().unwrap())),
            (_, answer) => json!({ "kind": "string", "answer": answer }),
        };
        json!({ "key": key, "text": row["reply"] })
    };
    let files = [
        "answer-line-choice",
        "answer-line-integer",
        "answer-line-math",
        "javascript",
        "other-formats",
    ];
    let read = |name| std::fs::read_to_string(interop.join(format!("replies/{name}.jsonl")));
    files.iter().flat_map(|name| Vec::from_iter(read(name).unwrap().lines().map(case))).collect()
}
