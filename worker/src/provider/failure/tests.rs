use serde_json::json;

use super::*;

fn failure(status: u16, headers: &[(&'static str, &str)], error: Value) -> CallFailure {
    let headers =
        headers.iter().map(|&(name, value)| (name.parse().unwrap(), value.parse().unwrap()));
    CallFailure::of_reply(status, &headers.collect(), &json!({ "error": error }).to_string())
}

#[test]
fn the_body_counts_as_well_as_the_status() {
    let quota = |id| json!({ "message": "check your plan and billing", "details": [{ "violations": [{ "quotaId": id }] }] });
    let cases = [
        (500, json!(null), FailureKind::Passing),
        (529, json!({ "type": "overloaded_error" }), FailureKind::Passing),
        (408, json!("timeout"), FailureKind::Passing),
        (503, json!({ "message": "invalid model state" }), FailureKind::Passing),
        (429, json!({ "code": "rate_limit_exceeded" }), FailureKind::Throttled),
        (
            429,
            json!({ "details": { "error_code": "ramp_limit_exceeded" } }),
            FailureKind::Throttled,
        ),
        (429, quota("RequestsPerMinute"), FailureKind::Throttled),
        (429, quota("RequestsPerDay"), FailureKind::DailyQuota),
        (
            429,
            json!({ "message": "Rate limit exceeded: free-models-per-day" }),
            FailureKind::DailyQuota,
        ),
        (429, json!({ "message": "Request too large for gpt-5" }), FailureKind::OverTokenRate),
        (429, json!({ "type": "insufficient_quota", "code": "a_new_code" }), FailureKind::NoCredit),
        (
            429,
            json!({ "details": { "error_code": "enforced_spend_limit_reached" } }),
            FailureKind::NoCredit,
        ),
        (429, json!({ "message": "Your prepayment credits are depleted" }), FailureKind::NoCredit),
        (400, json!({ "message": "Your credit balance is too low" }), FailureKind::NoCredit),
        (402, json!({ "code": 402 }), FailureKind::NoCredit),
        (
            402,
            json!({ "metadata": { "limit_source": "openrouter_in_flight_budget" } }),
            FailureKind::Throttled,
        ),
        (401, json!({}), FailureKind::BadKey),
        (400, json!({ "details": [{ "reason": "API_KEY_INVALID" }] }), FailureKind::BadKey),
        (403, json!({ "type": "permission_error" }), FailureKind::Forbidden),
        (
            403,
            json!({ "code": 403, "metadata": { "reasons": ["violence"] } }),
            FailureKind::Declined,
        ),
        (403, json!({ "message": "Your input was flagged" }), FailureKind::Declined),
        (403, json!({ "message": "Your account has been flagged" }), FailureKind::Restricted),
        (
            403,
            json!({ "message": "Account flagged", "code": "content_filter" }),
            FailureKind::Restricted,
        ),
        (403, json!({ "message": "Insufficient balance" }), FailureKind::Restricted),
        (403, json!({ "message": "Key limit exceeded" }), FailureKind::Restricted),
        (400, json!({ "message": "Budget has been exceeded!" }), FailureKind::Restricted),
        (
            400,
            json!({ "message": "Your prompt was flagged. Mind your account", "code": "invalid_prompt" }),
            FailureKind::Declined,
        ),
        (403, json!({ "message": "Flagged" }), FailureKind::Forbidden),
        (403, json!({ "metadata": { "error_type": "refusal" } }), FailureKind::Declined),
        (403, json!({ "code": "misalignment_policy_violation" }), FailureKind::Declined),
        (
            400,
            json!({ "message": "max_tokens or model output limit was reached" }),
            FailureKind::Declined,
        ),
        (413, json!({ "code": "rate_limit_exceeded" }), FailureKind::OverTokenRate),
        (413, json!({}), FailureKind::TooLarge),
        (404, json!({ "code": "DeploymentNotFound" }), FailureKind::NoModel),
        (400, json!({ "message": "a/b is not a valid model ID" }), FailureKind::NoModel),
        (404, json!({}), FailureKind::NoRoute),
        (307, json!({}), FailureKind::Redirect),
        (400, json!({ "code": "content_filter" }), FailureKind::Declined),
        (
            400,
            json!({ "code": "unsupported_value", "param": "temperature" }),
            FailureKind::Setting(Setting::Temperature),
        ),
        (
            400,
            json!({ "message": "max_tokens: 99999 > 64000" }),
            FailureKind::Setting(Setting::MaxTokens),
        ),
        (400, json!({ "code": 400, "type": "exceed_context_size_error" }), FailureKind::TooLarge),
        (422, json!({ "message": "no" }), FailureKind::Rejected),
        (200, json!({ "code": 502 }), FailureKind::Passing),
        (200, json!({ "code": "429" }), FailureKind::Throttled),
        (200, json!({ "code": 402 }), FailureKind::NoCredit),
        (200, json!({ "code": "invalid_prompt" }), FailureKind::Declined),
        (200, json!({ "type": "rate_limit_error" }), FailureKind::Throttled),
        (200, json!({ "code": "a_new_code" }), FailureKind::Passing),
    ];
    for (status, error, kind) in cases {
        assert_eq!(failure(status, &[], error.clone()).kind, kind, "{status} {error}");
    }
}

#[test]
fn the_provider_can_overrule_the_status() {
    assert_eq!(failure(400, &[("x-should-retry", "true")], json!({})).kind, FailureKind::Passing);
    assert!(!failure(500, &[("x-should-retry", "false")], json!({})).kind.is_passing());
}

#[test]
fn a_wait_is_read_from_each_place_and_never_believed_if_absurd() {
    let wait = |headers| failure(429, headers, json!({})).wait;
    assert_eq!(
        wait(&[("retry-after-ms", "250"), ("retry-after", "9")]),
        Some(Duration::from_millis(250))
    );
    assert_eq!(wait(&[("retry-after", "1.5")]), Some(Duration::from_millis(1500)));
    let day = Some(Duration::from_secs(86_400));
    assert_eq!(wait(&[("retry-after", "Fri, 31 Dec 9999 23:59:59 GMT")]), day);
    assert_eq!(wait(&[("retry-after", "1e300")]), day);
    for absurd in ["-1", "NaN", "inf", "soon", "Thu, 01 Jan 1970 00:00:00 GMT"] {
        assert_eq!(failure(429, &[("retry-after", absurd)], json!({})).wait, None);
    }
    let in_body = failure(429, &[], json!({ "details": [{}, { "retryDelay": "34s" }] }));
    assert_eq!(in_body.wait, Some(Duration::from_secs(34)));
}

#[test]
fn only_the_status_and_a_known_code_are_kept() {
    let echo =
        json!({ "message": "org-1 sk-1", "code": "sk-1", "param": "sk-1", "type": "server_error" });
    let failure = failure(500, &[], echo);
    assert_eq!(failure.to_string(), "HTTP 500 server_error");
}

#[test]
fn an_error_that_came_late_may_have_been_billed() {
    let bill = |status, seconds| {
        failure(status, &[], json!({})).bill(Duration::from_secs(seconds), Bill::Failed)
    };
    for status in [200, 400, 403, 500, 502, 504] {
        assert_eq!([bill(status, 0), bill(status, 60)], [None, Some(Bill::Failed(None))]);
    }
    assert_eq!([401, 402, 404, 429, 503, 529].map(|status| bill(status, 60)), [None; 6]);
}

#[test]
fn an_error_that_reports_its_tokens_is_billed_for_them() {
    let used = Usage { input: 200, output: 1000, ..Usage::default() };
    for body in [
        json!({ "error": {}, "usage": { "prompt_tokens": 200, "completion_tokens": 1000 } }),
        json!({ "error": { "usage": { "input_tokens": 200, "output_tokens": 1000 } } }),
        json!({ "usageMetadata": { "promptTokenCount": 200, "totalTokenCount": 1200 } }),
    ] {
        for status in [400, 500, 503] {
            let failure = CallFailure::of_reply(status, &HeaderMap::new(), &body.to_string());
            assert_eq!(failure.bill(Duration::ZERO, Bill::Failed), Some(Bill::Failed(Some(used))));
        }
    }
}
