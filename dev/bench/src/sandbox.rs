//! What it costs to mark one code answer, beside one start of Node under `--permission`.

use std::sync::Arc;

use cpu_time::ProcessTime;
use exam_bank::{Bank, BankSpec, Paper, PartSource};
use exam_format::{Case, Digest, Key, Outcome, Question};
use exam_rules::Marker;
use serde_json::json;

use crate::node;
use crate::table::{Filter, Table, figure};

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
        assert_eq!(
            Marker::uncached()
                .mark_text(exam_rules::Rules::newest(), question, reply)
                .unwrap()
                .outcome,
            outcome
        );
    }
    start.elapsed().as_secs_f64() * 1e3 / answers.len() as f64
}

fn solved(level: u8) -> Vec<(Question, String)> {
    let parts = vec![PartSource::BuiltIn("spec".into()).into()];
    let bank =
        Bank::compose(&BankSpec { questions: Some(ANSWERS), level, parts, ..BankSpec::default() })
            .unwrap();
    let paper = Paper::new(Arc::new(bank), Digest::of(fastrand::u64(..).to_le_bytes()));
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
    let question = Question::new(1, String::new(), String::new(), key);
    vec![(question, reply.to_owned()); copies as usize]
}

pub fn run(filter: &Filter) {
    let node_ms = node::start_ms();
    let table = Table::new(["job", "CPU ms", "less than one Node start"]);
    if let Some(node_ms) = node_ms {
        table.row(["one start of Node, running nothing", &figure(node_ms), ""]);
    }
    let row = |job: &str, answers: &dyn Fn() -> Vec<(Question, String)>, outcome| {
        if filter.wants(job) {
            let ms = ms_each(&answers(), outcome);
            let lead = node_ms.map(|node_ms| figure(node_ms / ms));
            table.row([job, &figure(ms), &lead.unwrap_or_default()]);
        }
    };
    let (once, often) =
        (|| most_frequent(MOST_FREQUENT, 1), || most_frequent(MOST_FREQUENT, ANSWERS));
    row("the first answer of a process, which loads the engine", &once, Outcome::Correct);
    // In case that row was not chosen.
    ms_each(&once(), Outcome::Correct);
    row("a five-line function on five inputs", &often, Outcome::Correct);
    row("control/solver's functions, level 1", &|| solved(1), Outcome::Correct);
    row("control/solver's functions, level 5", &|| solved(5), Outcome::Correct);
    let endless = "```js\nfunction mostFrequent() { for (;;); }\n```";
    row("an endless loop", &|| most_frequent(endless, 3), Outcome::Wrong);
}
