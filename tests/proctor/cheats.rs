//! An operator who speaks to the proctor directly, or edits replies before they are sealed.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use exam_fixtures::{Local, Notary, Proctor};
use exam_format::{Digest, Document, Raw, Reply};
use exam_testkit::provider::{Answer, Call, Script};
use serde_json::json;

use crate::hall::{Hall, SITTING};

/// Each reply waits until the counter is raised.
pub fn held() -> (Script, Arc<AtomicU64>) {
    let released = Arc::<AtomicU64>::default();
    let counter = released.clone();
    let answer = move |call: &Call| Answer::Held(counter.clone(), Answer::solve(call).into());
    (Script::answering(answer), released)
}

fn sealed_after(edit: impl Fn(&mut Raw), flags: &str) -> Hall {
    let hall = Hall::new(Script::saying("I cannot tell."));
    hall.run(&format!("paper {SITTING}")).exits(0);
    hall.run("ask --name s").exits(0);
    let mut raw = Raw::parse(hall.operator.read("s.exam/raw/q01.json").as_bytes()).unwrap();
    edit(&mut raw);
    hall.operator.write("s.exam/raw/q01.json", raw.to_bytes());
    hall.run(&format!("grade --name s {flags}")).exits(1);
    hall
}

#[test]
fn a_written_reply_is_rejected_even_with_a_receipt_to_match() {
    let write = |raw: &mut Raw| {
        let Reply::Body(body) = &mut raw.reply else { unreachable!() };
        *body = body.replace("I cannot tell.", "ANSWER: 1");
        raw.receipt = Some(Proctor::receipt(raw));
    };
    let reason = &sealed_after(write, "").verdict("s.exam")["reason"];
    assert!(reason.as_str().unwrap().contains("not those that the proctor signed"), "{reason}");
}

#[test]
fn an_answer_that_is_given_up_is_rejected() {
    let give_up = |raw: &mut Raw| (raw.reply, raw.receipt) = (Reply::GivenUp, None);
    let reason = &sealed_after(give_up, "--allow-errors m").verdict("s.exam")["reason"];
    assert!(reason.as_str().unwrap().contains("gives some up"), "{reason}");
}

#[test]
fn a_hinted_prompt_burns_its_question() {
    let hall = Hall::new(Script::saying("ANSWER: 7"));
    hall.open();
    let mut hinted = hall.question(1);
    hinted["prompt"] = format!("{} Hint: it is 7.", hinted["prompt"].as_str().unwrap()).into();
    hall.post("ask", &hinted).is(200, "ANSWER: 7");
    hall.post("ask", &hall.question(1)).is(409, "another prompt");
    hall.run("run --name s").exits(3).says("another prompt");
    hall.run("run --name s --allow-errors m").exits(3).says("not for this question");
}

#[test]
fn a_request_has_one_a_and_one_proctor() {
    let hall = Hall::new(Script::default());
    hall.operator.use_key(Digest([1; 32]));
    hall.open();
    hall.post("open", &hall.opening()).is(200, "null");
    let with = |member: &str, text: String| {
        let mut opening = hall.opening();
        opening[member] = text.into();
        hall.post("open", &opening)
    };
    let request = hall.opening()["request"].as_str().unwrap().to_owned();
    let proof_of = |text: &str| String::from_utf8(Local(1).bind_request(Digest::of(text))).unwrap();
    with("proof", proof_of(&request)).is(409, "another A");
    with("proof", proof_of("another request")).is(400, "does not bind");
    with("bank", hall.opening()["bank"].as_str().unwrap().replace(":3", ":4")).is(400, "the bank");

    let other = Hall::new(Script::default());
    other.post("open", &hall.opening()).is(409, "another proctor");
    let mut claimed = hall.opening();
    let request = request.replace(r#""hosts":{}"#, r#""hosts":{"openai":"api.openai.com"}"#);
    (claimed["proof"], claimed["request"]) = (proof_of(&request).into(), request.into());
    hall.post("open", &claimed).is(403, "where the request says");
}

#[test]
fn two_askers_at_once_share_one_call() {
    let (script, released) = held();
    let hall = Hall::new(script);
    hall.open();
    let told = std::thread::scope(|scope| {
        let askers = [(); 4].map(|()| scope.spawn(|| hall.post("ask", &hall.question(1))));
        hall.provider.wait_until(|stats| stats.in_flight == 1);
        released.store(u64::MAX, Ordering::Relaxed);
        askers.map(|asker| asker.join().unwrap())
    });
    told[0].is(200, "ANSWER");
    assert!(told.iter().all(|it| *it == told[0]) && hall.provider.stats().calls == 1);
}

#[test]
fn hanging_up_drops_no_reply_and_closing_waits_for_it() {
    let (script, released) = held();
    let hall = Hall::new(script);
    hall.open();
    while hall.provider.stats().calls == 0 {
        assert_eq!(hall.caller().post("ask", &hall.question(1), Duration::from_millis(300)), None);
    }
    let close = json!({ "seat": hall.seat() });
    assert_eq!(hall.caller().post("close", &close, Duration::from_millis(300)), None);
    released.store(u64::MAX, Ordering::Relaxed);
    let closing = hall.post("close", &close);
    closing.is(200, r#""answered":1"#);
    assert_eq!(hall.post("close", &close), closing);
    hall.post("ask", &hall.question(2)).is(410, "closed");
    assert_eq!(hall.provider.stats().calls, 1);
}

#[test]
fn a_filtered_question_cannot_be_asked_until_it_passes() {
    let filter = json!({ "error": { "code": "content_filter", "message": "filtered" } });
    let hall = Hall::new(Script::answering(move |call| match call.number {
        1..=2 => Answer::Exactly(400, Vec::new(), filter.to_string()),
        _ => Answer::solve(call),
    }));
    hall.open();
    hall.post("ask", &hall.question(1)).is(200, "answered");
    for told in ["failed", "failed", "declined", "declined"] {
        hall.post("ask", &hall.question(2)).is(200, told);
    }
    assert_eq!(hall.provider.stats().calls, 3);
}

#[test]
fn checks_and_trials_take_no_prompt_and_give_no_text() {
    let hall = Hall::new(Script::saying("the model's own words").with_trials());
    hall.open();
    let settings = json!({ "stream": false, "maxTokens": 9, "system": "a real question" });
    let model = json!({
        "label": "m", "provider": "openai", "api": "openai-chat", "id": "m", "settings": settings,
    });
    let patience = json!({ "secs": 1, "nanos": 0 });
    let check = json!({ "marking": "marking/2", "model": model, "mayLowerLimit": false, "patience": patience });
    for (route, mut message) in
        [("check", check), ("trial", json!({ "seat": hall.seat(), "bytes": 99 }))]
    {
        let told = hall.post(route, &message);
        told.is(200, "Ok");
        assert!(!told.text.contains("own words"), "{told:?}");
        message["prompt"] = "a real question".into();
        hall.post(route, &message).is(400, "unknown field");
    }
}
