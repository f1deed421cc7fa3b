//! `exam bank mark`.

use exam_testkit::cli::TestCli;
use serde_json::{Value, json};

use crate::cli;

fn write(cli: &TestCli, name: &str, rows: impl IntoIterator<Item = Value>) {
    cli.write(name, String::from_iter(rows.into_iter().map(|row| format!("{row}\n"))));
}

fn outcomes(cli: &TestCli, arguments: &str) -> Vec<String> {
    let marked = cli.run(&format!("bank mark {arguments} --json")).exits(0).json();
    marked.iter().map(|reply| reply["outcome"].as_str().unwrap().into()).collect()
}

#[test]
fn replies_to_a_sample_are_found_by_prompt_by_number_or_by_order() {
    let (cli, paper) = (cli(), "arith --level 2 --count 3 --seed abc");
    let sample = cli.run(&format!("bank sample {paper} --json --answers")).exits(0).json();
    let right =
        |at: usize| format!("So it is \\boxed{{{}}}", sample[at]["answer"].as_str().unwrap());
    write(&cli, "prompt.jsonl", [json!({"prompt": sample[2]["prompt"], "reply": right(2)})]);
    write(&cli, "number.jsonl", [json!({"id": 2, "response": right(1)})]);
    write(&cli, "order.jsonl", [0, 0, 2].map(|at| json!({"reply": right(at)})));
    assert_eq!(outcomes(&cli, &format!("prompt.jsonl {paper}")), ["correct"]);
    assert_eq!(outcomes(&cli, &format!("number.jsonl {paper}")), ["correct"]);
    assert_eq!(outcomes(&cli, &format!("order.jsonl {paper}")), ["correct", "wrong", "correct"]);
    assert_eq!(
        outcomes(&cli, &format!("number.jsonl {paper} --marking marking/1")),
        ["unanswered"]
    );

    cli.run("bank mark prompt.jsonl arith --seed other").exits(3).says("line 1: no question has");
    cli.run("bank mark order.jsonl arith").exits(3).says("not one reply to each of the 5");
    cli.run("bank mark order.jsonl").exits(3).says("--bank or --family");
}

#[test]
fn a_row_may_bring_its_own_key_unless_other_answers_are_right_too() {
    let cli = cli();
    let cases = json!([{"args": [2], "returns": 4}]);
    write(
        &cli,
        "own.jsonl",
        [
            json!({"model": "a", "kind": "math", "answer": "\\frac{1}{2}", "reply": "ANSWER: 0.5"}),
            json!({"model": "a", "kind": "choice", "choices": ["tin", "gold"], "answer": "gold", "reply": "ANSWER: A"}),
            json!({"model": "b", "kind": "javascript", "answer": "f", "cases": cases, "reply": "```js\nconst f = x => x * x\n```"}),
        ],
    );
    assert_eq!(outcomes(&cli, "own.jsonl"), ["correct", "wrong", "correct"]);
    cli.run("bank mark own.jsonl").exits(0).says("1/2 (50.0%)").says("proves nothing");
    write(
        &cli,
        "many.jsonl",
        cli.run("bank sample subset -n 1 --json --answers").json().into_iter().map(|mut row| {
            row["reply"] = "ANSWER: 1".into();
            row
        }),
    );
    cli.run("bank mark many.jsonl").exits(3).says("may accept other answers");
}

#[test]
fn an_export_keeps_its_marks_in_either_format_with_its_folders_or_without() {
    let cli = cli();
    let sit = "run --binder local --model control/solver,control/guess --family arith,logic,strings,spec,odds";
    cli.run(&format!("{sit} --name n --questions 10")).exits(0);
    cli.run(&format!("report n --trust {} --format csv,jsonl --out out", cli.trust_own_key()))
        .exits(0);
    for gone in [false, true] {
        if gone {
            std::fs::remove_dir_all(cli.path("n")).unwrap();
        }
        for arguments in
            ["out/results.jsonl", "out/results.csv", "out/results.csv --bank out/results.jsonl"]
        {
            let marked = cli.run(&format!("bank mark {arguments} --json")).exits(0).json();
            assert!(
                marked.len() == 20 && marked.iter().all(|it| it["outcome"] == it["was"]),
                "{arguments}"
            );
        }
    }
}

#[test]
fn a_mended_key_moves_only_its_own_mark_however_the_options_were_shuffled() {
    let cli = cli();
    let set = |first: &str| {
        let row = |n| json!({"question": format!("Which is metal {n}?"), "choices": ["tin", "gold", "lead"], "answer": if n == 0 { first } else { "lead" }});
        write(&cli, "set.jsonl", (0..12).map(row));
    };
    set("tin");
    cli.run("run --binder local --model control/guess --bank set.jsonl --shuffle --name n")
        .exits(0);
    cli.run(&format!("report n.exam --trust {} --format jsonl --out out", cli.trust_own_key()))
        .exits(0);
    let right = ["tin", "gold", "lead"].map(|first| {
        set(first);
        let marked = cli.run("bank mark out/results.jsonl --bank set.jsonl --json").exits(0).json();
        assert!(marked[1..].iter().all(|it| it["outcome"] == it["was"]));
        marked[0]["outcome"] == "correct"
    });
    assert_eq!(right.iter().filter(|&&right| right).count(), 1);
}

#[test]
fn shuffled_options_need_their_order_and_the_coverage_is_stated() {
    let cli = cli();
    let row = |id| json!({"id": id, "question": id, "choices": ["tin", "gold"], "answer": "gold"});
    write(&cli, "set.jsonl", ["p", "q", "r"].map(row));
    write(&cli, "ids.jsonl", ["q", "q"].map(|id| json!({"id": id, "reply": "B"})));
    let mark = "bank mark ids.jsonl --bank set.jsonl";
    cli.run(mark).exits(0).says("2/2").says("cover: 1 of 3");
    cli.run(&format!("{mark} --shuffle")).exits(3).says("their order is not known");
    cli.run(&format!("{mark} --shuffle --seed 0")).exits(0);
}
