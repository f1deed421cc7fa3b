//! What a proctor adds to a sitting and to its verifying.

use std::net::TcpStream;
use std::time::Duration;

use exam_testkit::proctor::Parties;
use exam_testkit::provider::{Script, Stats};
use exam_testkit::services::wait_until;

use crate::meter::{Cost, Timed, median, time};
use crate::setting::{self, sized};
use crate::site::{candidates, sitting};
use crate::table::{Filter, Table, figure, over};

const RUNS: usize = 5;

struct Sat {
    parties: Parties,
    operator: Cost,
    proctor: Option<Cost>,
    seen: Stats,
}

impl Sat {
    fn new(
        script: Script,
        questions: u32,
        at_once: u32,
        has_tls: bool,
        is_proctored: bool,
    ) -> Self {
        let parties = Parties::with_tls(&setting::binary(), script, has_tls);
        let run = format!("run {} --concurrency {at_once}", sitting("s", 1, questions));
        let (operator, proctor) = if is_proctored {
            let proctor = Timed::start(&parties.serve(""));
            wait_until("it listens", || TcpStream::connect(("127.0.0.1", parties.port)).is_ok());
            (time(&parties.command(&run)), Some(proctor.stop()))
        } else {
            (time(&parties.direct(&run)), None)
        };
        Self { seen: parties.provider.stats(), parties, operator, proctor }
    }

    fn cpu_s(&self) -> f64 {
        self.operator.cpu_s + self.proctor.map_or(0.0, |cost| cost.cpu_s)
    }
}

/// The medians without and with a proctor, whose runs take turns.
fn medians(measure: impl Fn(bool) -> f64) -> [f64; 2] {
    let runs = [(); RUNS].map(|()| [false, true].map(&measure));
    [0, 1].map(|side| {
        let mut figures = runs.map(|pair| pair[side]);
        figures.sort_by(f64::total_cmp);
        figures[RUNS / 2]
    })
}

pub fn run(filter: &Filter) {
    let table = Table::new(["job", "without a proctor", "with one", "added", "target"]);
    let slow = |latency| Script { latency, ..Script::saying("ANSWER: 1") };
    for (has_tls, hops) in [(false, "plain"), (true, "TLS")] {
        let job = format!("CPU ms a call, 64 at once, {hops}");
        if filter.wants(&job) {
            let calls = sized(5000);
            let sat = |with| Sat::new(candidates(), calls, 64, has_tls, with);
            let [without, with] = medians(|with| sat(with).cpu_s() * 1000.0 / f64::from(calls));
            table.row([&job, &figure(without), &figure(with), &figure(with - without), "0.5"]);
        }
        let job = format!("asking s, 2,000 of 200 ms, 256 at once, {hops}");
        if filter.wants(&job) {
            let sat = |with| Sat::new(slow(Duration::from_millis(200)), 2000, 256, has_tls, with);
            let [without, with] = medians(|with| sat(with).seen.span.as_secs_f64());
            table.row([&job, &figure(without), &figure(with), &over(with, without), "5%"]);
        }
        let job = format!("peak MB, 4,000 in flight, {hops}");
        if filter.wants(&job) {
            let script = Script { latency: Duration::from_secs(20), ..candidates() };
            let Sat { proctor, seen, .. } = Sat::new(script, 4000, 4000, has_tls, true);
            assert_eq!(seen.peak_in_flight, 4000, "they were never all in flight");
            table.row([&job, "", "", &figure(proctor.unwrap().peak_mb), "200"]);
        }
    }
    let job = "CPU s to verify a folder";
    if filter.wants(job) {
        let sat = [false, true].map(|with| Sat::new(candidates(), sized(5000), 64, false, with));
        let verify = |with: bool| {
            let command =
                sat[usize::from(with)].parties.operator.command("verify s.exam --trust trust.json");
            median([(); 3].map(|()| time(&command))).cpu_s
        };
        let [without, with] = medians(verify);
        table.row([job, &figure(without), &figure(with), &over(with, without), "20%"]);
    }
}
