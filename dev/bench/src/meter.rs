//! Times a whole process.
//!
//! Linux starts a child's peak memory at its parent's, and the benchmark grows large. So a fresh
//! copy of this program, the meter, starts each timed process and reports on it.

use std::fs::File;
use std::io::{BufRead, BufReader, Lines, Seek};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Instant;

use exam_testkit::services::{Signal, signal};
use serde::{Deserialize, Serialize};
use wait4::Wait4;

/// The first argument of a meter. The command to time follows it.
pub const ARGUMENT: &str = "--meter";

/// What a process cost, from its start to its end.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Cost {
    pub wall_s: f64,
    pub cpu_s: f64,
    pub peak_mb: f64,
}

/// Is the meter: prints the process's id, and at its end its cost and exit code.
pub fn serve() {
    let mut words = std::env::args_os().skip(2);
    let mut command = Command::new(words.next().unwrap());
    let started = Instant::now();
    let mut child = command.args(words).stdout(Stdio::null()).spawn().unwrap();
    println!("{}", child.id());
    let used = child.wait4().unwrap();
    let cost = Cost {
        wall_s: started.elapsed().as_secs_f64(),
        cpu_s: (used.rusage.utime + used.rusage.stime).as_secs_f64(),
        peak_mb: used.rusage.maxrss as f64 / 1e6,
    };
    println!("{}", serde_json::json!([cost, used.status.code()]));
}

/// A process that is being timed. Dropping it kills it.
pub struct Timed {
    meter: Child,
    reports: Lines<BufReader<ChildStdout>>,
    id: u32,
    arguments: String,
    errors: File,
}

impl Timed {
    /// The process gets only the variables that `command` itself sets.
    pub fn start(command: &Command) -> Self {
        let errors = tempfile::tempfile().unwrap();
        let mut meter = Command::new(std::env::current_exe().unwrap());
        meter.arg(ARGUMENT).arg(command.get_program()).args(command.get_args());
        meter.env_clear().envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
        meter.current_dir(command.get_current_dir().unwrap_or(".".as_ref()));
        meter.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(errors.try_clone().unwrap());
        let mut meter = meter.spawn().unwrap();
        let mut reports = BufReader::new(meter.stdout.take().unwrap()).lines();
        let Some(id) = reports.next() else { panic!("{:?} did not start", command.get_program()) };
        let arguments = format!("{:?}", command.get_args().collect::<Vec<_>>());
        Self { meter, reports, id: id.unwrap().parse().unwrap(), arguments, errors }
    }

    /// Waits for the process, which must succeed.
    pub fn finish(self) -> Cost {
        self.finish_with(0)
    }

    pub fn finish_with(mut self, exit_code: i32) -> Cost {
        let report = self.reports.next().unwrap().unwrap();
        let (cost, code): (Cost, Option<i32>) = serde_json::from_str(&report).unwrap();
        self.meter.wait().unwrap();
        if code != Some(exit_code) {
            self.errors.rewind().unwrap();
            let errors = std::io::read_to_string(&self.errors).unwrap();
            panic!("{} ended with {code:?}:\n{errors}", self.arguments);
        }
        cost
    }

    /// Lets a worker or a grader drain.
    pub fn stop(self) -> Cost {
        signal(self.id, Signal::TERM);
        self.finish()
    }
}

impl Drop for Timed {
    fn drop(&mut self) {
        if let Ok(None) = self.meter.try_wait() {
            signal(self.id, Signal::KILL);
            let _ = self.meter.wait();
        }
    }
}

/// Runs a command that must succeed.
pub fn time(command: &Command) -> Cost {
    Timed::start(command).finish()
}

/// The run with the median CPU time.
pub fn median<T: AsRef<Cost>>(runs: impl IntoIterator<Item = T>) -> T {
    let mut runs: Vec<_> = runs.into_iter().collect();
    runs.sort_by(|a, b| a.as_ref().cpu_s.total_cmp(&b.as_ref().cpu_s));
    runs.swap_remove(runs.len() / 2)
}

impl AsRef<Cost> for Cost {
    fn as_ref(&self) -> &Cost {
        self
    }
}
