//! The one place that decides what a failed call means.
//!
//! An error's own words can name the account or echo the key. So only the status and a code from
//! this file are ever stored, and the words are shown once their secrets are hidden.

mod relayed;

use std::fmt;
use std::time::Duration;

use exam_format::Usage;
use exam_messages::{Bill, FailureKind, Setting};
use reqwest::header::HeaderMap;
use serde_json::Value;

pub use self::relayed::RelayedFailure;
use super::hints;

/// No error that is worth reading is longer.
const MOST_BYTES: usize = 1 << 20;
/// An error that comes sooner than this, with no sign of a reply, is taken to have written nothing.
const TIME_TO_WRITE: Duration = Duration::from_secs(1);

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CallFailure {
    pub kind: FailureKind,
    pub status: Option<u16>,
    pub code: Option<&'static str>,
    /// How long the provider asks us to wait.
    pub wait: Option<Duration>,
    /// What went wrong, when no status says it.
    what: String,
    /// As it came, with any secret that it echoes.
    pub(super) server_text: Box<str>,
    pub(super) charge: Box<Charge>,
}

/// What a provider may bill for a failed call.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Charge {
    Nothing,
    /// A call that took this long may have failed while the model was writing.
    After(Duration),
    Unknown,
    Known(Usage),
    /// For a call that a proctor makes.
    Billed(Bill),
}

/// Codes that settle the matter whatever the status is, the most telling first.
const CODES: &[(FailureKind, &[&str])] = &[
    (
        FailureKind::NoCredit,
        &[
            "credit_balance_exhausted",
            "organization_spend_limit_exceeded",
            "project_spend_limit_exceeded",
            "api_key_spend_limit_exceeded",
            "insufficient_quota",
            "billing_not_active",
            "billing_hard_limit_reached",
            "enforced_spend_limit_reached",
            "contract_spend_limit_reached",
            "billing_error",
        ],
    ),
    (
        FailureKind::BadKey,
        &["invalid_api_key", "API_KEY_INVALID", "authentication_error", "UNAUTHENTICATED"],
    ),
    (FailureKind::NoModel, &["model_not_found", "DeploymentNotFound"]),
    (
        FailureKind::Declined,
        &[
            "content_filter",
            "content_policy_violation",
            "invalid_prompt",
            "cyber_policy",
            "bio_policy",
            "misalignment_policy_violation",
            "refusal",
        ],
    ),
    (
        FailureKind::TooLarge,
        &["context_length_exceeded", "exceed_context_size_error", "request_too_large"],
    ),
];

/// Codes that are safe to show, each with the status that it stands for within a 200.
const PLAIN_CODES: &[(&str, u16)] = &[
    ("ramp_limit_exceeded", 429),
    ("slow_down", 429),
    ("rate_limit_exceeded", 429),
    ("rate_limit_error", 429),
    ("RESOURCE_EXHAUSTED", 429),
    ("server_is_overloaded", 503),
    ("overloaded_error", 529),
    ("server_error", 500),
    ("api_error", 500),
    ("timeout_error", 504),
    ("INTERNAL", 500),
    ("UNAVAILABLE", 503),
    ("permission_error", 403),
    ("PERMISSION_DENIED", 403),
    ("not_found_error", 404),
    ("NOT_FOUND", 404),
    ("unsupported_parameter", 400),
    ("unsupported_value", 400),
    ("invalid_request_error", 400),
    ("INVALID_ARGUMENT", 400),
    ("FAILED_PRECONDITION", 403),
];

/// Phrases of a 4xx that has no code for its cause, in lower case.
const PHRASES: &[(FailureKind, &[&str])] = &[
    (FailureKind::NoCredit, &["credit balance", "usage limits", "prepayment credits"]),
    (
        FailureKind::BadKey,
        &["api key not valid", "api key expired", "incorrect api key", "invalid api key"],
    ),
    (
        FailureKind::NoModel,
        &["not a valid model", "invalid model", "unknown model", "model not exist"],
    ),
    (FailureKind::Declined, &["content filtering policy", "content management policy"]),
    (
        FailureKind::TooLarge,
        &["prompt is too long", "context length", "context size", "input token count"],
    ),
];

const FLAGGED_PROMPT: &[&str] = &["input was flagged", "prompt was flagged", "content was flagged"];
/// A rejection with one of these words is the account's, whatever its code, unless it blames the prompt.
const ACCOUNT_WORDS: &[&str] = &[
    "account",
    "organization",
    "key",
    "balance",
    "budget",
    "billing",
    "credit",
    "credits",
    "quota",
];

/// Our name for each setting, after the providers' names for it.
const SETTINGS: &[(&[&str], Setting)] = &[
    (&["temperature"], Setting::Temperature),
    (&["top_p", "topp\"", "topp "], Setting::TopP),
    (&["effort", "thinking_level", "thinkinglevel", "thinking level"], Setting::Effort),
    (&["thinking", "chat_template_kwargs"], Setting::Thinking),
    (
        &[
            "max_tokens",
            "max_completion_tokens",
            "max_new_tokens",
            "max_output_tokens",
            "maxoutputtokens",
        ],
        Setting::MaxTokens,
    ),
    (&["seed"], Setting::Seed),
    (&["stream_options", "'stream'", "to stream"], Setting::Stream),
];

/// Ours for OpenAI's 400 in place of a reply that was cut off.
const OUTPUT_LIMIT: &str = "output_limit_reached";

/// Ours for a 200 whose body is a page, or JSON of some other kind.
pub const NOT_A_REPLY: &str = "not_a_reply";

impl CallFailure {
    pub fn new(kind: FailureKind, what: impl Into<String>) -> Self {
        let charge = if kind == FailureKind::Passing {
            Charge::After(TIME_TO_WRITE)
        } else {
            Charge::Nothing
        };
        let (status, code, wait, server_text) = Default::default();
        Self { kind, status, code, wait, what: what.into(), server_text, charge: charge.into() }
    }

    /// A proxy in trouble can send one too, so it is worth another try.
    pub(super) fn not_a_reply(status: u16, body: &str) -> Self {
        let (status, code) = (Some(status), Some(NOT_A_REPLY));
        Self { status, code, ..Self::new(FailureKind::Passing, "") }.quoting(body)
    }

    pub(super) fn quoting(self, body: &str) -> Self {
        Self { server_text: body[..body.floor_char_boundary(MOST_BYTES)].into(), ..self }
    }

    pub(super) fn charged(self, charge: Charge) -> Self {
        Self { charge: charge.into(), ..self }
    }

    /// `None` if the call was free.
    pub fn bill(&self, took: Duration, bill: fn(Option<Usage>) -> Bill) -> Option<Bill> {
        match *self.charge {
            Charge::Nothing => None,
            Charge::After(time) => (took >= time).then(|| bill(None)),
            Charge::Unknown => Some(bill(None)),
            Charge::Known(usage) => Some(bill(Some(usage))),
            Charge::Billed(bill) => Some(bill),
        }
    }

    /// No prompt could have caused it. A status that one question can get is no proof of that, since
    /// its words may quote the prompt.
    pub fn stops_at_once(&self) -> bool {
        self.kind.stops_at_once() && !matches!(self.status, Some(200..300 | 400 | 403 | 422))
    }

    /// Whether it says why the question gets no reply.
    pub fn is_explained(&self) -> bool {
        matches!(self.kind, FailureKind::Declined | FailureKind::TooLarge)
    }

    /// How often a question must meet this, while others are answered, before it stands as the reply.
    /// The server's and the account's troubles never do, even if only one question meets them.
    pub fn rejections_needed(&self) -> Option<u32> {
        use FailureKind::*;
        match self.kind {
            _ if self.status >= Some(500) => None,
            // The model has written its reply, and gets no second go.
            _ if self.code == Some(OUTPUT_LIMIT) => Some(1),
            Declined | TooLarge => Some(2),
            // A gateway can report a passing fault as a 400.
            Rejected | Forbidden | Setting(_) => Some(3),
            _ => None,
        }
    }

    /// Whether only a prompt as long as the question can show that this is the question's own.
    pub fn needs_witness_of_its_size(&self) -> bool {
        self.rejections_needed() > Some(1) && self.kind != FailureKind::TooLarge
    }

    /// `status` is 200 for an error that came in place of a reply, or within a stream.
    pub fn of_reply(status: u16, headers: &HeaderMap, body: &str) -> Self {
        use FailureKind::{Declined, Forbidden, Passing, Rejected, Restricted};
        let error = ErrorBody::parse(body);
        let plain = PLAIN_CODES.iter().find(|(code, _)| error.has_code(code));
        let meant = match status {
            200..300 => error.status().or(plain.map(|(_, status)| *status)).unwrap_or(500),
            _ => status,
        };
        let wait = hints::retry_after(headers).or_else(|| error.retry_delay());
        let (kind, code) =
            error.telling_code().unwrap_or_else(|| error.kind(meant, wait.is_some()));
        let kind = match kind {
            Declined | Rejected | Forbidden if error.blames_the_account() => Restricted,
            kind => kind,
        };
        let kind = match (hints::text(headers, "x-should-retry"), kind) {
            _ if status < 300 => kind,
            (Some("true"), kind) if !kind.is_passing() => Passing,
            (Some("false"), FailureKind::Throttled) => FailureKind::NoCredit,
            (Some("false"), Passing) => Rejected,
            _ => kind,
        };
        let wait =
            wait.or_else(|| hints::used_up_for(headers).filter(|_| kind == FailureKind::Throttled));
        let code = code.or(plain.map(|(code, _)| *code));
        let charge = match (status, kind) {
            _ if let Some(usage) = error.usage => Charge::Known(usage),
            _ if code == Some(OUTPUT_LIMIT) => Charge::Unknown,
            // The service had no room for the call.
            (503 | 529, _) => Charge::Nothing,
            (_, Passing | Declined | Rejected | Forbidden) => Charge::After(TIME_TO_WRITE),
            _ => Charge::Nothing,
        };
        let (status, server_text) = (Some(status), error.text.into());
        Self { kind, status, code, wait, what: String::new(), server_text, charge: charge.into() }
    }
}

impl fmt::Display for CallFailure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.status {
            None => f.write_str(&self.what)?,
            Some(status @ 200..300) => write!(f, "an error within HTTP {status}")?,
            Some(status) => write!(f, "HTTP {status}")?,
        }
        self.code.map_or(Ok(()), |code| write!(f, " {code}"))
    }
}

/// Some gateways send their own words as the model's. This is only a reason to try a trivial prompt.
pub(super) fn is_account_notice(reply: &str) -> bool {
    const NOTICE_BYTES: usize = 512;
    let text = if reply.len() <= NOTICE_BYTES { reply.to_lowercase() } else { String::new() };
    // Many a puzzle has a key.
    words_of(&text).any(|word| word != "key" && ACCOUNT_WORDS.contains(&word))
        && !words_of(&text).any(|word| ["answer", "ok"].contains(&word))
}

fn words_of(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_')
}

struct ErrorBody {
    error: Value,
    /// The message, or else the whole body.
    text: String,
    /// The message and the parameter that it names, in lower case.
    words: String,
    usage: Option<Usage>,
}

/// The tokens that an error says were used, in any API's spelling.
fn usage_in(body: &Value) -> Option<Usage> {
    let usage =
        ["/usage", "/usageMetadata", "/error/usage"].iter().find_map(|at| body.pointer(at))?;
    let count = |names: &[&str]| names.iter().find_map(|name| usage[name].as_u64()).unwrap_or(0);
    let input = count(&["prompt_tokens", "input_tokens", "promptTokenCount"]);
    let output = count(&["completion_tokens", "output_tokens", "candidatesTokenCount"])
        .max(count(&["total_tokens", "totalTokenCount"]).saturating_sub(input));
    (output > 0).then_some(Usage { input, output, ..Usage::default() })
}

impl ErrorBody {
    fn parse(body: &str) -> Self {
        let body = Some(body).filter(|body| body.len() <= MOST_BYTES).unwrap_or_default();
        let mut error = serde_json::from_str(body).unwrap_or(Value::Null);
        let usage = usage_in(&error);
        // Google wraps some errors in an array, and vLLM wraps some in nothing.
        for wrapper in ["/0", "/error"] {
            error = error.pointer_mut(wrapper).map(Value::take).unwrap_or(error);
        }
        let join = |places: &[&Value]| {
            places.iter().filter_map(|place| place.as_str()).collect::<Vec<_>>().join(" ")
        };
        let message = join(&[&error, &error["message"], &error["detail"]]);
        let words = format!("{message} {}", join(&[&error["param"]])).to_lowercase();
        let text = match &error {
            Value::Null => body.to_owned(),
            Value::Object(members) if members.is_empty() => String::new(),
            _ if message.is_empty() => error.to_string(),
            // OpenRouter passes on its host's own words there.
            _ => format!("{message} {}", join(&[&error["metadata"]["raw"]])),
        };
        Self { error, text, words, usage }
    }

    fn details(&self) -> impl Iterator<Item = &Value> {
        self.error["details"].as_array().into_iter().flatten()
    }

    fn has_code(&self, code: &str) -> bool {
        let error = &self.error;
        let places =
            [&error["code"], &error["type"], &error["status"], &error["details"]["error_code"]];
        places
            .into_iter()
            .chain([&error["metadata"]["error_type"]])
            .chain(self.details().map(|detail| &detail["reason"]))
            .any(|it| it == code)
    }

    fn status(&self) -> Option<u16> {
        let code = &self.error["code"];
        let code = code.as_u64().or_else(|| code.as_str()?.parse().ok())?;
        u16::try_from(code).ok().filter(|code| (400..600).contains(code))
    }

    fn retry_delay(&self) -> Option<Duration> {
        let delay = self.details().find_map(|detail| detail["retryDelay"].as_str())?;
        hints::wait_of(delay.strip_suffix('s')?.parse().ok()?)
    }

    fn says(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.words.contains(phrase))
    }

    fn blames_the_account(&self) -> bool {
        words_of(&self.words).any(|word| ACCOUNT_WORDS.contains(&word))
            && !self.says(FLAGGED_PROMPT)
    }

    fn telling_code(&self) -> Option<(FailureKind, Option<&'static str>)> {
        CODES.iter().find_map(|(kind, codes)| {
            Some((*kind, Some(*codes.iter().find(|code| self.has_code(code))?)))
        })
    }

    fn is_daily_quota(&self) -> bool {
        let violations = self.details().filter_map(|detail| detail["violations"].as_array());
        let mut quotas = violations.flatten().filter_map(|violation| violation["quotaId"].as_str());
        quotas.any(|quota| quota.contains("PerDay")) || self.says(&["per day", "per-day"])
    }

    fn kind(&self, status: u16, told_to_wait: bool) -> (FailureKind, Option<&'static str>) {
        let metadata = &self.error["metadata"];
        let phrased = PHRASES.iter().find(|(_, phrases)| self.says(phrases)).map(|(kind, _)| *kind);
        let kind = match (status, phrased) {
            (300..=399, _) => FailureKind::Redirect,
            (408 | 409 | 425 | 499.., _) => FailureKind::Passing,
            (401, _) if self.says(&["missing scopes"]) => FailureKind::Forbidden,
            (401, _) => FailureKind::BadKey,
            (402, _)
                if told_to_wait || metadata["limit_source"] == "openrouter_in_flight_budget" =>
            {
                FailureKind::Throttled
            }
            (402, _) => FailureKind::NoCredit,
            (429, _) if self.says(&["prepayment credits"]) => FailureKind::NoCredit,
            (429, _) if self.is_daily_quota() => FailureKind::DailyQuota,
            (429, _) if self.words.starts_with("request too large") => FailureKind::OverTokenRate,
            (429, _) => FailureKind::Throttled,
            (413, _) if self.has_code("rate_limit_exceeded") || self.says(&["per minute"]) => {
                FailureKind::OverTokenRate
            }
            (400, _) if self.says(&["output limit was reached"]) => {
                return (FailureKind::Declined, Some(OUTPUT_LIMIT));
            }
            (403, _) if metadata["reasons"].is_array() || self.says(FLAGGED_PROMPT) => {
                return (FailureKind::Declined, Some("moderation"));
            }
            (_, Some(FailureKind::Declined)) => {
                return (FailureKind::Declined, Some("content_filter"));
            }
            (_, Some(kind)) => kind,
            (403 | 407 | 451, _) => FailureKind::Forbidden,
            (404 | 405 | 410, _) => FailureKind::NoRoute,
            (413, _) => FailureKind::TooLarge,
            _ => match SETTINGS.iter().find(|(names, _)| self.says(names)) {
                Some((_, setting)) => FailureKind::Setting(*setting),
                None => FailureKind::Rejected,
            },
        };
        (kind, None)
    }
}

#[cfg(test)]
mod tests;
