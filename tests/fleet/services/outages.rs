//! What an outage of the broker, the store or a role may cost, and how long it may hold a run.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use exam_messages::{WORKER_STATUSES, WorkInHand, WorkerStatus};
use exam_testkit::cli::Ran;
use exam_testkit::provider::{Answer, Script};
use exam_testkit::services::{Rabbit, Signal};
use exam_transport::Queue;

use crate::site::{Process, Site, block_on};

/// Past the time for which workers hold back after an outage.
const CHANCE_TO_PAY_TWICE: Duration = Duration::from_secs(6);

/// No call is answered until the counter is above its number.
fn held() -> (Script, Arc<AtomicU64>) {
    let released = Arc::new(AtomicU64::new(0));
    let counter = released.clone();
    (
        Script::answering(move |call| Answer::Held(counter.clone(), Answer::solve(call).into())),
        released,
    )
}

fn is_ready(role: &Process) -> bool {
    role.status_of("/readyz") == Some(200)
}

/// A race that shows in three restarts of eight would pass ten of them less than once in a hundred.
#[test]
#[ignore = "needs RabbitMQ"]
fn a_broker_that_restarts_has_nothing_paid_twice() {
    const AT_ONCE: u64 = 32;
    const RESTARTS: u64 = 10;
    let (mut rabbit, (script, released)) = (Rabbit::start(), held());
    let site = Site::on(&rabbit, script);
    let (mut workers, _grader) = ([(); 3].map(|()| site.worker("")), site.grader(""));
    let questions = AT_ONCE * (RESTARTS + 1);
    let run = site
        .coordinator(&format!("--model openai/m --questions {questions} --concurrency {AT_ONCE}"));
    for round in 1..=RESTARTS {
        site.provider.wait_until(|stats| stats.calls >= round * AT_ONCE);
        if round % 2 == 0 {
            rabbit.kill()
        } else {
            rabbit.stop()
        }
        rabbit.start_again();
        workers.iter_mut().for_each(|worker| worker.wait_until("it is back", is_ready));
        std::thread::sleep(CHANCE_TO_PAY_TWICE);
        assert_eq!(site.provider.stats().calls, round * AT_ONCE, "restart {round}");
        released.store(round * AT_ONCE, Ordering::Relaxed);
    }
    released.store(u64::MAX, Ordering::Relaxed);
    run.accepted();
    let stats = site.provider.stats();
    assert_eq!((stats.calls, stats.paid_twice, stats.peak_in_flight), (questions, 0, AT_ONCE));
}

#[test]
#[ignore = "needs RabbitMQ"]
fn resuming_beside_calls_in_flight_pays_for_none_again() {
    let (script, released) = held();
    let site = Site::new(script);
    let _roles = ([(); 3].map(|()| site.worker("")), site.grader(""));
    let first = site.coordinator("--name s --model openai/m --questions 12 --concurrency 64");
    site.provider.wait_until(|stats| stats.in_flight == 12);
    drop(first);
    let mut second = site.coordinator("--name s");
    second.wait_for_words("The paper is drawn");
    std::thread::sleep(2 * CHANCE_TO_PAY_TWICE);
    released.store(u64::MAX, Ordering::Relaxed);
    second.accepted();
    assert_eq!(site.provider.stats().calls, 12);
}

#[test]
#[ignore = "needs RabbitMQ"]
fn one_worker_s_stop_waits_for_the_others_replies() {
    let site = Site::new(Script::answering(|call| match call.number {
        0..7 => Answer::After(Duration::from_secs(9), Answer::solve(call).into()),
        _ => Answer::Error(402),
    }));
    let _roles = ([(); 3].map(|()| site.worker("")), site.grader(""));
    let verdicts = site.coordinator("--model openai/m --concurrency 9 --allow-errors m").accepted();
    let outcomes = &verdicts[0]["outcomes"];
    assert_eq!((&outcomes["correct"], &outcomes["error"]), (&7.into(), &13.into()));
}

#[test]
#[ignore = "needs RabbitMQ"]
fn a_worker_that_is_killed_again_and_again_keeps_to_the_budget() {
    let site = Site::new(Script::answering(|_| Answer::Silence));
    let _grader = site.grader("");
    let money = "--max-tokens 1000 --price 0,1000 --expect-tokens 10 --budget 6.5";
    let run = site.coordinator(&format!("--model openai/m --questions 3 {money}"));
    for round in 1..=2 {
        let _worker = site.worker("");
        site.provider.wait_until(|stats| stats.calls == 3 * round);
    }
    let _worker = site.worker("");
    run.finish().exits(3).says("raise --budget").says("6 calls left no reply");
    assert_eq!(site.provider.stats().calls, 6);
}

#[test]
#[ignore = "needs RabbitMQ"]
fn first_calls_that_die_with_their_worker_are_counted_with_no_budget_too() {
    let site = Site::new(Script::answering(|call| match call.repeat {
        0 => Answer::Silence,
        _ => Answer::solve(call),
    }));
    let (_grader, worker) = (site.grader(""), site.worker(""));
    let run = site.coordinator("--model openai/m --questions 3");
    let queue = block_on(Queue::connect(&site.vhost.url)).unwrap();
    let mut statuses = block_on(queue.subscribe::<WorkerStatus>(WORKER_STATUSES));
    let has_told = |it: &WorkInHand| it.unnoted.values().eq([&3]);
    while !block_on(statuses.next()).sittings.values().any(has_told) {}
    drop(worker);
    let _worker = site.worker("");
    run.finish().exits(0).says("3 calls left no reply");
}

#[test]
#[ignore = "needs RabbitMQ and MinIO"]
fn roles_that_start_while_the_services_are_away_wait_but_not_with_a_wrong_password() {
    let mut rabbit = Rabbit::start();
    let mut site = Site::on(&rabbit, Script::default()).with_bucket();
    let mut wrong = site.command("grader");
    wrong.env("EXAM_QUEUE", site.vhost.url.replacen('@', "x@", 1));
    Ran::of(&mut wrong).exits(3).says("cannot connect");
    rabbit.stop();
    let mut run = site.coordinator("--log text --model control/solver");
    run.wait_for_words("Waiting for it");
    site.minio.as_mut().unwrap().stop();
    run.signal(Signal::STOP);
    let mut roles = ["worker", "grader"].map(|role| site.start(&mut site.command(role)));
    for role in &mut roles {
        role.wait_for_words("Waiting for it");
        assert_eq!(["/healthz", "/readyz"].map(|it| role.status_of(it)), [Some(200), Some(503)]);
    }
    rabbit.start_again();
    roles.iter_mut().for_each(|role| role.wait_for_words("the store does not answer"));
    site.minio.as_mut().unwrap().start_again();
    run.signal(Signal::CONT);
    run.accepted();
}

#[test]
#[ignore = "needs RabbitMQ"]
fn a_missing_grader_is_not_charged_to_the_model() {
    let site = Site::new(Script::default());
    let _worker = site.worker("");
    let sit = "--name s --model openai/m --allow-errors m --max-tokens 900 --price 1,1 --budget 9 --concurrency 1";
    site.coordinator(&format!("{sit} --patience 1s")).finish().exits(3).says("no grader");
    assert_eq!(site.replies_stored("s.exam"), site.provider.stats().paid);
    let _grader = site.grader("");
    assert_eq!(
        site.coordinator(&format!("{sit} --patience 1m")).accepted()[0]["score"]["correct"],
        20
    );
}

/// Two runs that would never end by themselves: one has a deadline, the other little patience.
fn endless_runs(site: &Site) -> [Process; 2] {
    let runs = ["--deadline 20s --patience 1h", "--patience 6s"].map(|limit| {
        let model = &limit[2..10];
        site.coordinator(&format!(
            "--model openai/{model} --questions 900 --rpm 60 --concurrency 1 {limit}"
        ))
    });
    runs.map(|mut run| {
        run.wait_for_words("The paper is drawn");
        run
    })
}

#[test]
#[ignore = "needs RabbitMQ"]
fn a_deadline_or_the_patience_ends_a_run_whose_broker_is_away() {
    type Outage = fn(&mut Rabbit);
    let outages: [(Outage, _); 3] = [
        (Rabbit::kill, "no connection"),
        (|rabbit| rabbit.raise_memory_alarm(), "memory or disk alarm"),
        (|rabbit| rabbit.pause(), "the broker has been away"),
    ];
    for (outage, reason) in outages {
        let mut rabbit = Rabbit::start();
        let site = Site::on(&rabbit, Script::default());
        let _roles = (site.worker(""), site.grader(""));
        let runs = endless_runs(&site);
        outage(&mut rabbit);
        let [late, impatient] = runs.map(Process::finish);
        late.exits(3).says("resume");
        impatient.exits(3).says(reason).says("resume");
    }
}

#[test]
#[ignore = "needs RabbitMQ and MinIO"]
fn a_deadline_or_the_patience_ends_a_run_whose_store_is_away() {
    for is_frozen in [false, true] {
        let mut site = Site::new(Script::default()).with_bucket();
        let _roles = (site.worker(""), site.grader(""));
        let runs = endless_runs(&site);
        let minio = site.minio.as_mut().unwrap();
        if is_frozen {
            minio.pause()
        } else {
            minio.stop()
        }
        for run in runs {
            run.finish().exits(3).says("the store has been away").says("resume");
        }
        if is_frozen {
            minio.resume()
        }
    }
}

#[test]
#[ignore = "needs RabbitMQ"]
fn too_few_channels_end_a_run_and_name_the_setting() {
    let mut site = Site::new(Script::default());
    let _roles = (site.worker(""), site.grader(""));
    site.vhost.url += "?channel_max=12";
    let panel: Vec<_> = (0..16).map(|index| format!("openai/m{index}")).collect();
    let run = site.coordinator(&format!("--model {} --patience 1s", panel.join(",")));
    run.finish().exits(3).says("raise channel_max");
}
