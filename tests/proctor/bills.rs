//! What the token's budget and the operator's count, and what they may not decide.

use std::sync::atomic::Ordering;

use exam_testkit::provider::{Answer, Script};
use exam_testkit::services::{get, lasting_port};
use serde_json::json;

use crate::cheats::held;
use crate::hall::{Hall, SITTING};

/// The dearest call costs 1.
const PRICED: &str = "--max-tokens 1000 --price 0,1000";

#[test]
fn no_question_is_asked_unless_its_trial_can_be_paid_for() {
    let mut hall = Hall::new(Script::default());
    hall.run(&format!("paper {SITTING} {PRICED}")).exits(0);
    hall.use_token("--name operator --model openai/m --price 0,1000 --budget 1.5");
    hall.run("run --name s").exits(3).says("with any trial that it needs");
    assert_eq!(hall.provider.stats().calls, 0);
}

#[test]
fn a_refusal_whose_trial_breaks_does_not_stand() {
    let asked = std::sync::atomic::AtomicBool::new(false);
    let script = Script::answering(move |call| match call.prompt == exam_messages::TRIAL_PROMPT {
        true if asked.load(Ordering::Relaxed) => Answer::Broken,
        true => Answer::solve(call),
        false => {
            asked.store(true, Ordering::Relaxed);
            Answer::Refusal
        }
    });
    let hall = Hall::new(script.with_trials());
    hall.open();
    hall.post("ask", &hall.question(1)).is(200, "failed");
    hall.post("ask", &json!({ "seat": hall.seat(), "id": 1 })).is(200, r#"{"lost":1}"#);
}

/// Leaves all three calls going on at the proctor, each waited for twice.
fn time_out(hall: &Hall) {
    hall.run(&format!("paper {SITTING} {PRICED}")).exits(0);
    let ran = hall.run("run --name s --budget 3.5 --timeout 500ms --tries 2").exits(3);
    ran.says("with no reply collected: 3");
    hall.provider.wait_until(|stats| stats.in_flight == 3);
}

#[test]
fn paid_replies_are_collected_with_no_money_left_and_count_once() {
    let (script, released) = held();
    let hall = Hall::new(script);
    time_out(&hall);
    released.store(u64::MAX, Ordering::Relaxed);
    let ran = hall.run("run --name s --budget 3.5").exits(0);
    assert!(!ran.stderr.contains("no reply"), "{}", ran.stderr);
    assert!(ran.stderr.split_whitespace().any(|it| it.starts_with("0.")), "{}", ran.stderr);
    assert_eq!((&hall.finish()["lost"], hall.provider.stats().calls), (&json!(0), 3));
    hall.operator.run("run --name s").says("go to the proctor");
}

#[test]
fn awaited_calls_that_the_proctor_lost_count_once_and_pass_no_budget() {
    let (script, released) = held();
    let mut hall = Hall::new(script);
    time_out(&hall);
    hall.start("");
    released.store(u64::MAX, Ordering::Relaxed);
    hall.run("run --name s --budget 3.5 --tries 9").exits(3).says("3 calls left no reply");
    assert_eq!(hall.provider.stats().calls, 3);
    hall.run("run --name s --budget 9").exits(0).says("3 calls left no reply");
}

#[test]
fn a_name_s_metrics_cover_all_its_tokens() {
    let (mut hall, metrics) = (Hall::unserved(Script::default()), lasting_port());
    hall.start(&format!("--metrics 127.0.0.1:{metrics}"));
    hall.run(&format!("paper {SITTING}")).exits(0);
    for id in 1..=3 {
        hall.use_token("--name rotated");
        hall.post("open", &hall.opening()).is(200, "null");
        hall.post("ask", &hall.question(id)).is(200, "answered");
    }
    let page = get(metrics, "/metrics").unwrap().1;
    assert!(page.contains("exam_proctor_token_calls{token=\"rotated\"} 3\n"), "{page}");
}

#[test]
fn a_copy_of_a_closed_sitting_is_not_offered_errors() {
    let hall = Hall::new(Script::default());
    hall.open();
    hall.post("ask", &hall.question(1)).is(200, "answered");
    hall.post("close", &json!({ "seat": hall.seat() })).is(200, "signature");
    for flags in ["", "--allow-errors m"] {
        let ran = hall.run(&format!("run --name s {flags}")).exits(3).says("cannot be finished");
        assert!(!ran.stderr.contains("as errors") && !ran.stderr.contains("seals that model"));
    }
}
