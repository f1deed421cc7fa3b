//! The `replies` files hold invented replies with model-labelled marks that no person checked.
//! For `javascript`, `expected` names a function that must return the sum of an array. For
//! `steps`, it must drop the numbers from -75 to -6, reverse the rest, and turn an even x into
//! 4x + 456 and an odd x into 2x - 265.

use exam_format::{Api, Case, Key, Model, Outcome, Question, Reply};
use exam_rules::{Mark, Marker, Rules};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

mod code;
mod grammar;
mod hostile;
mod released;
mod text;
mod v2;

fn version_1() -> &'static Rules {
    Rules::named("marking/1").unwrap()
}

fn version_2() -> &'static Rules {
    Rules::named("marking/2").unwrap()
}

fn question(key: Key) -> Question {
    Question::new(1, "test".into(), String::new(), key)
}

fn key(kind: &str, expected: &str) -> Key {
    match kind {
        "integer" => Key::Integer(expected.into()),
        "string" => Key::String(expected.into()),
        "list" => Key::List(expected.split(", ").map(Into::into).collect()),
        "choice" => Key::Choice { options: Vec::new(), right: expected.as_bytes()[0] - b'A' },
        "math" => Key::Math { value: expected.into(), tolerance: None },
        "text" => Key::Text(vec![expected.into()]),
        "json" => Key::Json(serde_json::from_str(expected).unwrap()),
        "steps" => {
            let (args, returns) = (vec![json!([1, 2, -10, -3])], json!([-271, 464, -263]));
            Key::Javascript { function: expected.into(), cases: vec![Case { args, returns }] }
        }
        _ => {
            let sums = [(json!([]), 0), (json!([7]), 7), (json!([4, -5, 60]), 59)];
            let cases = sums.map(|(items, sum)| Case { args: vec![items], returns: json!(sum) });
            Key::Javascript { function: expected.into(), cases: cases.into() }
        }
    }
}

/// Under `marking/1`, as are all the tests outside `v2` that name no version.
fn mark(key: &Key, reply: &str) -> Mark {
    mark_under(version_1(), key, reply)
}

fn mark_under(rules: &Rules, key: &Key, reply: &str) -> Mark {
    Marker::uncached().mark_text(rules, &question(key.clone()), reply).unwrap()
}

/// Fails with every reply that does not get the outcome.
#[track_caller]
fn all_are(outcome: Outcome, key: &Key, replies: &[&str]) {
    let marks = replies.iter().map(|reply| (reply, mark(key, reply)));
    let others = marks.filter(|(_, mark)| mark.outcome != outcome);
    let others: Vec<_> = others
        .map(|(reply, mark)| {
            format!("{reply:?} is {}: {:?} {:?}", mark.outcome, mark.answer, mark.note)
        })
        .collect();
    assert!(others.is_empty(), "not {outcome}:\n{}", others.join("\n"));
}

fn model() -> Model {
    let (label, provider, id) = ("m".into(), "openai".into(), "m".into());
    Model { label, provider, api: Api::OpenaiChat, id, settings: Default::default() }
}

#[test]
fn every_case_is_marked_as_labelled() {
    let files = [
        include_str!("replies.jsonl"),
        include_str!("more-replies.jsonl"),
        include_str!("trial-replies.jsonl"),
    ];
    let mismarked = files.iter().flat_map(|file| file.lines()).filter_map(|line| {
        let case: Value = serde_json::from_str(line).unwrap();
        let text = |name| case[name].as_str().unwrap();
        let Mark { outcome, answer, .. } =
            mark(&key(text("kind"), text("expected")), text("reply"));
        (case["correct"] != (outcome == Outcome::Correct))
            .then(|| format!("{line} is {outcome}: {answer}\n"))
    });
    let mismarked: String = mismarked.collect();
    assert!(mismarked.is_empty(), "{mismarked}");
}

/// `outcome` is what a fair marker would give. Where the rules are known to differ, `marked` is theirs.
#[test]
fn usual_replies_get_a_fair_outcome_but_for_the_known_misses() {
    for line in include_str!("usual-replies.jsonl").lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let text = |name| case[name].as_str().unwrap();
        let mark = mark(&key(text("kind"), text("expected")), text("reply"));
        let outcome = case["marked"].as_str().unwrap_or(text("outcome"));
        assert_eq!(mark.outcome.into_str(), outcome, "{line} gives {}", mark.answer);
    }
}

#[test]
fn the_vectors_of_the_specification_hold() {
    for (kind, expected, reply, outcome, answer) in [
        ("integer", "-1204", "**ANSWER:** −1,204.", "correct", "-1204"),
        ("integer", "42", "ANSWER: 41\nWait, I slipped.\nANSWER: 42", "correct", "42"),
        ("integer", "42", "ANSWER: 41\nor\nANSWER: 42", "wrong", "41 or 42"),
        ("integer", "42", "<think>ANSWER: 42</think>", "unanswered", ""),
        ("string", "_a_", "ANSWER: \"_a_\"", "correct", "_a_"),
        ("string", "a", "ANSWER: \"_a_\"", "wrong", "_a_"),
        ("list", "Ana, Ben", "ANSWER: 1. ana → 2. Ben", "correct", "ana, Ben"),
    ] {
        let mark = mark(&key(kind, expected), reply);
        assert_eq!((mark.outcome.into_str(), &*mark.answer), (outcome, answer), "{reply}");
    }
}

#[test]
fn only_a_finished_reply_is_marked_on_its_text() {
    let body = |finish: &str| {
        let choice = json!({ "message": { "content": "ANSWER: 7" }, "finish_reason": finish });
        Reply::Body(json!({ "model": "m-1", "choices": [choice] }).to_string())
    };
    let declined = |code: Option<&str>| Reply::Declined { code: code.map(Into::into), status: 400 };
    for (reply, outcome, answer) in [
        (body("stop"), Outcome::Correct, "7"),
        (body("length"), Outcome::Truncated, ""),
        (body("content_filter"), Outcome::Refused, ""),
        (Reply::Body("<html>".into()), Outcome::Error, ""),
        (declined(Some("content_filter")), Outcome::Refused, ""),
        (declined(Some("context_length_exceeded")), Outcome::Error, ""),
        (declined(None), Outcome::Error, ""),
        (Reply::TooLong, Outcome::Truncated, ""),
        (Reply::GivenUp, Outcome::Error, ""),
    ] {
        let mark = Marker::new()
            .mark(version_1(), &question(key("integer", "7")), &model(), &reply)
            .unwrap();
        assert_eq!((mark.outcome, &*mark.answer), (outcome, answer), "{reply:?}");
    }
}

/// With quadratic work anywhere, one of these would run for hours.
#[test]
fn huge_hostile_replies_are_marked_in_linear_time() {
    let units = [
        "a <think>",
        "ANSWER: ",
        "answer:",
        "*",
        " ",
        "```js\n",
        "\\boxed{",
        "1, ",
        "/",
        "or ",
        "1. a ",
        "\nanswer",
        "It is:\n",
        "<|",
    ];
    for (unit, kind) in
        units.iter().flat_map(|unit| ["integer", "string", "list"].map(|kind| (unit, kind)))
    {
        let reply = format!("ANSWER: 2\nANSWER: {}", unit.repeat((1 << 17) / unit.len()));
        assert_ne!(mark(&key(kind, "5"), &reply).outcome, Outcome::Correct);
    }
    for unit in ["```js\n", "(", "`${", "/*", "x = /[", "function "] {
        let reply = format!("```js\n{}", unit.repeat((1 << 18) / unit.len()));
        assert_ne!(mark(&key("javascript", "f"), &reply).outcome, Outcome::Correct);
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::with_cases(1000) })]

    #[test]
    fn no_text_upsets_the_marker(
        pieces in prop::collection::vec(prop::sample::select(&[
            "ANSWER:", "answer：", "\n", " ", "**", "`", "```", "js", "~~~", "<think>", "</think>", "◁",
            "é", "\\boxed{", "}", "(", ")", "1", ". ", ",", "or", "-", "\"", "\\", "/", "${", "> ", "_", "=",
            "Answer", " is ", ": ", "<｜", "｜>",
        ][..]), 0..24),
        kind in prop::sample::select(&["integer", "string", "list", "javascript"][..]),
    ) {
        prop_assert_ne!(mark(&key(kind, "x"), &pieces.concat()).outcome, Outcome::Correct);
    }

    #[test]
    fn any_string_written_as_asked_is_correct(expected in "[!-~é→日]([ -~é→日]{0,12}[!-~])?") {
        let (key, reply) = (Key::String(expected.clone()), format!("So:\nANSWER: {expected}"));
        prop_assert_eq!(mark_under(version_2(), &key, &reply).outcome, Outcome::Correct);
        let mark = mark(&key, &reply);
        prop_assert_eq!((mark.outcome, mark.answer), (Outcome::Correct, expected));
    }

    #[test]
    fn any_list_written_as_asked_is_correct(items in prop::collection::vec("[!-~é]([ -~]{0,5}[!-~])?", 1..5)) {
        let reply = format!("ANSWER: {}", items.join(", "));
        for rules in [version_1(), version_2()] {
            prop_assert_eq!(mark_under(rules, &Key::List(items.clone()), &reply).outcome, Outcome::Correct);
        }
    }

    #[test]
    fn any_key_of_a_later_kind_written_as_asked_is_correct(text in "[!-~é√日]([ -~é√日]{0,12}[!-~])?") {
        let options = vec!["other".to_owned(), text.clone()];
        let json = Key::Json(json!({ "answer": [text] }));
        for key in [key("math", &text), key("text", &text), Key::Choice { options, right: 1 }, json] {
            let mark = mark_under(version_2(), &key, &format!("ANSWER: {}", key.display()));
            prop_assert_eq!(mark.outcome, Outcome::Correct, "{:?} gives {}", key, mark.answer);
        }
    }
}
