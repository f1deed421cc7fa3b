use exam_testkit::cli::Ran;
use exam_testkit::provider::{Answer, Provider, Script};
use serde_json::json;

use crate::{cli, entries, finish, run, start};

/// Each reply uses its whole limit, and so costs exactly 1.
fn spendthrift() -> Provider {
    Provider::start(Script::answering(|_| {
        reply(json!({ "prompt_tokens": 10, "completion_tokens": 1000 }))
    }))
}

const SIT: &str = "run --binder local --model openai/a --model openai/b --name n --max-tokens 1000 --price 0,1000";

#[test]
fn a_dry_run_estimates_and_touches_nothing() {
    let (cli, provider) = (cli(), spendthrift());
    let flags = "--dry-run --expect-tokens 500 --expect-time 2s --rpm 60";
    let estimate = run(&cli, &provider, &format!("{SIT} {flags} --json")).exits(0).json().remove(0);
    assert_eq!((&estimate["cost"], &estimate["seconds"]), (&json!(20.0), &json!(21)));
    assert_eq!(estimate["models"][0]["outputTokens"], 10_000);
    run(&cli, &provider, &format!("{SIT} {flags}")).exits(0).says("smallest gap");
    assert_eq!((provider.stats(), entries(&cli, "")), (Default::default(), vec![]));
}

#[test]
fn a_budget_needs_prices_and_refuses_a_dearer_estimate_before_a() {
    let (cli, provider) = (cli(), spendthrift());
    run(&cli, &provider, "run --binder local --model openai/a --budget 5")
        .exits(64)
        .says("needs a price");
    run(&cli, &provider, &format!("{SIT} --budget 5")).exits(3).says("above the budget");
    assert_eq!((provider.stats(), entries(&cli, "")), (Default::default(), vec![]));
}

#[test]
fn asking_stops_before_the_budget_is_passed_and_resumes_under_a_larger_one() {
    let (cli, provider) = (cli(), spendthrift());
    let sit = |budget| run(&cli, &provider, &format!("{SIT} --expect-tokens 10 --budget {budget}"));
    assert!(!sit("12.5").exits(3).says("raise --budget").stderr.contains("--allow-errors"));
    assert_eq!(provider.stats().calls, 12);
    sit("12.5").exits(3);
    assert_eq!(provider.stats().calls, 12, "what is spent is recomputed from the stored replies");
    run(&cli, &provider, "run --name n").exits(3).says("raise --budget");
    assert_eq!(provider.stats().calls, 12, "resuming by name keeps the budget");
    run(&cli, &provider, "run --name n --model openai/a,openai/b").exits(3).says("raise --budget");
    assert_eq!(provider.stats().calls, 12, "and so does resuming with the models named");
    sit("40.5").exits(0);
    assert_eq!(provider.stats().calls, 40);
}

#[test]
fn a_dry_run_foresees_a_refusal_and_promises_no_gap_from_a_tiny_paper() {
    let (cli, provider) = (cli(), spendthrift());
    let sit = format!("{SIT} --questions 5 --expect-tokens 1 --budget 0.5");
    run(&cli, &provider, &sit).exits(3).says("one reply from a could cost 1.0000");
    run(&cli, &provider, &format!("{sit} --dry-run"))
        .exits(0)
        .says("would be refused: one reply from a could cost 1.0000")
        .says("too short to show any gap");
}

fn reply(usage: serde_json::Value) -> Answer {
    let choice = json!({ "message": { "content": "ANSWER: 1" }, "finish_reason": "stop" });
    Answer::Exactly(200, Vec::new(), json!({ "choices": [choice], "usage": usage }).to_string())
}

#[test]
fn a_model_that_stops_leaves_its_money_to_the_others() {
    let provider = Provider::start(Script::answering(|call| match &*call.model {
        "a" => Answer::Error(402),
        _ => reply(json!({ "completion_tokens": 1000 })),
    }));
    let cli = cli();
    run(&cli, &provider, &format!("{SIT} --expect-tokens 10 --budget 10.5"))
        .exits(3)
        .says("--allow-errors a seals");
    assert_eq!(entries(&cli, "n/b.exam/raw").len(), 10);
}

#[test]
fn resuming_counts_a_sealed_model_that_reported_no_usage() {
    let cli = cli();
    let sit = |provider: &Provider| {
        run(&cli, provider, &format!("{SIT} --expect-tokens 10 --budget 30.5")).exits(3)
    };
    sit(&Provider::start(Script::answering(|call| match &*call.model {
        "a" if call.number % 2 == 0 => reply(json!(null)),
        "a" => reply(json!({ "prompt_tokens": 10 })),
        _ => Answer::Error(402),
    })))
    .says("a: sealed");
    let mended = spendthrift();
    sit(&mended).says("raise --budget");
    assert_eq!(mended.stats().calls, 10);
}

#[test]
fn calls_that_a_deadline_cut_off_count_against_the_budget() {
    let (cli, silent) = (cli(), Provider::start(Script::answering(|_| Answer::Silence)));
    let sit = format!("{SIT} --expect-tokens 10 --budget 10.5 --concurrency 3");
    run(&cli, &silent, &sit.replacen("run", "paper", 1)).exits(0);
    run(&cli, &silent, &format!("{sit} --deadline 4s")).exits(3).says("still in flight");
    let mended = spendthrift();
    run(&cli, &mended, &sit).exits(3).says("raise --budget");
    assert_eq!((silent.stats().calls, mended.stats().calls), (6, 4));
}

const ONE_MODEL: &str = "run --binder local --model openai/a --name n --max-tokens 1000 --price 0,1000 --expect-tokens 10";

#[test]
fn the_check_and_calls_that_fail_count_against_the_budget_in_every_run() {
    let choice = json!({ "message": { "content": "" }, "finish_reason": "network_error" });
    let failed = json!({ "choices": [choice], "usage": { "completion_tokens": 1000 } }).to_string();
    let script = Script::answering(move |call| match call.number % 3 {
        0 => reply(json!({ "completion_tokens": 1000 })),
        1 => Answer::Exactly(200, Vec::new(), failed.clone()),
        _ => Answer::Broken,
    });
    let (cli, provider) = (cli(), Provider::start(script.with_trials()));
    for _ in 0..2 {
        run(&cli, &provider, &format!("{ONE_MODEL} --budget 10.5"))
            .exits(3)
            .says("10.0000 is spent");
        assert_eq!((provider.stats().calls, entries(&cli, "n.exam/raw").len()), (10, 3));
    }
}

#[test]
fn a_process_that_keeps_dying_pays_only_so_often_and_the_budget_counts_it() {
    let (cli, silent) = (cli(), Provider::start(Script::answering(|_| Answer::Silence)));
    let sit = format!("{ONE_MODEL} --questions 2 --tries 2 --budget 5.5");
    for round in 1..=2 {
        let mut child = start(&cli, &silent, &sit);
        silent.wait_until(|stats| stats.calls == 2 * round);
        child.kill().unwrap();
        finish(child);
    }
    let mended = spendthrift();
    for resume in [&sit, "run n"] {
        run(&cli, &mended, resume).exits(3).says("raise --tries");
    }
    assert_eq!(mended.stats().calls, 0);
    run(&cli, &mended, &sit.replace("--tries 2", "--tries 3")).exits(3).says("raise --budget");
    assert_eq!(mended.stats().calls, 1);
}

#[test]
fn cache_writes_and_flex_calls_at_the_usual_tier_are_billed_as_such() {
    let (cli, details) = (cli(), json!({ "cache_write_tokens": 10 }));
    let entry = json!({
        "input_cost_per_token": 0, "cache_creation_input_token_cost": 1e-3,
        "output_cost_per_token": 1e-3, "output_cost_per_token_flex": 5e-4,
    });
    cli.write("table.json", json!({ "a": entry }).to_string());
    let usage =
        json!({ "prompt_tokens": 10, "completion_tokens": 1000, "prompt_tokens_details": details });
    let choice = json!({ "message": { "content": "ANSWER: 1" }, "finish_reason": "stop" });
    let body = json!({ "choices": [choice], "usage": usage, "service_tier": "default" });
    let script = Script::answering(move |_| Answer::Exactly(200, Vec::new(), body.to_string()));
    let provider = Provider::start(script.with_trials());
    let sit = |tier: &str| {
        let flags =
            "--max-tokens 1000 --expect-tokens 10 --prices table.json --questions 3 --budget 30";
        let mut command = cli.command(&format!("run --binder local --model openai/a {flags}"));
        command.args(["--extra", &json!({ "service_tier": tier }).to_string()]);
        Ran::of(provider.serve(&mut command))
    };
    sit("flex").exits(0).says("4.0400 of the budget");
    sit("priority").exits(64).says("a price for its service_tier");
}

#[test]
fn reasoning_that_is_billed_beyond_the_limit_is_foreseen() {
    let usage = json!({ "prompt_tokens": 10, "completion_tokens": 10, "total_tokens": 3010 });
    let provider = Provider::start(Script::answering(move |_| reply(usage.clone())).with_trials());
    run(&cli(), &provider, &format!("{ONE_MODEL} --budget 10")).exits(3).says("raise --budget");
    assert_eq!(provider.stats().calls, 3);
}

#[test]
fn a_service_that_bills_beyond_the_limit_starts_with_one_call() {
    let usage = json!({ "prompt_tokens": 10, "completion_tokens": 10, "total_tokens": 4010 });
    let sit = |budget| {
        let usage = usage.clone();
        let provider = Provider::start(Script::answering(move |_| reply(usage.clone())));
        let command = format!("{} --budget {budget}", ONE_MODEL.replace("openai/", "xai/"));
        (run(&cli(), &provider, &command).exits(3), provider.stats().calls)
    };
    let (ran, calls) = sit(10);
    ran.says("billed beyond that limit").says("of the budget of 10 is spent");
    assert_eq!(calls, 2);
    sit(2).0.says("the budget of 2 is passed");
}
