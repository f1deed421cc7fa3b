//! The tally of an audit.

use std::collections::BTreeMap;

use exam_verifier::{CheckState, Verdict, Verification};
use serde::Serialize;

use crate::{Audited, Conclusion, Note, NoteKind};

const ERROR: &str = "error";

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
    unsealed: usize,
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
        let verdict = result.as_ref().ok().map(Verification::verdict);
        let (rank, count) = match verdict {
            Some(Verdict::Accept) => (0, &mut self.accepted),
            Some(Verdict::Reject) => (1, &mut self.rejected),
            Some(Verdict::NoEvidence) => (2, &mut self.no_evidence),
            None => (3, &mut self.errors),
        };
        *count += 1;
        self.unsealed += usize::from(result.as_ref().is_ok_and(Verification::is_unsealed));
        let (headline, reason, detail) = match result {
            Ok(it) => (it.headline(), reason(it), detail(it)),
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

    pub fn conclusion(&self) -> Conclusion {
        self.conclusion_with(self.no_evidence)
    }

    /// As if the folders with a sound A and paper, but no sheet, were not there.
    pub fn conclusion_of_sealed(&self) -> Conclusion {
        self.conclusion_with(self.no_evidence - self.unsealed)
    }

    fn conclusion_with(&self, no_evidence: usize) -> Conclusion {
        let has_failed = self.notes.iter().any(|note| note.kind == NoteKind::AuditFailed);
        let reached = [
            (no_evidence > 0).then_some(Conclusion::NoEvidence),
            (self.errors > 0 || has_failed).then_some(Conclusion::Error),
            (self.rejected > 0).then_some(Conclusion::Reject),
        ];
        reached.into_iter().flatten().max().unwrap_or_default()
    }
}

/// What many folders can have in common.
fn reason(verification: &Verification) -> String {
    let first = |state| verification.checks.iter().find(|check| check.state == state);
    let name = |state| first(state).map_or("", |check| &check.name);
    match (verification.accepted(), verification.binder, verification.disagreed()) {
        (_, Some(binder), _) if verification.published().is_some() => {
            format!("binder {binder}, a private set")
        }
        (Some(accepted), Some(binder), _) => {
            let form =
                accepted.original().map(|it| format!("sealed-exam's {it}, ")).unwrap_or_default();
            format!("{form}binder {binder}, freshness {}", accepted.freshness_name())
        }
        (_, _, Some(disagreed)) => {
            format!("disagreed: {disagreed}, at the check of {}", name(CheckState::Fail))
        }
        _ => format!("absent, unknown or untrusted: {}", name(CheckState::NoEvidence)),
    }
}

fn detail(verification: &Verification) -> String {
    match verification.accepted() {
        Some(it) => format!(
            "{}: {}/{} ({}), freshness {}",
            it.model_name(),
            it.outcomes().correct,
            it.k(),
            exam_verifier::counts(it.outcomes()),
            it.freshness_name()
        ),
        None if let Some(it) = verification.published() => it.summary(),
        None => verification.reason().unwrap_or_default().into(),
    }
}

fn values<K, V: Serialize, S: serde::Serializer>(
    map: &BTreeMap<K, V>,
    to: S,
) -> Result<S::Ok, S::Error> {
    to.collect_seq(map.values())
}
