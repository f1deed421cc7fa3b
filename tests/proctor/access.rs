//! Tokens and limits.

use std::sync::atomic::Ordering;
use std::time::Duration;

use exam_testkit::cli::Ran;
use exam_testkit::provider::Script;
use exam_testkit::services::{get, lasting_port};
use serde_json::json;

use crate::cheats::held;
use crate::hall::{Hall, SITTING};

#[test]
fn only_a_live_token_gets_a_call_and_only_for_its_own_models() {
    let mut hall = Hall::new(Script::default());
    let run = format!("run {SITTING}");
    hall.token = "not-a-token".into();
    hall.run(&run).exits(3).says("unknown or revoked");
    hall.use_token("--expires 0s");
    hall.run(&run).exits(3).says("has expired");
    hall.use_token("--model openai/another");
    hall.run(&run).exits(3).says("is not for openai/m");
    hall.use_token("--name gone");
    let searching = format!(r#"{run} --extra {{"web_search_options":{{"a":1}}}}"#);
    hall.run(&searching).exits(3).says("could turn on tools");
    hall.operator.write("plan.toml", format!("[endpoints.lab]\nurl = '{}'", hall.provider.url()));
    hall.run("run plan.toml --binder local --model lab/m").exits(3).says("not set up for lab");
    hall.keeper.run("proctor token --state state --list").exits(0).says("gone");
    for flag in ["--list", "--revoke gone"] {
        hall.keeper.run(&format!("proctor token --state typo {flag}")).exits(3).says("--state");
        assert!(!hall.keeper.path("typo").exists());
    }
    hall.keeper.run("proctor token --state state --revoke gone").exits(0);
    hall.run(&run).exits(3).says("unknown or revoked").says("Nothing was bound");
    assert_eq!(hall.provider.stats(), Default::default());
    hall.use_token("--allow-extra web_search_options");
    hall.run(&searching).exits(0);
}

#[test]
fn a_sitting_belongs_to_the_name_of_its_token() {
    let mut hall = Hall::new(Script::default());
    hall.open();
    hall.use_token("--name rival");
    hall.post("ask", &hall.question(1)).is(404, "no such model");
    hall.post("close", &json!({ "seat": hall.seat() })).is(404, "no such model");
    hall.post("open", &hall.opening()).is(409, "another name");
    hall.use_token("--name operator");
    hall.finish();
}

#[test]
fn calls_in_flight_and_lost_calls_cannot_pass_a_budget() {
    let (script, released) = held();
    let mut hall = Hall::new(script);
    hall.run(&format!("paper {SITTING} --max-tokens 1000")).exits(0);
    // The dearest call costs 1, and as much is held for its trial.
    hall.use_token("--name operator --model openai/m --price 0,1000 --budget 4.5");
    hall.post("open", &hall.opening()).is(200, "null");
    for id in 1..=2 {
        while hall.provider.stats().calls < id as u64 {
            hall.caller().post("ask", &hall.question(id), Duration::from_millis(300));
        }
    }
    hall.post("ask", &hall.question(3)).is(429, "held for calls in flight");
    hall.start("");
    released.store(u64::MAX, Ordering::Relaxed);
    hall.run("run --name s").exits(3).says("budget of 4.5, of which 4.0000 is spent");
    assert_eq!(hall.provider.stats().calls, 2);

    // A reply is charged what it used, so all three fit where two of the dearest and a trial would not.
    hall.use_token("--name operator --model openai/m --price 0,1000 --budget 2.9");
    assert_eq!(hall.finish()["lost"], 2);
}

#[test]
fn messages_calls_and_sittings_are_limited() {
    let ((script, released), metrics) = (held(), lasting_port());
    let mut hall = Hall::unserved(script);
    hall.start(&format!("--calls 1 --open-sittings 1 --metrics 127.0.0.1:{metrics}"));
    hall.open();
    let mut question = hall.question(1);
    question["id"] = 4.into();
    hall.post("ask", &question).is(400, "such a question");
    let long = json!({ "seat": hall.seat(), "padding": " ".repeat(1 << 20) });
    // It may hang up before the whole is sent.
    hall.caller()
        .post("close", &long, Duration::from_secs(240))
        .inspect(|it| it.is(413, "at most"));
    let second = format!("run {}", SITTING.replace("name s", "name t"));
    hall.run(&second).exits(3).says("open sittings");
    while hall.provider.stats().calls == 0 {
        hall.caller().post("ask", &hall.question(1), Duration::from_millis(300));
    }
    hall.post("ask", &hall.question(2)).is(429, "as many calls");
    let page = get(metrics, "/metrics").unwrap().1;
    for line in ["exam_proctor_calls_in_flight 1", r#"exam_proctor_refusals_total{status="413"} 1"#]
    {
        assert!(page.contains(line), "{page}");
    }
    released.store(u64::MAX, Ordering::Relaxed);
    hall.run("run --name s --concurrency 1").exits(0);
    hall.run(&format!("{second} --concurrency 1")).exits(0);
}

#[test]
fn nothing_crosses_a_network_in_the_clear() {
    let hall = Hall::unserved(Script::default());
    // A state that cannot be made, so that nothing would listen even without the refusal.
    let serve = "proctor serve --state cert.pem/state --listen 0.0.0.0:0";
    hall.keeper.run(serve).exits(64).says("--tls-cert");
    // Likewise, with no token nothing would be sent.
    let run = |url| hall.operator.run(&format!("run {SITTING} --proctor {url}"));
    run("http://proctor.invalid".into()).exits(64).says("https://");
    run(hall.url()).exits(64).says("EXAM_PROCTOR_TOKEN");
    let mut wrong = hall.keeper.command("proctor token --state state --budget 5");
    Ran::of(&mut wrong).exits(64).says("--price");
}
