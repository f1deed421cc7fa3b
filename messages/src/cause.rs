//! Why a model waits or stops. Each cause says what to do, and none holds a key or an address.

use std::time::Duration;

use humantime::format_duration;
use serde::{Deserialize, Serialize};

use crate::ids::QuestionId;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Role {
    Worker,
    Grader,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, thiserror::Error)]
pub enum StopCause {
    #[error(transparent)]
    Provider(#[from] ProviderFault),
    #[error(transparent)]
    WorkerLacks(#[from] WorkerLack),
    #[error("the deadline has passed")]
    Deadline,
    #[error(
        "another reply could pass the budget of {budget}, of which {spent:.4} is spent: raise --budget"
    )]
    Budget { budget: f64, spent: f64 },
    #[error("question {question} has had {tries} tries and no reply{}. To try it more often, raise --tries", last.as_ref().map_or(String::new(), |last| format!("; on the last, {last}")))]
    OutOfTries { question: QuestionId, tries: u32, last: Option<ProviderFault> },
    #[error(
        "the last call for question {question} ended with its process, and it has had {tries} tries. If that process ran out of memory, give it more. To try again, raise --tries"
    )]
    KeepsGettingLost { question: QuestionId, tries: u32 },
    #[error(
        "workers have ended {occasions} times with its calls in flight, and lost {calls} of them. If they ran out of memory, give them more or lower --concurrency"
    )]
    WorkersKeepEnding { occasions: u32, calls: u32 },
    #[error("{0} questions have not been asked yet")]
    NotAsked(u32),
    #[error(
        "an earlier command gave up {count} questions, the first being {first}: pass --allow-errors to seal them as errors, or delete their raw files to have them asked"
    )]
    GivenUpEarlier { count: u32, first: QuestionId },
    #[error("{after}, with {} still in flight, which the provider may bill", match calls { 0 => "a silent worker's calls".into(), 1 => "1 call".into(), _ => format!("{calls} calls") })]
    CallsInFlight { calls: u32, after: Box<StopCause> },
    #[error("an earlier run's calls have not ended")]
    EarlierCalls,
    #[error(
        "the sitting began with its own address for {provider}: give --endpoint or the plan again"
    )]
    AddressNotGiven { provider: String },
    #[error("the epoch has ended")]
    EpochEnded,
    #[error("{0}")]
    Binder(String),
    /// It cannot say whether a question that is to be given up has a reply.
    #[error("{0}")]
    Proctor(String),

    #[error("no {0} is taking the tasks: start `exam {0}` with the same --queue and --store")]
    Unattended(Role),
    #[error("a {role} lacks the marking rules {marking}, and takes no tasks: upgrade it")]
    UnknownRules { role: Role, marking: String },
    #[error(
        "a {role} cannot find {missing}, and takes no tasks: give it the same --store as the run"
    )]
    OtherStore { role: Role, missing: String },
    #[error("{problem}. Mend that within {}, and no reply is lost", format_duration(*patience))]
    StoreFailing { problem: String, patience: Duration },
    /// A role cannot read or write the sitting's files.
    #[error("{problem}")]
    Store { role: Role, problem: String },
    #[error("{} went to the dead-letter queue: {role}s took it too often without finishing it. See their logs", question.map_or("the check".into(), |id| format!("question {id}")))]
    DeadLetter { role: Role, question: Option<QuestionId> },
    #[error("question {question} cannot be marked: {problem}")]
    Unmarkable { question: QuestionId, problem: String },
    #[error("marking question {0} met a fault in exam itself: please report it. The reply is kept")]
    MarkerPanicked(QuestionId),
    #[error("the reply to question {0} was torn: have it asked again, or delete its raw file")]
    Torn(QuestionId),
    #[error("a grader cannot read the stored replies: check its --store")]
    RepliesUnreadable,
}

impl StopCause {
    /// With the server's own words, which `Display` leaves out so that they are never stored.
    pub fn for_terminal(&self) -> String {
        match self.fault().and_then(|fault| fault.server_text.as_ref()) {
            Some(text) => format!("{self}\n  The server said: {text}"),
            None => self.to_string(),
        }
    }

    fn fault(&self) -> Option<&ProviderFault> {
        match self {
            Self::Provider(fault) => Some(fault),
            Self::OutOfTries { last, .. } => last.as_ref(),
            Self::CallsInFlight { after, .. } => after.fault(),
            _ => None,
        }
    }
}

/// What a worker's settings lack for a model.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum WorkerLack {
    #[error(
        "the worker's settings have no endpoint {0}: give it an [endpoints.{0}] table with `exam worker --endpoints FILE`"
    )]
    Endpoint(String),
    #[error("there is no key for {provider}: set {variable}{}", if *is_default { ", or give a server that needs no key with --endpoint URL" } else { "" })]
    Key { provider: String, variable: String, is_default: bool },
    #[error("there is no address for {provider}: set {variable}, or correct it")]
    Address { provider: String, variable: String },
    #[error("there is no value for the header {header} of {provider}: set {variable}")]
    Header { provider: String, header: String, variable: String },
    #[error("{origin} {problem}")]
    ValidAddress { origin: String, problem: String },
    #[error("{origin} holds a character that no header may have: copy it again")]
    ValidHeader { origin: String },
    #[error("{0}")]
    ValidModel(String),
    #[error("cannot set up HTTP: {0}")]
    Http(String),
    #[error(
        "the sitting has a proctor, and the worker knows of none: give it --proctor URL and EXAM_PROCTOR_TOKEN"
    )]
    Proctor,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{advice}")]
pub struct ProviderFault {
    pub kind: FailureKind,
    pub status: Option<u16>,
    /// It names the worker's own variables, so only the worker can word it.
    pub advice: String,
    /// One printable line with no secret. It can name the account, so it is only ever shown.
    pub server_text: Option<String>,
}

/// What a failed call means.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum FailureKind {
    // Worth another try.
    Passing,
    Unreachable,
    Throttled,
    // The fault of one question or of all: other calls have to tell which.
    /// With a code that says why this question gets no reply, such as a filter's.
    Declined,
    Rejected,
    TooLarge,
    Forbidden,
    Setting(Setting),
    NoModel,
    NoRoute,
    OverTokenRate,
    Restricted,
    // The model cannot go on.
    BadKey,
    /// The command or the file that should give a token gives none.
    NoToken,
    NoCredit,
    DailyQuota,
    Redirect,
    Untrusted,
    /// The proctor will not make the call.
    Barred,
}

impl FailureKind {
    pub fn is_passing(self) -> bool {
        matches!(self, Self::Passing | Self::Unreachable | Self::Throttled)
    }

    /// No prompt could have caused it.
    pub fn stops_at_once(self) -> bool {
        use FailureKind::*;
        matches!(self, BadKey | NoToken | NoCredit | DailyQuota | Redirect | Untrusted | Barred)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Setting {
    Temperature,
    TopP,
    Effort,
    Thinking,
    MaxTokens,
    Seed,
    #[strum(to_string = "stream setting")]
    Stream,
}
