//! `--samples` and `--examples`, from the flags to the stored paper.

use std::collections::BTreeSet;

use exam_testkit::cli::TestCli;
use serde_json::Value;

use crate::cli;

const SIT: &str = "run --binder local --model control/solver --name n --json";

fn prompts(cli: &TestCli) -> Vec<String> {
    let paper: Value = serde_json::from_str(&cli.read("n.exam/paper/paper.json")).unwrap();
    let questions = paper["questions"].as_array().unwrap().iter();
    questions.map(|question| question["prompt"].as_str().unwrap().into()).collect()
}

fn sums(rows: u32) -> String {
    let row = |n| {
        format!(
            "{{\"question\":\"What is {n} plus 1000?\",\"answer\":\"Add {n}.\\n#### {}\"}}\n",
            n + 1000
        )
    };
    (1..=rows).map(row).collect()
}

#[test]
fn each_sample_is_the_same_question_and_resuming_keeps_their_number() {
    let cli = cli();
    let verdict = cli.run(&format!("{SIT} --questions 4 --samples 3")).exits(0).json().remove(0);
    assert_eq!(verdict["score"]["correct"], 12);
    let prompts = prompts(&cli);
    assert_eq!(prompts, [&prompts[..4]; 3].concat());
    assert_eq!(BTreeSet::from_iter(&prompts).len(), 4);
    cli.run("run --name n --questions 4").exits(0);
    cli.run("run --name n --samples 2").exits(64).says("3 samples, not 2");
    cli.run("run --binder local --model control/guess --questions 60000 --samples 2").exits(64);
}

#[test]
fn drawn_examples_are_not_on_the_paper_and_do_not_mislead_the_marking() {
    let cli = cli();
    let verdict =
        cli.run(&format!("{SIT} --family all --questions 42 --examples 2")).exits(0).json();
    assert_eq!(verdict[0]["score"]["correct"], 42);
    for prompt in prompts(&cli) {
        let Some((examples, own)) = prompt.split_once("Now answer this question.\n\n") else {
            assert!(prompt.contains("JavaScript code block"), "only code has no examples");
            continue;
        };
        assert_eq!(examples.matches("An example question:").count(), 2);
        assert!(!examples.contains(own));
    }
}

#[test]
fn a_sets_examples_show_their_working_and_are_rows_that_are_not_asked() {
    let cli = cli();
    cli.write("sums.jsonl", sums(10));
    cli.run(&format!("{SIT} --bank sums.jsonl --examples 3")).exits(0);
    let prompts = prompts(&cli);
    assert_eq!(prompts.len(), 7);
    for n in 1..=10 {
        let shown = prompts[0].contains(&format!("Add {n}.\nANSWER: {}\n", n + 1000));
        let asked = prompts.iter().any(|it| it.contains(&format!("question.\n\nWhat is {n} plus")));
        assert_ne!(shown, asked, "row {n}");
    }
    cli.write("same.jsonl", sums(1).repeat(5));
    cli.run("bank sample same.jsonl --examples 1 -n 2").exits(64).says("rows that are not asked");
    cli.write("twice.jsonl", sums(2).repeat(3));
    cli.run("bank sample twice.jsonl --examples 2 -n 1").exits(64).says("and there are 1");
}
