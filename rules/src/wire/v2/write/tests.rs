use exam_format::{Api, Digest, Model};
use serde_json::{Value, json};

use crate::Rules;

const APIS: [Api; 4] = [Api::Anthropic, Api::OpenaiChat, Api::OpenaiResponses, Api::Google];

fn rules(version: u8) -> &'static Rules {
    Rules::named(&format!("marking/{version}")).unwrap()
}

fn model(provider: &str, api: Api, mut settings: Value) -> Model {
    settings["stream"] = (settings["stream"] == true).into();
    settings["maxTokens"] = 9.into();
    let settings = serde_json::from_value(settings).unwrap();
    Model { label: "m".into(), provider: provider.into(), api, id: "m".into(), settings }
}

#[test]
fn requests_match_the_vectors_in_the_specification() {
    let all = json!({ "system": "S", "stop": ["E"], "extra": { "top_k": 5 } });
    let google =
        json!({ "system": "S", "stop": ["E"], "extra": { "generationConfig": { "topK": 5 } } });
    let cases = [
        model("anthropic", Api::Anthropic, all.clone()),
        model("vllm", Api::OpenaiChat, all),
        model("openai", Api::OpenaiResponses, json!({ "system": "S" })),
        model("google", Api::Google, google),
        model("bedrock", Api::OpenaiChat, json!({})),
        model("fireworks", Api::OpenaiChat, json!({})),
        model("mistral", Api::OpenaiChat, json!({ "seed": 1, "stream": true })),
        model("ollama", Api::OpenaiChat, json!({ "thinking": false })),
        model("vertex", Api::Anthropic, json!({})),
    ];
    let specification = include_str!("../../../../../SPEC.md");
    for model in cases {
        assert_eq!(rules(2).validate(&model), Ok(()));
        let body = rules(2).request_body(&model, "P");
        assert!(specification.lines().any(|line| line == body), "{body}");
    }
}

#[test]
fn version_1_has_no_new_setting_and_keeps_its_bodies() {
    for settings in [json!({ "system": "S" }), json!({ "stop": ["E"] }), json!({ "extra": {} })] {
        assert!(rules(1).validate(&model("lab", Api::OpenaiChat, settings)).is_err());
    }
    let ollama = model("ollama", Api::OpenaiChat, json!({ "thinking": false }));
    assert!(rules(1).request_body(&ollama, "P").contains("chat_template_kwargs"));
    for api in APIS {
        let plain = model("lab", api, json!({ "temperature": 0.5 }));
        assert_eq!(rules(2).request_body(&plain, "P"), rules(1).request_body(&plain, "P"));
    }
}

#[test]
fn the_provenance_names_the_system_prompt() {
    for (settings, system) in [(json!({ "system": "S" }), "S"), (json!({}), "")] {
        let runner = rules(2).runner(&model("lab", APIS[0], settings), "", "", Digest::of(""));
        assert_eq!(runner.system_prompt, Digest::of(system));
    }
}

#[test]
fn extra_cannot_replace_the_prompt_the_model_or_a_setting_on_any_api() {
    let refused = [
        json!({ "model": "other" }),
        json!({ "Model": "other" }),
        json!({ "models": ["other"] }),
        json!({ "me\u{17f}sages": [] }),
        json!({ "input": "" }),
        json!({ "contents": [] }),
        json!({ "truncate_prompt_tokens": 1 }),
        json!({ "truncation": "auto" }),
        json!({ "transforms": ["middle-out"] }),
        json!({ "chat_template": "" }),
        json!({ "chat_template_kwargs": { "messages": [] } }),
        json!({ "system_instruction": {} }),
        json!({ "max_completion_tokens": 1 }),
        json!({ "generation_config": { "max_output_tokens": 1 } }),
        json!({ "options": { "temperature": 2 } }),
        json!({ "reasoning": { "effort": "high" } }),
        json!({ "stream": true }),
        json!({ "n": 8 }),
        json!({ "api_key": "k" }),
    ];
    for (api, extra) in APIS.iter().flat_map(|api| refused.iter().map(move |it| (*api, it))) {
        let model = model("lab", api, json!({ "temperature": 0, "effort": "low", "extra": extra }));
        assert!(rules(2).validate(&model).unwrap_err().contains("extra cannot hold"), "{extra}");
    }
    for (provider, api, extra) in [
        ("openai", Api::OpenaiResponses, json!({ "store": true })),
        ("google", Api::Google, json!({ "generation_config": { "top_k": 1 } })),
        ("google", Api::Google, json!({ "generationConfig": null })),
        ("openrouter", Api::OpenaiChat, json!({ "provider": { "require_parameters": false } })),
    ] {
        let problem = rules(2).validate(&model(provider, api, json!({ "extra": extra })));
        assert!(problem.unwrap_err().contains("has already"), "{extra}");
    }
}

#[test]
fn extra_joins_the_objects_of_the_body_and_is_free_within_its_own() {
    let schema = json!({ "properties": { "model": {}, "max_tokens": {} } });
    let extra = json!({ "chat_template_kwargs": { "x": 1 }, "response_format": schema, "seed": 3, "transforms": [] });
    let model = model("vllm", Api::OpenaiChat, json!({ "thinking": true, "extra": extra }));
    assert_eq!(rules(2).validate(&model), Ok(()));
    let body: Value = serde_json::from_str(&rules(2).request_body(&model, "P")).unwrap();
    assert_eq!(
        body["chat_template_kwargs"],
        json!({ "enable_thinking": true, "thinking": true, "x": 1 })
    );
    assert_eq!((&body["response_format"], &body["seed"]), (&schema, &json!(3)));
}

#[test]
fn a_setting_that_the_body_cannot_carry_is_refused() {
    let stop = model("openai", Api::OpenaiResponses, json!({ "stop": ["E"] }));
    let both = model("ollama", Api::OpenaiChat, json!({ "thinking": false, "effort": "low" }));
    assert!(rules(2).validate(&stop).is_err() && rules(2).validate(&both).is_err());
}
