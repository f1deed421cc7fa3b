//! Marking real replies of the kind `math`, beside math-verify.

use std::process::Command;

use cpu_time::ThreadTime;
use exam_format::{Key, Outcome, Question};
use exam_rules::{Marker, Rules};
use exam_testkit::cli::Ran;
use serde::Deserialize;

use crate::setting::peer_path;
use crate::table::{Filter, Table, figure};

/// So many passes make our time long enough to measure.
const PASSES: u32 = 20;

/// Prints its CPU seconds for one pass, and its verdicts. The pass before that fills its caches.
const PEER: &str = "
import json, sys, time
from math_verify import parse, verify
rows = [row for row in map(json.loads, open(sys.argv[1])) if row['sample'] == 'random']
mark = lambda row: verify(parse('$' + row['answer'] + '$'), parse(row['reply']))
for row in rows: mark(row)
start = time.process_time()
credited = [mark(row) for row in rows]
print(json.dumps([time.process_time() - start, credited]))";

#[derive(Deserialize)]
struct Row {
    answer: String,
    reply: String,
    right: bool,
    sample: String,
}

/// Each reads the key, finds the answer in the whole reply and compares the two. Neither time
/// includes a start.
pub fn run(filter: &Filter) {
    if !filter.wants("math-verify") {
        return;
    }
    let Some(python) = peer_path("EXAM_MATH_PYTHON", "math-verify") else { return };
    let Some(folder) = peer_path("EXAM_INTEROP", "real replies") else { return };
    let path = folder.join("replies/answer-line-math.jsonl");
    let file = std::fs::read_to_string(&path).unwrap();
    let rows = file.lines().map(|line| serde_json::from_str::<Row>(line).unwrap());
    let rows: Vec<_> = rows.filter(|row| row.sample == "random").collect();

    let is_credited = |row: &Row| {
        let key = Key::Math { value: row.answer.clone(), tolerance: None };
        let question = Question::new(1, String::new(), String::new(), key);
        let mark = Marker::uncached().mark_text(Rules::newest(), &question, &row.reply);
        mark.unwrap().outcome == Outcome::Correct
    };
    let (start, mut credited) = (ThreadTime::now(), Vec::new());
    for _ in 0..PASSES {
        credited = rows.iter().map(is_credited).collect();
    }
    let ours = (start.elapsed().as_secs_f64() / f64::from(PASSES), credited);
    let printed = Ran::of(Command::new(python).args(["-c", PEER]).arg(path)).exits(0).stdout;
    let theirs: (f64, Vec<bool>) = serde_json::from_str(&printed).unwrap();

    let table =
        Table::new(["marker", "CPU µs a reply", "agrees with the labels", "wrong credited"]);
    for (name, (seconds, credited)) in [("exam", ours), ("math-verify", theirs)] {
        let pairs = || rows.iter().map(|row| row.right).zip(credited.iter().copied());
        let agreed = pairs().filter(|(right, credited)| right == credited).count();
        let wrong = pairs().filter(|(right, credited)| !right && *credited).count();
        let micros = figure(seconds * 1e6 / rows.len() as f64);
        table.row([name, &micros, &format!("{agreed} of {}", rows.len()), &wrong.to_string()]);
    }
}
