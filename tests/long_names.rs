//! A server decides how long its model's name is, and the sheet repeats that name whole.

use exam_format::{Document, Sheet, limits};
use exam_testkit::cli::{Ran, TestCli};
use exam_testkit::provider::{Answer, Provider, Script};
use serde_json::json;

fn seals_and_verifies(name_bytes: usize) {
    let name = "m".repeat(name_bytes);
    let choice = json!({ "message": { "content": "ANSWER: 1" }, "finish_reason": "stop" });
    let body = json!({ "model": name, "choices": [choice] }).to_string();
    let provider =
        Provider::start(Script::answering(move |_| Answer::Exactly(200, Vec::new(), body.clone())));
    let cli = TestCli::new(env!("CARGO_BIN_EXE_exam"));
    let mut run = cli.command("run --model openai/m --binder local --name s --questions 1");
    Ran::of(provider.serve(&mut run)).exits(0);

    let verify = format!("verify s.exam --trust {} --json", cli.trust_own_key());
    assert_eq!(cli.run(&verify).exits(0).json()[0]["verdict"], "ACCEPT");
    let sheet = Sheet::parse(cli.read("s.exam/answers/answers.json").as_bytes()).unwrap();
    assert!(sheet.model.reported_version == Some(name));
}

#[test]
fn a_name_larger_than_the_rest_of_a_sheet_is_sealed() {
    seals_and_verifies(300_000);
}

#[test]
#[ignore = "needs a minute"]
fn exhaustive_a_name_that_fills_a_raw_file_is_sealed() {
    seals_and_verifies(limits::RAW_BYTES - 4096);
}
