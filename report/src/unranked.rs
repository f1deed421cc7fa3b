//! What counts for nothing in a report, and the older scores that must not stand in for it.

use std::path::Path;

use exam_audit::Conclusion;
use exam_format::text::{excerpt, printable};
use exam_format::{Digest, Model};
use exam_registry::{LoggedModel, LoggedSitting};
use exam_verifier::Verification;

use crate::collect::Report;
use crate::logged::LoggedSheets;
use crate::series::Series;
use crate::show;
use crate::sitting::Sat;

/// A folder that counts for nothing, and why.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Unranked {
    pub state: UnrankedState,
    /// Its proofs lack only a trusted key.
    pub(crate) is_untrusted: bool,
    pub folder: String,
    pub reason: String,
    pub(crate) subject: Subject,
}

/// The gravest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum UnrankedState {
    #[strum(to_string = "REJECT")]
    Reject,
    /// The log has another sheet or score for it.
    Contradicted,
    /// Its model has another sheet for the same A.
    Conflict,
    /// It is dated after the report.
    Future,
    /// The log has its sheet, and no folder does.
    Missing,
    /// It could not be verified.
    Error,
    #[strum(to_string = "NO-EVIDENCE")]
    NoEvidence,
    /// Its model's newest folder does not count, so this one is off the board.
    Outdated,
    /// It has a paper and no sheet yet.
    Unsealed,
    /// Another folder holds the same sheet.
    Copy,
}

/// Whose result a folder would have been, as far as it says.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Subject {
    pub time_ms: Option<i64>,
    pub bank: Option<Digest>,
    pub label: String,
    /// `provider/id`.
    pub model: Option<String>,
}

impl Subject {
    pub fn of(folder: &str, found: Option<&Verification>) -> Self {
        let request = found.and_then(|it| it.request.as_deref());
        let stem = Path::new(folder).file_stem().unwrap_or_default().to_string_lossy();
        let sheet = found.and_then(|it| it.identity.as_ref()?.sheet.as_ref());
        let label = sheet.map_or(&*stem, |sheet| &sheet.label);
        let panel = request.map_or(&[][..], |it| &it.panel);
        let model = panel.iter().find(|model| panel.len() == 1 || model.label == label);
        Self {
            time_ms: found.and_then(|it| it.opened_ms),
            bank: request.map(|it| it.bank_digest),
            label: model.map_or(label, |model| &model.label).into(),
            model: model.map(show::id),
        }
    }

    pub fn of_logged(sitting: &LoggedSitting, seat: &LoggedModel) -> Self {
        Self {
            time_ms: Some(sitting.declared_ms),
            bank: Some(sitting.suite),
            label: seat.label.clone(),
            model: Some(seat.model.clone()),
        }
    }

    fn of_sheet(Sat { sitting, entry }: Sat) -> Self {
        Self {
            time_ms: Some(sitting.key.time_ms),
            bank: Some(sitting.bank),
            label: entry.model.label.clone(),
            model: Some(show::id(&entry.model)),
        }
    }

    fn is_of(&self, bank: Digest, model: &Model) -> bool {
        self.bank.is_none_or(|it| it == bank)
            && self.model.as_ref().map_or(self.label == model.label, |id| *id == show::id(model))
    }

    /// Whether this may be a later result of the same model on the same bank.
    pub fn may_follow(&self, Sat { sitting, entry }: Sat) -> bool {
        self.time_ms.is_none_or(|time| time > sitting.key.time_ms)
            && self.is_of(sitting.bank, &entry.model)
    }

    /// Whether the model has sat this bank since.
    pub fn precedes(&self, Sat { sitting, entry }: Sat) -> bool {
        self.time_ms.is_some_and(|time| time < sitting.key.time_ms)
            && self.is_of(sitting.bank, &entry.model)
    }
}

impl Unranked {
    pub(crate) fn new(folder: &str, state: UnrankedState, reason: &str, subject: Subject) -> Self {
        Self {
            folder: printable(folder),
            state,
            is_untrusted: false,
            reason: printable(&excerpt(reason, 1000)),
            subject,
        }
    }

    /// A sealed sheet is, or may be, behind it.
    pub(crate) fn hides_a_score(&self) -> bool {
        self.state <= UnrankedState::NoEvidence
    }

    /// A false date says nothing of what came after what.
    pub(crate) fn outdates(&self, sat: Sat) -> bool {
        self.hides_a_score() && self.state != UnrankedState::Future && self.subject.may_follow(sat)
    }
}

impl Report {
    /// The folders whose own score cannot be used.
    pub(crate) fn unusable(&self) -> Vec<Unranked> {
        let reason = "this model has more than one sheet for the same A, so the operator could choose among them";
        let rivals = self.sittings.values().flat_map(|sitting| {
            let rivals = sitting.sheets.values().filter(|sheets| sheets.len() > 1).flatten();
            rivals.map(move |entry| {
                let subject = Subject::of_sheet(Sat { sitting, entry });
                Unranked::new(&entry.folder, UnrankedState::Conflict, reason, subject)
            })
        });
        let mut all: Vec<_> = self.refused.iter().cloned().chain(rivals).collect();
        all.extend(self.logged.iter().flat_map(LoggedSheets::missing));
        all.sort();
        all
    }

    /// The folders that count for nothing, the gravest first.
    pub fn unranked(&self) -> Vec<Unranked> {
        let unusable = self.unusable();
        let series = self.series();
        let outdated = series.iter().flat_map(Series::standing).filter_map(|sat| {
            let Unranked { folder, state, .. } = unusable.iter().find(|it| it.outdates(sat))?;
            let reason = format!(
                "this score does not stand in for the model's newest folder, {folder} ({state})"
            );
            let subject = Subject::default();
            Some(Unranked::new(&sat.entry.folder, UnrankedState::Outdated, &reason, subject))
        });
        let mut unranked: Vec<_> = outdated.chain(unusable.iter().cloned()).collect();
        for entry in self.sittings.values().flat_map(|sitting| sitting.sheets.values()).flatten() {
            let reason = format!("holds the same sheet as {}, which counts once", entry.folder);
            let copy = |name| Unranked::new(name, UnrankedState::Copy, &reason, Subject::default());
            unranked.extend(entry.copies.iter().map(String::as_str).map(copy));
        }
        unranked.sort();
        unranked
    }

    /// What follows from the folders that were accepted and are not ranked.
    pub fn conclusion(&self) -> Conclusion {
        if self.refused.iter().any(|it| it.state == UnrankedState::Contradicted) {
            Conclusion::Reject
        } else if self.boards().is_empty() && self.private.is_empty() {
            Conclusion::NoEvidence
        } else {
            Conclusion::Accept
        }
    }

    /// The first few folders that disagree with their own evidence or with the log. They come
    /// before any score.
    pub(crate) fn discredited(&self) -> Vec<Unranked> {
        const MOST: usize = 5;
        let unusable = self.unusable().into_iter();
        unusable.filter(|it| it.state <= UnrankedState::Conflict).take(MOST).collect()
    }
}
