//! `exam run` against a stand-in for every provider.

use std::process::Stdio;
use std::time::Duration;

use exam_testkit::cli::{Ran, TestCli};
use exam_testkit::http::free_port;
use exam_testkit::provider::{Answer, Call, KEY, Provider, Script};
use exam_testkit::services::{Rabbit, Signal, signal};
use serde_json::{Value, json};

const APIS: [&str; 4] = ["openai/m", "openai/m --api openai-responses", "anthropic/m", "google/m"];
const ROWS: u64 = 6;

struct Sitting {
    cli: TestCli,
    provider: Provider,
}

impl Sitting {
    /// Question `n` of the set `set.jsonl` starts with `Q{n}`, and every answer is 1.
    fn with(script: Script) -> Self {
        let cli = TestCli::new(env!("CARGO_BIN_EXE_exam"));
        let row = |n| {
            format!("{}\n", json!({ "prompt": format!("Q{n}"), "kind": "integer", "answer": "1" }))
        };
        cli.write("set.jsonl", (1..=ROWS).map(row).collect::<String>());
        Self { cli, provider: Provider::start(script) }
    }

    fn answering(answer: impl Fn(&Call) -> Answer + Send + Sync + 'static) -> Self {
        Self::with(Script::answering(answer))
    }

    /// The trivial prompt gets its answer from there too.
    fn answering_all(answer: impl Fn(&Call) -> Answer + Send + Sync + 'static) -> Self {
        Self::with(Script::answering(answer).with_trials())
    }

    /// The third question gets this answer, and the others the right one.
    fn third(answer: Answer) -> Self {
        Self::answering(
            move |call| if call.prompt.starts_with("Q3") { answer.clone() } else { right() },
        )
    }

    fn command(&self, model: &str) -> std::process::Command {
        self.cli.command(&format!(
            "run --binder local --name s --json --bank set.jsonl --model {model}"
        ))
    }

    fn run(&self, model: &str) -> Ran {
        Ran::of(self.provider.serve(&mut self.command(model)))
    }

    #[track_caller]
    fn outcomes(&self, model: &str) -> Value {
        let mut outcomes = self.run(model).exits(0).json().remove(0)["outcomes"].take();
        outcomes.as_object_mut().unwrap().retain(|_, count| count != 0);
        outcomes
    }

    fn stored(&self) -> u64 {
        std::fs::read_dir(self.cli.path("s.exam/raw")).map_or(0, Iterator::count) as u64
    }

    fn is_bound(&self) -> bool {
        self.cli.path("s.exam/request/proof.json").exists()
    }

    #[track_caller]
    fn assert_nowhere(&self, ran: &Ran, secret: &str) {
        assert!(!ran.stdout.contains(secret) && !ran.stderr.contains(secret), "{ran:?}");
        self.cli.assert_not_stored(secret);
    }
}

fn right() -> Answer {
    Answer::Text("ANSWER: 1".into())
}

fn error(status: u16, error: Value) -> Answer {
    Answer::Exactly(status, Vec::new(), json!({ "error": error }).to_string())
}

#[test]
fn a_panel_of_every_provider_sits_a_fresh_paper() {
    let Sitting { cli, provider } =
        Sitting::with(Script { key: Some(KEY.into()), ..Script::default() });
    let mut plan = String::from("questions = 5\nbinder = 'local'\n");
    let routes = [("anthropic", "anthropic"), ("google", "google"), ("openrouter", "openai-chat")];
    let openai =
        ["openai", "azure"].map(|name| [(name, "openai-chat"), (name, "openai-responses")]);
    for (name, api) in routes.into_iter().chain(openai.into_iter().flatten()) {
        for stream in [false, true] {
            let label = format!("{name}-{api}-{stream}");
            plan += &format!(
                "[[models]]\nmodel = '{name}/m'\napi = '{api}'\nstream = {stream}\nlabel = '{label}'\n"
            );
        }
    }
    cli.write("plan.toml", plan);
    let folders = Ran::of(provider.serve(&mut cli.command("run plan.toml --json"))).exits(0).json();
    assert_eq!(folders.len(), 14);
    assert!(folders.iter().all(|folder| folder["score"]["correct"] == 5), "{folders:?}");
    assert_eq!((provider.stats().calls, provider.stats().trials), (14 * 5, 14));
}

#[test]
fn cut_offs_and_refusals_are_final_and_never_marked_on_their_text() {
    for model in APIS {
        for stream in ["", "--stream"] {
            let sitting = Sitting::answering(|call| match &call.prompt[..2] {
                "Q1" => Answer::CutOff("ANSWER: 1".into()),
                "Q2" => Answer::Refusal,
                "Q3" => Answer::Text(String::new()),
                _ => right(),
            });
            let outcomes = sitting.outcomes(&format!("{model} {stream}"));
            assert_eq!(
                outcomes,
                json!({ "correct": 3, "truncated": 1, "refused": 1, "unanswered": 1 })
            );
            assert_eq!(sitting.provider.stats().calls, ROWS);
        }
    }
}

#[test]
fn every_passing_fault_is_retried() {
    for model in ["openai/m", "anthropic/m --stream"] {
        let sitting = Sitting::answering(|call| match (&call.prompt[..2], call.repeat) {
            (_, 1..) => right(),
            ("Q1", _) => Answer::Error(429),
            ("Q2", _) => Answer::Error(529),
            ("Q3", _) => Answer::ErrorIn200,
            ("Q4", _) => Answer::Broken,
            ("Q5", _) => Answer::Exactly(200, Vec::new(), " \n".into()),
            _ => Answer::Silence,
        });
        assert_eq!(sitting.outcomes(&format!("{model} --timeout 1s")), json!({ "correct": ROWS }));
    }
}

#[test]
fn a_missing_key_a_bad_key_and_a_mistyped_model_stop_the_run_before_anything_is_bound() {
    for model in APIS {
        let models = Some(vec!["other".into(), "model-1".into()]);
        let sitting = Sitting::with(Script { key: Some("another".into()), ..Script::default() });
        Ran::of(&mut sitting.command(model)).exits(3).says("_API_KEY");
        assert_eq!(sitting.provider.stats().lookups, 0);
        sitting.run(model).exits(3).says("refused the key in");
        assert!(!sitting.is_bound() && sitting.provider.stats().calls == 0);

        let sitting = Sitting::with(Script { models, ..Script::default() });
        sitting.run(&model.replace("/m", "/modle-1")).exits(3).says("did you mean model-1?");
        assert!(!sitting.is_bound() && sitting.provider.stats().paid == 0);
    }
}

#[test]
fn a_setting_that_the_model_refuses_stops_the_run_before_anything_is_bound() {
    for (flag, name) in [("--temperature 0", "temperature"), ("--effort low", "effort")] {
        let sitting =
            Sitting::answering_all(move |call| match call.body.to_string().contains(name) {
                true => error(400, json!({ "code": "unsupported_value", "param": name })),
                false => right(),
            });
        let ran = sitting.run(&format!("openai/m {flag}")).exits(3);
        ran.says(&format!("does not take this {name}")).says("Nothing was bound");
        assert!(!sitting.is_bound());
        sitting.run("openai/m").exits(0);
        assert_eq!(sitting.provider.stats().paid, ROWS + 1);
    }
}

#[test]
fn only_a_default_limit_is_lowered_to_the_model_s_ceiling() {
    let sitting =
        Sitting::answering_all(|call| match call.body["max_completion_tokens"].as_u64() {
            Some(..=16_384) => right(),
            _ => error(400, json!({ "message": "max_tokens is too large; at most 16384" })),
        });
    sitting.run("openai/m --max-tokens 32000").exits(3).says("at most 16384");
    assert!(!sitting.is_bound());
    sitting.run("openai/m").exits(0).says("max_tokens is lowered from 32000 to 16384");
    assert!(sitting.cli.read("s.exam/request/request.json").contains(r#""maxTokens":16384"#));
    sitting.run("openai/m").exits(0);
    assert_eq!(sitting.provider.stats().paid, ROWS + 1);
}

#[test]
fn a_default_limit_leaves_room_for_the_prompts_in_a_small_context() {
    let sitting = Sitting::answering_all(|call| {
        match call.prompt.len() as u64 + call.body["max_completion_tokens"].as_u64().unwrap() {
            ..=4096 => right(),
            _ => error(400, json!({ "message": "The maximum context length is 4096 tokens" })),
        }
    });
    let row = json!({ "prompt": "long ".repeat(300), "kind": "integer", "answer": "1" });
    sitting.cli.write("set.jsonl", row.to_string());
    assert_eq!(sitting.outcomes("openai/m"), json!({ "correct": 1 }));
}

#[test]
fn a_server_that_speaks_no_model_s_api_stops_the_run_before_anything_is_bound() {
    for body in ["<html>Sign in</html>", r#"{"greeting":"Sign in"}"#] {
        let sitting =
            Sitting::answering_all(move |_| Answer::Exactly(200, Vec::new(), body.into()));
        sitting.run("openai/m").exits(3).says("check the address").says("Sign in");
        assert!(!sitting.is_bound());
    }
}

#[test]
fn an_id_whose_first_part_was_taken_for_a_provider_is_explained() {
    let sitting =
        Sitting::with(Script { models: Some(vec!["Qwen/Q3".into()]), ..Script::default() });
    let ran = sitting.run(&format!("Qwen/Q3 --endpoint {}", sitting.provider.url()));
    ran.exits(3).says("as in vllm/Qwen/Q3");
}

#[test]
fn a_server_that_lists_no_models_is_checked_all_the_same_and_needs_no_key() {
    let sitting = Sitting::with(Script { lists_models: false, ..Script::saying("ANSWER: 1") });
    for provider in ["openai", "lab"] {
        let model = format!("{provider}/m --endpoint {}", sitting.provider.url());
        let mut command = sitting.cli.command(&format!(
            "run --binder local --bank set.jsonl --name {provider} --model {model}"
        ));
        Ran::of(&mut command).exits(0);
    }
    assert_eq!((sitting.provider.stats().calls, sitting.provider.stats().trials), (2 * ROWS, 2));
}

#[test]
fn an_outage_that_outlasts_the_check_binds_nothing_unless_errors_are_allowed() {
    let sitting = Sitting::with(Script::default());
    let address = format!("127.0.0.1:{}", free_port());
    let model = format!("lab/m --endpoint http://{address} --patience 1s");
    sitting.run(&model).exits(3).says("does not answer").says("Nothing was bound");
    assert!(!sitting.is_bound());
    let paper =
        format!("paper --binder local --name s --bank set.jsonl --allow-errors m --model {model}");
    sitting.cli.run(&paper).exits(0).says("unchecked");
    sitting.run(&model).exits(3).says("does not answer").says("patience");
    assert!(sitting.is_bound());
    assert!(!sitting.cli.path("s.exam/raw/q01.json").exists());
    sitting.cli.assert_not_stored(&address);
}

#[test]
fn the_check_waits_out_a_passing_failure_and_still_learns_the_ceiling() {
    for failure in [Answer::Error(503), Answer::Error(429), Answer::Broken] {
        let sitting = Sitting::answering_all(move |call| {
            match (call.number, call.body["max_completion_tokens"].as_u64()) {
                (0, _) => failure.clone(),
                (_, Some(..=16_384)) => right(),
                _ => error(400, json!({ "message": "max_tokens is too large; at most 16384" })),
            }
        });
        sitting.run("openai/m").exits(0).says("lowered from 32000 to 16384");
    }
}

#[test]
fn a_model_that_refuses_the_trivial_prompt_is_not_bound() {
    let sitting = Sitting::answering_all(|_| Answer::Refusal);
    sitting.run("openai/m").exits(3).says("refuses even a trivial prompt");
    assert!(!sitting.is_bound());
}

#[test]
fn a_refusal_that_is_not_repeated_costs_no_point() {
    let sitting = Sitting::answering(|call| match call.number {
        2..4 => error(403, json!({ "code": "content_policy_violation" })),
        _ => right(),
    });
    assert_eq!(sitting.outcomes("openai/m"), json!({ "correct": ROWS }));
}

#[test]
fn an_account_that_pays_only_for_short_prompts_is_not_sealed_as_errors() {
    let sitting = Sitting::answering_all(|call| match call.number > 2 && call.prompt.len() > 500 {
        true => error(403, json!({ "message": "No" })),
        false => right(),
    });
    let row = |n| json!({ "prompt": format!("Q{n}{}", " long".repeat(100)), "answer": 1 });
    sitting.cli.write("set.jsonl", [1, 2, 3, 4].map(|n| row(n).to_string()).join("\n"));
    sitting.run("openai/m --concurrency 1 --tries 3").exits(3).says("has had 3 tries");
    assert_eq!(sitting.stored(), 2);
}

#[test]
fn words_of_money_in_one_question_s_rejection_neither_stop_the_others_nor_are_stored() {
    let quoted = json!({ "message": "Blocked: a shop finds its credit balance is too low" });
    let sitting = Sitting::third(error(400, quoted));
    sitting.run("openai/m --concurrency 1 --tries 2").exits(3).says("has had 2 tries");
    assert_eq!(sitting.stored(), ROWS - 1);
}

#[test]
fn a_wait_longer_than_patience_is_neither_sat_out_nor_cut_short() {
    let sitting = Sitting::answering(|_| {
        Answer::Exactly(429, vec![("retry-after", "86400".into())], String::new())
    });
    sitting.run("openai/m").exits(3).says("HTTP 429").says("no call for 1day");
    assert!(sitting.provider.stats().calls <= ROWS);
}

#[test]
fn a_wait_for_a_limit_is_shown_and_bounded_by_the_patience() {
    let sitting = Sitting::answering(|call| match call.number {
        0 => Answer::Exactly(429, vec![("retry-after", "3".into())], String::new()),
        _ => right(),
    });
    sitting.run("openai/m").exits(0).says("Waiting 3s");

    let choice = json!({ "message": { "content": "ANSWER: 1" }, "finish_reason": "stop" });
    let body = json!({ "choices": [choice], "usage": { "completion_tokens": 1440 } }).to_string();
    let one_token_a_minute = vec![("x-ratelimit-limit-tokens", "1".into())];
    let sitting =
        Sitting::answering(move |_| Answer::Exactly(200, one_token_a_minute.clone(), body.clone()));
    sitting.run("openai/m --concurrency 1").exits(3).says("longer than the patience of 5m");
}

#[test]
fn what_would_hit_every_question_stops_the_model_and_stores_nothing() {
    let causes = [
        (error(429, json!({ "code": "insufficient_quota" })), "no credit"),
        (error(400, json!({ "code": "unsupported_value", "param": "temperature" })), "temperature"),
        (error(400, json!({ "message": "for reasons of our own" })), "rejects the requests"),
        (error(400, json!({ "code": "context_length_exceeded" })), "context"),
        (error(400, json!({ "code": "content_filter" })), "declines the requests"),
        (error(403, json!({ "message": "This account is flagged" })), "restricted the account"),
        (Answer::Error(401), "refused the key"),
    ];
    // From the check on, and after two questions were answered.
    for ((answer, cause), calls) in causes.iter().flat_map(|it| [(it.clone(), 0), (it.clone(), 3)])
    {
        let sitting =
            Sitting::answering_all(
                move |call| if call.number < calls { right() } else { answer.clone() },
            );
        sitting.run("openai/m --concurrency 1").exits(3).says(cause);
        let expected = (calls > 0, calls.saturating_sub(1));
        assert_eq!((sitting.is_bound(), sitting.stored()), expected, "{cause}");
    }
}

#[test]
fn a_model_that_answers_only_the_trivial_prompt_is_not_sealed_as_refusing() {
    let sitting = Sitting::answering(|_| error(400, json!({ "code": "content_filter" })));
    sitting.run("openai/m").exits(3).says("declines the requests");
    assert_eq!(sitting.stored(), 0);
}

#[test]
fn a_question_that_alone_is_refused_for_good_is_sealed_with_its_status_and_code() {
    let cases = [
        (
            json!({ "code": "content_filter", "message": "org-secret" }),
            "refused",
            json!("content_filter"),
        ),
        (json!({ "code": "context_length_exceeded" }), "error", json!("context_length_exceeded")),
        (json!({ "code": "org-secret", "message": "org-secret" }), "error", Value::Null),
    ];
    let waf = Sitting::third(error(403, json!({ "message": "Blocked by a firewall rule" })));
    assert_eq!(waf.outcomes("openai/m"), json!({ "correct": ROWS - 1, "error": 1 }));
    for (body, outcome, code) in cases {
        let sitting = Sitting::third(error(400, body));
        assert_eq!(sitting.outcomes("openai/m"), json!({ "correct": ROWS - 1, outcome: 1 }));
        let raw: Value = serde_json::from_str(&sitting.cli.read("s.exam/raw/q03.json")).unwrap();
        assert_eq!(raw["reply"], json!({ "declined": { "code": code, "status": 400 } }));
    }
}

#[test]
fn a_rejection_that_passes_costs_no_point_and_a_server_error_is_never_an_answer() {
    let sitting =
        Sitting::answering(|call| match call.prompt.starts_with("Q3") && call.repeat < 2 {
            true => error(400, json!({ "message": "Provider returned error" })),
            false => right(),
        });
    assert_eq!(sitting.outcomes("openai/m --concurrency 1"), json!({ "correct": ROWS }));

    let sitting = Sitting::third(Answer::Exactly(
        500,
        vec![("x-should-retry", "false".into())],
        String::new(),
    ));
    sitting.run("openai/m").exits(3).says("HTTP 500");
    assert!(!sitting.cli.path("s.exam/raw/q03.json").exists());
}

#[test]
fn one_question_that_always_fails_leaves_the_rest_stored() {
    let sitting = Sitting::third(Answer::Error(500));
    let ran = sitting.run("openai/m --concurrency 1 --patience 3s").exits(3).says("HTTP 500");
    ran.says("The server said: The request of");
    sitting.cli.assert_not_stored("org-stand-in");
    assert_eq!(sitting.provider.stats().paid, ROWS - 1);
}

#[test]
fn an_echoed_key_or_address_is_neither_stored_nor_shown() {
    for model in ["openai/m", "openai/m --stream"] {
        let sitting = Sitting::answering(|call| {
            let echo = format!(
                "{:?}\nANSWER: 1",
                ["authorization", "host"].map(|name| &call.headers[name])
            );
            match (&call.prompt[..2], call.repeat) {
                ("Q1", 0) => error(500, json!({ "message": echo, "code": echo })),
                ("Q2", _) => Answer::Text(echo),
                _ => right(),
            }
        });
        let ran = sitting.run(&format!("{model} --log json")).exits(0).says(r#""question":1"#);
        sitting.assert_nowhere(&ran, KEY);
        sitting.assert_nowhere(&ran, sitting.provider.url().trim_start_matches("http://"));
        assert_eq!(
            ran.json()[0]["score"]["correct"],
            if model.ends_with("--stream") { ROWS - 1 } else { ROWS }
        );
    }
}

#[test]
fn a_right_answer_may_be_the_server_s_address() {
    let sitting = Sitting::answering(|call| {
        Answer::Text(format!("ANSWER: {}", call.headers["host"].to_str().unwrap()))
    });
    let answer = sitting.provider.url().trim_start_matches("http://");
    let row = json!({ "prompt": "Where?", "kind": "string", "answer": answer });
    sitting.cli.write("set.jsonl", row.to_string());
    assert_eq!(sitting.outcomes("openai/m"), json!({ "correct": 1 }));
}

#[test]
fn a_redirect_is_not_followed() {
    let elsewhere = Provider::start(Script::default());
    let location = format!("{}/v1/chat/completions", elsewhere.url());
    let sitting = Sitting::answering_all(move |_| {
        Answer::Exactly(307, vec![("location", location.clone())], String::new())
    });
    sitting.run("openai/m").exits(3).says("redirects");
    assert_eq!(elsewhere.stats().calls, 0);
}

#[test]
fn a_long_reply_is_kept_and_an_endless_one_is_truncated() {
    let long = Answer::Text(format!("{}\nANSWER: 1", "é ".repeat(400_000)));
    assert_eq!(Sitting::third(long).outcomes("openai/m"), json!({ "correct": ROWS }));
    let endless = Sitting::third(Answer::Endless);
    assert_eq!(endless.outcomes("openai/m"), json!({ "correct": ROWS - 1, "truncated": 1 }));
}

#[test]
fn calls_at_once_keep_to_the_limit() {
    let sitting =
        Sitting::with(Script { latency: Duration::from_millis(30), ..Script::saying("ANSWER: 1") });
    sitting.run("openai/m --concurrency 2").exits(0);
    assert!(sitting.provider.stats().peak_in_flight <= 2);
}

#[test]
fn a_large_panel_keeps_within_the_limit_on_open_files() {
    const MODELS: u64 = 30;
    let sitting = Sitting::with(Script {
        latency: Duration::from_millis(300),
        ..Script::saying("ANSWER: 1")
    });
    let panel: Vec<_> = (0..MODELS).map(|number| format!("openai/m{number}")).collect();
    let mut exam = sitting.command(&panel.join(","));
    sitting.provider.serve(&mut exam);
    let mut limited = std::process::Command::new("/bin/sh");
    limited
        .args(["-c", r#"ulimit -n 128 && exec "$0" "$@""#])
        .arg(exam.get_program())
        .args(exam.get_args());
    limited.env_clear().envs(exam.get_envs().filter_map(|(name, value)| Some((name, value?))));
    Ran::of(limited.current_dir(sitting.cli.path(""))).exits(0);
    let stats = sitting.provider.stats();
    assert_eq!((stats.calls, stats.trials), (MODELS * ROWS, MODELS));
    assert!(stats.peak_in_flight <= 32);
}

#[test]
fn a_worker_names_what_is_wrong_with_its_endpoints() {
    let cli = TestCli::new(env!("CARGO_BIN_EXE_exam"));
    let worker =
        format!("worker --queue amqp://127.0.0.1:{} --store . --endpoints e.toml", free_port());
    cli.write("e.toml", "[endpoints.lab]\nkeyenv = 'LAB_KEY'");
    cli.run(&worker).exits(64).says("line 2").says("key_env");
    cli.write("e.toml", "[endpoints.lab]\nkey_env = 'LAB_KEY'");
    cli.run(&worker).exits(64).says("needs a url");
}

/// Gets SIGTERM when it is dropped, unless it has ended.
struct Running(std::process::Child);

impl Drop for Running {
    fn drop(&mut self) {
        if let Ok(None) = self.0.try_wait() {
            signal(self.0.id(), Signal::TERM);
            let _ = self.0.wait();
        }
    }
}

#[test]
#[ignore = "needs RabbitMQ"]
fn services_a_limit_holds_while_workers_come_and_go_and_one_lacks_the_key() {
    let latency = Duration::from_millis(50);
    let Sitting { cli, provider } =
        Sitting::with(Script { latency, ..Script::saying("ANSWER: 1") });
    cli.write("store/.keep", "");
    let places = format!("--queue {} --store store", Rabbit::shared().vhost().url);
    let start = |arguments: &str, keyed: bool| {
        let mut command = cli.command(&format!("{arguments} {places}"));
        if keyed {
            provider.serve(&mut command);
        }
        Running(command.stdout(Stdio::null()).spawn().unwrap())
    };
    let (first, _keyless, _grader) =
        (start("worker", true), start("worker", false), start("grader", false));
    let sit = |name| {
        start(
            &format!(
                "run --binder local --model openai/m --questions 150 --concurrency 3 --name {name}"
            ),
            false,
        )
    };
    let runs = ["a", "b"].map(sit);
    provider.wait_until(|stats| stats.paid >= 40);
    let _more = [start("worker", true), start("worker", true)];
    provider.wait_until(|stats| stats.paid >= 150);
    drop(first);
    for mut run in runs {
        assert_eq!(run.0.wait().unwrap().code(), Some(0));
    }
    let stats = provider.stats();
    assert_eq!((stats.calls, stats.peak_in_flight), (300, 3));
}
