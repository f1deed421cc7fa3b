//! What `exam run` sends, and where: settings, headers, tokens and each built-in provider.

use std::sync::{Arc, Mutex};

use exam_format::Digest;
use exam_testkit::cli::{Ran, TestCli};
use exam_testkit::http::{Server, reply};
use exam_testkit::provider::{Answer, Call, KEY, Provider, Script};
use serde_json::{Value, json};

const RUN: &str = "run --binder local --name s --questions 4";

struct Desk {
    cli: TestCli,
    provider: Provider,
    calls: Arc<Mutex<Vec<Call>>>,
}

impl Desk {
    fn new() -> Self {
        Self::answering(Answer::solve)
    }

    fn answering(answer: impl Fn(&Call) -> Answer + Send + Sync + 'static) -> Self {
        let calls = Arc::<Mutex<Vec<Call>>>::default();
        let kept = calls.clone();
        let provider = Provider::start(Script::answering(move |call| {
            kept.lock().unwrap().push(call.clone());
            answer(call)
        }));
        Self { cli: TestCli::new(env!("CARGO_BIN_EXE_exam")), provider, calls }
    }

    fn run(&self, arguments: &str) -> Ran {
        Ran::of(self.provider.serve(&mut self.cli.command(arguments)))
    }

    fn calls(&self) -> Vec<Call> {
        let calls = self.calls.lock().unwrap().clone();
        assert!(!calls.is_empty());
        calls
    }

    fn json(&self, path: &str) -> Value {
        serde_json::from_str(&self.cli.read(path)).unwrap()
    }

    #[track_caller]
    fn assert_nowhere(&self, ran: &Ran, secret: &str) {
        assert!(!ran.stdout.contains(secret) && !ran.stderr.contains(secret), "{ran:?}");
        for (path, content) in exam_fixtures::read_folder(&self.cli.path("s")) {
            assert!(!String::from_utf8_lossy(&content).contains(secret), "{path} holds {secret}");
        }
    }
}

#[test]
fn the_system_prompt_stop_and_extra_are_sent_bound_verified_and_shown() {
    let desk = Desk::new();
    let settings = r#"--system <b>Terse --stop END --stop --- --extra {"top_k":5.0,"tools":[]}"#;
    let sit = format!("{RUN} --model openai/m {settings}");
    desk.run(&sit.replacen("run", "paper", 1)).exits(0);
    desk.run(&sit.replace("Terse", "Wordy")).exits(64).says("cannot change");
    desk.run(&sit).exits(0).says("system prompt").says("may turn on tools or search");
    for Call { body, .. } in desk.calls() {
        assert_eq!(body["messages"][0], json!({ "role": "system", "content": "<b>Terse" }));
        assert_eq!((&body["stop"], &body["top_k"]), (&json!(["END", "---"]), &json!(5)));
    }
    desk.run("run --name s").exits(0);
    let runner = &desk.json("s.exam/run.json")["runner"];
    assert_eq!(runner["systemPromptHashB64"], json!(Digest::of("<b>Terse")));
    let verified = desk.run(&format!("verify s.exam --trust {}", desk.cli.trust_own_key()));
    verified.exits(0).says("scored 4/4").says("<b>Terse").says("tools and search were off");
    let page = desk.cli.read("s.exam/report.html");
    assert!(page.contains("Terse") && !page.contains("<b>Terse"));

    desk.run(r#"run --model openai/m --extra {"model":"x"}"#).exits(64).says("replace the model");
    desk.run("run --model openai/m --extra [1]").exits(64).says("expected a JSON object");
}

#[test]
fn every_built_in_provider_sits_a_paper_under_one_token_limit() {
    let desk = Desk::new();
    let hosted = "anthropic openai google openrouter azure bedrock vertex together groq fireworks \
                  deepseek mistral xai cerebras deepinfra";
    let own = "ollama vllm sglang lmstudio llamacpp";
    let names = hosted.split(' ').chain(own.split(' ')).map(|name| format!("{name}/{name}-m"));
    let models: Vec<_> =
        names.chain(["bedrock/claude-b".into(), "vertex/claude-v".into()]).collect();
    let (models, url) = (models.join(","), desk.provider.url());
    let plan = own.split(' ').map(|name| format!("[endpoints.{name}]\nurl = '{url}'\n"));
    desk.cli.write("plan.toml", plan.collect::<String>());
    let ran = desk.run(&format!("{RUN} plan.toml --model {models} --system S --json")).exits(0);
    let folders = ran.json();
    assert!(folders.len() == 22 && folders.iter().all(|it| it["score"]["correct"] == 4), "{ran:?}");
    for call in desk.calls().iter().filter(|call| call.prompt.contains("ANSWER")) {
        assert!(call.body.to_string().contains("okens\":32000"), "{}", call.body);
        let has_key = format!("{:?}", call.headers).contains(KEY);
        assert_eq!(has_key, !own.contains(call.model.trim_end_matches("-m")), "{}", call.model);
    }
}

#[test]
fn prompts_go_where_the_run_says_and_a_vendor_s_key_stays_with_the_vendor() {
    let (desk, own) = (Desk::new(), Desk::new());
    let url = own.provider.url();
    desk.run(&format!("{RUN} --endpoint {url} --model vllm/ft --model openai/gpt-oss-20b"))
        .exits(64)
        .says("write vllm/openai/gpt-oss-20b");
    desk.run(&format!("{RUN} --endpoint {url} --model openai/gpt-oss-20b"))
        .exits(0)
        .says(&format!("Prompts for gpt-oss-20b go to {url}"));
    assert!(own.calls().iter().all(|call| !call.headers.contains_key("authorization")));
    assert_eq!(desk.provider.stats(), Default::default());

    let many = Vec::from_iter((0..50).map(|n| format!("openai/m{n}"))).join(",");
    let ran = desk.run(&format!("run --dry-run --model {many}")).exits(0);
    let to = format!("{} (the address in OPENAI_BASE_URL)", desk.provider.url());
    let models = "m0, m1, m2, m3 and 46 more";
    let limit = format!("The token limit (--max-tokens) is 32000 for {models}");
    assert_eq!(ran.stderr, format!("Prompts for {models} go to {to}\n{limit}\n"));
}

/// A plan for two models at an endpoint whose command prints `token-number-1`, and then 2 and so on.
fn plan_with_tokens(desk: &Desk) {
    desk.cli.write("mint", "echo >> minted; echo token-number-$(/usr/bin/wc -l < minted)");
    let plan = format!(
        "[endpoints.lab]\nurl = '{}'\ntoken_command = '/bin/sh mint'\nheaders_env = {{ x-team = 'TEAM' }}\n\
         [[models]]\nmodel = 'lab/a'\n[[models]]\nmodel = 'lab/b'",
        desk.provider.url()
    );
    desk.cli.write("plan.toml", plan);
}

fn run_plan(desk: &Desk) -> Ran {
    Ran::of(desk.cli.command(&format!("{RUN} plan.toml --json")).env("TEAM", "team-secret-7"))
}

#[test]
fn a_token_is_renewed_once_when_it_expires_and_is_stored_no_more_than_a_header_is() {
    let desk = Desk::answering(|call| {
        let [token, team] =
            ["authorization", "x-team"].map(|it| call.headers[it].to_str().unwrap());
        match Answer::solve(call) {
            _ if token == "Bearer token-number-1" && call.number > 4 => Answer::Error(401),
            Answer::Text(text) => Answer::Text(format!("{token} {team}\n{text}")),
            other => other,
        }
    });
    plan_with_tokens(&desk);
    let ran = run_plan(&desk).exits(0);
    assert!(ran.json().iter().all(|folder| folder["score"]["correct"] == 4), "{ran:?}");
    assert_eq!((desk.cli.read("minted").len(), desk.provider.stats().paid_twice), (2, 0));
    for secret in ["token-number", "team-secret", "/bin/sh"] {
        desk.assert_nowhere(&ran, secret);
    }
}

#[test]
fn a_token_that_cannot_be_had_or_is_never_taken_stops_the_run_before_anything_is_bound() {
    let desk = Desk::answering(|_| Answer::Error(401));
    plan_with_tokens(&desk);
    desk.run(&format!("{RUN} plan.toml")).exits(3).says("set TEAM");
    for (script, cause) in [("exit 7", "exit status: 7"), ("echo two words", "as one word")] {
        desk.cli.write("mint", script);
        run_plan(&desk).exits(3).says(cause).says("Nothing was bound");
    }
    assert_eq!(desk.provider.stats(), Default::default());
    plan_with_tokens(&desk);
    run_plan(&desk).exits(3).says("refused the token from the command");
}

#[test]
fn a_token_s_file_is_read_again_when_the_token_expires() {
    let file = Arc::new(tempfile::NamedTempFile::new().unwrap());
    std::fs::write(&*file, "first-token\n").unwrap();
    let rotated = file.clone();
    let desk =
        Desk::answering(move |call| match call.headers["authorization"] == "Bearer first-token" {
            true if call.number == 2 => {
                std::fs::write(&*rotated, "second-token\n").unwrap();
                Answer::Error(401)
            }
            true if call.number > 2 => Answer::Error(400),
            _ => Answer::solve(call),
        });
    desk.cli.write("plan.toml", format!("[endpoints.azure]\ntoken_file = {:?}", file.path()));
    let ran = desk.run(&format!("{RUN} plan.toml --model azure/m --concurrency 1 --json")).exits(0);
    assert_eq!(ran.json()[0]["score"]["correct"], 4);
}

#[test]
fn prices_come_from_the_table_and_are_kept_on_resuming() {
    let desk = Desk::new();
    let entry = json!({ "input_cost_per_token": 2e-6, "output_cost_per_token": 1e-5 });
    desk.cli.write("prices.json", json!({ "listed": entry }).to_string());
    desk.cli.write("plan.toml", format!("[endpoints.vllm]\nurl = '{}'", desk.provider.url()));
    let sit = format!("{RUN} plan.toml --model openai/listed,vllm/own,openai/other");
    desk.run(&format!("{sit} --prices prices.json --budget 5"))
        .exits(64)
        .says("other needs a price");
    desk.run(&format!("{sit} --prices prices.json").replacen("run", "paper", 1))
        .exits(0)
        .says("other: the price table has no price");
    desk.run(&sit).exits(0);
    assert_eq!(desk.json("s/listed.exam/price.json"), json!({ "input": 2.0, "output": 10.0 }));
    assert_eq!(desk.json("s/own.exam/price.json"), json!({ "input": 0.0, "output": 0.0 }));
    assert!(!desk.cli.path("s/other.exam/price.json").exists());
}

/// Has a reply for each path in `look_ups`, and answers every question with the same `message`.
fn server(look_ups: Value, message: Value) -> Server {
    let choice = json!({ "message": message, "finish_reason": "stop" });
    let answer = json!({ "choices": [choice], "system_fingerprint": look_ups["fingerprint"] });
    Server::start(move |request| {
        std::future::ready(match &look_ups[request.uri().path()] {
            _ if request.method() == "POST" => reply(200, answer.to_string()),
            Value::Null => reply(404, ""),
            found => reply(200, found.to_string()),
        })
    })
}

#[test]
fn a_small_context_needs_no_flag_and_never_slides_over_the_question() {
    let said = json!({ "content": "ANSWER: 1" });
    let loaded = json!({ "models": [{ "name": "m:latest", "context_length": 4096 }] });
    let ollama = server(json!({ "/api/ps": loaded, "fingerprint": "fp_ollama" }), said.clone());
    let listed = |model: Value| server(json!({ "/v1/models": { "data": [model] } }), said.clone());
    let vllm = listed(json!({ "id": "m", "max_model_len": 4096 }));
    let llama = listed(json!({ "id": "m", "meta": { "n_ctx": 4096 } }));
    for (provider, at) in
        [("ollama", &ollama), ("lab", &ollama), ("vllm", &vllm), ("llamacpp", &llama)]
    {
        let desk = Desk::new();
        let ran = desk.run(&format!("{RUN} --model {provider}/m --endpoint {}", at.url()));
        ran.exits(0).says("in its context of 4096");
        let limit = &desk.json("s.exam/request/request.json")["panel"][0]["settings"]["maxTokens"];
        assert!((2048..4096).contains(&limit.as_u64().unwrap()), "{provider}: {limit}");
    }

    let desk = Desk::new();
    let sit = format!("{RUN} --model ollama/m --endpoint {}", ollama.url());
    for flags in ["--max-tokens 4096".into(), format!("--system {}", "x".repeat(9000))] {
        desk.run(&format!("{sit} {flags}")).exits(3).says("raise OLLAMA_CONTEXT_LENGTH");
    }
    assert!(!desk.cli.path("s.exam").exists());
    desk.run(&format!("{sit} --max-tokens 2000")).exits(0);
    let silent = format!("run --binder local --model ollama/m --endpoint {}", vllm.url());
    desk.run(&silent).exits(0).says("has not told its context");
}

#[test]
fn a_thinking_switch_that_the_server_drops_stops_the_run_before_anything_is_bound() {
    for (message, exit_code) in [
        (json!({ "content": "OK", "reasoning_content": "Hm." }), 3),
        (json!({ "content": "<think>Hm.</think>OK" }), 3),
        (json!({ "content": "<think>\n\n</think>OK", "reasoning": "" }), 0),
    ] {
        let (desk, own) = (Desk::new(), server(json!({}), message));
        let ran =
            desk.run(&format!("{RUN} --model vllm/m --thinking false --endpoint {}", own.url()));
        assert_eq!(ran.stderr.contains("in spite of thinking = false"), exit_code == 3);
        ran.exits(exit_code);
    }
}
