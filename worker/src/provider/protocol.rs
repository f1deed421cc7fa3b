//! What an operator and a proctor say to each other. Each message is posted as JSON to its route,
//! and the answer is one line of JSON. The body of a model's reply follows that line as it is.

use std::time::Duration;

use exam_format::private::{Tally, TallySalts};
use exam_format::{Closing, Digest, Model, ProctorTerms, Receipt, Reply, Usage, limits};
use exam_messages::{CheckReport, ProviderFault};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub use super::failure::RelayedFailure;
use super::hints::Allowance;

pub trait Message: Serialize + DeserializeOwned {
    const ROUTE: &'static str;
    const MOST_BYTES: usize = limits::SMALL_FILE_BYTES;
    type Answer: Serialize + DeserializeOwned;
}

/// Before A: what must a request for this panel name?
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Terms {
    pub panel: Vec<Model>,
}

impl Message for Terms {
    const ROUTE: &'static str = "v1/terms";
    const MOST_BYTES: usize = limits::REQUEST_BYTES;
    type Answer = ProctorTerms;
}

/// The check before A. It has no prompt, and no text of a reply comes back.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Check {
    pub marking: String,
    pub model: Model,
    pub may_lower_limit: bool,
    pub patience: Duration,
}

impl Message for Check {
    const ROUTE: &'static str = "v1/check";
    type Answer = Result<(CheckReport, Option<RelayedFailure>), ProviderFault>;
}

/// The text of three files.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Open {
    pub request: String,
    pub bank: String,
    pub proof: String,
}

impl Message for Open {
    const ROUTE: &'static str = "v1/open";
    // Quoting at most doubles JSON.
    const MOST_BYTES: usize =
        2 * (limits::REQUEST_BYTES + limits::BANK_BYTES + limits::SMALL_FILE_BYTES);
    type Answer = ();
}

/// One model of one sitting.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Seat {
    /// The request's digest.
    pub sitting: Digest,
    pub label: String,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Ask {
    pub seat: Seat,
    pub id: u32,
    /// Without one, this only collects a reply that is stored or on its way.
    pub prompt: Option<String>,
}

impl Message for Ask {
    const ROUTE: &'static str = "v1/ask";
    // JSON spends six bytes on a control character.
    const MOST_BYTES: usize = 7 * limits::PROMPT_BYTES;
    type Answer = Outcome;
}

/// Does the model answer the proctor's own trivial prompt, padded to so many bytes?
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Trial {
    pub seat: Seat,
    pub bytes: usize,
}

impl Message for Trial {
    const ROUTE: &'static str = "v1/trial";
    type Answer = Result<(Usage, Allowance), RelayedFailure>;
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Close {
    pub seat: Seat,
}

impl Message for Close {
    const ROUTE: &'static str = "v1/close";
    type Answer = Closing;
}

/// Closes a model's sitting of a private set, with the questions that its answers are to be found for.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Stems {
    pub seat: Seat,
    /// The text of `bank.json` and of A.
    pub bank: String,
    pub proof: String,
    pub leaves_hex: String,
    /// A list in JSON, with each asked row's stem and its salt. It holds no key.
    pub stems: String,
}

impl Message for Stems {
    const ROUTE: &'static str = "v1/tally";
    // The leaves and the rows are both in the archive, and hex or quoting at most doubles them.
    const MOST_BYTES: usize = 2 * limits::GENERATOR_BYTES - limits::SMALL_FILE_BYTES;
    type Answer = (Tally, TallySalts);
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Outcome {
    /// With no `reply`, it is the body that follows.
    Answered {
        receipt: Receipt,
        reply: Option<Reply>,
        usage: Usage,
        allowance: Allowance,
    },
    Failed(RelayedFailure),
    /// There was nothing to collect, and so many calls for the question have been lost.
    Unanswered {
        lost: u32,
    },
}
