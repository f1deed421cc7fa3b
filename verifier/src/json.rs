//! A verification as the object that `--json` prints and `verdict.json` holds.

use exam_format::{BankEntry, BinderKind, Digest, Freshness, Model, Outcomes, Price, Run, Usage};
use serde::Serialize;

use crate::{Accepted, AcceptedClaim, Disagreed, FolderCheck, Marked, Moment, Verification};

const VERSION: &str = "exam.verdict/1";

/// Every object has these members, so that a script need not ask whether one is there.
#[derive(Serialize, Default)]
#[serde(rename_all = "camelCase")]
struct VerdictJson<'a> {
    version: &'static str,
    folder: &'a str,
    verdict: &'static str,
    reason: Option<&'a str>,
    disagreed: Option<Disagreed>,
    score: Option<ScoreJson>,
    outcomes: Option<Outcomes>,
    binder: Option<BinderKind>,
    self_attested: Option<bool>,
    freshness: Option<Freshness>,
    #[serde(flatten)]
    accepted: Option<AcceptedMembers<'a>>,
    checks: &'a [FolderCheck],
}

#[derive(Serialize)]
struct ScoreJson {
    correct: u32,
    k: u32,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct AcceptedMembers<'a> {
    model: &'a Model,
    control: bool,
    reported_versions: &'a [String],
    sitting_id: &'a str,
    panel_size: usize,
    request_digest_b64: Digest,
    bank_digest_b64: Digest,
    paper_digest_b64: Digest,
    sheet_digest_b64: Digest,
    marking: &'a str,
    families: &'a [BankEntry],
    a: &'a Moment,
    b: &'a Moment,
    usage: Usage,
    price: Option<Price>,
    run: &'a Run,
    claim: &'a AcceptedClaim,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    questions: &'a [Marked],
}

impl Verification {
    pub fn to_json<'a>(&'a self, folder: &'a str) -> impl Serialize + 'a {
        let accepted = self.accepted();
        VerdictJson {
            version: VERSION,
            folder,
            verdict: self.verdict().into_str(),
            reason: self.reason(),
            disagreed: self.disagreed(),
            score: accepted.map(|it| ScoreJson { correct: it.outcomes().correct, k: it.k() }),
            outcomes: accepted.map(|it| it.outcomes()),
            binder: self.binder,
            self_attested: self.binder.map(|binder| binder == BinderKind::Local),
            freshness: accepted.map(|it| it.freshness()),
            accepted: accepted.map(members),
            checks: &self.checks,
        }
    }
}

/// The object for a folder that could not be verified. Its `verdict` is `error`.
pub fn error_to_json<'a>(folder: &'a str, cause: &'a str) -> impl Serialize + 'a {
    let (verdict, reason) = ("error", Some(cause));
    VerdictJson { version: VERSION, folder, verdict, reason, ..VerdictJson::default() }
}

fn members(accepted: &Accepted) -> AcceptedMembers<'_> {
    AcceptedMembers {
        model: accepted.model(),
        control: accepted.model().is_control(),
        reported_versions: accepted.reported_versions(),
        sitting_id: &accepted.request().sitting_id,
        panel_size: accepted.request().panel.len(),
        request_digest_b64: accepted.request_digest(),
        bank_digest_b64: accepted.request().bank_digest,
        paper_digest_b64: accepted.paper_digest(),
        sheet_digest_b64: accepted.sheet_digest(),
        marking: &accepted.request().marking,
        families: accepted.families(),
        a: accepted.a(),
        b: accepted.b(),
        usage: accepted.usage(),
        price: accepted.price(),
        run: accepted.run(),
        claim: accepted.claim(),
        questions: accepted.questions(),
    }
}
