//! What an accepted folder shows.

use std::sync::Arc;

use exam_format::{
    BankEntry, BinderKind, Digest, Freshness, Model, Outcome, Outcomes, Price, Request, Run, Usage,
};
use exam_proof::Binding;
use exam_stats::Marks;
use serde::{Deserialize, Serialize};

use crate::checklist::Passed;
use crate::claim::Grounds;
use crate::extras::Extras;
use crate::grade::Grade;
use crate::original::{GradedOriginal, OriginalForm};
use crate::outline::{Outline, reported_name};
use crate::paper::KnownPaper;
use crate::recorded::as_json;
use crate::request::RequestEvidence;
use crate::sheet::SheetEvidence;
use crate::{AcceptedClaim, Marked, Origin, Proctored, Refusals};

/// Only verifying a folder gives one, now or on record, and nothing can change it afterwards.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Accepted {
    /// This and the outline are recorded once for a sitting, and put back by [`Self::within`].
    #[serde(skip)]
    request: Option<Arc<Request>>,
    request_digest: Digest,
    paper_digest: Digest,
    sheet_digest: Digest,
    families: Vec<BankEntry>,
    #[serde(skip)]
    outline: Arc<Outline>,
    #[serde(with = "as_json")]
    model: Model,
    nonce: Digest,
    a: Moment,
    b: Moment,
    freshness: Freshness,
    claim: AcceptedClaim,
    k: u32,
    #[serde(with = "as_json")]
    price: Option<Price>,
    grade: Grade,
    #[serde(with = "as_json")]
    run: Option<Run>,
}

impl Accepted {
    pub(crate) fn from_steps(
        opening: RequestEvidence,
        paper: Passed<KnownPaper>,
        closing: SheetEvidence,
        graded: Passed<(Grade, Run)>,
        extras: Extras,
    ) -> Passed<Self> {
        let ((request, request_digest), a, bank) = (opening.request?, opening.a?, opening.bank?);
        let paper = paper?;
        let (freshness, freshness_reason) = paper.freshness.clone()?;
        let ((sheet, sheet_digest), b, model) = (closing.sheet?, closing.b?, closing.model?);
        let (mut grade, run) = graded?;
        grade
            .questions
            .iter_mut()
            .zip(sheet.answers)
            .for_each(|(it, sealed)| it.answer = sealed.answer);
        let drawn = paper.drawn().expect("a paper whose freshness is known was drawn");
        let reported = |entry: &BankEntry| BankEntry {
            id: reported_name(entry, &request.marking).to_owned(),
            ..entry.clone()
        };
        let outline = Outline::of(drawn, &request.marking);
        let grounds = Grounds {
            request: &request,
            model: &model,
            a: &a,
            b: &b,
            extras: &extras,
            freshness,
            freshness_reason: freshness_reason.as_deref(),
            grade: &grade,
            outline: &outline,
            is_private: bank.doc().private.is_some(),
            has_scripts: bank.scripts().next().is_some(),
        };
        Ok(Self {
            claim: grounds.claim(),
            families: bank.doc().families.iter().map(reported).collect(),
            outline: outline.into(),
            request: Some(request),
            request_digest,
            paper_digest: paper.digest?,
            sheet_digest,
            model,
            nonce: a.nonce,
            a: a.into(),
            b: b.into(),
            freshness,
            k: paper.k,
            price: extras.price,
            grade,
            run: Some(run),
        })
    }

    pub(crate) fn within(self, request: Arc<Request>, outline: Arc<Outline>) -> Self {
        Self { request: Some(request), outline, ..self }
    }

    pub(crate) fn withhold_rows(&mut self) {
        self.grade.questions = Vec::new();
        Arc::make_mut(&mut self.outline).withhold();
    }

    pub(crate) fn from_original(it: GradedOriginal) -> Self {
        Self {
            model: it.request.panel[0].clone(),
            request: Some(it.request.into()),
            request_digest: it.a.digest,
            paper_digest: it.paper_digest,
            sheet_digest: it.b.digest,
            families: it.families,
            k: it.outline.k(),
            outline: it.outline.into(),
            nonce: it.a.nonce,
            a: it.a.into(),
            b: it.b.into(),
            freshness: it.freshness,
            claim: it.claim,
            price: None,
            grade: it.grade,
            run: None,
        }
    }

    /// Present if the original tool made the folder. [`Self::request`] then only describes it: the
    /// model and the rules were never bound.
    pub fn original(&self) -> Option<OriginalForm> {
        self.outline.original
    }

    pub fn request(&self) -> &Request {
        self.request.as_ref().expect("a recalled folder is given its sitting")
    }

    pub fn request_digest(&self) -> Digest {
        self.request_digest
    }

    pub fn paper_digest(&self) -> Digest {
        self.paper_digest
    }

    pub fn sheet_digest(&self) -> Digest {
        self.sheet_digest
    }

    /// An entry for each family and level, under the name that results give the family.
    pub fn families(&self) -> &[BankEntry] {
        &self.families
    }

    pub fn outline(&self) -> &Outline {
        &self.outline
    }

    /// In the paper's order.
    pub fn each_outcome(&self) -> &[Outcome] {
        &self.grade.each_outcome
    }

    pub fn marks(&self) -> Marks {
        self.outline.marks(self.each_outcome())
    }

    /// `None` if the paper has no benign prompt.
    pub fn refusals(&self) -> Option<Refusals<'_>> {
        self.outline.refusals(self.each_outcome())
    }

    pub fn model(&self) -> &Model {
        &self.model
    }

    /// Every model version that the replies name, in order of first appearance.
    pub fn reported_versions(&self) -> &[String] {
        &self.grade.reported_versions
    }

    pub fn nonce(&self) -> Digest {
        self.nonce
    }

    pub fn a(&self) -> &Moment {
        &self.a
    }

    pub fn b(&self) -> &Moment {
        &self.b
    }

    pub fn is_self_attested(&self) -> bool {
        self.request().binder.kind() == BinderKind::Local
    }

    /// What the folder's proctor has signed, even one with an operator's own key.
    pub fn proctored(&self) -> Option<&Proctored> {
        self.grade.proctored.as_ref()
    }

    pub fn origin(&self) -> Origin {
        Origin::of(self.proctored())
    }

    pub fn freshness(&self) -> Freshness {
        self.freshness
    }

    pub fn claim(&self) -> &AcceptedClaim {
        &self.claim
    }

    pub fn k(&self) -> u32 {
        self.k
    }

    pub fn outcomes(&self) -> Outcomes {
        self.grade.outcomes
    }

    pub fn usage(&self) -> Usage {
        self.grade.usage
    }

    /// Whether some reply that was neither an error nor a refusal does not say what it used.
    pub fn lacks_some_usage(&self) -> bool {
        self.grade.lacks_some_usage
    }

    /// The median and the 95th percentile, over the questions that have a reply.
    pub fn latency_ms(&self) -> Option<[u32; 2]> {
        self.grade.latency_ms
    }

    pub fn price(&self) -> Option<Price> {
        self.price
    }

    /// The original tool's folders have none.
    pub fn run(&self) -> Option<&Run> {
        self.run.as_ref()
    }

    /// Empty unless questions were asked for.
    pub fn questions(&self) -> &[Marked] {
        &self.grade.questions
    }

    pub fn headline(&self) -> &'static str {
        if self.is_self_attested() { "ACCEPT (self-attested)" } else { "ACCEPT" }
    }

    /// With the local binder, a stranger has only the operator's word for the nonce.
    pub fn freshness_name(&self) -> &'static str {
        match self.freshness {
            Freshness::Proven if self.is_self_attested() => "proven only on the operator's word",
            freshness => freshness.into_str(),
        }
    }

    /// `provider/id`, and a control says that it is one.
    pub fn model_name(&self) -> String {
        model_name(&self.model)
    }
}

pub(crate) fn model_name(model: &Model) -> String {
    let control = if model.is_control() { " (a control, not a model)" } else { "" };
    format!("{}/{}{control}", model.provider, model.id)
}

impl From<Binding> for Moment {
    fn from(it: Binding) -> Self {
        Self { proof_hash: it.proof_hash, time_ms: it.time_ms, facts: it.facts }
    }
}

/// A or B.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Moment {
    pub proof_hash: Digest,
    /// Milliseconds since 1970. With the local binder it is the operator's word.
    pub time_ms: i64,
    /// What a reader wants to know of this proof, as names and values.
    pub facts: Vec<(String, String)>,
}
