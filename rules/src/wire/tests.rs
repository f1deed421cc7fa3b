use exam_format::{Api, Model, Usage};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::{End, Reading, ReplyFault, Rules};

const APIS: [Api; 4] = [Api::Anthropic, Api::OpenaiChat, Api::OpenaiResponses, Api::Google];

fn version_1() -> &'static Rules {
    Rules::named("marking/1").unwrap()
}

fn model(name: &str, api: Api, settings: Value) -> Model {
    let (provider, id) = name.split_once('/').unwrap();
    let mut settings = settings;
    settings["stream"] = (settings["stream"] == true).into();
    let settings = serde_json::from_value(settings).unwrap();
    Model { label: "m".into(), provider: provider.into(), api, id: id.into(), settings }
}

fn read(api: Api, body: impl ToString) -> Reading {
    version_1().read_reply(&model("lab/m", api, json!({ "maxTokens": 100 })), &body.to_string())
}

fn stream(events: &[Value]) -> String {
    events.iter().map(|event| format!("data: {event}\n\n")).collect()
}

fn chat(content: Value, reason: Value) -> Value {
    json!({ "choices": [{ "message": { "content": content }, "finish_reason": reason }] })
}

fn usage(input: u64, cached: u64, output: u64, reasoning: u64) -> Usage {
    Usage { input, cached, output, reasoning, ..Usage::default() }
}

#[test]
fn version_1_keeps_its_published_hashes() {
    let runner = version_1().runner(
        &model("lab/m", APIS[0], json!({})),
        "",
        "",
        exam_format::Digest::of(""),
    );
    assert_eq!(runner.adapter.to_string(), "+F4VK9dyMptnzmXDd/AnS5Ee1j8hymSu/hYWkyDTTXc=");
    assert_eq!(
        runner.judge.to_hex(),
        "d104a3c150614898308ce7a17d10f4edcbfd896b31e6536fe32628e9feeac27b"
    );
}

#[test]
fn requests_match_the_vectors_in_the_specification() {
    let sampled = json!({ "maxTokens": 2000, "temperature": 1.0, "topP": 0.95, "stream": true });
    let with = |name: &str, value: Value| {
        let mut settings = sampled.clone();
        settings[name] = value;
        settings
    };
    let vectors = [
        (
            model("anthropic/m", Api::Anthropic, with("thinking", json!(1024))),
            r#"{"model":"m","messages":[{"role":"user","content":"é\n\""}],"max_tokens":2000,"temperature":1,"top_p":0.95,"thinking":{"type":"enabled","budget_tokens":1024},"stream":true}"#,
        ),
        (
            model(
                "anthropic/m",
                Api::Anthropic,
                json!({ "maxTokens": 9, "thinking": true, "effort": "max" }),
            ),
            r#"{"model":"m","messages":[{"role":"user","content":"é\n\""}],"max_tokens":9,"thinking":{"type":"adaptive"},"output_config":{"effort":"max"}}"#,
        ),
        (
            model("openai/m", Api::OpenaiChat, with("effort", json!("low"))),
            r#"{"model":"m","messages":[{"role":"user","content":"é\n\""}],"max_completion_tokens":2000,"temperature":1,"top_p":0.95,"reasoning_effort":"low","stream":true,"stream_options":{"include_usage":true}}"#,
        ),
        (
            model(
                "lab/m",
                Api::OpenaiChat,
                json!({ "maxTokens": 9, "temperature": -0.0, "seed": 7, "thinking": false }),
            ),
            r#"{"model":"m","messages":[{"role":"user","content":"é\n\""}],"max_tokens":9,"temperature":0,"seed":7,"chat_template_kwargs":{"enable_thinking":false,"thinking":false}}"#,
        ),
        (
            model("openrouter/a/m", Api::OpenaiChat, json!({ "thinking": 500, "host": "h" })),
            r#"{"model":"a/m","messages":[{"role":"user","content":"é\n\""}],"reasoning":{"max_tokens":500},"provider":{"only":["h"],"allow_fallbacks":false,"require_parameters":true}}"#,
        ),
        (
            model("openai/m", Api::OpenaiResponses, with("effort", json!("low"))),
            r#"{"model":"m","input":"é\n\"","max_output_tokens":2000,"temperature":1,"top_p":0.95,"reasoning":{"effort":"low"},"store":false,"stream":true}"#,
        ),
        (
            model("google/m", Api::Google, with("thinking", json!(true))),
            r#"{"contents":[{"role":"user","parts":[{"text":"é\n\""}]}],"generationConfig":{"maxOutputTokens":2000,"temperature":1,"topP":0.95,"thinkingConfig":{"thinkingBudget":-1}}}"#,
        ),
        (
            model("google/m", Api::Google, json!({ "effort": "low" })),
            r#"{"contents":[{"role":"user","parts":[{"text":"é\n\""}]}],"generationConfig":{"thinkingConfig":{"thinkingLevel":"LOW"}}}"#,
        ),
        (
            model("control/solver", Api::Control, json!({})),
            r#"{"model":"solver","messages":[{"role":"user","content":"é\n\""}]}"#,
        ),
    ];
    for (model, expected) in vectors {
        assert_eq!(version_1().validate(&model), Ok(()));
        assert_eq!(version_1().request_body(&model, "é\n\""), expected);
    }
}

#[test]
fn a_declared_setting_is_either_sent_or_refused() {
    let settings =
        json!({ "temperature": 0.5, "topP": 0.5, "seed": 1, "effort": "low", "host": "h" });
    let mut settings: Vec<_> = settings.as_object().unwrap().clone().into_iter().collect();
    settings
        .extend([json!(true), json!(false), json!(2048)].map(|value| ("thinking".into(), value)));
    for name in ["openai/m", "azure/m", "openrouter/m", "lab/m"] {
        for api in APIS {
            let bare = model(name, api, json!({ "maxTokens": 4096 }));
            for (setting, value) in &settings {
                let set = model(name, api, json!({ "maxTokens": 4096, setting: value }));
                let sent =
                    version_1().request_body(&set, "") != version_1().request_body(&bare, "");
                assert!(
                    sent || version_1().validate(&set).is_err(),
                    "{name} {api:?} drops {setting}"
                );
            }
        }
    }
}

#[test]
fn impossible_models_are_refused() {
    let refused =
        |name, api, settings| version_1().validate(&model(name, api, settings)).unwrap_err();
    assert!(refused("control/solve", Api::Control, json!({})).contains("control/solver"));
    assert!(refused("openai/solver", Api::Control, json!({})).contains("only with each other"));
    assert!(refused("lab/m", Api::Google, json!({ "temperature": 3 })).contains("0 to 2"));
    let cramped = json!({ "maxTokens": 2000, "thinking": 2000 });
    assert!(refused("anthropic/m", Api::Anthropic, cramped).contains("above the thinking budget"));
}

#[test]
fn anthropic_gives_its_text_blocks_and_counts_cached_tokens_as_input() {
    let tokens = json!({ "input_tokens": 5, "cache_creation_input_tokens": 2, "cache_read_input_tokens": 3, "output_tokens": 1 });
    let ending = json!({ "output_tokens": 9, "output_tokens_details": { "thinking_tokens": 4 } });
    let events = [
        json!({ "type": "message_start", "message": { "model": "m-1", "content": [], "usage": tokens } }),
        json!({ "type": "content_block_delta", "delta": { "type": "thinking_delta", "thinking": "no" } }),
        json!({ "type": "content_block_start", "content_block": { "type": "text", "text": "a" } }),
        json!({ "type": "a_new_event", "text": "no" }),
        json!({ "type": "content_block_delta", "delta": { "type": "text_delta", "text": "b" } }),
        json!({ "type": "message_delta", "delta": { "stop_reason": "end_turn" }, "usage": ending }),
        json!({ "type": "message_stop" }),
    ];
    let expected = Reading {
        has_reasoned: false,
        end: End::Finished,
        note: None,
        text: "ab".into(),
        usage: usage(10, 3, 9, 4),
        reported_version: Some("m-1".into()),
    };
    assert_eq!(read(Api::Anthropic, stream(&events)), expected);
    for sent in 0..events.len() {
        assert_eq!(
            read(Api::Anthropic, stream(&events[..sent])).end,
            End::Failed(ReplyFault::Incomplete)
        );
    }
    let content = json!([{ "type": "thinking", "thinking": "no" }, { "type": "text", "text": "a" }, { "type": "text", "text": "b" }]);
    let plain = read(
        Api::Anthropic,
        json!({ "type": "message", "content": content, "stop_reason": "max_tokens" }),
    );
    assert_eq!((plain.end, plain.text.as_str()), (End::Truncated, "ab"));
}

#[test]
fn only_a_known_stop_reason_is_a_success() {
    let ends = [
        ("stop", End::Finished),
        ("eos", End::Finished),
        ("length", End::Truncated),
        ("repetition", End::Truncated),
        ("a_new_reason", End::Truncated),
        ("content_filter", End::Refused),
        ("abort", End::Failed(ReplyFault::Halted("abort".into()))),
    ];
    for (reason, end) in ends {
        assert_eq!(read(Api::OpenaiChat, chat(json!("a"), json!(reason))).end, end);
    }
    let new =
        json!({ "stop_reason": "NEW", "status": "NEW", "candidates": [{ "finishReason": "NEW" }] });
    for api in [Api::Anthropic, Api::OpenaiResponses, Api::Google] {
        assert_eq!(read(api, &new).end, End::Truncated);
    }
}

#[test]
fn chat_dialects_are_read() {
    let parts = json!([{ "type": "thinking", "text": "no" }, { "type": "text", "text": "a" }]);
    assert_eq!(read(Api::OpenaiChat, chat(parts, json!("stop"))).text, "a");
    assert_eq!(read(Api::OpenaiChat, chat(Value::Null, json!("length"))).end, End::Truncated);
    assert_eq!(
        read(Api::OpenaiChat, format!("\n \n{}", chat(json!("a"), Value::Null))).end,
        End::Finished
    );
    assert_eq!(
        read(Api::OpenaiChat, chat(json!(""), Value::Null)).end,
        End::Failed(ReplyFault::Incomplete)
    );
    let refusal = json!({ "choices": [{ "message": { "content": null, "refusal": "No." }, "finish_reason": "stop" }] });
    assert_eq!(read(Api::OpenaiChat, refusal).end, End::Refused);
}

#[test]
fn a_stream_reads_the_same_with_any_line_end_and_with_comments() {
    let body = r#": keep-alive

data: {"model":"","choices":[]}

event: chunk
data:{"model":"m-1","choices":[{"delta":
data: {"content":"a","reasoning":"no"}}]}

data: {"choices":[{"delta":{"content":"b"},"finish_reason":"stop"}]}

data: {"choices":[],"usage":{"prompt_tokens":5,"completion_tokens":9,"prompt_tokens_details":{"cached_tokens":3},"completion_tokens_details":{"reasoning_tokens":4}}}

data: [DONE]"#;
    let expected = Reading {
        has_reasoned: false,
        end: End::Finished,
        note: None,
        text: "ab".into(),
        usage: usage(5, 3, 9, 4),
        reported_version: Some("m-1".into()),
    };
    for line_end in ["\n", "\r\n", "\r"] {
        assert_eq!(
            read(Api::OpenaiChat, format!("\u{feff}{}", body.replace('\n', line_end))),
            expected
        );
    }
    let unfinished = body.replace(r#","finish_reason":"stop""#, "");
    assert_eq!(read(Api::OpenaiChat, unfinished).end, End::Failed(ReplyFault::Incomplete));
}

#[test]
fn responses_skips_commentary_and_sees_a_cut_off_that_is_called_completed() {
    let message = |phase, text| json!({ "type": "message", "phase": phase, "content": [{ "type": "output_text", "text": text }] });
    let output = json!([{ "type": "reasoning", "content": [{ "type": "output_text", "text": "no" }] }, message("commentary", "no"), message("final_answer", "a")]);
    let reply = |tokens: u32| json!({ "status": "completed", "output": output, "usage": { "output_tokens": tokens } });
    let whole = read(
        Api::OpenaiResponses,
        stream(&[json!({ "type": "response.completed", "response": reply(99) })]),
    );
    assert_eq!((whole.end, whole.text.as_str()), (End::Finished, "a"));
    assert_eq!(read(Api::OpenaiResponses, reply(100)).end, End::Truncated);
}

#[test]
fn google_skips_thoughts_and_counts_them_as_output() {
    let parts =
        json!([{ "text": "no", "thought": true }, { "text": "a", "thoughtSignature": "x" }]);
    let tokens =
        json!({ "promptTokenCount": 5, "candidatesTokenCount": 2, "thoughtsTokenCount": 4 });
    let reply = json!({ "candidates": [{ "content": { "parts": parts }, "finishReason": "STOP" }], "usageMetadata": tokens });
    let reading = read(Api::Google, reply);
    assert_eq!(
        (reading.end, reading.text.as_str(), reading.usage),
        (End::Finished, "a", usage(5, 0, 6, 4))
    );
    assert_eq!(
        read(Api::Google, json!({ "promptFeedback": { "blockReason": "OTHER" } })).end,
        End::Refused
    );
    assert_eq!(
        read(Api::Google, json!({ "candidates": [{ "finishReason": "CONTINUATION" }] })).end,
        End::Truncated
    );
}

#[test]
fn an_error_within_a_200_is_not_a_reply() {
    let error = json!({ "code": 502 });
    let failed = End::Failed(ReplyFault::Error(r#"{"error":{"code":502}}"#.into()));
    for api in APIS {
        assert_eq!(read(api, json!({ "error": error })).end, failed);
        assert_eq!(
            read(api, stream(&[json!({ "type": "ping" }), json!({ "error": error })])).end,
            failed
        );
    }
    assert_eq!(
        read(Api::OpenaiChat, json!({ "choices": [{ "error": error, "finish_reason": "stop" }] }))
            .end,
        failed
    );
    let event =
        json!({ "type": "response.failed", "response": { "status": "failed", "error": error } });
    assert_eq!(read(Api::OpenaiResponses, stream(&[event])).end, failed);
}

#[test]
fn what_is_not_a_reply_is_incomplete() {
    let deep = format!("{{\"choices\":{}{}}}", "[".repeat(200_000), "]".repeat(200_000));
    for body in [
        "",
        "  \n",
        "<html>",
        "{}",
        "[]",
        "{\"choices\":[",
        "data: 5\n\n",
        "data: [DONE]\n\n",
        &deep,
    ] {
        for api in APIS {
            assert_eq!(read(api, body).end, End::Failed(ReplyFault::Incomplete));
        }
    }
}

#[test]
fn odd_json_does_not_cost_a_reply() {
    let body = r#"{"\ud800":1e999,"usage":{"prompt_tokens":-1},"choices":[{"message":{"content":"x","content":"\ud83d\ude00\ud83d\n\udc00"},"finish_reason":"stop"}]}"#;
    let reading = read(Api::OpenaiChat, body);
    assert_eq!((reading.end, reading.text.as_str()), (End::Finished, "😀\u{fffd}\n\u{fffd}"));
    assert_eq!(reading.usage, Usage::default());
}

#[test]
#[ignore = "needs the folder named by EXAM_INTEROP"]
fn interop_real_replies_are_read() {
    let folder =
        std::path::PathBuf::from(std::env::var_os("EXAM_INTEROP").expect("EXAM_INTEROP is set"));
    let real = |model: &str, file: &str, api| {
        let path = folder.join("sealed-exam").join(model).join("raw").join(file);
        let raw: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
        read(api, format!("{:#}", raw["response"]))
    };
    let gpt = real("gpt-6-luna", "q01.json", Api::OpenaiChat);
    assert_eq!(
        (gpt.end, gpt.text.as_str(), gpt.usage),
        (End::Finished, "ANSWER: OXqV964O8", usage(179, 0, 276, 258))
    );

    let haiku = real("claude-haiku-4-5", "q01.json", Api::Anthropic);
    assert_eq!((haiku.end, haiku.usage), (End::Finished, usage(135, 0, 63, 0)));
    assert_eq!(haiku.reported_version.as_deref(), Some("claude-haiku-4-5-20251001"));
    assert!(haiku.text.starts_with("```js\nfunction f(xs)"));

    let fable = real("claude-fable-5-1", "q04.json", Api::Anthropic);
    assert_eq!((fable.end, fable.text.as_str()), (End::Refused, ""));

    let gemini = real("gemini-3.1-pro-preview", "q03.json", Api::Google);
    assert_eq!(gemini.end, End::Finished);
    assert!(gemini.text.ends_with("ANSWER: Birch, Alder, Dogwood, Ginkgo, Cedar, Hazel"));
    assert!(gemini.usage.reasoning > 0 && gemini.usage.output > gemini.usage.reasoning);
}

fn awkward_text() -> impl Strategy<Value = String> {
    let pieces =
        select(&["\"", "\\", "{", "}", "[", "]", ",", ":", " ", "\n", "é", "null", "a"][..]);
    vec(pieces, 0..8).prop_map(|pieces| pieces.concat())
}

fn any_json() -> impl Strategy<Value = Value> {
    let plain = select(vec![json!(null), json!(true), json!(-1.5e300), json!(7)]);
    prop_oneof![plain, awkward_text().prop_map(Value::from)].prop_recursive(3, 16, 4, |inner| {
        prop_oneof![
            vec(inner.clone(), 0..4).prop_map(Value::from),
            vec((awkward_text(), inner), 0..4).prop_map(Value::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn spacing_and_other_members_leave_a_reading_alone(text in awkward_text(), other in any_json()) {
        let message = json!({ "a": other, "content": text, "z": other });
        let choice = json!({ "a": other, "finish_reason": "stop", "message": message, "z": other });
        let body = json!({ "a": other, "choices": [choice, other], "usage": { "prompt_tokens": 7 } });
        for body in [format!("{body}"), format!("{body:#}"), format!("{body:#}").replace('\n', "\r\n\t")] {
            let reading = read(Api::OpenaiChat, body);
            prop_assert_eq!((reading.end, &reading.text, reading.usage.input), (End::Finished, &text, 7));
        }
    }
}
