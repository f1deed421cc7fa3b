use exam_format::{Api, Key, Model, Outcome, Question, Reply, Settings, Usage};
use serde_json::{Value, json};

use crate::{End, Marker, Reading, ReplyFault, Rules};

fn model(api: Api) -> Model {
    let settings = Settings { max_tokens: Some(100), ..Settings::default() };
    Model { label: "m".into(), provider: "lab".into(), api, id: "m".into(), settings }
}

fn read(api: Api, body: impl ToString) -> Reading {
    super::read(&model(api), &body.to_string())
}

fn stream(events: &[&Value]) -> String {
    events.iter().map(|event| format!("data: {event}\n\n")).collect()
}

/// The same reply in each API's shape.
fn replies(text: &str, reason: &str, output: u32) -> [(Api, Value); 4] {
    let choice = json!({ "message": { "content": text }, "finish_reason": reason });
    let item = json!({ "type": "message", "content": [{ "type": "output_text", "text": text }] });
    let (block, usage) =
        (json!({ "type": "text", "text": text }), json!({ "output_tokens": output }));
    let candidate = json!({ "content": { "parts": [{ "text": text }] }, "finishReason": reason });
    [
        (Api::OpenaiChat, json!({ "choices": [choice], "usage": { "completion_tokens": output } })),
        (Api::OpenaiResponses, json!({ "status": reason, "output": [item], "usage": usage })),
        (Api::Anthropic, json!({ "content": [block], "stop_reason": reason, "usage": usage })),
        (
            Api::Google,
            json!({ "candidates": [candidate], "usageMetadata": { "thoughtsTokenCount": output } }),
        ),
    ]
}

#[test]
fn a_reply_is_truncated_only_on_evidence_of_a_cut() {
    let halted = |reason: &str| End::Failed(ReplyFault::Halted(reason.into()));
    let cases = [
        ("a", "end", 5, End::Finished),
        ("a", "STOP", 5, End::Finished),
        ("", "tool_calls", 5, End::Finished),
        ("a", "length", 5, End::Truncated),
        ("", "MAX_TOKENS", 5, End::Truncated),
        ("a", "model_length", 5, End::Truncated),
        ("a", "SAFETY", 5, End::Refused),
        ("a", "network_error", 100, halted("network_error")),
        ("a", "insufficient_system_resource", 5, halted("insufficient_system_resource")),
        ("a", "OTHER", 5, halted("OTHER")),
        ("a", "a_new_reason", 99, End::Finished),
        ("a", "a_new_reason", 100, End::Truncated),
        ("", "a_new_reason", 5, halted("a_new_reason")),
    ];
    for (text, reason, output, end) in cases {
        for (api, body) in replies(text, reason, output) {
            let reading = read(api, &body);
            assert_eq!((&reading.end, reading.usage.output), (&end, output.into()), "{body}");
        }
    }
    let [(api, unknown), ..] = replies("a", "a_new_reason", 5);
    assert!(read(api, unknown).note.unwrap().contains("a_new_reason"));
}

#[test]
fn a_stream_with_no_reason_is_final_only_if_it_is_whole() {
    let text = json!({ "choices": [{ "delta": { "content": "a" } }] });
    let usage = |output: u32| json!({ "choices": [], "usage": { "completion_tokens": output } });
    let incomplete = End::Failed(ReplyFault::Incomplete);
    let cases = [
        (stream(&[&text]) + "data: [DONE]", End::Finished),
        (stream(&[&text, &usage(5)]), End::Finished),
        (stream(&[&text, &usage(100)]) + "data: [DONE]", End::Truncated),
        (stream(&[&text]), incomplete.clone()),
        ("data: [DONE]".into(), incomplete.clone()),
        ("{}".into(), incomplete.clone()),
    ];
    for (body, end) in cases {
        assert_eq!(read(Api::OpenaiChat, &body).end, end, "{body}");
    }
    let text =
        json!({ "type": "content_block_delta", "delta": { "type": "text_delta", "text": "a" } });
    let stop = json!({ "type": "message_stop" });
    assert_eq!(read(Api::Anthropic, stream(&[&text])).end, incomplete);
    assert_eq!(read(Api::Anthropic, stream(&[&text, &stop])).end, End::Finished);
}

#[test]
fn every_billed_token_is_counted() {
    let choice = json!({ "message": { "content": "a" }, "finish_reason": "a_new_reason" });
    let read = |usage: Value| read(Api::OpenaiChat, json!({ "choices": [choice], "usage": usage }));
    let mut usage = json!({
        "prompt_tokens": 200, "completion_tokens": 50, "prompt_cache_hit_tokens": 64,
        "completion_tokens_details": { "reasoning_tokens": 1800 },
    });
    let billed =
        Usage { input: 200, cached: 64, output: 1850, reasoning: 1800, ..Usage::default() };
    assert_eq!(read(usage.clone()).usage, billed);
    usage["total_tokens"] = 2050.into();
    let reading = read(usage);
    assert_eq!(
        (reading.usage, reading.end),
        (billed, End::Finished),
        "it is outside the limit too"
    );

    let failed = json!({ "status": "failed", "error": {}, "usage": { "output_tokens": 7 } });
    assert_eq!(self::read(Api::OpenaiResponses, failed).usage.output, 7);
}

#[test]
fn cache_writes_and_a_flex_call_at_another_tier_are_told_apart() {
    let counts = json!({ "input_tokens": 5, "cache_creation_input_tokens": 2 });
    let start = json!({ "type": "message_start", "message": { "usage": counts } });
    let end = json!({ "type": "message_delta", "usage": { "output_tokens": 1 } });
    for body in [json!({ "usage": counts }).to_string(), stream(&[&start, &end])] {
        let usage = read(Api::Anthropic, body).usage;
        assert_eq!((usage.input, usage.cache_writes), (7, 2));
    }

    let mut flex = model(Api::OpenaiChat);
    flex.settings.extra = serde_json::from_value(json!({ "service_tier": "flex" })).unwrap();
    let details = json!({ "cache_write_tokens": 3 });
    let counts =
        json!({ "prompt_tokens": 9, "completion_tokens": 4, "prompt_tokens_details": details });
    for (tier, fallback) in
        [(json!("default"), (9, 4)), (json!("flex"), (0, 0)), (json!(null), (0, 0))]
    {
        let body = json!({ "usage": counts, "service_tier": tier });
        let usage = super::read(&flex, &body.to_string()).usage;
        assert_eq!(
            ((usage.fallback_input, usage.fallback_output), usage.cache_writes),
            (fallback, 3)
        );
        assert_eq!(read(Api::OpenaiChat, body).usage.fallback_output, 0);
    }
}

#[test]
fn the_pieces_of_a_paused_reply_are_one_reply() {
    let piece = |text: &str, reason: &str, output| {
        let [.., (_, mut piece)] = replies(text, reason, output);
        piece["candidates"][0]["continuationToken"] = text.into();
        piece
    };
    let first = piece("a", "CONTINUATION", 60);
    assert_eq!(read(Api::Google, &first).end, End::Failed(ReplyFault::Paused("a".into())));
    let whole = read(Api::Google, stream(&[&first, &piece("b", "STOP", 30)]));
    assert_eq!((whole.end, &*whole.text, whole.usage.output), (End::Finished, "ab", 90));
    let at_limit = read(Api::Google, stream(&[&first, &piece("b", "CONTINUATION", 40)]));
    assert_eq!(at_limit.end, End::Truncated);
    let broken = read(Api::Google, stream(&[&first, &piece("b", "", 1)]));
    assert_eq!(broken.end, End::Failed(ReplyFault::Incomplete));
}

fn mark(rules: &str, reply: Reply) -> (Outcome, String) {
    let question = Question::new(1, String::new(), String::new(), Key::Integer("1".into()));
    let (rules, model) = (Rules::named(rules).unwrap(), model(Api::OpenaiChat));
    let mark = Marker::uncached().mark(rules, &question, &model, &reply).unwrap();
    (mark.outcome, mark.note.unwrap_or_default())
}

#[test]
fn a_reply_that_is_all_reasoning_says_so() {
    for name in ["reasoning", "reasoning_content"] {
        let message = json!({ "content": null, name: "ANSWER: 1" });
        let body = json!({ "choices": [{ "message": message, "finish_reason": "stop" }] });
        let (outcome, note) = mark("marking/2", Reply::Body(body.to_string()));
        assert!(outcome == Outcome::Unanswered && note.contains("reasoning parser"), "{note}");
    }
}

#[test]
fn only_version_2_knows_the_later_codes() {
    let cases = [
        ("misalignment_policy_violation", Outcome::Refused),
        ("refusal", Outcome::Refused),
        ("output_limit_reached", Outcome::Truncated),
    ];
    for (code, outcome) in cases {
        let reply = Reply::Declined { code: Some(code.into()), status: 400 };
        assert_eq!(mark("marking/1", reply.clone()).0, Outcome::Error);
        assert_eq!(mark("marking/2", reply).0, outcome);
    }
}
