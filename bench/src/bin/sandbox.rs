//! What it costs to mark one code answer, beside one start of Node under `--permission`.

use std::process::Command;
use std::sync::Arc;

use cpu_time::ProcessTime;
use exam_bank::{Bank, BankSpec, Paper, PartSource};
use exam_bench::{median, setting, table, time};
use exam_format::{Case, Digest, Key, Outcome, Question};
use exam_grader::Marker;
use serde_json::json;

const ANSWERS: u32 = 2000;

const MOST_FREQUENT: &str = "```js
function mostFrequent(items, k) {
  const counts = new Map();
  for (const item of items) counts.set(item, (counts.get(item) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1] || a[0] - b[0]).slice(0, k).map(([item]) => item);
}
```";

/// Extraction, a fresh instance and comparison, with no cache.
fn ms_each(answers: &[(Question, String)], outcome: Outcome) -> f64 {
    let start = ProcessTime::now();
    for (question, reply) in answers {
        assert_eq!(Marker::uncached().mark_text(question, reply).unwrap().outcome, outcome);
    }
    start.elapsed().as_secs_f64() * 1e3 / answers.len() as f64
}

fn solved(level: u8) -> Vec<(Question, String)> {
    let parts = vec![PartSource::BuiltIn("spec".into()).into()];
    let bank = Bank::compose(&BankSpec { questions: Some(ANSWERS), level, parts }).unwrap();
    let paper = Paper::new(Arc::new(bank), Digest::of("sandbox"));
    let questions = paper.questions().unwrap().into_iter();
    questions.map(|question| (question.clone(), exam_control::solve(&question.prompt))).collect()
}

/// The function on five inputs of twenty items.
fn most_frequent(reply: &str, copies: u32) -> Vec<(Question, String)> {
    let items = |from: u32| (0..20).map(|at| from + at * 3 % 7).collect::<Vec<_>>();
    let case =
        |from| Case { args: vec![json!(items(from)), json!(2)], returns: json!([from, from + 1]) };
    let key =
        Key::Javascript { function: "mostFrequent".into(), cases: (0..5).map(case).collect() };
    let question =
        Question { id: 1, family: String::new(), prompt: String::new(), key, checker: None };
    vec![(question, reply.to_owned()); copies as usize]
}

fn main() {
    let node = median(25, |_| {
        time(Command::new(setting("EXAM_NODE")).args([
            "--permission",
            "--max-old-space-size=64",
            "-e",
            "0",
        ]))
    });
    let node_ms = node.cpu_s * 1e3;
    let endless = "```js\nfunction mostFrequent() { for (;;); }\n```";
    let rows = [
        ("one start of Node, running nothing", node_ms),
        (
            "the first answer of a process, which loads the engine",
            ms_each(&most_frequent(MOST_FREQUENT, 1), Outcome::Correct),
        ),
        (
            "a five-line function on five inputs",
            ms_each(&most_frequent(MOST_FREQUENT, ANSWERS), Outcome::Correct),
        ),
        ("control/solver's functions, level 1", ms_each(&solved(1), Outcome::Correct)),
        ("control/solver's functions, level 5", ms_each(&solved(5), Outcome::Correct)),
        ("an endless loop", ms_each(&most_frequent(endless, 3), Outcome::Wrong)),
    ];
    table(
        &["job", "CPU ms", "Node's start / this"],
        rows.map(|(job, ms)| vec![job.into(), format!("{ms:.3}"), format!("{:.1}", node_ms / ms)]),
    );
}
