//! What the verdict of a public folder has in place of a whole folder's members.

use exam_format::private::SetTerms;
use exam_format::{Digest, Model, Outcomes};
use serde::Serialize;

use super::{OpenedQuestion, Published};
use crate::{AcceptedClaim, Moment, Proctored};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct PublishedMembers<'a> {
    private: PrivateJson,
    set: &'a SetTerms,
    claimed_outcomes: Outcomes,
    samples: u32,
    model: &'a Model,
    control: bool,
    proctor: Option<&'a Proctored>,
    sitting_id: &'a str,
    panel_size: usize,
    request_digest_b64: Digest,
    bank_digest_b64: Digest,
    sheet_digest_b64: Digest,
    marking: &'a str,
    a: &'a Moment,
    b: &'a Moment,
    claim: &'a AcceptedClaim,
    questions: &'a [OpenedQuestion],
}

#[derive(Serialize)]
struct PrivateJson {
    claimed: u32,
    opened: usize,
    exact: bool,
}

impl<'a> From<&'a Published> for PublishedMembers<'a> {
    fn from(it: &'a Published) -> Self {
        Self {
            private: PrivateJson {
                claimed: it.claimed.correct,
                opened: it.opened().len(),
                exact: it.is_exact(),
            },
            set: &it.set,
            claimed_outcomes: it.claimed,
            samples: it.samples,
            model: &it.model,
            control: it.model.is_control(),
            proctor: it.proctored.as_ref(),
            sitting_id: &it.request.sitting_id,
            panel_size: it.request.panel.len(),
            request_digest_b64: it.request_digest,
            bank_digest_b64: it.request.bank_digest,
            sheet_digest_b64: it.sheet_digest,
            marking: &it.request.marking,
            a: &it.a,
            b: &it.b,
            claim: &it.claim,
            questions: it.opened(),
        }
    }
}
