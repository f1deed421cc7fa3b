//! `exam report` in each format, beside `exam verify` on the same folders.

use exam_bench::{desk, median, table, time};
use exam_format::Digest;
use exam_testkit::provider::{Answer, Provider, Script};

const RUNS: usize = 3;
/// Models, questions and sittings.
const SIZES: [(u32, u32, u32); 3] = [(5, 1000, 1), (50, 1000, 1), (5, 100, 100)];

fn main() {
    let working =
        "First I read the question, and then I work through it a step at a time.\n".repeat(7);
    let provider = Provider::start(Script::answering(move |call| {
        let knows = Digest::of_parts(&[call.model.as_bytes(), call.prompt.as_bytes()]).0[0] < 200;
        let answer = if knows { exam_control::solve } else { exam_control::guess };
        Answer::Text(format!("{working}{}", answer(&call.prompt)))
    }));
    let mut rows = Vec::new();
    for (models, questions, sittings) in SIZES {
        let desk = desk();
        let trust = desk.trust_own_key();
        let panel: String =
            (0..models).map(|model| format!(" --model openai/mock-{model}")).collect();
        for sitting in 0..sittings {
            let run =
                format!("run --binder local --name all/{sitting} --questions {questions}{panel}");
            time(provider.serve(&mut desk.command(&run)));
        }
        let cost = |command: &str| {
            median(RUNS, |_| time(&mut desk.command(&format!("{command} all --trust {trust}"))))
        };
        let verify = cost("verify");
        let reports = ["html", "markdown", "csv", "jsonl", "inspect"].map(|format| {
            (
                format!("report --format {format}"),
                cost(&format!("report --format {format} --out out")),
            )
        });
        for (command, cost) in [("verify".to_owned(), verify)].into_iter().chain(reports) {
            rows.push(vec![
                format!("{models} × {questions} × {sittings}"),
                command,
                format!("{:.2}", cost.wall_s),
                format!("{:.2}", cost.cpu_s),
                format!("{:.0}", cost.peak_mb),
                format!("{:.2}", cost.cpu_s / verify.cpu_s),
            ]);
        }
    }
    table(
        &[
            "models × questions × sittings",
            "command",
            "wall s",
            "CPU s",
            "peak MB",
            "CPU over verify's",
        ],
        rows,
    );
}
