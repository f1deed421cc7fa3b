//! What it costs to draw a question, by family and level, beside reasoning-gym's nearest families;
//! and to read a hand-written set.
//!
//! `EXAM_GYM_PYTHON` names a Python that has `reasoning-gym==0.1.25`.

use std::ffi::OsStr;
use std::fmt::Write;
use std::process::Command;
use std::sync::Arc;

use exam_bank::{Bank, BankSpec, Family, Paper, PartSource};
use exam_bench::{median, setting, table, time};
use exam_format::{Digest, limits};

/// Our family at level 1, the peer's, the settings that bring it nearest, and how many to draw.
const PEERS: [(&str, &str, &str, u32); 3] = [
    (
        "arith",
        "basic_arithmetic",
        "min_terms=5, max_terms=5, min_digits=6, max_digits=9, operators=('+', '-', '*')",
        5000,
    ),
    (
        "strings",
        "string_manipulation",
        "min_string_length=10, max_string_length=10, min_num_rules=4, max_num_rules=4",
        5000,
    ),
    ("logic", "zebra_puzzles", "num_people=7, num_characteristics=2", 10),
];

fn main() {
    if let [_, source, questions, level] = &std::env::args().collect::<Vec<_>>()[..] {
        return draw_paper(source, questions, level);
    }
    let python = setting("EXAM_GYM_PYTHON");
    let costs = |id| limits::LEVELS.map(|level| microseconds_each(id, level)).collect::<Vec<_>>();
    let mut costs: Vec<_> = Family::all().map(|family| (family.id, costs(family.id))).collect();
    let mean =
        |level: usize| costs.iter().map(|(_, row)| row[level]).sum::<f64>() / costs.len() as f64;
    costs.push(("mean", (0..5).map(mean).collect()));
    table(
        &["CPU µs a question", "level 1", "level 2", "level 3", "level 4", "level 5"],
        costs.iter().map(|(id, row)| {
            [(*id).to_owned()]
                .into_iter()
                .chain(row.iter().map(|cost| format!("{cost:.1}")))
                .collect()
        }),
    );

    table(
        &["family, level 1", "CPU µs", "reasoning-gym", "CPU µs", "ratio"],
        PEERS.map(|(id, peer, settings, count)| {
            let program = format!(
                "import reasoning_gym, time\n\
                 items = reasoning_gym.create_dataset('{peer}', size={count}, seed=1, {settings})\n\
                 start = time.process_time()\n\
                 list(items)\n\
                 print((time.process_time() - start) * 1e6 / {count})"
            );
            let output =
                Command::new(&python).args(["-c", &program]).output().expect("Python starts");
            assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
            let theirs: f64 =
                String::from_utf8_lossy(&output.stdout).trim().parse().expect("a time");
            let ours = microseconds_each(id, 1);
            vec![
                id.into(),
                format!("{ours:.1}"),
                peer.into(),
                format!("{theirs:.1}"),
                format!("{:.1}", theirs / ours),
            ]
        }),
    );

    table(&["hand-written set, file to paper", "CPU ms"], [2_000, 20_000, 100_000].map(set_row));
}

/// The timed job: a whole process, from composing the bank to `paper.json`.
fn draw_paper(source: &str, questions: &str, level: &str) {
    let source = match Family::named(source) {
        Some(family) => PartSource::BuiltIn(family.id.to_owned()),
        None => PartSource::Path(source.into()),
    };
    let (questions, level) = (questions.parse().ok(), level.parse().expect("a level"));
    let bank = Bank::compose(&BankSpec { questions, level, parts: vec![source.into()] });
    Paper::new(Arc::new(bank.expect("a bank")), Digest::of("benchmark"))
        .to_json()
        .expect("a paper");
}

fn cpu_seconds(source: impl AsRef<OsStr>, questions: u32, level: u8) -> f64 {
    let mut command = Command::new(std::env::current_exe().expect("this program's path"));
    command.arg(source).args([questions.to_string(), level.to_string()]);
    median(3, |_| time(&mut command)).cpu_s
}

fn microseconds_each(family: &str, level: u8) -> f64 {
    let questions = if level < 3 { 10_000 } else { 2_000 };
    cpu_seconds(family, questions, level) * 1e6 / f64::from(questions)
}

fn set_row(rows: u32) -> Vec<String> {
    let directory = tempfile::tempdir().expect("a temporary directory");
    let path = directory.path().join("set.csv");
    let mut text = String::from("prompt,kind,answer\n");
    for n in 0..rows {
        let _ = writeln!(text, "What is {n} + 123456789?,integer,{}", n + 123_456_789);
    }
    std::fs::write(&path, text).expect("room for the set");
    vec![format!("{rows} rows"), format!("{:.1}", cpu_seconds(path, rows, 1) * 1e3)]
}
