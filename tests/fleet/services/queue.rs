use std::time::Duration;

use exam_messages::queues::TaskQueue;
use exam_messages::{GradeTask, SittingId};
use exam_testkit::provider::{Answer, Provider, Script};
use exam_testkit::services::{Rabbit, Signal, wait_until};
use exam_transport::{Announcements, DELIVERY_LIMIT, Queue};
use serde_json::Value;

use crate::site::{Site, block_on};

/// The queues of sittings, as against each live role's own listener.
fn work_queues(site: &Site) -> Vec<Value> {
    let mut queues = Rabbit::shared().queues(&site.vhost);
    queues.retain(|queue| !queue["name"].as_str().unwrap().starts_with("exam.listener."));
    queues
}

fn after(seconds: u64) -> Script {
    Script { latency: Duration::from_secs(seconds), ..Script::default() }
}

#[test]
#[ignore = "needs RabbitMQ"]
fn a_slow_throttled_or_dead_model_delays_no_other_and_no_queue_is_left() {
    let site = Site::new(Script::answering(|call| match call.model.as_str() {
        "slow" => Answer::Silence,
        "throttled" => Answer::Exactly(429, vec![("retry-after", "200".into())], String::new()),
        "dead" => Answer::Error(500),
        _ => Answer::solve(call),
    }));
    let _roles = (site.worker(""), site.grader(""));
    let panel =
        "--model openai/slow --model openai/throttled --model openai/dead --model openai/fine";
    let mut stuck = site.coordinator(&format!("--name stuck --questions 40 --patience 1h {panel}"));
    stuck.wait_until("the fine model is sealed", |_| {
        site.files("stuck").iter().any(|path| path.ends_with("fine.exam/answers/proof.json"))
    });

    // The same processes take on further sittings and models, at the same time.
    let others = ["anthropic/new", "google/newer"]
        .map(|model| site.coordinator(&format!("--model {model}")));
    for other in others {
        assert_eq!(other.accepted()[0]["score"]["correct"], 20);
    }
    let open: Vec<_> =
        work_queues(&site).into_iter().filter(|queue| queue["type"] == "quorum").collect();
    assert_eq!(open.len(), 3 + 3, "one for each open model, and grade, reports and dead: {open:?}");

    stuck.signal(Signal::TERM);
    stuck.finish().exits(3).says("To resume");
    wait_until("no queue is left", || work_queues(&site).is_empty());
}

#[test]
#[ignore = "needs RabbitMQ"]
fn long_replies_and_waits_for_a_rate_limit_outlast_the_brokers_consumer_timeout() {
    let site = Site::new(after(3));
    let _roles = (site.worker(""), site.grader(""));
    site.coordinator("--model openai/m --questions 8 --rpm 120").accepted();
    assert_eq!(site.provider.stats().calls, 8);
}

#[test]
#[ignore = "needs RabbitMQ"]
fn the_coordinator_reports_a_task_that_keeps_killing_its_holder() {
    let site = Site::new(Script::default());
    let _worker = site.worker("");
    let run = site.coordinator("--name a --model openai/m --questions 1");
    block_on(async {
        let queue = Queue::connect(&site.vhost.url).await.unwrap();
        let mut announcements = Announcements::follow(&queue).await;
        let sitting = loop {
            let announcement = announcements.next().await;
            if announcement.paper.is_some() {
                break announcement.sitting;
            }
        };
        let grade = TaskQueue::Grade.name(&sitting);
        queue.publish(&grade, &["not a task"]).await.unwrap();
        let mut failing_grader = queue.consume::<GradeTask>(&grade, 1).await;
        for _ in 0..=DELIVERY_LIMIT {
            drop(failing_grader.next().await);
        }
        queue.close().await;
    });
    run.finish().exits(3).says("question 1 went to the dead-letter queue");

    let _grader = site.grader("");
    site.coordinator("--name a").accepted();
    assert_eq!(site.provider.stats().calls, 1);
}

#[test]
#[ignore = "needs RabbitMQ"]
fn a_plan_cannot_send_a_workers_key_elsewhere() {
    let site = Site::new(Script::default());
    let elsewhere = Provider::start(Script::default());
    let _roles = (site.worker(""), site.grader(""));
    let plan = |endpoint: &str| {
        let table =
            format!("api = 'openai-chat'\nurl = '{}'\nkey_env = 'OPENAI_API_KEY'", elsewhere.url());
        site.cli.write(
            "plan.toml",
            format!("[endpoints.{endpoint}]\n{table}\n[[models]]\nmodel = '{endpoint}/m'"),
        );
        site.coordinator("plan.toml --questions 3")
    };
    plan("openai").accepted();
    plan("lab").finish().exits(3).says("lab").says("Nothing was bound");
    assert_eq!((site.provider.stats().calls, elsewhere.stats()), (3, Default::default()));

    // The same file is obeyed once it is the worker's own setting.
    let _worker = site.worker("--endpoints plan.toml");
    plan("lab").accepted();
    assert_eq!(elsewhere.stats().calls, 3);
}

#[test]
#[ignore = "needs RabbitMQ"]
fn a_run_says_which_role_it_lacks_and_goes_on_over_tls_when_it_comes() {
    let mut site = Site::new(Script::default());
    site.vhost.url = format!("{}?cacertfile={}", site.vhost.tls_url, Rabbit::shared().authority());
    let mut run = site.coordinator("--model openai/m");
    run.wait_for_words("no worker is taking the tasks");
    let _worker = site.worker("");
    run.wait_for_words("no grader is taking the tasks");
    let _grader = site.grader("");
    run.accepted();
}

#[test]
#[ignore = "needs RabbitMQ"]
fn sigterm_stores_the_replies_in_flight_and_hands_back_the_rest() {
    let site = Site::new(after(2));
    let (worker, grader) = (site.worker("--grace 5m"), site.grader(""));
    let run = site.coordinator("--name a --model openai/m --questions 12 --concurrency 4");
    site.provider.wait_until(|stats| stats.in_flight > 0);
    for role in [worker, grader] {
        role.signal(Signal::TERM);
        assert!(!role.finish().exits(0).stderr.contains("unfinished"));
    }
    assert_eq!(site.replies_stored("a.exam"), site.provider.stats().calls);

    let _roles = (site.worker(""), site.grader(""));
    run.accepted();
    assert_eq!(site.provider.stats().calls, 12);
}

#[test]
#[ignore = "needs RabbitMQ"]
fn a_call_that_outlasts_the_grace_period_goes_to_another_worker() {
    let site = Site::new(Script::answering(|call| {
        if call.number == 0 { Answer::Silence } else { Answer::solve(call) }
    }));
    let (mut worker, _grader) = (site.worker("--grace 3s"), site.grader(""));
    let run = site.coordinator("--model openai/m --questions 1");
    site.provider.wait_until(|stats| stats.in_flight == 1);
    worker.signal(Signal::INT);
    worker.wait_until("it is not ready", |worker| worker.status_of("/readyz") != Some(200));
    worker.finish().exits(0).says("left work unfinished");
    let _worker = site.worker("");
    run.accepted();
}

#[test]
#[ignore = "needs RabbitMQ"]
fn marks_that_another_coordinator_took_are_made_again() {
    let site = Site::new(Script::default());
    let _worker = site.worker("");
    let mut run = site.coordinator("--name s --model openai/m --questions 3 --patience 1h");
    run.wait_until("the replies are stored", |_| site.replies_stored("s.exam") == 3);
    let request = site.read("s.exam/request/request.json").unwrap();
    block_on(async {
        let queue = Queue::connect(&site.vhost.url).await.unwrap();
        let request: Value = serde_json::from_slice(&request).unwrap();
        let name = TaskQueue::Grade.name(&SittingId(request["sittingId"].as_str().unwrap().into()));
        let mut tasks = queue.consume::<GradeTask>(&name, 1).await;
        tasks.next().await.unwrap().ack().await;
        drop(tasks);
        queue.close().await;
    });
    let _grader = site.grader("");
    assert_eq!(run.accepted()[0]["score"]["correct"], 3);
    assert_eq!(site.provider.stats().paid, 3);
}
