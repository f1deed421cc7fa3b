//! Kills, a full disk, wrong certificates, and providers that fail.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use exam_testkit::cli::Ran;
use exam_testkit::provider::{Answer, Call, Script};
use exam_testkit::services::{Signal, signal, wait_until};
use exam_testkit::tls::Identity;
use serde_json::json;

use crate::cheats::held;
use crate::hall::{Hall, SITTING};

#[test]
fn a_kill_at_every_step_loses_only_the_call_in_flight() {
    let (script, released) = held();
    let mut hall = Hall::new(script);
    hall.open();
    hall.start("");
    let (caller, question) = (hall.caller(), hall.question(1));
    let asker = std::thread::spawn(move || caller.post("ask", &question, Duration::from_secs(240)));
    hall.provider.wait_until(|stats| stats.in_flight == 1);
    hall.start("");
    assert_eq!(asker.join().unwrap(), None);

    released.store(u64::MAX, Ordering::Relaxed);
    let told = hall.post("ask", &hall.question(1));
    told.is(200, r#""lost":1"#);
    hall.start("");
    assert_eq!(hall.post("ask", &hall.question(1)), told);
    hall.run("ask --name s").exits(0);
    hall.start("");
    let closing = hall.post("close", &json!({ "seat": hall.seat() }));
    hall.start("");
    assert_eq!(hall.post("close", &json!({ "seat": hall.seat() })), closing);
    let proctor = hall.finish();
    assert_eq!(
        (json!([proctor["calls"], proctor["lost"]]), hall.provider.stats().calls),
        (json!([4, 1]), 4)
    );
}

#[test]
fn kills_in_the_midst_of_a_sitting_hide_no_call() {
    let mut hall = Hall::new(Script { latency: Duration::from_millis(10), ..Script::default() });
    hall.run(&format!("paper {}", SITTING.replace("questions 3", "questions 120"))).exits(0);
    let run = hall.spawn("run --name s --concurrency 4 --tries 50");
    for calls in [10, 45, 80] {
        hall.provider.wait_until(|stats| stats.calls >= calls);
        hall.start("");
    }
    Ran::from(run.wait_with_output().unwrap()).exits(0);
    let (proctor, made) = (hall.finish(), hall.provider.stats().calls);
    let [calls, lost] = ["calls", "lost"].map(|count| proctor[count].as_u64().unwrap());
    assert!(made <= calls && calls == 120 + lost && lost <= 12, "{made} calls, and {proctor}");
}

#[test]
fn a_killed_operator_collects_its_replies_and_gives_none_up() {
    let (script, released) = held();
    let mut hall = Hall::new(script);
    hall.run(&format!("paper {SITTING}")).exits(0);
    let mut run = hall.spawn("run --name s --concurrency 2");
    hall.provider.wait_until(|stats| stats.in_flight == 2);
    run.kill().unwrap();
    run.wait().unwrap();
    released.store(u64::MAX, Ordering::Relaxed);
    hall.use_token("--name operator --model openai/another");
    hall.run("run --name s --allow-errors m").exits(0);
    let verdict = hall.verdict("s.exam");
    let outcomes = &verdict["outcomes"];
    assert_eq!(
        json!([outcomes["correct"], outcomes["error"], verdict["origin"]]),
        json!([2, 1, "proctor"])
    );
}

#[test]
fn a_proctor_that_is_told_to_stop_stores_its_calls_first() {
    let (script, released) = held();
    let mut hall = Hall::new(script);
    hall.open();
    while hall.provider.stats().calls == 0 {
        hall.caller().post("ask", &hall.question(1), Duration::from_millis(300));
    }
    signal(hall.process().id(), Signal::TERM);
    wait_until("it is stopping", || hall.caller().get("readyz") == 503);
    hall.post("ask", &hall.question(2)).is(503, "stopping");
    released.store(u64::MAX, Ordering::Relaxed);
    assert!(hall.process().wait().unwrap().success());
    hall.start("");
    assert_eq!((&hall.finish()["lost"], hall.provider.stats().calls), (&json!(0), 3));
}

#[cfg(target_os = "linux")]
#[test]
fn on_a_full_disk_no_call_starts_and_no_reply_leaves() {
    use rustix::process::{Pid, Resource, Rlimit, prlimit};

    let (script, released) = held();
    let mut hall = Hall::new(script);
    hall.open();
    let pid = Some(Pid::from_child(hall.process()));
    let limit = |current| prlimit(pid, Resource::Fsize, Rlimit { current, maximum: None }).unwrap();
    std::thread::scope(|scope| {
        let asker = scope.spawn(|| hall.post("ask", &hall.question(1)));
        hall.provider.wait_until(|stats| stats.in_flight == 1);
        limit(Some(0));
        released.store(u64::MAX, Ordering::Relaxed);
        wait_until("the ledger fails", || hall.caller().get("readyz") == 503);
        hall.post("ask", &hall.question(2)).is(503, "ledger");
        assert!(!asker.is_finished() && hall.caller().get("healthz") == 200);
        limit(None);
        asker.join().unwrap().is(200, "ANSWER");
    });
    assert_eq!((&hall.finish()["lost"], hall.provider.stats().calls), (&json!(0), 3));
}

#[test]
fn a_key_without_its_ledger_is_never_used_again() {
    let hall = Hall::unserved(Script::default());
    let other = Hall::new(Script::default());
    let ledger = hall.keeper.path("state/ledger.redb");
    std::fs::copy(other.keeper.path("state/ledger.redb"), &ledger).unwrap();
    Ran::of(&mut hall.serve("")).exits(3).says("under another key");
    std::fs::write(&ledger, "").unwrap();
    Ran::of(&mut hall.serve("")).exits(3).says("a key and no ledger");
    std::fs::remove_file(&ledger).unwrap();
    Ran::of(&mut hall.serve("")).exits(3).says("a key and no ledger");
    Ran::of(&mut other.serve("")).exits(3).says("another server uses it");
}

#[test]
fn a_wrong_certificate_on_either_hop_gets_no_prompt() {
    let mut hall = Hall::unserved(Script::default());
    let stranger = Identity::new("127.0.0.1").root_pem;
    hall.keeper.write("roots.pem", &stranger);
    hall.start("");
    let run = format!("run {SITTING}");
    hall.run(&run).exits(3).says("at the proctor").says("no trusted certificate");
    hall.operator.write("roots.pem", &stranger);
    hall.run(&run)
        .exits(3)
        .says("the proctor has no trusted certificate")
        .says("Nothing was bound");
    assert_eq!(hall.provider.stats(), Default::default());
}

#[test]
fn lost_tries_are_capped_and_give_away_no_part_of_a_reply() {
    let mut hall = Hall::unserved(Script::answering(|call| match call.number {
        0 | 1 => Answer::Broken,
        _ => Answer::solve(call),
    }));
    hall.start("--tries 2");
    hall.open();
    for words in ["failed", "failed", "makes no more"] {
        let told = hall.post("ask", &hall.question(1));
        told.is(200, words);
        assert!(!told.text.contains("chat"), "{told:?}");
    }
    hall.run("run --name s --tries 1").exits(3).says("makes no more");
    hall.run("run --name s --tries 2 --allow-errors m").exits(0);
    let verdict = hall.verdict("s.exam");
    assert_eq!(json!([verdict["outcomes"]["error"], verdict["proctor"]["lost"]]), json!([1, 2]));
}

fn filtered() -> Answer {
    let error = json!({ "error": { "code": "content_filter", "message": "org-secret says no" } });
    Answer::Exactly(400, Vec::new(), error.to_string())
}

#[test]
fn a_question_s_own_rejection_is_sealed_with_a_receipt() {
    let refused = std::sync::OnceLock::new();
    let hall = Hall::new(Script::answering(move |call| {
        let is_it = call.number > 0 && *refused.get_or_init(|| call.prompt.clone()) == call.prompt;
        if is_it { filtered() } else { Answer::solve(call) }
    }));
    let ran = hall.run(&format!("run {SITTING} --concurrency 1")).exits(0);
    let verdict = hall.verdict("s.exam");
    assert_eq!(json!([verdict["outcomes"]["refused"], verdict["proctor"]["calls"]]), json!([1, 4]));
    assert!(!ran.stderr.contains("org-secret") && hall.log().contains("org-secret"));
}

#[test]
fn a_barred_account_is_never_sealed_as_refusals() {
    for notice in [filtered(), Answer::Refusal] {
        let is_barred = Arc::<AtomicBool>::default();
        let barred = is_barred.clone();
        let answer = move |call: &Call| match barred.load(Ordering::Relaxed) {
            true => notice.clone(),
            false => Answer::solve(call),
        };
        let mut hall = Hall::unserved(Script::answering(answer).with_trials());
        hall.start("--tries 50");
        hall.open();
        hall.post("ask", &hall.question(1)).is(200, "answered");
        is_barred.store(true, Ordering::Relaxed);
        for _ in 0..3 {
            hall.run("run --name s --tries 50").exits(3).says("declines");
            hall.post("ask", &hall.question(2)).is(200, "failed");
        }
        is_barred.store(false, Ordering::Relaxed);
        hall.finish();
        assert_eq!(hall.verdict("s.exam")["score"]["correct"], 3);
    }
}

#[test]
fn a_model_s_own_refusal_is_its_reply() {
    let hall = Hall::new(Script::answering(|_| Answer::Refusal));
    let verdict = hall.run(&format!("run {SITTING} --json")).exits(0).json().remove(0);
    assert_eq!(json!([verdict["outcomes"]["refused"], verdict["proctor"]["calls"]]), json!([3, 3]));
}
