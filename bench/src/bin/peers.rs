//! `exam run` beside other eval tools, in one run and against one mock server.

use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use exam_bench::{Cost, desk, median, setting, table, time};
use serde_json::Value;

const RUNS: usize = 3;

/// The mock that comes with the peers' script.
struct Mock {
    child: Child,
    url: String,
}

impl Mock {
    fn start(latency_ms: u32) -> Self {
        let mut command = Command::new("python3");
        command.arg(setting("EXAM_PEERS").with_file_name("mock_model.py"));
        command.args(["--max-seconds", "1800", "--latency-ms", &latency_ms.to_string()]);
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        let port = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { child, url: format!("http://127.0.0.1:{port}/v1") }
    }
}

impl Drop for Mock {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).unwrap();
    }
}

/// Gives the peer's cost, and the questions that it asked as a hand-written set.
fn peer(name: &str, mock: &Mock, questions: u32, at_once: u32) -> (Cost, String) {
    let home = setting("EXAM_PEERS_DIR");
    let jobs = || -> Vec<PathBuf> {
        std::fs::read_dir(home.join("jobs"))
            .into_iter()
            .flatten()
            .map(|job| job.unwrap().path())
            .collect()
    };
    let before = jobs();
    let mut command = Command::new("bash");
    command.arg(setting("EXAM_PEERS")).arg("run").arg(&home).arg(name);
    command.args([&questions.to_string(), &at_once.to_string(), &mock.url]).env("PEERS_KEEP", "1");
    let result: Value =
        serde_json::from_slice(&command.stderr(Stdio::inherit()).output().unwrap().stdout).unwrap();
    assert_eq!(result["correct"], questions / 4, "{result}");

    let job = jobs().into_iter().find(|job| !before.contains(job)).unwrap();
    let rows = std::fs::read_to_string(job.join("questions.jsonl")).unwrap();
    std::fs::remove_dir_all(job).unwrap();
    let set = rows.lines().map(|row| {
        let row: Value = serde_json::from_str(row).unwrap();
        let row = row.get("vars").unwrap_or(&row);
        format!("{}\n", serde_json::json!({ "prompt": row["question"], "kind": "integer", "answer": row["answer"] }))
    });
    let figure = |name: &str| result[name].as_f64().unwrap();
    let peak_mb = figure("peak_rss_mb") * 1.048_576;
    (
        Cost { wall_s: figure("wall_s"), cpu_s: figure("cpu_s"), peak_mb, code: Some(0) },
        set.collect(),
    )
}

fn ours(mock: &Mock, questions: u32, at_once: u32, set: Option<&str>) -> Cost {
    median(RUNS, |_| {
        let desk = desk();
        let mut command = desk.command(&format!(
            "run --binder local --model openai/mock-model --endpoint {} --max-tokens 1024 --questions {questions} --concurrency {at_once}",
            mock.url
        ));
        if let Some(set) = set {
            desk.write("set.jsonl", set);
            command.args(["--bank", "set.jsonl"]);
        }
        time(&mut command)
    })
}

fn main() {
    let peers = std::env::var("EXAM_PEER_NAMES").unwrap_or("lm-eval-lib".into());
    let mut rows = Vec::new();
    for (questions, latency_ms, at_once) in
        [(20, 0, 64), (2_000, 0, 64), (20_000, 0, 64), (2_000, 200, 256)]
    {
        let mock = Mock::start(latency_ms);
        let mut costs = Vec::new();
        let mut set = String::new();
        // The slower peers would take many minutes over the largest job.
        for name in peers.split(',').filter(|name| questions <= 2_000 || *name == "lm-eval-lib") {
            let runs = if name == "lm-eval-lib" && questions <= 2_000 { RUNS } else { 1 };
            let cost = median(runs, |_| {
                let cost;
                (cost, set) = peer(name, &mock, questions, at_once);
                cost
            });
            costs.push((name, cost));
        }
        let best = costs.iter().map(|(_, cost)| cost.cpu_s).fold(f64::INFINITY, f64::min);
        costs.push(("exam, the same questions", ours(&mock, questions, at_once, Some(&set))));
        costs.push(("exam, a fresh paper", ours(&mock, questions, at_once, None)));
        rows.extend(costs.into_iter().map(|(tool, cost)| {
            vec![
                format!("{questions} questions, {latency_ms} ms, {at_once} at once"),
                tool.into(),
                format!("{:.2}", cost.wall_s),
                format!("{:.3}", cost.cpu_s),
                format!("{:.0}", cost.peak_mb),
                format!("{:.1}", best / cost.cpu_s),
            ]
        }));
    }
    table(&["job", "tool", "wall s", "CPU s", "peak MB", "best peer's CPU / this"], rows);
}
