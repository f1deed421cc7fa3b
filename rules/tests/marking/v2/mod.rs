//! `marking/2`. All replies here but those of `real` are invented, and their marks model-labelled.

mod finding;
mod kinds;
mod languages;
mod math;
mod real;
mod refusals;

use std::sync::Arc;

use exam_format::Outcome::{Correct, Unanswered, Wrong};
use exam_format::{Checker, Outcome, Question, Script, Validator};
use exam_rules::{Mark, Marker};
use fastrand::Rng;
use serde_json::{Value, json};

use crate::{grammar, key, mark_under, version_2};

struct Asking(Question);

fn asking(prompt: &str, kind: &str, expected: &str) -> Asking {
    Asking(Question::new(1, "test".into(), prompt.into(), key(kind, expected)))
}

impl Asking {
    fn mark(&self, reply: &str) -> Mark {
        Marker::uncached().mark_text(version_2(), &self.0, reply).unwrap()
    }

    /// Fails with every reply that does not get the outcome.
    #[track_caller]
    fn replies(&self, outcome: Outcome, replies: &[impl AsRef<str>]) -> &Self {
        let marks = replies.iter().map(|reply| (reply.as_ref(), self.mark(reply.as_ref())));
        let others: Vec<_> = marks.filter(|(_, mark)| mark.outcome != outcome).collect();
        assert!(others.is_empty(), "not {outcome} for {:?}: {others:#?}", self.0.key);
        self
    }

    /// The same for values on an answer line.
    #[track_caller]
    fn values(&self, outcome: Outcome, values: &[&str]) -> &Self {
        self.replies(outcome, &Vec::from_iter(values.iter().map(|it| format!("ANSWER: {it}"))))
    }
}

#[test]
fn every_case_is_marked_as_labelled() {
    let files = [
        include_str!("../replies.jsonl"),
        include_str!("../replies-2.jsonl"),
        include_str!("../more-replies.jsonl"),
        include_str!("../trial-replies.jsonl"),
    ];
    // It is labelled for rules that need a label.
    let now_right = "The total is 48213.\n\nANSWER: <integer>";
    for line in files.iter().flat_map(|file| file.lines()) {
        let case: Value = serde_json::from_str(line).unwrap();
        let text = |name| case[name].as_str().unwrap();
        let mark = asking("", text("kind"), text("expected")).mark(text("reply"));
        let is_right = case["correct"] == true || text("reply") == now_right;
        assert_eq!(mark.outcome == Correct, is_right, "{line} gives {}", mark.answer);
    }
}

#[test]
fn usual_replies_that_version_1_judges_keep_their_outcome() {
    for line in include_str!("../usual-replies.jsonl").lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let text = |name| case[name].as_str().unwrap();
        let outcome = case["marked"].as_str().unwrap_or(text("outcome"));
        if outcome != "unanswered" {
            let mark = asking("", text("kind"), text("expected")).mark(text("reply"));
            assert_eq!(mark.outcome.into_str(), outcome, "{line} gives {}", mark.answer);
        }
    }
}

#[test]
fn the_vectors_of_the_specification_hold() {
    for (kind, expected, reply, outcome, answer) in [
        ("integer", "35", r"So it is $\boxed{35^\circ}$.", Correct, "35"),
        ("integer", "14", "ANSWER: x + 14", Wrong, "x + 14"),
        ("integer", "30", "Ответ: 52\nQuestion: And 3 tens?\nОтвет: 30", Wrong, "52"),
        ("integer", "42", "It might be 42.", Unanswered, ""),
        ("string", "_a_", "<answer>\"_a_\"</answer>", Correct, "_a_"),
        ("list", "Ana, Ben", "ana → Ben", Correct, "ana, Ben"),
        ("choice", "B", "ANSWER: (b) Copper", Correct, "B"),
        ("math", r"\frac{3}{8}", "#### 0.375", Correct, "3/8"),
        ("math", "1/2", "ANSWER: 1/3 + 1/6", Wrong, "1/3+1/6"),
        ("text", "Nile", "It is the Nile.", Correct, "it is nile"),
        (
            "json",
            r#"{"a": 1, "b": 2}"#,
            r#"ANSWER: {"b": 2.0, "a": 1}"#,
            Correct,
            r#"{"a":1,"b":2}"#,
        ),
    ] {
        let mark = asking("", kind, expected).mark(reply);
        assert_eq!((mark.outcome, &*mark.answer), (outcome, answer), "{reply}");
    }
}

#[test]
fn the_answer_that_is_found_does_not_depend_on_the_key() {
    let mut rng = Rng::with_seed(2);
    for _ in 0..1000 {
        let [kind, expected, reply] = grammar::later_reply(&mut rng);
        let other = match &*kind {
            "javascript" => continue,
            "choice" => "D",
            "integer" | "json" => "41",
            _ => "*_b (c): d*",
        };
        let [ours, theirs] =
            [&*expected, other].map(|it| mark_under(version_2(), &key(&kind, it), &reply));
        assert_eq!(ours.answer, theirs.answer, "{reply:?}");
        assert_eq!(ours.outcome == Unanswered, theirs.outcome == Unanswered, "{reply:?}");
    }
}

#[test]
fn a_reply_without_an_answer_has_a_note_that_says_why() {
    for (kind, expected, reply, note) in [
        ("integer", "1", " ", "is empty"),
        ("integer", "1", "<think>ANSWER: 1", "only thinking"),
        ("integer", "1", "ANSWER: many", "no whole number"),
        ("choice", "A", "None fits.", "none of the options"),
        ("javascript", "sum", "Add them up.", "no JavaScript"),
        ("string", "a", "I cannot tell.", "no ANSWER: line"),
    ] {
        let mark = asking("", kind, expected).mark(reply);
        assert_eq!((mark.outcome, &*mark.answer), (Unanswered, ""));
        assert!(mark.note.as_ref().unwrap().contains(note), "{mark:?}");
    }
}

#[test]
fn a_validator_gets_the_items_or_the_string_in_lower_case() {
    let mut list = asking("", "list", "up, -1");
    list.0.validator = Some(Validator::new(|items| items == ["left", "-2"]));
    list.values(Correct, &["**Left**, −2", "up, -1"])
        .values(Wrong, &["left", "left, -2 or up, -1"]);
    let mut string = asking("", "string", "ab");
    string.0.validator = Some(Validator::new(|items| items == ["ba"]));
    string.values(Correct, &["`BA`.", "The row is \"ba\""]).values(Wrong, &["bab", "ba or ab"]);
}

#[test]
fn a_check_decides_for_every_kind() {
    for (key, expected, test, accepted, refused) in [
        (key("integer", "2"), json!(2), "a === 4 && e === 2", "4 apples", "5"),
        (key("string", "a"), json!("a"), "a === 'B c'", "**B c**", "b c"),
        (key("list", "f(1), g"), json!(["f(1)", "g"]), "a[0] === 'f(2)'", "f(2), g", "f, g"),
        (key("choice", "A"), json!("A"), "a === 'B' && e === 'A'", "(b)", "C"),
        (key("math", "1/2"), json!("1/2"), "a === '1/4'", "0.25", "0.3"),
        (key("text", "Nile"), json!("Nile"), "a === 'Po'", "*Po*.", "Rhine"),
        (key("json", "[1]"), json!("[1]"), "JSON.parse(a).b === 2", r#"{"b": 2}"#, "[2]"),
    ] {
        let code = format!("export const generate = () => 0, check = (a, e) => {test};");
        let files = Arc::new([("family.js".to_owned(), code)].into());
        let script = Arc::new(Script { entry: "family.js".into(), files });
        let context = json!({ "expected": expected }).to_string();
        let own = key.display();
        let mut asking = Asking(crate::question(key));
        asking.0.checker = Some(Checker { script, context, fuel: 1 << 30 });
        asking.values(Correct, &[accepted, &own]).values(Wrong, &[refused]);
    }
}
