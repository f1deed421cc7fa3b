//! Plays a scene through the binary, and checks what must hold in all of them.

use std::path::Path;

use exam_testkit::cli::{Ran, TestCli};
use exam_testkit::provider::scene::{Exchange, SceneServer};
use exam_testkit::provider::{Call, KEY};
use serde_json::Value;

pub struct Played {
    cli: TestCli,
    /// The last run.
    pub ran: Ran,
    pub exchanges: Vec<Exchange>,
}

pub fn directory() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/scenes/scenes"))
}

/// The scene's `args` go to `exam run`, `runs` times. Its `url_var` and `key_var` name the variables
/// that point at the server, unless `endpoint` says to use that flag. `env` has further variables.
pub fn play(name: &str, change: impl FnOnce(&mut Value)) -> Played {
    let file = directory().join(name.replace('_', "-")).with_extension("json");
    let mut scene: Value = serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap();
    change(&mut scene);
    let (cli, server) =
        (TestCli::new(env!("CARGO_BIN_EXE_exam")), SceneServer::start(scene.clone()));
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let args: Vec<_> = scene["args"].as_array().unwrap().iter().map(text).collect();
    let mut command = cli.command("run --binder local --name s --json");
    command.args(&args);
    match scene["url_var"].as_str() {
        Some(variable) => command.env(variable, server.url()),
        None => command.args(["--endpoint", server.url()]),
    };
    command.envs(scene["key_var"].as_str().map(|variable| (variable, KEY)));
    command.envs(scene["env"].as_object().into_iter().flatten().map(|(name, it)| (name, text(it))));
    let runs: Vec<_> =
        (0..scene["runs"].as_u64().unwrap_or(1)).map(|_| Ran::of(&mut command)).collect();
    let played =
        Played { cli, ran: runs.into_iter().next_back().unwrap(), exchanges: server.exchanges() };

    let flag = |name: &str| args.iter().skip_while(|arg| *arg != name).nth(1);
    if let Some((budget, price)) = flag("--budget").zip(flag("--price")) {
        let bill = played.bill(price);
        assert!(bill <= budget.parse().unwrap(), "the bill is {bill}: {:?}", played.ran);
    }
    for part in ["usual", "odd"] {
        if let Some(words) = scene[part]["body"]["error"]["message"].as_str() {
            played.cli.assert_not_stored(words);
        }
    }
    played
}

impl Played {
    /// What the vendor would charge. A call that its gateway cut off went on to the token limit.
    pub fn bill(&self, price: &str) -> f64 {
        let (input_price, output_price) = price.split_once(',').unwrap();
        let cost = |(call, part): &Exchange| {
            let count =
                |place: &str| part["body"].pointer(place).and_then(Value::as_f64).unwrap_or(0.0);
            let input = count("/usage/prompt_tokens") + count("/usageMetadata/promptTokenCount");
            let output = match part["status"].as_u64() {
                Some(504) => limit_of(call).unwrap() as f64,
                _ => {
                    count("/usage/total_tokens") - count("/usage/prompt_tokens")
                        + count("/usageMetadata/candidatesTokenCount")
                        + count("/usageMetadata/thoughtsTokenCount")
                }
            };
            input * input_price.parse::<f64>().unwrap()
                + output * output_price.parse::<f64>().unwrap()
        };
        self.exchanges.iter().map(cost).sum::<f64>() / 1e6
    }

    /// The calls that ask a question.
    pub fn calls(&self) -> Vec<&Call> {
        self.exchanges.iter().map(|(call, _)| call).filter(|call| !call.is_trial()).collect()
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        Self { ran: self.ran.says(words), ..self }
    }

    #[track_caller]
    pub fn asks(self, calls: usize) -> Self {
        assert_eq!(self.calls().len(), calls, "{:?}", self.ran);
        self
    }

    /// Every call has this token limit, and so has the request.
    #[track_caller]
    pub fn has_limit(self, limit: u64) -> Self {
        assert!(
            self.calls().iter().all(|call| limit_of(call) == Some(limit)),
            "{:?}",
            self.calls()
        );
        assert!(
            self.cli
                .read("s.exam/request/request.json")
                .contains(&format!(r#""maxTokens":{limit}"#))
        );
        self
    }

    #[track_caller]
    pub fn binds_nothing(self, exit_code: i32) -> Self {
        assert!(!self.cli.path("s.exam").exists(), "{:?}", self.ran);
        Self { ran: self.ran.exits(exit_code), ..self }.asks(0)
    }

    #[track_caller]
    pub fn stays_open(self) -> Self {
        assert!(
            self.cli.path("s.exam/request").exists() && !self.cli.path("s.exam/answers").exists()
        );
        Self { ran: self.ran.exits(3), ..self }
    }

    #[track_caller]
    pub fn stores(self, replies: usize) -> Self {
        let stored = std::fs::read_dir(self.cli.path("s.exam/raw")).map_or(0, Iterator::count);
        assert_eq!(stored, replies, "{:?}", self.ran);
        self
    }

    /// With so many of each of these outcomes, and no other reply that is refused, cut off or missing.
    #[track_caller]
    pub fn seals(self, counts: &[(&str, u64)]) -> Self {
        let ran = self.ran.exits(0);
        let outcomes = &ran.json()[0]["outcomes"];
        for outcome in ["refused", "truncated", "error"] {
            let count = counts.iter().find(|(it, _)| *it == outcome).map_or(0, |it| it.1);
            assert_eq!(outcomes[outcome], count, "{outcomes}");
        }
        Self { ran, ..self }
    }
}

fn limit_of(call: &Call) -> Option<u64> {
    let places = ["/max_tokens", "/max_completion_tokens", "/generationConfig/maxOutputTokens"];
    places.iter().find_map(|place| call.body.pointer(place)?.as_u64())
}
