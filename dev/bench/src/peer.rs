//! The other eval tools, which `peers.sh` runs, and the mock model that comes with it.

use std::fs::{read_dir, read_to_string};
use std::io::{BufRead, BufReader};
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use exam_testkit::services::get;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::meter::Cost;
use crate::setting::peer_path;

/// lm-eval called as a library: the fastest of them.
pub const LIBRARY: &str = "lm-eval-lib";
const ALL: &str = "inspect,lm-eval,lm-eval-lib,promptfoo";

pub struct Peers {
    script: PathBuf,
    home: PathBuf,
    pub names: Vec<String>,
}

/// What the mock saw.
#[derive(Deserialize)]
pub struct MockCounts {
    /// From the first call to the last, whose latency is still to come.
    pub span_s: f64,
    pub status_429: u64,
    pub duplicates: u64,
}

pub struct TimedRun {
    pub cost: Cost,
    pub seen: MockCounts,
    /// The questions that were asked, as a hand-written set.
    pub set: String,
}

impl Peers {
    pub fn find() -> Option<Self> {
        let what = "Inspect, lm-eval and promptfoo";
        let (script, home) = (peer_path("EXAM_PEERS", what)?, peer_path("EXAM_PEERS_DIR", what)?);
        let names = std::env::var("EXAM_PEER_NAMES").unwrap_or(ALL.into());
        Some(Self { script, home, names: names.split(',').map(String::from).collect() })
    }

    /// The peer gets a mock of its own, in a network namespace that has only loopback.
    pub fn run(&self, name: &str, questions: u32, at_once: u32, mock_flags: &str) -> TimedRun {
        // The script works in `jobs` beside the peers. This puts that on the same disk as `exam`'s work.
        let home = tempfile::tempdir().unwrap();
        for entry in read_dir(&self.home).unwrap().map(Result::unwrap) {
            if entry.file_name() != "jobs" {
                symlink(entry.path(), home.path().join(entry.file_name())).unwrap();
            }
        }
        let mut command = Command::new("bash");
        command.arg(&self.script).arg("run").arg(home.path()).env("PEERS_KEEP", "1");
        command.args(format!("{name} {questions} {at_once} mock {mock_flags}").split_whitespace());
        let printed = command.stderr(Stdio::inherit()).output().unwrap().stdout;
        let result: Value = serde_json::from_slice(&printed).expect("peers.sh prints a result");
        assert_eq!(result["correct"], questions / 4, "{result}");

        let job = read_dir(home.path().join("jobs")).unwrap().next().unwrap().unwrap().path();
        let rows = read_to_string(job.join("questions.jsonl")).unwrap();
        let figure = |name: &str| result[name].as_f64().unwrap();
        let peak_mb = figure("peak_rss_mb") * 1.048_576;
        TimedRun {
            cost: Cost { wall_s: figure("wall_s"), cpu_s: figure("cpu_s"), peak_mb },
            seen: MockCounts::deserialize(&result["mock"]).unwrap(),
            set: rows.lines().map(set_row).collect(),
        }
    }

    /// The same mock, for `exam`.
    pub fn mock(&self, flags: &str) -> Mock {
        let mut command = Command::new("python3");
        command.arg(self.script.with_file_name("mock_model.py")).args(flags.split_whitespace());
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        let port = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Mock { child, port: port.parse().unwrap() }
    }
}

fn set_row(row: &str) -> String {
    let row: Value = serde_json::from_str(row).unwrap();
    // promptfoo's rows are nested.
    let row = row.get("vars").unwrap_or(&row);
    let row = json!({ "prompt": row["question"], "kind": "integer", "answer": row["answer"] });
    format!("{row}\n")
}

pub struct Mock {
    child: Child,
    port: u16,
}

impl Mock {
    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}/v1", self.port)
    }

    pub fn seen(&self) -> MockCounts {
        serde_json::from_str(&get(self.port, "/stats").unwrap().1).unwrap()
    }
}

impl Drop for Mock {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).unwrap();
    }
}
