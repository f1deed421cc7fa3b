//! The kinds of answer, tags and levels that version 2 of scripts adds.

use exam_format::{Key, Outcome};
use serde_json::json;

use super::{drawn, family, outcome, with_family};

fn returning(members: &str) -> String {
    format!("export function generate(rng, level) {{\n  return {{ prompt: 'Q', {members} }};\n}}")
}

#[test]
fn a_script_returns_every_kind() {
    let choice = |options: &[&str], right| Key::Choice {
        options: options.iter().map(|&it| it.into()).collect(),
        right,
    };
    for (members, key) in [
        ("choices: ['x', 'y'], answer: 'y'", choice(&["x", "y"], 1)),
        ("choices: ['x', 'y'], answer: 'B'", choice(&["x", "y"], 1)),
        ("choices: ['1', '0'], answer: 1", choice(&["1", "0"], 1)),
        ("choices: [1, 0], answer: 1", choice(&["1", "0"], 0)),
        ("kind: 'choice', answer: 'C'", choice(&[], 2)),
        (
            "kind: 'math', answer: 0.5, tolerance: 0.1",
            Key::Math { value: "0.5".into(), tolerance: Some(0.1) },
        ),
        ("kind: 'text', answer: ['a', 2n]", Key::Text(vec!["a".into(), "2".into()])),
        ("kind: 'json', answer: { a: [null] }", Key::Json(json!({"a": [null]}))),
    ] {
        assert_eq!(drawn(&returning(members)).key, key, "{members}");
    }
    let question = drawn(&returning("choices: ['x', 'y'], answer: 0, id: 7, group: 'g'"));
    assert!(question.prompt.starts_with("Q\n\nA) x\nB) y\n\nEnd your reply"));
    assert_eq!(json!(question.tags), json!({"id": "7", "group": "g"}));
}

#[test]
fn check_is_given_the_later_kinds_as_text() {
    let check = "export const check = (answer, expected) => JSON.parse(answer).length === JSON.parse(expected).length;";
    let question = drawn(&(returning("kind: 'json', answer: [1, 2]") + check));
    assert_eq!(outcome(&question, "ANSWER: [3, 4]"), Outcome::Correct);
    assert_eq!(outcome(&question, "ANSWER: [3]"), Outcome::Wrong);
}

#[test]
fn a_bad_member_is_blamed_on_the_script() {
    for (members, fault) in [
        ("choices: [5, 6], answer: 1", "`answer` must be one of `choices`"),
        ("choices: ['x', 'y'], answer: 2", "the answer is not one of the options"),
        ("kind: 'string', choices: ['x', 'y'], answer: 'x'", "only the kind choice"),
        ("kind: 'json', answer: [1n]", "JSON has no BigInt"),
        ("kind: 'real', answer: 1", "`kind` must be integer, string, list, javascript, choice"),
        ("answer: 1, group: {}", "`id`, `group`, `topic` and `language` must be"),
    ] {
        let cli = with_family(&returning(members));
        let error = family(&cli.path("f.js"), 1, 1).draw(1, "f", [0; 32]).unwrap_err().to_string();
        let expected = format!("f.js:1 (where generate is declared): in what it returned, {fault}");
        assert!(error.starts_with(&expected), "{error}");
    }
}

#[test]
fn options_count_towards_freshness_and_levels_go_to_twelve() {
    for (option, freshness) in [("rng.bigDigits(20)", "derived"), ("rng.int(2)", "none")] {
        let cli = with_family(&returning(&format!("choices: [level, {option}], answer: level")));
        let run = "run --bank f.js --level 12 --model control/guess --binder local --name s --json";
        assert_eq!(cli.run(run).exits(0).json()[0]["freshness"], freshness);
        assert!(cli.read("s.exam/paper/paper.json").contains("A) 12"));
    }
}
