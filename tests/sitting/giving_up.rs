//! When a model is sealed without some of its replies.

use std::time::Duration;

use exam_testkit::provider::{Answer, Provider, Script};
use serde_json::Value;

use crate::{cli, entries, run};

fn correct_and_errors(verdict: &Value) -> [u64; 2] {
    ["correct", "error"].map(|outcome| verdict["outcomes"][outcome].as_u64().unwrap())
}

#[test]
fn a_plan_s_allowance_seals_nothing_that_was_never_tried() {
    let (cli, provider) = (cli(), Provider::start(Script::default()));
    cli.write(
        "p.toml",
        "name = 'n'\nbinder = 'local'\nallow_errors = 'm'\n[[models]]\nmodel = 'openai/m'",
    );
    run(&cli, &provider, "paper p.toml").exits(0);
    for step in ["export", "grade"] {
        run(&cli, &provider, &format!("{step} p.toml"))
            .exits(3)
            .says("20 questions have not been asked");
    }
    cli.run("run p.toml").exits(3).says("no key");
    assert_eq!(entries(&cli, "n/m.exam/raw"), [""; 0]);

    // It takes the flag, and no key.
    let sealed = cli.run("grade p.toml --allow-errors m --json").exits(0).json();
    assert_eq!((correct_and_errors(&sealed[0]), provider.stats().calls), ([0, 20], 0));
}

#[test]
fn gaps_are_sealed_only_by_a_command_that_allows_them() {
    let (cli, broke) = (cli(), Provider::start(Script::answering(|_| Answer::Error(402))));
    run(&cli, &broke, "paper --binder local --model openai/m --questions 3 --name n").exits(0);
    run(&cli, &broke, "ask n --allow-errors m").exits(0);
    cli.run("grade n").exits(3).says("an earlier command gave up 3 questions");
    std::fs::remove_file(cli.path("n.exam/raw/q01.json")).unwrap();
    let sealed = run(&cli, &Provider::start(Script::default()), "run n --allow-errors m --json");
    assert_eq!(correct_and_errors(&sealed.exits(0).json()[0]), [1, 2]);
}

#[test]
fn a_deadline_keeps_the_replies_in_flight() {
    let slow = Script { latency: Duration::from_secs(5), ..Script::default() };
    let (cli, provider) = (cli(), Provider::start(slow));
    run(&cli, &provider, "paper --binder local --model openai/m --name n").exits(0);
    let sealed =
        run(&cli, &provider, "run n --deadline 4s --allow-errors m --json").exits(0).json();
    assert_eq!((correct_and_errors(&sealed[0]), provider.stats().paid), ([16, 4], 16));
}

#[test]
fn a_call_that_outlasts_the_deadline_is_never_sealed_as_an_error() {
    let (cli, provider) = (cli(), Provider::start(Script::answering(|_| Answer::Silence)));
    run(&cli, &provider, "paper --binder local --model openai/m --questions 2 --name n").exits(0);
    run(&cli, &provider, "run n --deadline 4s --allow-errors m")
        .exits(3)
        .says("2 calls still in flight");
    assert_eq!(entries(&cli, "n.exam/raw"), [""; 0]);
}

#[test]
fn a_plan_s_allowance_does_not_cover_a_model_that_only_waited_for_its_turn() {
    let slow = Script { latency: Duration::from_secs(6), ..Script::default() };
    let (cli, provider) = (cli(), Provider::start(slow));
    let models = "[[models]]\nmodel = 'openai/a'\n[[models]]\nmodel = 'openai/b'";
    let top = "name = 'n'\nbinder = 'local'\nallow_errors = ['a', 'b']";
    cli.write("p.toml", format!("{top}\n[endpoints.openai]\nconcurrency = 1\n{models}"));
    run(&cli, &provider, "paper p.toml").exits(0);
    run(&cli, &provider, "run p.toml --deadline 4s").exits(3);
    let mut stored = ["a", "b"].map(|label| entries(&cli, &format!("n/{label}.exam/raw")).len());
    stored.sort_unstable();
    assert_eq!((stored, provider.stats().calls), ([0, 20], 1));
}
