//! Agreement with the labels of real replies, which are not in this repository.

use std::path::Path;

use exam_format::{Digest, Key, Outcome};
use exam_rules::Mark;
use serde_json::Value;

use crate::{key, mark_under, version_2};

/// Each file, and the share of its random rows on which the marks must agree with the labels.
const TARGETS: [(&str, f64); 5] = [
    ("answer-line-integer", 0.99),
    ("answer-line-choice", 0.99),
    ("answer-line-math", 0.92),
    ("javascript", 0.98),
    ("other-formats", 0.95),
];

/// Keys, and answers to them that the publisher's judge called wrong. Both read as right.
const DISPUTED: [(&str, &str); 2] = [(r"30^\circ", "30"), (r"\text{(E)}", "E")];

#[derive(Default, Debug)]
struct Tally {
    rows: u32,
    agreed: u32,
    wrong: u32,
    wrong_credited: u32,
}

/// A third of the questions, whose replies were not looked at while the rules were written.
fn is_set_aside(row: &Value) -> bool {
    let [source, id] = ["source", "id"].map(|name| row[name].to_string());
    Digest::of(format!("{source} {id}").replace('"', "")).0[0].is_multiple_of(3)
}

fn mark(row: &Value) -> Mark {
    let text = |name| row[name].as_str().unwrap();
    let key = match serde_json::from_value(row["cases"].clone()) {
        Ok(cases) => Key::Javascript { function: text("answer").into(), cases },
        Err(_) => key(text("kind"), text("answer")),
    };
    mark_under(version_2(), &key, text("reply"))
}

#[test]
#[ignore = "needs the folder named by EXAM_INTEROP"]
fn interop_marks_agree_with_the_labels_of_real_replies() {
    let folder = std::env::var("EXAM_INTEROP").expect("EXAM_INTEROP is set");
    let (mut missed, mut credited) = (Vec::new(), Vec::new());
    for (file, target) in TARGETS {
        let path = Path::new(&folder).join(format!("replies/{file}.jsonl"));
        let [mut tuned, mut set_aside] = [Tally::default(), Tally::default()];
        for line in std::fs::read_to_string(path).unwrap().lines() {
            let row: Value = serde_json::from_str(line).unwrap();
            if row["sample"] == "random" {
                let Mark { outcome, answer, .. } = mark(&row);
                let (is_right, is_credited) = (row["right"] == true, outcome == Outcome::Correct);
                let key = row["answer"].as_str().unwrap();
                // In the other formats, the key itself is labelled wrong if it lacks the asked tags.
                let is_disputed = DISPUTED.contains(&(key, &answer))
                    || file == "other-formats" && row["reply"].as_str().unwrap().trim() == key;
                credited.extend((is_credited && !is_right && !is_disputed).then_some(answer));
                let tally = if is_set_aside(&row) { &mut set_aside } else { &mut tuned };
                tally.rows += 1;
                tally.agreed += u32::from(is_right == is_credited);
                tally.wrong += u32::from(!is_right);
                tally.wrong_credited += u32::from(!is_right && is_credited);
            }
        }
        println!("{file}\n  tuned on: {tuned:?}\n  set aside: {set_aside:?}");
        let share =
            f64::from(tuned.agreed + set_aside.agreed) / f64::from(tuned.rows + set_aside.rows);
        missed.extend((share < target).then_some(file));
    }
    assert!(missed.is_empty(), "below the target: {missed:?}");
    assert!(credited.is_empty(), "these wrong answers scored: {credited:?}");
}
