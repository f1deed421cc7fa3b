//! `exam run` against a stand-in for every provider.

mod checking;
mod rejections;

use std::process::Stdio;
use std::time::Duration;

use exam_testkit::cli::{Ran, TestCli, with_open_files};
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
    const MODELS: u64 = 110;
    let sitting = Sitting::with(Script {
        latency: Duration::from_millis(100),
        ..Script::saying("ANSWER: 1")
    });
    let panel: Vec<_> = (0..MODELS).map(|number| format!("openai/m{number}")).collect();
    let mut exam = sitting.command(&panel.join(","));
    sitting.provider.serve(&mut exam);
    Ran::of(&mut with_open_files(&exam, 128)).exits(0);
    let stats = sitting.provider.stats();
    assert_eq!((stats.calls, stats.paid_twice, stats.trials), (MODELS * ROWS, 0, MODELS));
    // Past the first hundred, a model adds only its name to each folder.
    assert!(sitting.cli.read("s/m0.exam/request/request.json").contains(r#"},"m100","m101","#));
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
