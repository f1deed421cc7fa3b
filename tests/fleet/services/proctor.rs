//! A fleet behind a proctor.

use std::time::Duration;

use exam_testkit::provider::Script;
use exam_testkit::services::lasting_port;

use crate::site::Site;

#[test]
#[ignore = "needs RabbitMQ"]
fn workers_with_no_key_ask_through_a_proctor_and_a_killed_one_loses_no_call() {
    let site = Site::new(Script { latency: Duration::from_millis(100), ..Script::default() });
    let address = format!("127.0.0.1:{}", lasting_port());
    let token = site.cli.run("proctor token --state proctor").exits(0).stdout;
    let mut serve = site.cli.command(&format!("proctor serve --state proctor --listen {address}"));
    let _proctor = site.start(site.provider.serve(&mut serve)).ready();
    let start = |arguments: &str| {
        let mut command = site.command(&format!("{arguments} --proctor http://{address}"));
        site.start(command.env("EXAM_PROCTOR_TOKEN", &token))
    };
    let (killed, _other) = (start("worker").ready(), start("worker").ready());
    let _grader = site.grader("");
    let run = start("run --binder local --json --model openai/m --questions 60 --concurrency 8");
    site.provider.wait_until(|stats| stats.paid >= 20);
    drop(killed);
    let verdict = run.accepted().remove(0);
    assert_eq!((&verdict["origin"], &verdict["score"]["correct"]), (&"proctor".into(), &60.into()));
    assert_eq!(site.provider.stats().calls, 60);
}
