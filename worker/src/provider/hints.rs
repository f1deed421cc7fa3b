//! What a provider's headers say about its limits.

use std::time::{Duration, SystemTime};

use reqwest::header::HeaderMap;
use serde::{Deserialize, Serialize};

const LONGEST_WAIT: Duration = Duration::from_secs(24 * 60 * 60);

/// A limit for one minute, and what was left of it when the call arrived.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct RateAllowance {
    pub per_minute: f64,
    pub left: f64,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Allowance {
    pub requests: Option<RateAllowance>,
    pub tokens: Option<RateAllowance>,
    pub input_tokens: Option<RateAllowance>,
    pub output_tokens: Option<RateAllowance>,
    pub used_up_for: Option<Duration>,
}

impl Allowance {
    pub fn of(headers: &HeaderMap) -> Self {
        let budget = |limit: &str, remaining| {
            let count = number(headers, limit).filter(|limit| *limit >= 1.0)?;
            // Azure's limits can be for a window other than a minute.
            let period = limit.strip_prefix("x-ratelimit-limit-");
            let period =
                period.and_then(|of| number(headers, &format!("x-ratelimit-renewalperiod-{of}")));
            let seconds = period.filter(|seconds| *seconds > 0.0).unwrap_or(60.0);
            let per_minute = count * 60.0 / seconds;
            Some(RateAllowance { per_minute, left: number(headers, remaining).unwrap_or(0.0) })
        };
        macro_rules! anthropic {
            ($what:literal) => {
                budget(
                    concat!("anthropic-ratelimit-", $what, "-limit"),
                    concat!("anthropic-ratelimit-", $what, "-remaining"),
                )
            };
        }
        Self {
            requests: budget("x-ratelimit-limit-requests", "x-ratelimit-remaining-requests")
                .or_else(|| anthropic!("requests")),
            tokens: budget("x-ratelimit-limit-tokens", "x-ratelimit-remaining-tokens")
                .or_else(|| anthropic!("tokens")),
            input_tokens: anthropic!("input-tokens"),
            output_tokens: anthropic!("output-tokens"),
            used_up_for: used_up_for(headers),
        }
    }
}

/// The time to the reset of a limit that has nothing left, and that is for more than a minute.
pub fn used_up_for(headers: &HeaderMap) -> Option<Duration> {
    let limits = headers.keys().filter_map(|it| it.as_str().strip_prefix("x-ratelimit-remaining-"));
    let reset = |limit: &str| {
        number(headers, &format!("x-ratelimit-remaining-{limit}")).filter(|left| *left < 1.0)?;
        let name = format!("x-ratelimit-reset-{limit}");
        let spelled = || Some(humantime::parse_duration(text(headers, &name)?).ok()?.as_secs_f64());
        // A larger number is a date, which a wrong clock would turn into a long wait.
        number(headers, &name).or_else(spelled).filter(|seconds| (61.0..1e9).contains(seconds))
    };
    limits.filter_map(reset).filter_map(wait_of).max()
}

pub fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let date = || httpdate::parse_http_date(text(headers, "retry-after")?).ok();
    (number(headers, "retry-after-ms").map(|ms| ms / 1000.0))
        .or_else(|| number(headers, "retry-after"))
        .or_else(|| Some(date()?.duration_since(SystemTime::now()).ok()?.as_secs_f64()))
        .and_then(wait_of)
}

pub fn wait_of(seconds: f64) -> Option<Duration> {
    let sound = seconds.is_finite() && seconds >= 0.0;
    sound.then(|| Duration::from_secs_f64(seconds.min(LONGEST_WAIT.as_secs_f64())))
}

pub fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    Some(headers.get(name)?.to_str().ok()?.trim())
}

fn number(headers: &HeaderMap, name: &str) -> Option<f64> {
    text(headers, name)?.parse().ok().filter(|number: &f64| number.is_finite() && *number >= 0.0)
}
