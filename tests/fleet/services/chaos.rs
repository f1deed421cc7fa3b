//! Ten models sit 500 questions while everything around them fails. It is a failure if:
//!
//! - a folder is not ACCEPT, or any outcome differs from an undisturbed run on the same paper;
//! - the folders differ in A, a stored A or B is ever replaced, or the log does not verify;
//! - more calls are paid twice than were in flight at the kills;
//! - a process that was not killed ends in an error.
//!
//! `EXAM_CHAOS_SEED` chooses the order of the faults, their victims and the provider's faults.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use exam_format::{Digest, layout};
use exam_testkit::cli::Ran;
use exam_testkit::provider::{Answer, Provider, Script};
use exam_testkit::services::{Rabbit, Signal, wait_until};
use serde_json::Value;

use self::Fault::*;
use crate::site::{Process, Site};

const MODELS: u64 = 10;
const QUESTIONS: u64 = 500;
const CONCURRENCY: u64 = 8;

#[derive(Debug, Clone, Copy)]
enum Fault {
    KillWorker,
    KillGrader,
    KillCoordinator,
    DrainWorker,
    SecondCoordinator,
    RestartBroker,
    KillBroker,
    WipeBroker,
    StopStore,
}

const FAULTS: [(Fault, usize); 9] = [
    (KillWorker, 3),
    (KillGrader, 3),
    (KillCoordinator, 2),
    (DrainWorker, 1),
    (SecondCoordinator, 1),
    (RestartBroker, 1),
    (KillBroker, 1),
    (WipeBroker, 1),
    (StopStore, 1),
];

fn plan() -> String {
    // Plain and streamed.
    let vendors = ["openai", "anthropic", "google", "openrouter"].iter().cycle();
    let models = (0..MODELS).zip(vendors).map(|(index, vendor)| {
        format!(
            "[[models]]\nmodel = '{vendor}/m{index}'\nlabel = 'm{index}'\nstream = {}\n",
            index % 3 == 0
        )
    });
    let limits =
        format!("concurrency = {CONCURRENCY}\nrpm = 60000\ntimeout = '15s'\npatience = '10m'");
    format!("name = 'chaos'\nquestions = {QUESTIONS}\n{limits}\n{}", models.collect::<String>())
}

/// Right, wrong and cut-off answers that depend on the model and the prompt alone.
fn fallible_models() -> Script {
    Script::answering(|call| {
        match Digest::of_parts(&[call.model.as_bytes(), call.prompt.as_bytes()]).0[0] {
            0..16 => Answer::CutOff("Let me think".into()),
            16..96 => Answer::Text("ANSWER: 0".into()),
            _ => Answer::solve(call),
        }
    })
}

/// Calls beyond the allowance are slow, so that the sitting cannot end before the faults do.
fn failing_provider(seed: u64, allowance: Arc<AtomicU64>) -> Script {
    let answer = fallible_models().answer;
    let script = Script::answering(move |call| {
        let latency_ms = if call.number < allowance.load(Ordering::Relaxed) { 50 } else { 4000 };
        Answer::After(Duration::from_millis(latency_ms), answer(call).into())
    });
    script.with_faults(0.004, seed)
}

struct Fleet {
    workers: Vec<Process>,
    graders: Vec<Process>,
    coordinators: VecDeque<Process>,
    site: Site,
    rabbit: Rabbit,
    random: fastrand::Rng,
    in_flight_at_kills: u64,
    /// Each A and B as it was first seen.
    proofs: BTreeMap<String, Vec<u8>>,
}

impl Fleet {
    fn inflict(&mut self, fault: Fault) {
        let victim = self.random.usize(..2);
        match fault {
            KillWorker => {
                self.counting_calls_in_flight(|fleet| drop(fleet.workers.remove(victim)));
                self.workers.push(self.site.worker(""));
            }
            DrainWorker => {
                let leaving = std::mem::replace(&mut self.workers[victim], self.site.worker(""));
                leaving.signal(Signal::TERM);
                leaving.finish().exits(0);
            }
            KillGrader => self.graders[victim] = self.site.grader(""),
            KillCoordinator => {
                self.counting_calls_in_flight(|fleet| drop(fleet.coordinators.pop_front()));
                self.add_coordinator();
            }
            SecondCoordinator => self.add_coordinator(),
            RestartBroker => self.without_broker(Rabbit::stop),
            KillBroker => self.without_broker(Rabbit::kill),
            WipeBroker => self.without_broker(Rabbit::wipe),
            StopStore => {
                self.site.minio.as_mut().unwrap().stop();
                self.workers[victim].wait_until("it misses the store", |worker| {
                    worker.status_of("/readyz") == Some(503)
                });
                std::thread::sleep(Duration::from_secs(3));
                self.site.minio.as_mut().unwrap().start_again();
            }
        }
    }

    fn add_coordinator(&mut self) {
        let mut added = self.site.coordinator("plan.toml");
        let has_connected = |run: &Process| {
            ["The paper is drawn", "another run"].iter().any(|words| run.log().contains(words))
        };
        added.wait_until("it has connected", has_connected);
        self.coordinators.push_back(added);
    }

    fn without_broker(&mut self, end: fn(&mut Rabbit)) {
        self.counting_calls_in_flight(|fleet| end(&mut fleet.rabbit));
        self.graders[0]
            .wait_until("it misses the broker", |grader| grader.status_of("/readyz") == Some(503));
        assert_eq!(self.graders[0].status_of("/healthz"), Some(200));
        self.rabbit.start_again();
    }

    /// A call is in flight from when the provider takes it until its reply is stored. The workers
    /// are frozen for the count, so that it still holds at the kill.
    fn counting_calls_in_flight(&mut self, kill: impl FnOnce(&mut Self)) {
        self.workers.iter().for_each(|worker| worker.signal(Signal::STOP));
        let stored = self.site.replies_stored("chaos");
        self.in_flight_at_kills += self.questions_paid() - stored;
        kill(self);
        self.workers.iter().for_each(|worker| worker.signal(Signal::CONT));
    }

    fn questions_paid(&self) -> u64 {
        let stats = self.site.provider.stats();
        stats.paid - stats.paid_twice
    }

    fn wait_for_questions(&mut self, count: u64) {
        wait_until(&format!("{count} questions are paid for"), || {
            let paid = self.questions_paid() >= count;
            let mut all =
                self.workers.iter_mut().chain(&mut self.graders).chain(&mut self.coordinators);
            assert!(paid || all.all(Process::is_running), "a process has ended");
            paid
        });
    }

    fn check_proofs(&mut self) {
        for (model, file) in
            (0..MODELS).flat_map(|model| [(model, layout::PROOF_A), (model, layout::PROOF_B)])
        {
            let path = format!("chaos/m{model}.exam/{file}");
            if let Some(proof) = self.site.read(&path) {
                assert_eq!(*self.proofs.entry(path).or_insert(proof.clone()), proof);
            }
        }
    }

    /// In one process, from the same A, with a provider that never fails.
    fn undisturbed_run(&self) -> Vec<Value> {
        let (cli, opening) = (&self.site.cli, "chaos/.sitting/opening.json");
        cli.write(&format!("calm/{opening}"), self.site.read(opening).unwrap());
        let provider = Provider::start(fallible_models());
        Ran::of(
            provider.serve(&mut cli.command("run plan.toml --binder local --store calm --json")),
        )
        .exits(0)
        .json()
    }
}

fn marks(mut verdicts: Vec<Value>) -> Vec<(Value, Value)> {
    verdicts.sort_by_key(|verdict| verdict["folder"].to_string());
    verdicts
        .iter()
        .map(|verdict| (verdict["score"].clone(), verdict["questions"].clone()))
        .collect()
}

#[test]
#[ignore = "needs RabbitMQ and MinIO"]
fn nothing_is_lost_when_anything_dies() {
    let seed = std::env::var("EXAM_CHAOS_SEED").map_or(1, |seed| seed.parse().unwrap());
    let rabbit = Rabbit::start();
    let allowance = Arc::new(AtomicU64::new(0));
    let site = Site::on(&rabbit, failing_provider(seed, allowance.clone())).with_bucket();
    site.cli.write("plan.toml", plan());
    let mut fleet = Fleet {
        workers: (0..2).map(|_| site.worker("")).collect(),
        graders: (0..2).map(|_| site.grader("")).collect(),
        coordinators: VecDeque::new(),
        site,
        rabbit,
        random: fastrand::Rng::with_seed(seed),
        in_flight_at_kills: 0,
        proofs: BTreeMap::new(),
    };

    // The first coordinator dies around the time of A.
    let first = fleet.site.coordinator("plan.toml");
    fleet.site.provider.wait_until(|stats| stats.lookups >= MODELS);
    drop(first);
    fleet.add_coordinator();

    let mut faults: Vec<_> = FAULTS.iter().flat_map(|&(fault, times)| vec![fault; times]).collect();
    fleet.random.shuffle(&mut faults);
    let (all, step) = (MODELS * QUESTIONS, MODELS * QUESTIONS * 2 / 3 / faults.len() as u64);
    for (number, fault) in (1..).zip(faults) {
        // Some progress is asked for in any case, so that each fault meets a fleet at work.
        let due = (number * step).max(fleet.questions_paid() + CONCURRENCY);
        assert!(due < all, "the sitting has outrun the faults");
        allowance.store(due + step / 2, Ordering::Relaxed);
        fleet.wait_for_questions(due);
        println!("seed {seed}: {fault:?} after {} questions", fleet.questions_paid());
        fleet.inflict(fault);
        fleet.check_proofs();
    }

    allowance.store(u64::MAX, Ordering::Relaxed);
    // The last one dies among the seals.
    wait_until("a model is sealed", || {
        fleet.check_proofs();
        fleet.proofs.keys().any(|path| path.ends_with(layout::PROOF_B))
    });
    fleet.inflict(KillCoordinator);

    let ended: Vec<_> =
        fleet.coordinators.drain(..).map(|coordinator| marks(coordinator.accepted())).collect();
    let undisturbed = marks(fleet.undisturbed_run());
    assert_eq!(
        (undisturbed.len() as u64, undisturbed[0].1.as_array().unwrap().len() as u64),
        (MODELS, QUESTIONS)
    );
    assert!(
        ended.iter().all(|marks| *marks == undisturbed),
        "the outcomes differ from an undisturbed run's"
    );

    fleet.check_proofs();
    let mut a: Vec<_> = fleet
        .proofs
        .iter()
        .filter(|(path, _)| path.ends_with(layout::PROOF_A))
        .map(|(_, a)| a)
        .collect();
    a.dedup();
    assert_eq!((a.len(), fleet.proofs.len() as u64), (1, 2 * MODELS));

    let stats = fleet.site.provider.stats();
    println!("{stats:?}; {} in flight at the kills", fleet.in_flight_at_kills);
    assert_eq!(fleet.questions_paid(), all);
    assert!(
        stats.calls > stats.paid + stats.throttled && stats.throttled > 0,
        "the provider never failed"
    );
    assert!(stats.paid_twice <= fleet.in_flight_at_kills);
    let (place, trust) = (fleet.site.place(), fleet.site.cli.trust_own_key());
    Ran::of(&mut fleet.site.command(&format!("registry verify {place} --trust {trust}"))).exits(0);
    assert!(fleet.workers.iter_mut().chain(&mut fleet.graders).all(Process::is_running));
}
