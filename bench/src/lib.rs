//! What the benchmarks share: timing a whole process, and printing a table.

use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::Instant;

use exam_testkit::cli::Desk;
use wait4::Wait4;

/// What a process cost, from its start to its end.
#[derive(Debug, Clone, Copy, Default)]
pub struct Cost {
    pub wall_s: f64,
    pub cpu_s: f64,
    pub peak_mb: f64,
    pub code: Option<i32>,
}

/// A process that is being timed.
pub struct Timed {
    pub child: Child,
    started: Instant,
}

impl Timed {
    pub fn start(command: &mut Command) -> Self {
        let started = Instant::now();
        Self { child: command.spawn().expect("the program starts"), started }
    }

    pub fn finish(mut self) -> Cost {
        let used = self.child.wait4().expect("the process is our child");
        Cost {
            wall_s: self.started.elapsed().as_secs_f64(),
            cpu_s: (used.rusage.utime + used.rusage.stime).as_secs_f64(),
            peak_mb: used.rusage.maxrss as f64 / 1e6,
            code: used.status.code(),
        }
    }
}

/// Runs a command that must succeed, and discards what it prints.
pub fn time(command: &mut Command) -> Cost {
    let cost = Timed::start(command.stdout(Stdio::null()).stderr(Stdio::null())).finish();
    assert_eq!(cost.code, Some(0), "{command:?} failed");
    cost
}

/// The run with the median CPU time.
pub fn median(runs: usize, run: impl FnMut(usize) -> Cost) -> Cost {
    let mut costs: Vec<_> = (0..runs).map(run).collect();
    costs.sort_by(|a, b| a.cpu_s.total_cmp(&b.cpu_s));
    costs[runs / 2]
}

/// A path that the benchmark needs from its caller.
pub fn setting(variable: &str) -> PathBuf {
    std::env::var_os(variable)
        .unwrap_or_else(|| panic!("set {variable}: see docs/benchmarks.md"))
        .into()
}

/// An empty directory for the binary under test.
pub fn desk() -> Desk {
    Desk::new(setting("EXAM_BINARY"))
}

/// Prints a Markdown table.
pub fn table(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) {
    println!("| {} |\n|{}", header.join(" | "), "---|".repeat(header.len()));
    for row in rows {
        println!("| {} |", row.join(" | "));
    }
    println!();
}
