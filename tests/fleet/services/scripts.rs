use exam_testkit::provider::{Answer, Script};
use exam_testkit::services::get;

use crate::site::Site;

/// Its own answer is never the one that the models give, so only `check` can accept theirs.
const FAMILY: &str = "import { isAbove } from './_order.js';
export function generate(rng) {
  const floor = rng.u32();
  return { prompt: `Give a number above ${floor}.`, answer: floor + 1, data: floor };
}
export const check = (answer, expected, { data }) => isAbove(answer, data);
";

#[test]
#[ignore = "needs RabbitMQ and MinIO"]
fn a_grader_gets_a_script_bank_from_the_store() {
    let site = Site::new(Script::answering(|call| {
        Answer::Text(format!("ANSWER: {}", if call.model == "high" { 1i64 << 40 } else { -1 }))
    }))
    .with_bucket();
    site.cli.write("bank/above.js", FAMILY);
    site.cli.write("bank/_order.js", "export const isAbove = (a, b) => a > b;");
    let _worker = site.worker("");
    let mut run = site
        .coordinator("--name a --bank bank --questions 10 --model openai/high --model openai/low");
    run.wait_until("every reply is stored", |_| site.replies_stored("a") == 20);

    std::fs::remove_dir_all(site.cli.path("bank")).unwrap();
    let grader = site.grader("");
    for verdict in run.accepted() {
        let is_high = verdict["folder"].as_str().unwrap().contains("high");
        assert_eq!(verdict["score"]["correct"], if is_high { 10 } else { 0 });
        assert_eq!(verdict["freshness"], "derived");
    }
    let (_, metrics) = get(grader.port, "/metrics").unwrap();
    for marks in [r#"high",outcome="correct"} 10"#, r#"low",outcome="wrong"} 10"#] {
        assert!(metrics.contains(marks), "{marks} is not in:\n{metrics}");
    }
}
