//! `exam run` against its targets, beside the other eval tools.

use std::array::from_fn;
use std::time::Duration;

use exam_testkit::provider::Script;
use futures::{StreamExt, stream};
use serde_json::json;

use crate::meter::{Cost, median};
use crate::peer::{LIBRARY, MockCounts, Peers};
use crate::site::{Site, block_on, candidates, sitting};
use crate::table::{Filter, Table, figure, over};

const RUNS: usize = 3;
/// Above this only the fastest peer runs, and only once.
const MOST_FOR_SLOW_PEERS: u32 = 2_000;

#[derive(Clone, Copy)]
struct Load {
    name: &'static str,
    questions: u32,
    latency_ms: u64,
    at_once: u32,
    /// From our stand-in. The peers' mock has a reply of its own, of about the usual size.
    reply_bytes: usize,
}

const TWENTY: Load =
    Load { name: "20 questions", questions: 20, latency_ms: 0, at_once: 64, reply_bytes: 560 };
const FAST: Load = Load { name: "2,000 questions, no latency", questions: 2_000, ..TWENTY };
const LONG: Load = Load { name: "20,000 questions, no latency", questions: 20_000, ..TWENTY };
const WIDE: Load =
    Load { name: "2,000 questions, 200 ms, 256 at once", latency_ms: 200, at_once: 256, ..FAST };
const PANEL: &str = "100 models by 1,000 questions";
const LARGE: &str = "replies of 200 KB, 256 at once";

impl Load {
    fn latency(self) -> Duration {
        Duration::from_millis(self.latency_ms)
    }

    fn mock_flags(self) -> String {
        format!("--latency-ms {}", self.latency_ms)
    }

    /// From the first call to the last reply.
    fn asking_s(self, seen: &MockCounts) -> f64 {
        seen.span_s + self.latency().as_secs_f64()
    }

    fn site(self) -> Site {
        let reply = format!("{}\nANSWER: 42", "word ".repeat(self.reply_bytes / 5));
        Site::new(Script { latency: self.latency(), ..Script::saying(reply) })
    }

    fn run(self) -> String {
        let sitting = sitting("s", 1, self.questions);
        format!("run {sitting} --max-tokens 1024 --concurrency {}", self.at_once)
    }
}

#[derive(Clone, Copy)]
struct Measured {
    cost: Cost,
    asking_s: f64,
}

impl AsRef<Cost> for Measured {
    fn as_ref(&self) -> &Cost {
        &self.cost
    }
}

struct Race {
    peers: Vec<(String, Cost)>,
    /// On the peers' questions if there are peers, and else on a fresh paper.
    ours: Measured,
    fresh: Measured,
}

impl Race {
    /// The peer that is best by this measure, and its figure over ours.
    fn lead(&self, measure: fn(&Cost) -> f64) -> Option<(&str, f64)> {
        let best = self.peers.iter().min_by(|a, b| measure(&a.1).total_cmp(&measure(&b.1)))?;
        Some((&best.0, measure(&best.1) / measure(&self.ours.cost)))
    }

    fn library(&self) -> Option<Cost> {
        self.peers.iter().find(|(name, _)| name == LIBRARY).map(|(_, cost)| *cost)
    }
}

struct Bench {
    peers: Option<Peers>,
    table: Table<6>,
    targets: Vec<Goal>,
}

struct Goal {
    job: &'static str,
    wanted: &'static str,
    /// What was measured, and whether it meets the target. `None` for want of a peer.
    found: Option<(String, bool)>,
}

pub fn run(filter: &Filter) {
    let table = Table::new(["job", "tool", "wall s", "asking s", "CPU s", "peak MB"]);
    let mut bench = Bench { peers: Peers::find(), table, targets: Vec::new() };
    if filter.wants(TWENTY.name) {
        let race = bench.race(TWENTY);
        let lead = race.lead(|cost| cost.cpu_s);
        bench.share(TWENTY.name, "1/20 of the best peer's CPU time", lead, 20.0);
    }
    let long = filter.wants(LONG.name);
    if filter.wants(FAST.name) || long {
        let race = bench.race(FAST);
        let (cpu, memory) = (race.lead(|cost| cost.cpu_s), race.lead(|cost| cost.peak_mb));
        bench.share(FAST.name, "1/4 of the best peer's CPU time", cpu, 4.0);
        bench.share(FAST.name, "1/4 of the best peer's memory", memory, 4.0);
        if long {
            bench.further_questions(&race);
        }
    }
    if filter.wants(WIDE.name) {
        bench.asking_time();
    }
    if filter.wants(PANEL) {
        bench.large_panel();
    }
    if filter.wants(LARGE) {
        bench.large_replies();
    }
    bench.conclude();
}

impl Bench {
    fn race(&self, load: Load) -> Race {
        let (mut peers, mut set) = (Vec::new(), None);
        if let Some(tools) = &self.peers {
            for name in &tools.names {
                let runs = match (name == LIBRARY, load.questions <= MOST_FOR_SLOW_PEERS) {
                    (true, true) => RUNS,
                    (false, false) => continue,
                    _ => 1,
                };
                let measured = median((0..runs).map(|_| {
                    let run = tools.run(name, load.questions, load.at_once, &load.mock_flags());
                    set = Some(run.set);
                    Measured { cost: run.cost, asking_s: load.asking_s(&run.seen) }
                }));
                peers.push((name.clone(), self.print(load.name, name, measured).cost));
            }
        }
        let ours = |tool, set| self.print(load.name, tool, typical(|| self.sit(load, set)));
        let same = set.as_deref().map(|set| ours("exam, the same questions", Some(set)));
        let fresh = ours("exam, a fresh paper", None);
        Race { peers, ours: same.unwrap_or(fresh), fresh }
    }

    /// Against the peers' mock, if it is there.
    fn sit(&self, load: Load, set: Option<&str>) -> Measured {
        let site = load.site();
        let mut run = load.run();
        if let Some(set) = set {
            site.cli.write("set.jsonl", set);
            run += " --bank set.jsonl";
        }
        let Some(peers) = &self.peers else { return measure(&site, &run) };
        let mock = peers.mock(&load.mock_flags());
        let cost = site.time(&format!("{run} --endpoint {}", mock.url()));
        Measured { cost, asking_s: load.asking_s(&mock.seen()) }
    }

    fn further_questions(&mut self, short: &Race) {
        let long = self.race(LONG);
        let further_ms = |short: Cost, long: Cost| {
            1e3 * (long.cpu_s - short.cpu_s) / f64::from(LONG.questions - FAST.questions)
        };
        let ours = further_ms(short.ours.cost, long.ours.cost);
        let found = short.library().zip(long.library()).map(|(short, long)| {
            let theirs = further_ms(short, long);
            (format!("{} ms against {}", figure(ours), figure(theirs)), ours <= theirs / 2.0)
        });
        self.target(LONG.name, "1/2 of lm-eval-lib's CPU time for each further question", found);
    }

    /// The peers' mock is in Python, and takes a good part of the margin itself. So the target is
    /// also tried against our own stand-in, and each is shown with a client that only asks.
    fn asking_time(&mut self) {
        let ideal_s = (WIDE.latency() * WIDE.questions.div_ceil(WIDE.at_once)).as_secs_f64();
        let judge = |asking_s: f64, bare_s: f64| {
            let [ours, bare] = [asking_s, bare_s].map(|time| over(time, ideal_s));
            let found = format!("{ours} over {ideal_s} s; a client that only asks, {bare}");
            Some((found, asking_s <= 1.1 * ideal_s))
        };
        if let Some(peers) = &self.peers {
            let race = self.race(WIDE);
            let bare_s = middle(from_fn(|_| {
                let mock = peers.mock(&WIDE.mock_flags());
                block_on(only_ask(&mock.url(), WIDE));
                WIDE.asking_s(&mock.seen())
            }));
            let found = judge(race.ours.asking_s.max(race.fresh.asking_s), bare_s);
            self.target(WIDE.name, "asking within 10% of the ideal time, the peers' mock", found);
        }
        let ours = typical(|| measure(&WIDE.site(), &WIDE.run()));
        self.print(WIDE.name, "exam, a fresh paper, our stand-in", ours);
        let bare_s = middle(from_fn(|_| {
            let provider = WIDE.site().provider;
            block_on(only_ask(provider.url(), WIDE));
            provider.stats().span.as_secs_f64()
        }));
        let found = judge(ours.asking_s, bare_s);
        self.target(WIDE.name, "asking within 10% of the ideal time, our stand-in", found);
    }

    fn large_panel(&mut self) {
        const QUESTIONS: u32 = 1_000;
        let sit = |models| {
            measure(&Site::new(candidates()), &format!("run {}", sitting("s", models, QUESTIONS)))
        };
        let one = self.print(PANEL, "exam, one model", typical(|| sit(1))).cost;
        let all = self.print(PANEL, "exam", sit(100)).cost;
        let found = format!("{} MB", figure(all.peak_mb));
        self.target(PANEL, "under 300 MB", Some((found, all.peak_mb < 300.0)));
        let [one_ms, all_ms] =
            [one.cpu_s, all.cpu_s / 100.0].map(|s| 1e3 * s / f64::from(QUESTIONS));
        let found = format!("{} ms against {}", figure(all_ms), figure(one_ms));
        self.target(
            PANEL,
            "one model's CPU time a question, or less",
            Some((found, all_ms <= one_ms)),
        );
    }

    fn large_replies(&mut self) {
        let peaks = [2_000, 8_000, 20_000].map(|questions| {
            let load = Load { questions, reply_bytes: 200_000, ..WIDE };
            let measured = measure(&load.site(), &load.run());
            self.print(LARGE, &format!("exam, {questions} questions"), measured).cost.peak_mb
        });
        let found = format!("{} MB", peaks.map(figure).join(", "));
        let met = peaks.iter().all(|&peak_mb| peak_mb < 200.0);
        self.target(LARGE, "under 200 MB, however long the sitting", Some((found, met)));
    }

    fn print(&self, job: &str, tool: &str, measured: Measured) -> Measured {
        let Measured { cost, asking_s } = measured;
        let [wall, asking, cpu, peak] =
            [cost.wall_s, asking_s, cost.cpu_s, cost.peak_mb].map(figure);
        self.table.row([job, tool, &wall, &asking, &cpu, &peak]);
        measured
    }

    fn target(&mut self, job: &'static str, wanted: &'static str, found: Option<(String, bool)>) {
        self.targets.push(Goal { job, wanted, found });
    }

    fn share(
        &mut self,
        job: &'static str,
        wanted: &'static str,
        lead: Option<(&str, f64)>,
        least: f64,
    ) {
        let found =
            lead.map(|(peer, lead)| (format!("1/{} of {peer}'s", figure(lead)), lead >= least));
        self.target(job, wanted, found);
    }

    fn conclude(self) {
        drop(self.table);
        let table = Table::new(["job", "target", "exam", ""]);
        for Goal { job, wanted, found } in self.targets {
            match found {
                Some((found, true)) => table.row([job, wanted, &found, "met"]),
                Some((found, false)) => table.row([job, wanted, &found, "**missed**"]),
                None => table.row([job, wanted, "", "no peer"]),
            }
        }
    }
}

/// The run with the median CPU time, but the median asking time, which does not follow from it.
fn typical(run: impl Fn() -> Measured) -> Measured {
    let runs: [_; RUNS] = from_fn(|_| run());
    Measured { asking_s: middle(runs.map(|run| run.asking_s)), ..median(runs) }
}

fn middle(mut times: [f64; RUNS]) -> f64 {
    times.sort_by(f64::total_cmp);
    times[RUNS / 2]
}

fn measure(site: &Site, run: &str) -> Measured {
    let cost = site.time(run);
    Measured { cost, asking_s: site.provider.stats().span.as_secs_f64() }
}

/// Makes the calls and throws the replies away, which shows how fast the mock can be asked.
async fn only_ask(url: &str, load: Load) {
    let client = reqwest::Client::builder().no_proxy().build().unwrap();
    let call = async |number: u32| {
        let message = json!({ "role": "user", "content": format!("{number:400}") });
        let body = json!({ "model": "m", "messages": [message] }).to_string();
        let reply = client.post(format!("{url}/chat/completions")).body(body).send().await;
        reply.unwrap().error_for_status().unwrap().bytes().await.unwrap();
    };
    stream::iter(0..load.questions).for_each_concurrent(load.at_once as usize, call).await;
}
