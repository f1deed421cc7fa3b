//! How close `exam` comes to the ideal time, under a provider's rate limit and with none.
//!
//! Arguments choose among the parts `wide`, `alone`, `fleet` and `peer`; the default is all of them.

use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use exam_bench::{Timed, desk, setting, table, time};
use exam_testkit::cli::Desk;
use exam_testkit::provider::{Provider, Script, Stats};
use exam_testkit::services::{Minio, Rabbit, Signal, signal};
use serde_json::Value;

const LATENCY: Duration = Duration::from_millis(200);
const QUESTIONS: u32 = 600;
const RPM: u32 = 1200;
/// The provider's bucket holds one second's worth, which need not be waited for.
const IDEAL_S: f64 = (QUESTIONS - RPM / 60) as f64 * 60.0 / RPM as f64 + LATENCY.as_secs_f64();

fn limited(limit_headers: bool) -> Provider {
    Provider::start(Script {
        latency: LATENCY,
        rpm: Some(RPM),
        limit_headers,
        ..Script::saying("ANSWER: 1")
    })
}

fn run(desk: &Desk, provider: &Provider, questions: u32, flags: &str) -> Command {
    let mut command = desk
        .command(&format!("run --binder local --model openai/m --questions {questions} {flags}"));
    provider.serve(&mut command).stdout(Stdio::null()).stderr(Stdio::null());
    command
}

fn over(wall_s: f64, ideal_s: f64) -> [String; 2] {
    [format!("{wall_s:.2}"), format!("{:.1}%", 100.0 * (wall_s / ideal_s - 1.0))]
}

/// The rest of the wall time is starting, sealing and verifying.
fn asking(stats: Stats) -> String {
    format!("{:.2}", stats.span.as_secs_f64())
}

fn row(job: &str, wall_s: f64, stats: Stats) -> Vec<String> {
    let [wall, over] = over(wall_s, IDEAL_S);
    vec![
        job.into(),
        wall,
        over,
        asking(stats),
        stats.throttled.to_string(),
        stats.paid_twice.to_string(),
    ]
}

fn alone(job: &str, flags: &str, limit_headers: bool) -> Vec<String> {
    let provider = limited(limit_headers);
    let cost = time(&mut run(&desk(), &provider, QUESTIONS, flags));
    row(job, cost.wall_s, provider.stats())
}

/// A worker or a grader, which drains when it is dropped.
struct Role(Child);

impl Drop for Role {
    fn drop(&mut self) {
        signal(self.0.id(), Signal::TERM);
        self.0.wait().unwrap();
    }
}

/// The workers go from one to four to two. The questions are split among `sittings`.
fn fleet(job: &str, flags: &str, sittings: u32) -> Vec<String> {
    let (desk, provider, minio) = (desk(), limited(false), Minio::start());
    let places = format!("--queue {} --store {}", Rabbit::shared().vhost().url, Minio::URL);
    let role = |name: &str| {
        let mut command = desk.command(&format!("{name} {places}"));
        Role(provider.serve(&mut command).envs(minio.env()).stderr(Stdio::null()).spawn().unwrap())
    };
    let (_grader, mut workers) = (role("grader"), vec![role("worker")]);
    sleep(Duration::from_secs(2));

    let start = |number| {
        let flags = format!("--name s{number} {places} {flags}");
        Timed::start(run(&desk, &provider, QUESTIONS / sittings, &flags).envs(minio.env()))
    };
    let runs: Vec<_> = (0..sittings).map(start).collect();
    provider.wait_until(|stats| stats.paid >= u64::from(QUESTIONS / 4));
    workers.extend(["worker"; 3].map(role));
    provider.wait_until(|stats| stats.paid >= u64::from(QUESTIONS * 2 / 3));
    workers.drain(..2);
    let costs: Vec<_> = runs.into_iter().map(Timed::finish).collect();
    assert!(costs.iter().all(|cost| cost.code == Some(0)), "{job}: {costs:?}");
    let wall_s = costs.iter().map(|cost| cost.wall_s).fold(0.0, f64::max);
    row(job, wall_s, provider.stats())
}

/// The peer that does best on this job, against the same limit in its own script's mock.
fn peer() -> Vec<String> {
    let job =
        format!("promptfoo {QUESTIONS} 64 mock --rpm {RPM} --latency-ms {}", LATENCY.as_millis());
    let mut command = Command::new("bash");
    command
        .arg(setting("EXAM_PEERS"))
        .arg("run")
        .arg(setting("EXAM_PEERS_DIR"))
        .args(job.split(' '));
    let result: Value =
        serde_json::from_slice(&command.stderr(Stdio::inherit()).output().unwrap().stdout).unwrap();
    let count = |name: &str| result["mock"][name].as_u64().unwrap();
    let span = Duration::from_secs_f64(result["mock"]["span_s"].as_f64().unwrap()) + LATENCY;
    let stats = Stats {
        throttled: count("status_429"),
        paid_twice: count("duplicates"),
        span,
        ..Stats::default()
    };
    row("promptfoo, 64 at once", result["wall_s"].as_f64().unwrap(), stats)
}

fn wide(reply_bytes: usize) -> Vec<String> {
    const QUESTIONS: u32 = 2000;
    const AT_ONCE: u32 = 256;
    let reply = format!("{}\nANSWER: 1", "word ".repeat(reply_bytes / 5));
    let provider = Provider::start(Script { latency: LATENCY, ..Script::saying(reply) });
    let cost = time(&mut run(&desk(), &provider, QUESTIONS, &format!("--concurrency {AT_ONCE}")));
    let [wall, over] = over(cost.wall_s, (LATENCY * QUESTIONS.div_ceil(AT_ONCE)).as_secs_f64());
    vec![
        reply_bytes.to_string(),
        wall,
        over,
        asking(provider.stats()),
        format!("{:.2}", cost.cpu_s),
        format!("{:.0}", cost.peak_mb),
    ]
}

fn main() {
    let chosen: Vec<_> = std::env::args().skip(1).collect();
    let wanted = |part: &str| chosen.is_empty() || chosen.iter().any(|name| name == part);
    if wanted("wide") {
        println!("2,000 questions, 200 ms, 256 at once, no limit: the ideal time is 1.6 s.\n");
        table(
            &["bytes in a reply", "wall s", "over the ideal", "asking s", "CPU s", "peak MB"],
            [500, 200_000].map(wide),
        );
    }
    let (given, mut rows) = (format!("--rpm {RPM}"), Vec::new());
    if wanted("alone") {
        rows.push(alone("limit given", &given, false));
        rows.push(alone("limit found from 429s", "", false));
        rows.push(alone("limit found from 429s, 64 at once", "--concurrency 64", false));
        rows.push(alone("limit found from headers", "", true));
    }
    if wanted("fleet") {
        rows.push(fleet("limit given, workers 1 → 4 → 2", &given, 1));
        rows.push(fleet("limit given, two sittings, workers 1 → 4 → 2", &given, 2));
        rows.push(fleet("limit found from 429s, workers 1 → 4 → 2", "", 1));
    }
    if wanted("peer") {
        rows.push(peer());
    }
    if !rows.is_empty() {
        println!(
            "{QUESTIONS} questions, {RPM} a minute, 200 ms: the ideal time is {IDEAL_S:.1} s.\n"
        );
        table(&["job", "wall s", "over the ideal", "asking s", "refusals", "paid twice"], rows);
    }
}
