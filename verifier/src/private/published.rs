//! What an accepted public folder of a private set shows.

use std::sync::Arc;

use exam_format::private::SetTerms;
use exam_format::{BinderKind, Digest, Model, Outcomes, Request};
use serde::Serialize;

use crate::{AcceptedClaim, Moment, Origin, Proctored, Texts};

/// Only verifying a folder gives one. It is no [`crate::Accepted`], since it has no mark for each
/// question, and its score may be only a bound.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Published {
    pub request: Arc<Request>,
    pub request_digest: Digest,
    pub sheet_digest: Digest,
    pub model: Model,
    pub a: Moment,
    pub b: Moment,
    pub set: SetTerms,
    pub k: u32,
    pub samples: u32,
    /// What is proved: the exact count, or its lower bound at 95%.
    pub correct: u32,
    /// The owner's word.
    pub claimed: Outcomes,
    pub sample: Option<Sampled>,
    /// Present just when the score is exact.
    pub proctored: Option<Proctored>,
    pub claim: AcceptedClaim,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Sampled {
    /// N's.
    pub nonce: Digest,
    pub opened: Vec<OpenedQuestion>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct OpenedQuestion {
    pub id: u32,
    /// Its row's place in the set, from 0.
    pub index: u32,
    pub row_id: Option<String>,
    pub group: Option<String>,
    /// Only if texts were asked for. A page gets only the first questions'.
    #[serde(skip)]
    pub texts: Option<Texts>,
}

impl Published {
    pub fn is_exact(&self) -> bool {
        self.proctored.is_some()
    }

    pub fn is_self_attested(&self) -> bool {
        self.request.binder.kind() == BinderKind::Local
    }

    pub fn origin(&self) -> Origin {
        Origin::of(self.proctored.as_ref())
    }

    pub fn opened(&self) -> &[OpenedQuestion] {
        self.sample.as_ref().map_or(&[], |sample| &sample.opened)
    }

    /// `15/20`, or `at least 12/20`.
    pub fn score_text(&self) -> String {
        let bound = if self.is_exact() { "" } else { "at least " };
        format!("{bound}{}/{}", self.correct, self.k)
    }

    /// The model and its score, with all that must stand beside it.
    pub fn summary(&self) -> String {
        let (claimed, k, opened) = (self.claimed.correct, self.k, self.opened().len());
        let grounds = match self.is_exact() {
            true => "proved in zero knowledge".into(),
            false => format!("at 95% confidence; claimed {claimed}/{k}"),
        };
        let (model, score) = (crate::accepted::model_name(&self.model), self.score_text());
        format!(
            "{model} scored {score} on a private set ({grounds}; {opened} opened); freshness: none"
        )
    }
}
