use std::fs::File;

use exam_messages::ANNOUNCEMENTS;
use exam_testkit::cli::Ran;
use exam_testkit::provider::{Answer, KEY, Script};
use exam_testkit::services::{Minio, Rabbit, get, program};
use exam_transport::Queue;
use serde_json::Value;

use crate::site::{Process, Site, block_on};

fn metrics(role: &Process) -> String {
    get(role.port, "/metrics").map(|(_, page)| page).unwrap_or_default()
}

#[test]
#[ignore = "needs RabbitMQ, MinIO and promtool"]
fn each_role_serves_sound_metrics_and_logs_and_no_secret() {
    let site = Site::new(Script::answering(|call| match (call.model.as_str(), call.repeat) {
        // Keeps the coordinator alive to be asked.
        ("silent", _) => Answer::Silence,
        (_, 0) => Answer::Exactly(
            500,
            vec![],
            format!(r#"{{"error":{{"message":"trouble with {KEY}"}}}}"#),
        ),
        _ => Answer::solve(call),
    }))
    .with_bucket();
    let plan = "[[models]]\nmodel = 'openai/m'\nlabel = 'm'\n[[models]]\nmodel = 'openai/silent'\nlabel = 'silent'";
    site.cli.write("plan.toml", plan);
    let (worker, grader) = (site.worker("--log json"), site.grader("--log json"));
    let mut run = site.coordinator("plan.toml --name a --questions 40 --log json");
    run.wait_until("m is sealed", |_| site.read("a/m.exam/answers/proof.json").is_some());

    let announcement = block_on(async {
        let queue = Queue::connect(&site.vhost.url).await.unwrap();
        queue.subscribe::<Value>(ANNOUNCEMENTS).await.next().await
    });
    let mut all_said = announcement.to_string();
    let expected: [(&Process, &[&str]); 3] = [
        (
            &worker,
            &[
                r#"exam_call_duration_seconds_count{model="m"} 40"#,
                r#"exam_tokens_total{kind="output",model="m"}"#,
                r#"exam_retries_total{cause="failed",model="m"} 40"#,
                r#"exam_throttled_seconds_total{model="m"}"#,
            ],
        ),
        (
            &grader,
            &[
                r#"exam_questions_total{model="m",outcome="correct"} 40"#,
                "exam_sandbox_seconds_count",
            ],
        ),
        (&run, &[r#"exam_backlog_questions{model="silent"} 40"#, "exam_bind_"]),
    ];
    for (role, series) in expected {
        assert_eq!(
            [role.status_of("/healthz"), role.status_of("/readyz"), role.status_of("/")],
            [200, 200, 404].map(Some)
        );
        let page = metrics(role);
        for one in series.iter().chain(&[r#"exam_service_up{service="store"} 1"#]) {
            assert!(page.contains(one), "{one} is not in:\n{page}");
        }
        site.cli.write("page", &page);
        let page_file = File::open(site.cli.path("page")).unwrap();
        Ran::of(program("promtool").args(["check", "metrics"]).stdin(page_file)).exits(0);
        all_said += &(page + &role.log());
    }
    for secret in [KEY, Rabbit::PASSWORD, Minio::SECRET] {
        assert!(!all_said.contains(secret), "{secret} is in:\n{all_said}");
    }

    let parse =
        |line: &str| serde_json::from_str(line).unwrap_or_else(|_| panic!("not JSON: {line}"));
    let logs =
        [&worker, &grader, &run].map(|role| role.log().lines().map(parse).collect::<Vec<Value>>());
    let failure =
        logs[0].iter().find(|event| event["message"] == "a call failed").unwrap().to_string();
    for field in [r#""sitting":"#, r#""model":"m""#, r#""question":"#] {
        assert!(failure.contains(field), "{failure}");
    }
}
