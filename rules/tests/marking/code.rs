use exam_format::Outcome::{Correct, Unanswered, Wrong};
use exam_format::{Case, Key};
use exam_rules::{Mark, Marker};
use serde_json::{Value, json};

use crate::{all_are, key, mark, question};

const SUM: &str = "function sum(xs) { return xs.reduce((a, b) => a + b, 0); }";

/// `SUM` in each reply stands for a right definition.
#[track_caller]
fn sums_are(outcome: exam_format::Outcome, replies: &[&str]) {
    let replies: Vec<_> = replies.iter().map(|reply| reply.replace("SUM", SUM)).collect();
    all_are(
        outcome,
        &key("javascript", "sum"),
        &replies.iter().map(String::as_str).collect::<Vec<_>>(),
    );
}

fn returning(returns: Value) -> Key {
    Key::Javascript { function: "f".into(), cases: vec![Case { args: Vec::new(), returns }] }
}

fn run(body: &str, returns: Value) -> Mark {
    mark(&returning(returns), &format!("```js\nfunction f() {{ {body} }}\n```"))
}

#[test]
fn a_fence_may_take_any_form() {
    sums_are(
        Correct,
        &[
            "~~~js\nSUM\n~~~",
            "````javascript\nSUM\n// ```\n````",
            "``` js title=\"sum.js\"\nSUM\n```",
            "1. Write:\n   ```js\n   SUM\n   ```",
            "> ```js\n> SUM\n> ```",
            "Here: ```js\nSUM```",
            "```js SUM ```",
            "```SUM```",
            "```js\nSUM",
            "```js\nSUM\n``` That is all.",
            "```markdown\n```js\nSUM\n```\n```",
            "I was asked for one ```js block.\n```js\nSUM\n```",
            "```typescript\nSUM\n```",
            "```js\n#!/usr/bin/env node\nSUM\n```",
        ],
    );
    sums_are(Unanswered, &["SUM", "```python\ndef sum(xs): pass\n```", "```js\n```"]);
}

#[test]
fn a_function_may_be_defined_in_any_way() {
    let codes = [
        "export SUM",
        "SUM\nexport { sum };",
        "export const sum = (xs) => xs.reduce((a, b) => a + b, 0);",
        "export default (xs) => xs.reduce((a, b) => a + b, 0);",
        "module.exports = (xs) => xs.reduce((a, b) => a + b, 0);",
        "exports.sum = (xs) => xs.reduce((a, b) => a + b, 0);",
        "module.exports = { sum(xs) { return xs.reduce((a, b) => a + b, 0); } };",
        "async SUM",
        "import assert from 'node:assert';\nSUM\nassert.equal(await sum([1]), 1);",
        "const { equal } = require('assert');\nSUM\nequal(sum([1]), 1);",
        "SUM\nif (require.main === module) for (;;);",
        "SUM\nconsole.log(sum(anUndefinedExample));",
        "const open = /[{(]/, text = `${'{'} }`; // {\nSUM",
    ];
    codes.iter().for_each(|code| sums_are(Correct, &[&format!("```js\n{code}\n```")]));
    sums_are(
        Wrong,
        &[
            "```js\nfunction add(xs) { return xs.reduce((a, b) => a + b, 0); }\n```",
            "```ts\nfunction sum(xs: number[]) { return xs.reduce((a, b) => a + b, 0); }\n```",
        ],
    );
}

#[test]
fn the_last_definition_counts_and_other_blocks_only_lend_helpers() {
    let main = "```js\nconst sum = (xs) => xs.reduce(plus, 0);\n```";
    sums_are(
        Correct,
        &[
            &format!("```js\nconst plus = (a, b) => a + b;\n```\n{main}"),
            &format!("{main}\nwhere\n```js\nexport function plus(a, b) {{ return a + b; }}\n```"),
            &format!(
                "```js\nconst plus = () => 0;\n```\n```js\nconst plus = (a, b) => a + b;\n```\n{main}"
            ),
            "```js\nconst broken = (;\n```\n```js\nSUM\n```\n```js\nlet n = 0; for (;;) n++;\n```",
            "```js\nSUM\n```\n```js\nconst sum = require('./sum');\n// function sum(xs) {}\nsum([1]);\n```",
            "```js\nSUM\n```\nIts signature:\n```\nfunction sum(xs)\n```",
            "```js\nSUM\n```\n```ts\nfunction sum(xs: number[]): number { return 0; }\n```",
        ],
    );
    sums_are(
        Wrong,
        &["```js\nSUM\n```\nBetter:\n```js\nfunction sum(xs) { return xs.reduce(; }\n```"],
    );
}

#[test]
fn results_are_compared_as_json() {
    for (result, expected, outcome) in [
        (
            "{ b: [null, 'é'], a: true, c: undefined }",
            json!({ "a": true, "b": [null, "é"] }),
            Correct,
        ),
        ("-0", json!(0), Correct),
        ("0.1 + 0.2", json!(0.3), Correct),
        ("3", json!(3.0), Correct),
        ("2 ** 60", json!(1u64 << 60), Correct),
        ("9007199254740993n", json!(9_007_199_254_740_993u64), Correct),
        ("9007199254740992n", json!(9_007_199_254_740_993u64), Wrong),
        ("1e15 + 1", json!(1e15), Wrong),
        ("0.3001", json!(0.3), Wrong),
        ("'3'", json!(3), Wrong),
        ("NaN", json!(null), Wrong),
        ("undefined", json!(null), Wrong),
        ("[undefined]", json!([null]), Wrong),
        ("new Map()", json!({}), Wrong),
        ("'\\ud800'", json!("\u{fffd}"), Wrong),
    ] {
        assert_eq!(run(&format!("return {result}"), expected).outcome, outcome, "{result}");
    }
}

/// Each line of the file is an expression and what Node 22 gives for it.
#[test]
fn the_prelude_agrees_with_node() {
    let probes = include_str!("node.jsonl").lines();
    let probes = probes.map(|line| serde_json::from_str::<(String, Value)>(line).unwrap());
    let notes = probes.filter_map(|(code, node)| {
        Some(format!("{code}: {}", run(&format!("return {code}"), node).note?))
    });
    assert_eq!(notes.collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn every_fence_holds_on_a_small_stack() {
    let thread = std::thread::Builder::new().stack_size(512 << 10).spawn(exam_rules::fences);
    for (name, held) in thread.unwrap().join().unwrap().unwrap() {
        assert!(held, "{name}");
    }
}

#[test]
fn hostile_code_is_only_wrong() {
    for body in [
        "return eval('('.repeat(1e6))",
        "return JSON.parse('['.repeat(1e6))",
        "return { get a() { return this.a; } }.a",
        "const a = []; a.push(a); return a",
        "return 'x'.repeat(2e7)",
        "let s = 'x'; for (;;) s += s",
        "throw { toString() { throw 1; } }",
        "throw '\\ud800'",
        "return import('exam:sandbox/host').then((host) => host.default.draw())",
        "return import('exam:sandbox/host').then((host) => host.default.report('\\ud800'))",
        "return import('exam:sandbox/host').then((host) => { for (;;) host.default.report('1'); })",
        "return import('exam:main.js').then(() => 1)",
    ] {
        let mark = run(body, json!(1));
        assert_eq!((mark.outcome, mark.near_limit), (Wrong, false), "{body}");
    }
}

#[test]
fn recursion_goes_deeper_than_in_node() {
    let mark =
        run("const down = (n) => (n ? down(n - 1) + 1 : 0); return down(12000)", json!(12000));
    assert_eq!((mark.outcome, mark.near_limit), (Correct, false));
}

#[test]
fn only_a_right_answer_within_a_factor_of_two_is_near_the_limit() {
    let spin = |megabytes: u32, result| {
        let body = format!(
            "const a = new Uint8Array(1e6); for (let i = 0; i < {megabytes}; i++) a.fill(i); return {result}"
        );
        let mark = run(&body, json!(1));
        (mark.outcome, mark.near_limit)
    };
    // Filling a byte costs one unit of fuel.
    assert_eq!(spin(2000, 1), (Correct, false));
    assert_eq!(spin(3500, 1), (Correct, true));
    assert_eq!(spin(7000, 1), (Wrong, true));
    assert_eq!(spin(3500, 2), (Wrong, false));
    assert_eq!(spin(12000, 1), (Wrong, false));
}

#[test]
fn the_cache_holds_results_and_not_marks() {
    let marker = Marker::new();
    let outcome = |returns| {
        marker
            .mark_text(
                crate::version_1(),
                &question(returning(returns)),
                "```js\nconst f = () => 1;\n```",
            )
            .unwrap()
            .outcome
    };
    assert_eq!(
        [outcome(json!(1)), outcome(json!(2)), outcome(json!(1))],
        [Correct, Wrong, Correct]
    );
}
