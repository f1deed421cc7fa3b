//! The tally of an audit.

use std::collections::BTreeMap;

use exam_verifier::{CheckState, Verdict, Verification};
use serde::Serialize;

use crate::{Audited, Note};

const ERROR: &str = "error";
const FAILED: u8 = 3;

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct AuditSummary {
    pub accepted: usize,
    pub rejected: usize,
    pub no_evidence: usize,
    pub errors: usize,
    #[serde(rename = "reasons", serialize_with = "values")]
    groups: BTreeMap<(u8, String), Group>,
    #[serde(rename = "acrossFolders")]
    pub notes: Vec<Note>,
    #[serde(skip)]
    rows: Vec<SummaryRow>,
}

/// The folders that ended the same way.
#[derive(Serialize)]
pub struct Group {
    pub verdict: &'static str,
    pub folders: usize,
    pub reason: String,
}

pub struct SummaryRow {
    pub folder: String,
    /// Absent for an error.
    pub verdict: Option<Verdict>,
    pub headline: &'static str,
    /// The reason, or the model and its score.
    pub detail: String,
}

impl AuditSummary {
    pub fn add(&mut self, Audited { folder, result }: &Audited) {
        let verdict = result.as_ref().ok().map(|it| it.verdict);
        let (rank, count) = match verdict {
            Some(Verdict::Accept) => (0, &mut self.accepted),
            Some(Verdict::Reject) => (1, &mut self.rejected),
            Some(Verdict::NoEvidence) => (2, &mut self.no_evidence),
            None => (3, &mut self.errors),
        };
        *count += 1;
        let (headline, reason, detail) = match result {
            Ok(verification) => {
                (verification.headline(), reason(verification), detail(verification))
            }
            Err(cause) => (ERROR, "could not be verified".into(), cause.clone()),
        };
        let group = Group { verdict: headline, folders: 0, reason: reason.clone() };
        self.groups.entry((rank, reason)).or_insert(group).folders += 1;
        self.rows.push(SummaryRow { folder: folder.clone(), verdict, headline, detail });
    }

    pub fn groups(&self) -> impl Iterator<Item = &Group> {
        self.groups.values()
    }

    pub fn rows(&self) -> &[SummaryRow] {
        &self.rows
    }

    pub fn total(&self) -> usize {
        self.rows.len()
    }

    pub fn exit_code(&self) -> u8 {
        match self {
            Self { rejected: 1.., .. } => Verdict::Reject.exit_code(),
            Self { errors: 1.., .. } => FAILED,
            Self { no_evidence: 1.., .. } => Verdict::NoEvidence.exit_code(),
            _ => Verdict::Accept.exit_code(),
        }
    }
}

/// What many folders can have in common.
fn reason(verification: &Verification) -> String {
    let first = |state| verification.checks.iter().find(|check| check.state == state);
    let name = |state| first(state).map_or("", |check| &check.name);
    match (&verification.accepted, verification.binder, verification.disagreed) {
        (Some(accepted), Some(binder), _) => {
            format!("binder {binder}, freshness {}", accepted.freshness_name())
        }
        (_, _, Some(disagreed)) => {
            format!("disagreed: {}, at the check of {}", disagreed.name(), name(CheckState::Fail))
        }
        _ => format!("absent, unknown or untrusted: {}", name(CheckState::NoEvidence)),
    }
}

fn detail(verification: &Verification) -> String {
    match &verification.accepted {
        Some(it) => format!(
            "{}: {}/{} ({}), freshness {}",
            it.model_name(),
            it.outcomes.correct,
            it.k,
            exam_verifier::counts(it.outcomes),
            it.freshness_name()
        ),
        None => verification.reason.clone().unwrap_or_default(),
    }
}

fn values<K, V: Serialize, S: serde::Serializer>(
    map: &BTreeMap<K, V>,
    to: S,
) -> Result<S::Ok, S::Error> {
    to.collect_seq(map.values())
}
