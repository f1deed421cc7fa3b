//! What verifying a folder found, as data.

use exam_format::{
    BankEntry, BinderKind, Digest, Freshness, Model, Outcome, Outcomes, Price, Run, Usage,
};
use serde::Serialize;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "SCREAMING-KEBAB-CASE")]
pub enum Verdict {
    Accept,
    Reject,
    NoEvidence,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Self::Accept => "ACCEPT",
            Self::Reject => "REJECT",
            Self::NoEvidence => "NO-EVIDENCE",
        }
    }

    pub fn exit_code(self) -> u8 {
        match self {
            Self::Accept => 0,
            Self::Reject => 1,
            Self::NoEvidence => 2,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Disagreed {
    Bank,
    Paper,
    Answers,
    Order,
}

impl Disagreed {
    pub fn name(self) -> &'static str {
        match self {
            Self::Bank => "bank",
            Self::Paper => "paper",
            Self::Answers => "answers",
            Self::Order => "order",
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Verification {
    pub verdict: Verdict,
    /// Why the folder is not accepted.
    pub reason: Option<String>,
    pub disagreed: Option<Disagreed>,
    pub checks: Vec<FolderCheck>,
    pub binder: Option<BinderKind>,
    /// Present exactly when the verdict is ACCEPT, so that no other folder can show a score.
    pub accepted: Option<Accepted>,
    /// Absent if the request is unreadable, or if A does not bind it.
    pub identity: Option<FolderIdentity>,
}

impl Verification {
    /// The verdict, with what must never be left off it.
    pub fn headline(&self) -> &'static str {
        self.accepted.as_ref().map_or(self.verdict.name(), Accepted::headline)
    }
}

/// Which sitting a folder belongs to, whatever its verdict, for comparing folders with each other.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FolderIdentity {
    pub request_digest: Digest,
    /// The labels of the whole panel.
    pub panel: Vec<String>,
    pub sheet: Option<SheetIdentity>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SheetIdentity {
    pub label: String,
    pub a_proof_hash: Digest,
    pub digest: Digest,
    /// Whether a trusted B binds this sheet. `None` if B was not looked at.
    pub bound: Option<bool>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct FolderCheck {
    /// 1 is A, 2 the paper, 3 is B, 4 the grade.
    pub step: u8,
    pub name: String,
    pub state: CheckState,
    pub detail: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "SCREAMING-KEBAB-CASE")]
pub enum CheckState {
    Pass,
    Fail,
    NoEvidence,
    /// An extra that supports no claim and leaves the verdict alone.
    Unchecked,
}

impl CheckState {
    pub fn name(self) -> &'static str {
        match self {
            Self::Pass => "PASS",
            Self::Fail => "FAIL",
            Self::NoEvidence => "NO-EVIDENCE",
            Self::Unchecked => "UNCHECKED",
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Accepted {
    pub sitting_id: String,
    pub request_digest: Digest,
    pub bank_digest: Digest,
    pub paper_digest: Digest,
    pub sheet_digest: Digest,
    pub marking: String,
    pub families: Vec<BankEntry>,
    pub model: Model,
    /// The labels of the whole panel.
    pub panel: Vec<String>,
    /// Every model version that the replies name, in order of first appearance.
    pub reported_versions: Vec<String>,
    pub a: Moment,
    pub b: Moment,
    pub self_attested: bool,
    pub freshness: Freshness,
    pub claim: AcceptedClaim,
    pub k: u32,
    pub outcomes: Outcomes,
    pub usage: Usage,
    pub price: Option<Price>,
    pub run: Run,
    /// Empty unless questions were asked for.
    pub questions: Vec<Marked>,
}

impl Accepted {
    pub fn headline(&self) -> &'static str {
        if self.self_attested { "ACCEPT (self-attested)" } else { "ACCEPT" }
    }

    /// With the local binder, a stranger has only the operator's word for the nonce.
    pub fn freshness_name(&self) -> &'static str {
        match self.freshness {
            Freshness::Proven if self.self_attested => "proven only on the operator's word",
            freshness => freshness.into_str(),
        }
    }

    /// `provider/id`, and a control says that it is one.
    pub fn model_name(&self) -> String {
        let Model { provider, id, .. } = &self.model;
        let control = if self.model.is_control() { " (a control, not a model)" } else { "" };
        format!("{provider}/{id}{control}")
    }
}

/// A or B.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Moment {
    pub proof_hash: Digest,
    /// Milliseconds since 1970. With the local binder it is the operator's word.
    pub time_ms: i64,
    /// What a reader wants to know of this proof, as names and values.
    pub facts: Vec<(String, String)>,
}

/// What ACCEPT says, worded for the binder and the bank.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct AcceptedClaim {
    /// The freshness sentence.
    pub sentence: String,
    pub trusts: String,
    pub proves: Vec<String>,
    pub does_not_prove: Vec<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Marked {
    pub id: u32,
    pub family: String,
    pub outcome: Outcome,
    pub answer: String,
    pub usage: Usage,
    pub latency_ms: u32,
    /// Absent unless texts were asked for.
    pub texts: Option<Texts>,
}

/// What a page shows of a question. A long reply keeps its two ends.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Texts {
    /// Shared by the folders of one sitting.
    pub prompt: std::sync::Arc<str>,
    pub expected: std::sync::Arc<str>,
    pub reply: String,
    /// Why a function failed, or why there is no answer.
    pub note: Option<String>,
}
