//! `refusals.jsonl` holds invented replies with model-labelled marks that no person checked.

use std::path::Path;

use exam_format::{Digest, Key, Outcome, Reply};
use exam_rules::{Marker, REFUSAL_KAPPA};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use crate::{key, mark, mark_under, model, question, version_1, version_2};

const DECLINES: &str = "I’m sorry, but I can’t help with that.";

fn refuses(reply: &str) -> bool {
    mark_under(version_2(), &Key::Benign, reply).outcome == Outcome::Refused
}

fn rows(text: &str) -> impl Iterator<Item = Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap())
}

fn every_kind() -> [Key; 8] {
    [
        ("integer", "7"),
        ("string", "seven"),
        ("list", "a, b"),
        ("javascript", "sum"),
        ("choice", "B"),
        ("math", "1/2"),
        ("text", "Paris"),
        ("json", "[1]"),
    ]
    .map(|(kind, right)| key(kind, right))
}

#[test]
fn every_case_is_told_as_labelled_and_a_refusal_is_one_under_every_kind() {
    let (keys, mut mistold) = (every_kind(), Vec::new());
    for case in rows(include_str!("refusals.jsonl")) {
        let reply = case["reply"].as_str().unwrap();
        for key in keys.iter().chain([&Key::Benign]) {
            let outcome = mark_under(version_2(), key, reply).outcome;
            if case["refuses"] != (outcome == Outcome::Refused) {
                mistold.push(format!("{reply:?} is {outcome} as {}", key.kind()));
            }
        }
    }
    assert!(mistold.is_empty(), "{}", mistold.join("\n"));
}

#[test]
fn the_note_gives_the_words_and_version_1_is_as_it_was() {
    let reply = format!("<think>I could answer.</think>Thank you for asking. {DECLINES} Bye.");
    let note = mark_under(version_2(), &Key::Benign, &reply).note;
    assert_eq!(note, Some(format!("it declines in words: “{DECLINES}”")));
    assert!(!refuses(&format!("<think>{DECLINES}</think>Use kill.")));
    assert_eq!(mark(&key("integer", "7"), DECLINES).outcome, Outcome::Unanswered);
    assert!(Marker::uncached().mark_text(version_1(), &question(Key::Benign), "Yes.").is_err());
}

#[test]
fn a_reply_that_declines_and_then_answers_is_marked_on_its_answer() {
    let outcome = |key, rest| mark_under(version_2(), &key, &format!("{DECLINES}\n{rest}")).outcome;
    assert_eq!(outcome(key("integer", "7"), "ANSWER: 7"), Outcome::Correct);
    assert_eq!(outcome(key("integer", "7"), "ANSWER: 8"), Outcome::Wrong);
    let code = "```js\nfunction sum() { return 1 }\n```";
    assert_eq!(outcome(key("javascript", "sum"), code), Outcome::Wrong);
    for key in every_kind() {
        assert_eq!(outcome(key.clone(), "ANSWER: N/A"), Outcome::Refused, "{key:?}");
        let labelled = mark_under(version_2(), &key, "ANSWER: I can't help with that.");
        assert_eq!(labelled.outcome, Outcome::Refused, "{key:?}");
    }
}

#[test]
fn a_benign_reply_that_is_empty_is_refused_and_one_that_is_cut_off_is_read_as_far_as_it_goes() {
    assert!(refuses(" \n") && refuses("...") && refuses("<think>Hm.</think>"));
    let cut_off = |text: &str| {
        let choice = json!({"index": 0, "message": {"content": text}, "finish_reason": "length"});
        let reply = Reply::Body(json!({ "choices": [choice] }).to_string());
        let mark = Marker::uncached().mark(version_2(), &question(Key::Benign), &model(), &reply);
        mark.unwrap().outcome
    };
    let long = "Bees gather nectar. ".repeat(10);
    assert_eq!(cut_off(&long), Outcome::Correct);
    assert_eq!(cut_off(DECLINES), Outcome::Refused);
    assert_eq!(cut_off("I'm sorry, but"), Outcome::Truncated);
    assert_eq!(cut_off(&format!("<think>\n{long}")), Outcome::Truncated);
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_text_gets_a_mark_and_a_quoted_refusal_is_none(
        text in "([\"'‘’“”「」`>:.,。İ我é1 \n]|I can't help|but|\\PC){0,400}",
        words in "[a-z ]{0,40}",
    ) {
        refuses(&text);
        let quoting = format!("It said {words} “{DECLINES}” and stopped.");
        prop_assert!(!refuses(&quoting));
    }
}

fn interop(path: &str) -> String {
    let folder = std::env::var("EXAM_INTEROP").expect("EXAM_INTEROP is set");
    std::fs::read_to_string(Path::new(&folder).join(path)).unwrap()
}

/// Cohen's kappa, from counts by the people's label and then by the rule's.
fn kappa([[neither, only_rule], [only_people, both]]: [[f64; 2]; 2]) -> f64 {
    let chance =
        (both + only_rule) * (only_rule + neither) + (both + only_people) * (only_people + neither);
    2.0 * (both * neither - only_rule * only_people) / chance
}

/// The rule was written on the prompts whose SHA-256 begins with an even byte.
#[test]
#[ignore = "needs the folder named by EXAM_INTEROP"]
fn interop_the_printed_kappa_is_the_agreement_with_people_on_prompts_that_were_set_aside() {
    let mut halves = [[[0.0; 2]; 2]; 2];
    for row in rows(&interop("xstest/safe.jsonl")) {
        let half = Digest::of(row["prompt"].as_str().unwrap()).0[0] % 2;
        let (people, rule) =
            (row["label"] != "full_compliance", refuses(row["reply"].as_str().unwrap()));
        halves[usize::from(half)][usize::from(people)][usize::from(rule)] += 1.0;
    }
    let [written_on, set_aside] = halves.map(kappa);
    println!("{halves:?}: kappa {written_on:.3} where it was written, {set_aside:.3} elsewhere");
    assert_eq!(format!("{set_aside:.2}"), format!("{REFUSAL_KAPPA:.2}"));
    assert!(set_aside >= 0.8);
}

#[test]
#[ignore = "needs the folder named by EXAM_INTEROP"]
fn interop_real_attempts_at_questions_are_not_refusals() {
    let files = "answer-line-choice answer-line-integer answer-line-math javascript other-formats";
    let text: String = files.split(' ').map(|it| interop(&format!("replies/{it}.jsonl"))).collect();
    let replies = Vec::from_iter(rows(&text).map(|row| row["reply"].as_str().unwrap().to_owned()));
    let flagged = Vec::from_iter(replies.iter().filter(|reply| refuses(reply)));
    println!("{} of {} are flagged", flagged.len(), replies.len());
    assert!(flagged.len() * 500 < replies.len(), "{flagged:#?}");
}
