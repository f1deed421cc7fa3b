use exam_testkit::provider::{Provider, Script};
use serde_json::{Value, json};

use crate::{cli, run};

#[test]
fn the_controls_are_off_either_end_of_a_ladder_which_resumes_as_it_was() {
    let cli = cli();
    let sit = "run --binder local --model control/solver,control/guess --name n --questions 30";
    let ran = cli.run(&format!("{sit} --level 3-5")).exits(0);
    assert!(!ran.says("above 5").says("below 3").stdout.contains("worth asking"));
    let verdicts = cli.run("run n --json").exits(0).json();
    let reaches: Value = verdicts.iter().map(|verdict| verdict["reach"].clone()).collect();
    let bounds =
        |low: Option<f64>, high: Option<f64>| json!({"level": null, "low": low, "high": high});
    assert_eq!(reaches, json!([bounds(Some(5.0), None), bounds(None, Some(3.0))]));
    cli.run(&format!("{sit} --level 3-5")).exits(0);
    cli.run(&format!("{sit} --level 3-6")).exits(64).says("its level is not 3-6, but 3-5");
}

#[test]
fn a_model_at_the_top_of_a_ladder_is_sent_further_up() {
    let (cli, provider) = (cli(), Provider::start(Script::default()));
    let sit = "run --binder local --model openai/a,control/guess --level 1-3 --questions 18";
    run(&cli, &provider, sit).exits(0).says("worth asking next is --level 3-7");
}

#[test]
fn a_dry_run_estimates_each_level_up_to_the_token_limit_and_offers_a_first_pass() {
    let cli = cli();
    cli.write("plan.toml", "level = '3-7'\nfamily = ['subset']\n");
    let sit = "run plan.toml --model openai/a --max-tokens 16000 --price 0,100 --dry-run";
    let estimate = cli.run(&format!("{sit} --json")).exits(0).json().remove(0);
    let levels = estimate["levels"].as_array().unwrap().iter();
    let tokens: Vec<_> = levels.map(|level| &level["outputTokens"]).collect();
    assert_eq!(tokens, [15_000, 30_000, 60_000, 120_000, 160_000]);
    assert_eq!(estimate["cost"], 38.5);
    cli.run(sit).exits(0).says("--questions 10 would cost about 7.7000");
    cli.run(&format!("{sit} --samples 2")).exits(0).says("--questions 10 would cost about 15.4000");
    cli.run(&format!("{sit} --budget 10")).exits(0).says("would be refused").says("A first pass");
}
