//! Honest sittings.

use std::time::Duration;

use exam_testkit::cli::Ran;
use exam_testkit::provider::{Answer, Call, KEY, Script};
use serde_json::json;

use crate::hall::{Hall, SITTING};

#[test]
fn every_api_sits_through_a_proctor_beside_a_control() {
    let hall = Hall::new(Script { key: Some(KEY.into()), ..Script::default() });
    let models = "--model openai/a,anthropic/b,google/c,control/guess";
    let run =
        format!("run --binder local --name s --questions 3 --samples 2 --family arith {models}");
    let ran = hall.run(&run).exits(0).says("go to the proctor").says("(proctored)");
    let stats = hall.provider.stats();
    assert_eq!((stats.paid, stats.trials), (18, 3));
    for label in ["a", "b", "c"] {
        let verdict = hall.verdict(&format!("s/{label}.exam"));
        assert_eq!(
            (&verdict["origin"], &verdict["score"]["correct"]),
            (&json!("proctor"), &json!(6))
        );
        let proctor = &verdict["proctor"];
        assert_eq!(
            json!([proctor["name"], proctor["host"], proctor["calls"], proctor["earlier"]]),
            json!(["Auditor", null, 6, 0])
        );
    }
    assert_eq!(hall.verdict("s/control-guess.exam")["origin"], "operator");
    let own = hall.operator.run("key").stdout;
    hall.operator.write("own.json", own);
    hall.operator.run("verify s/a.exam --trust own.json").exits(2).says("exam proctor key");

    let address = hall.provider.url().trim_start_matches("https://");
    for secret in [KEY, &hall.token, address] {
        hall.operator.assert_not_stored(secret);
        hall.keeper.assert_not_stored(secret);
        assert!(![hall.log(), ran.stdout.clone(), ran.stderr.clone()].concat().contains(secret));
    }
    hall.operator.assert_not_stored(&format!("127.0.0.1:{}", hall.port));
}

#[test]
fn a_key_that_the_provider_echoes_stays_with_the_proctor() {
    let hall = Hall::new(Script::saying(format!("Your key is {KEY}.\nANSWER: 1")));
    hall.run(&format!("run {SITTING}")).exits(0);
    hall.operator.assert_not_stored(KEY);
    hall.keeper.assert_not_stored(KEY);
}

#[test]
fn a_long_reply_arrives_whole() {
    let working = "Let me think. é\n".repeat(20_000);
    let long = move |call: &Call| match Answer::solve(call) {
        Answer::Text(answer) => Answer::Text(working.clone() + &answer),
        other => other,
    };
    let hall = Hall::new(Script::answering(long));
    hall.run(&format!("run {SITTING}")).exits(0);
    assert_eq!(hall.verdict("s.exam")["score"]["correct"], 3);
}

#[test]
fn the_closing_counts_every_other_try_that_had_begun() {
    let hall = Hall::new(Script::default());
    hall.open();
    hall.post("ask", &hall.question(1)).is(200, "receipt");
    let earlier = |name: &str, flags: &str| {
        let run = format!("run --binder local --name {name} --family arith {flags} --json");
        hall.run(&run).exits(0).json()[0]["proctor"]["earlier"].clone()
    };
    assert_eq!(earlier("second", "--model openai/m --questions 3 --temperature 1"), 1);
    assert_eq!(earlier("other-model", "--model openai/n --questions 3"), 0);
    assert_eq!(earlier("other-bank", "--model openai/m --questions 2"), 0);
    assert_eq!(hall.finish()["earlier"], 1, "it was opened first, and closed last");
}

#[test]
fn a_sitting_resumes_only_as_it_began() {
    let hall = Hall::new(Script::default());
    hall.run(&format!("paper {SITTING}")).exits(0);
    let mut direct = hall.direct("run --name s");
    Ran::of(&mut direct).exits(3).says("give it again with --proctor");
    assert_eq!(hall.provider.stats().calls, 0);
    hall.finish();
    hall.operator.run("run --name s").exits(0);

    hall.operator.run("paper --binder local --name plain --model control/guess").exits(0);
    hall.run("run --name plain").exits(3).says("began with no proctor");
}

#[test]
fn a_rate_limit_and_passing_faults_are_waited_out() {
    let flaky = |call: &Call| match call.repeat {
        0 => Answer::Exactly(429, vec![("retry-after-ms", "50".into())], "{}".into()),
        1 => Answer::Broken,
        _ => Answer::solve(call),
    };
    let hall = Hall::new(Script::answering(flaky));
    hall.run(&format!("paper {SITTING}")).exits(0);
    let proctor = hall.finish();
    assert_eq!(json!([proctor["calls"], proctor["lost"]]), json!([9, 3]));
}

#[test]
fn the_operator_s_timeout_ends_only_the_wait() {
    let hall = Hall::new(Script::answering(|call| {
        Answer::After(Duration::from_millis(1500), Answer::solve(call).into())
    }));
    hall.run(&format!("paper {SITTING}")).exits(0);
    hall.run("run --name s --timeout 1s --tries 50").exits(0);
    assert_eq!((hall.provider.stats().calls, &hall.finish()["lost"]), (3, &json!(0)));
}

#[test]
fn a_board_says_whose_word_each_row_is_on() {
    let hall = Hall::new(Script::default());
    hall.run(&format!("run {SITTING}")).exits(0);
    let mut direct = hall.direct(&format!("run {}", SITTING.replace("name s", "name t")));
    Ran::of(&mut direct).exits(0).says("operator's word");
    let report =
        |format| hall.operator.run(&format!("report . --trust trust.json --format {format}"));
    report("markdown").exits(0).says("(proctored)").says("(not proctored)").says("mixes");
    report("csv").exits(0).says(",origin").says(r#","proctor""#).says(r#","operator""#);
}
