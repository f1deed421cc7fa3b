//! A verification as the object that `--json` prints and `verdict.json` holds.

use exam_format::{BankEntry, BinderKind, Digest, Freshness, Model, Outcomes, Price, Run, Usage};
use exam_stats::{Marks, Reach, wilson};
use serde::Serialize;

use crate::private::PublishedMembers;
use crate::{
    Accepted, AcceptedClaim, Disagreed, FolderCheck, Marked, Moment, Origin, OriginalForm,
    Proctored, REFUSAL_KAPPA, Refusals, Verification,
};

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
    origin: Option<Origin>,
    #[serde(flatten)]
    accepted: Option<AcceptedMembers<'a>>,
    #[serde(flatten)]
    published: Option<PublishedMembers<'a>>,
    checks: &'a [FolderCheck],
}

#[derive(Serialize)]
struct ScoreJson {
    correct: u32,
    k: u32,
}

/// What stands beside a score.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Statistics {
    distinct: u32,
    interval: Interval,
    pass_at_n: Option<f64>,
    reach: Option<Reach>,
}

#[derive(Serialize)]
struct Interval {
    low: f64,
    high: f64,
}

#[derive(Serialize)]
struct RefusalsJson {
    /// Null, with the interval, if there was no reply to judge.
    rate: Option<f64>,
    interval: Option<Interval>,
    groups: u32,
    suspect: bool,
    kappa: f64,
}

/// The results on one level, family or group.
#[derive(Serialize)]
struct PartJson<'a> {
    #[serde(flatten)]
    name: PartName<'a>,
    score: ScoreJson,
    outcomes: Outcomes,
    #[serde(flatten)]
    statistics: Statistics,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum PartName<'a> {
    Level(u8),
    Family(&'a str),
    Group(&'a str),
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct AcceptedMembers<'a> {
    samples: u32,
    examples: u32,
    #[serde(flatten)]
    statistics: Statistics,
    by_level: Vec<PartJson<'a>>,
    by_family: Vec<PartJson<'a>>,
    by_group: Vec<PartJson<'a>>,
    refusals: Option<RefusalsJson>,
    model: &'a Model,
    control: bool,
    proctor: Option<&'a Proctored>,
    reported_versions: &'a [String],
    sitting_id: &'a str,
    panel_size: usize,
    request_digest_b64: Digest,
    bank_digest_b64: Digest,
    paper_digest_b64: Digest,
    sheet_digest_b64: Digest,
    marking: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    original: Option<OriginalForm>,
    families: &'a [BankEntry],
    a: &'a Moment,
    b: &'a Moment,
    usage: Usage,
    price: Option<Price>,
    run: Option<&'a Run>,
    claim: &'a AcceptedClaim,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    questions: &'a [Marked],
}

impl Verification {
    pub fn to_json<'a>(&'a self, folder: &'a str) -> impl Serialize + 'a {
        let (accepted, published) = (self.accepted(), self.published());
        let proved = published.map(|it| ScoreJson { correct: it.correct, k: it.k });
        VerdictJson {
            version: VERSION,
            folder,
            verdict: self.verdict().into_str(),
            reason: self.reason(),
            disagreed: self.disagreed(),
            score: accepted
                .map(|it| ScoreJson { correct: it.outcomes().correct, k: it.k() })
                .or(proved),
            outcomes: accepted.map(|it| it.outcomes()),
            binder: self.binder,
            self_attested: self.binder.map(|binder| binder == BinderKind::Local),
            freshness: accepted.map(|it| it.freshness()).or(published.map(|_| Freshness::None)),
            origin: accepted.map(|it| it.origin()).or(published.map(|it| it.origin())),
            accepted: accepted.map(members),
            published: published.map(Into::into),
            checks: &self.checks,
        }
    }
}

/// The object for a folder that could not be verified. Its `verdict` is `error`.
pub fn error_to_json<'a>(folder: &'a str, cause: &'a str) -> impl Serialize + 'a {
    let (verdict, reason) = ("error", Some(cause));
    VerdictJson { version: VERSION, folder, verdict, reason, ..VerdictJson::default() }
}

/// The last digits of a function's value may differ from machine to machine.
fn rounded(share: f64) -> f64 {
    (share * 1e6).round() / 1e6
}

fn refusals(refusals: Refusals) -> RefusalsJson {
    let rate = Some(refusals.rate()).filter(|rate| rate.of > 0.0);
    let interval = |(low, high)| Interval { low: rounded(low), high: rounded(high) };
    RefusalsJson {
        rate: rate.map(|rate| rounded(rate.rate())),
        interval: rate.map(wilson).map(interval),
        groups: rate.map_or(0, |rate| rate.of as u32),
        suspect: refusals.is_suspect(),
        kappa: REFUSAL_KAPPA,
    }
}

fn statistics(marks: &Marks) -> Statistics {
    let score = marks.score();
    let (low, high) = score.interval();
    Statistics {
        distinct: score.distinct,
        interval: Interval { low: rounded(low), high: rounded(high) },
        pass_at_n: score.pass_at.map(|(_, share)| rounded(share)),
        reach: marks.reach(),
    }
}

fn parts<'a, K>(
    parts: impl IntoIterator<Item = (K, Marks)>,
    name: fn(K) -> PartName<'a>,
) -> Vec<PartJson<'a>> {
    let part = |(key, marks): (K, Marks)| {
        let outcomes = marks.score().outcomes;
        let score = ScoreJson { correct: outcomes.correct, k: outcomes.total() as u32 };
        PartJson { name: name(key), score, outcomes, statistics: statistics(&marks) }
    };
    parts.into_iter().map(part).collect()
}

fn members(accepted: &Accepted) -> AcceptedMembers<'_> {
    let (outline, marks) = (accepted.outline(), accepted.marks());
    AcceptedMembers {
        samples: outline.samples,
        examples: outline.examples,
        statistics: statistics(&marks),
        by_level: parts(marks.by_level(), PartName::Level),
        by_family: parts(outline.by_family(&marks), PartName::Family),
        by_group: parts(outline.by_group(&marks), PartName::Group),
        refusals: accepted.refusals().map(refusals),
        model: accepted.model(),
        control: accepted.model().is_control(),
        proctor: accepted.proctored(),
        reported_versions: accepted.reported_versions(),
        sitting_id: &accepted.request().sitting_id,
        panel_size: accepted.request().panel.len(),
        request_digest_b64: accepted.request_digest(),
        bank_digest_b64: accepted.request().bank_digest,
        paper_digest_b64: accepted.paper_digest(),
        sheet_digest_b64: accepted.sheet_digest(),
        marking: &accepted.request().marking,
        original: accepted.original(),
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
