//! How close `exam` comes to the ideal time under a provider's rate limit.

use std::cell::LazyCell;
use std::thread::sleep;
use std::time::Duration;

use exam_testkit::provider::{Script, Stats};
use exam_testkit::services::{Minio, Rabbit};

use crate::meter::Timed;
use crate::peer::{Peers, TimedRun};
use crate::site::{Site, sitting};
use crate::table::{Filter, Table, over};

const LATENCY: Duration = Duration::from_millis(200);
const QUESTIONS: u32 = 600;
const RPM: u32 = 1200;
/// The provider's bucket holds one second's worth, which need not be waited for.
const IDEAL_S: f64 = (QUESTIONS - RPM / 60) as f64 * 60.0 / RPM as f64 + LATENCY.as_secs_f64();

/// The wall time in seconds, and what the provider saw.
type Paced = (f64, Stats);

pub fn run(filter: &Filter) {
    let peers = Peers::find();
    println!("{QUESTIONS} questions, {RPM} a minute, 200 ms: the ideal time is {IDEAL_S:.1} s.\n");
    let table =
        Table::new(["job", "wall s", "over the ideal", "asking s", "refusals", "paid twice"]);
    let row = |job: &str, measure: &dyn Fn() -> Paced| {
        if filter.wants(job) {
            let (wall_s, stats) = measure();
            let [wall, asking] = [wall_s, stats.span.as_secs_f64()].map(|s| format!("{s:.2}"));
            let [refusals, twice] = [stats.throttled, stats.paid_twice].map(|n| n.to_string());
            table.row([job, &wall, &over(wall_s, IDEAL_S), &asking, &refusals, &twice]);
        }
    };
    let given = format!("--rpm {RPM}");
    row("limit given", &|| alone(&given, false));
    row("limit found from 429s", &|| alone("", false));
    row("limit found from 429s, 64 at once", &|| alone("--concurrency 64", false));
    row("limit found from headers", &|| alone("", true));

    let rabbit = LazyCell::new(Rabbit::start);
    let queue = LazyCell::new(|| rabbit.vhost().url);
    row("limit given, workers 1 → 4 → 2", &|| fleet(&queue, &given, 1));
    row("limit given, two sittings, workers 1 → 4 → 2", &|| fleet(&queue, &given, 2));
    row("limit found from 429s, workers 1 → 4 → 2", &|| fleet(&queue, "", 1));
    if let Some(peers) = peers {
        row("promptfoo, 64 at once", &|| promptfoo(&peers));
    }
}

fn limited(limit_headers: bool) -> Site {
    let script = Script::saying("ANSWER: 1");
    Site::new(Script { latency: LATENCY, rpm: Some(RPM), limit_headers, ..script })
}

fn alone(flags: &str, limit_headers: bool) -> Paced {
    let site = limited(limit_headers);
    let cost = site.time(&format!("run {} {flags}", sitting("s", 1, QUESTIONS)));
    (cost.wall_s, site.provider.stats())
}

/// The workers go from one to four to two. The questions are split among `sittings`.
fn fleet(queue: &str, flags: &str, sittings: u32) -> Paced {
    let minio = Minio::start();
    let site = limited(false).with_queue(queue).with_bucket(&minio);
    let _grader = site.start("grader");
    let first = site.start("worker");
    sleep(Duration::from_secs(2));

    let start = |number| {
        let sitting = sitting(&format!("s{number}"), 1, QUESTIONS / sittings);
        site.start(&format!("run {sitting} {flags}"))
    };
    let runs: Vec<_> = (0..sittings).map(start).collect();
    site.provider.wait_until(|stats| stats.paid >= u64::from(QUESTIONS / 4));
    let [second, _third, _fourth] = ["worker"; 3].map(|role| site.start(role));
    site.provider.wait_until(|stats| stats.paid >= u64::from(QUESTIONS * 2 / 3));
    first.stop();
    second.stop();
    let costs = runs.into_iter().map(Timed::finish);
    (costs.map(|cost| cost.wall_s).fold(0.0, f64::max), site.provider.stats())
}

/// The peer that does best on this job.
fn promptfoo(peers: &Peers) -> Paced {
    let limit = format!("--rpm {RPM} --latency-ms {}", LATENCY.as_millis());
    let TimedRun { cost, seen, .. } = peers.run("promptfoo", QUESTIONS, 64, &limit);
    let stats = Stats {
        throttled: seen.status_429,
        paid_twice: seen.duplicates,
        span: Duration::from_secs_f64(seen.span_s) + LATENCY,
        ..Stats::default()
    };
    (cost.wall_s, stats)
}
