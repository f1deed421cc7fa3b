//! The longest papers and the largest panels, each beside one of a tenth the size.

use exam_testkit::cli::with_open_files;
use exam_testkit::provider::{Answer, Script};

use crate::meter::{Cost, time};
use crate::setting::sized;
use crate::site::{Site, candidates, panel};
use crate::table::{Filter, Table, figure};

const PAPERS: [(&str, &str); 3] = [
    ("the default families", "--level 5"),
    ("all families", "--level 5 --family all"),
    ("a set of choices", "--bank set.csv"),
];
const TRUST: &str = "--trust trust.json";
const OPEN_FILES: u32 = 1024;
/// The default.
const QUESTIONS: u64 = 20;

pub fn run(filter: &Filter) {
    let table = Table::new(["input", "command", "CPU s", "peak MB"]);
    for (paper, flags) in PAPERS {
        for questions in [10_000, 100_000].map(sized) {
            let name = format!("{questions} questions of {paper}");
            if filter.wants(&name) {
                long_paper(flags, questions, |command, cost| {
                    table.row([&name, command, &figure(cost.cpu_s), &figure(cost.peak_mb)]);
                });
            }
        }
    }
    drop(table);
    let table =
        Table::new(["input", "command", "CPU s", "CPU ms a model", "peak MB", "KB a model"]);
    for models in [500, 5_000].map(sized) {
        let name = format!("{models} models");
        if filter.wants(&name) {
            large_panel(models, |command, cost, bytes| {
                let each = |all: f64| all / f64::from(models);
                let figures = [cost.cpu_s, each(1e3 * cost.cpu_s), cost.peak_mb, each(bytes / 1e3)];
                let [cpu, cpu_each, peak, disk] = figures.map(figure);
                table.row([&name, command, &cpu, &cpu_each, &peak, &disk]);
            });
        }
    }
}

fn long_paper(flags: &str, questions: u32, row: impl Fn(&str, Cost)) {
    // To solve so many hard questions would take the stand-in longer than all that is timed.
    let working = "First I read the question, and then I make a guess at it.\n".repeat(8);
    let site = Site::new(Script::answering(move |call| {
        Answer::Text(working.clone() + &exam_control::guess(&call.prompt))
    }));
    site.cli.trust_own_key();
    if flags.contains("set.csv") {
        let question = "Which of these is the name that the keeper of the records gave to the row";
        let row = |n| {
            format!("{question} {n}?,North {n},South {n},East {n},West {n},B,topic {}\n", n % 50)
        };
        let rows = String::from_iter((0..questions).map(row));
        site.cli.write("set.csv", format!("question,A,B,C,D,answer,subject\n{rows}"));
    }
    let sitting = format!("--binder local --name s --questions {questions} {flags} {}", panel(1));
    row("run", site.time(&format!("run {sitting}")));
    row("verify", site.time(&format!("verify s.exam {TRUST}")));
    let formats = "html,markdown,csv,jsonl,inspect";
    row("report, every format", site.time(&format!("report s.exam --format {formats} {TRUST}")));
}

/// `row` is also given the bytes of the sitting's files.
fn large_panel(models: u32, row: impl Fn(&str, Cost, f64)) {
    let site = Site::new(candidates());
    site.cli.trust_own_key();
    let run = site.command(&format!("run --binder local --name s {}", panel(models)));
    let cost = time(&with_open_files(&run, OPEN_FILES));
    let stats = site.provider.stats();
    assert_eq!((stats.paid, stats.paid_twice), (u64::from(models) * QUESTIONS, 0));
    let listed = site.cli.run("list --json").exits(0).json();
    let bytes = listed[0]["bytes"].as_f64().unwrap();
    row(&format!("run, with {OPEN_FILES} open files"), cost, bytes);
    row("verify", site.time(&format!("verify s {TRUST}")), bytes);
    row("report", site.time(&format!("report s {TRUST}")), bytes);
}
