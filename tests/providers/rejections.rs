//! Rejections and waits in mid-sitting, and which of them count against a question.

use super::*;

#[test]
fn a_refusal_that_is_not_repeated_costs_no_point() {
    let sitting = Sitting::answering(|call| match call.number {
        2..4 => error(403, json!({ "code": "content_policy_violation" })),
        _ => right(),
    });
    assert_eq!(sitting.outcomes("openai/m"), json!({ "correct": ROWS }));
}

#[test]
fn an_account_that_pays_only_for_short_prompts_is_not_sealed_as_errors() {
    let sitting = Sitting::answering_all(|call| match call.number > 2 && call.prompt.len() > 500 {
        true => error(403, json!({ "message": "No" })),
        false => right(),
    });
    let row = |n| json!({ "prompt": format!("Q{n}{}", " long".repeat(100)), "answer": 1 });
    sitting.cli.write("set.jsonl", [1, 2, 3, 4].map(|n| row(n).to_string()).join("\n"));
    sitting.run("openai/m --concurrency 1 --tries 3").exits(3).says("has had 3 tries");
    assert_eq!(sitting.stored(), 2);
}

#[test]
fn words_of_money_in_one_question_s_rejection_neither_stop_the_others_nor_are_stored() {
    let quoted = json!({ "message": "Blocked: a shop finds its credit balance is too low" });
    let sitting = Sitting::third(error(400, quoted));
    sitting.run("openai/m --concurrency 1 --tries 2").exits(3).says("has had 2 tries");
    assert_eq!(sitting.stored(), ROWS - 1);
}

#[test]
fn a_wait_longer_than_patience_is_neither_sat_out_nor_cut_short() {
    let sitting = Sitting::answering(|_| {
        Answer::Exactly(429, vec![("retry-after", "86400".into())], String::new())
    });
    sitting.run("openai/m").exits(3).says("HTTP 429").says("no call for 1day");
    assert!(sitting.provider.stats().calls <= ROWS);
}

#[test]
fn a_limit_that_is_used_up_for_a_day_is_not_taken_for_one_of_a_minute() {
    let choice = json!({ "message": { "content": "ANSWER: 1" }, "finish_reason": "stop" });
    for (status, body) in [(200, json!({ "choices": [choice] })), (429, json!({}))] {
        let headers = vec![
            ("x-ratelimit-limit-requests", "10".into()),
            ("x-ratelimit-remaining-requests", "0".into()),
            ("x-ratelimit-reset-requests", "23h30m59.5s".into()),
        ];
        let sitting =
            Sitting::answering(move |_| Answer::Exactly(status, headers.clone(), body.to_string()));
        sitting.run("openai/m --concurrency 1").exits(3).says("no call for 23h 3");
        assert_eq!(sitting.provider.stats().calls, 1);
    }
}

#[test]
fn a_wait_for_a_limit_is_shown_and_bounded_by_the_patience() {
    let sitting = Sitting::answering(|call| match call.number {
        0 => Answer::Exactly(429, vec![("retry-after", "3".into())], String::new()),
        _ => right(),
    });
    sitting.run("openai/m").exits(0).says("Waiting 3s");

    let choice = json!({ "message": { "content": "ANSWER: 1" }, "finish_reason": "stop" });
    let body = json!({ "choices": [choice], "usage": { "completion_tokens": 1440 } }).to_string();
    let one_token_a_minute = vec![("x-ratelimit-limit-tokens", "1".into())];
    let sitting =
        Sitting::answering(move |_| Answer::Exactly(200, one_token_a_minute.clone(), body.clone()));
    sitting.run("openai/m --concurrency 1").exits(3).says("longer than the patience of 5m");
}

#[test]
fn what_would_hit_every_question_stops_the_model_and_stores_nothing() {
    let causes = [
        (error(429, json!({ "code": "insufficient_quota" })), "no credit"),
        (error(400, json!({ "code": "unsupported_value", "param": "temperature" })), "temperature"),
        (error(400, json!({ "message": "for reasons of our own" })), "rejects the requests"),
        (error(400, json!({ "code": "context_length_exceeded" })), "context"),
        (error(400, json!({ "code": "content_filter" })), "declines the requests"),
        (error(403, json!({ "message": "This account is flagged" })), "restricted the account"),
        (Answer::Error(401), "refused the key"),
    ];
    // From the check on, and after two questions were answered.
    for ((answer, cause), calls) in causes.iter().flat_map(|it| [(it.clone(), 0), (it.clone(), 3)])
    {
        let sitting =
            Sitting::answering_all(
                move |call| if call.number < calls { right() } else { answer.clone() },
            );
        sitting.run("openai/m --concurrency 1").exits(3).says(cause);
        let expected = (calls > 0, calls.saturating_sub(1));
        assert_eq!((sitting.is_bound(), sitting.stored()), expected, "{cause}");
    }
}

#[test]
fn a_model_that_answers_only_the_trivial_prompt_is_not_sealed_as_refusing() {
    let sitting = Sitting::answering(|_| error(400, json!({ "code": "content_filter" })));
    sitting.run("openai/m").exits(3).says("declines the requests");
    assert_eq!(sitting.stored(), 0);
}

#[test]
fn a_question_that_alone_is_refused_for_good_is_sealed_with_its_status_and_code() {
    let cases = [
        (
            json!({ "code": "content_filter", "message": "org-secret" }),
            "refused",
            json!("content_filter"),
        ),
        (json!({ "code": "context_length_exceeded" }), "error", json!("context_length_exceeded")),
        (json!({ "code": "org-secret", "message": "org-secret" }), "error", Value::Null),
    ];
    let waf = Sitting::third(error(403, json!({ "message": "Blocked by a firewall rule" })));
    assert_eq!(waf.outcomes("openai/m"), json!({ "correct": ROWS - 1, "error": 1 }));
    for (body, outcome, code) in cases {
        let sitting = Sitting::third(error(400, body));
        assert_eq!(sitting.outcomes("openai/m"), json!({ "correct": ROWS - 1, outcome: 1 }));
        let raw: Value = serde_json::from_str(&sitting.cli.read("s.exam/raw/q03.json")).unwrap();
        assert_eq!(raw["reply"], json!({ "declined": { "code": code, "status": 400 } }));
    }
}

#[test]
fn a_rejection_that_passes_costs_no_point_and_a_server_error_is_never_an_answer() {
    let sitting =
        Sitting::answering(|call| match call.prompt.starts_with("Q3") && call.repeat < 2 {
            true => error(400, json!({ "message": "Provider returned error" })),
            false => right(),
        });
    assert_eq!(sitting.outcomes("openai/m --concurrency 1"), json!({ "correct": ROWS }));

    let sitting = Sitting::third(Answer::Exactly(
        500,
        vec![("x-should-retry", "false".into())],
        String::new(),
    ));
    sitting.run("openai/m").exits(3).says("HTTP 500");
    assert!(!sitting.cli.path("s.exam/raw/q03.json").exists());
}

#[test]
fn one_question_that_always_fails_leaves_the_rest_stored() {
    let sitting = Sitting::third(Answer::Error(500));
    let ran = sitting.run("openai/m --concurrency 1 --patience 3s").exits(3).says("HTTP 500");
    ran.says("The server said: The request of");
    sitting.cli.assert_not_stored("org-stand-in");
    assert_eq!(sitting.provider.stats().paid, ROWS - 1);
}
