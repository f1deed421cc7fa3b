//! The sheets that the log records, which the folders are held against.

use std::collections::BTreeMap;

use exam_format::Digest;
use exam_registry::{LoggedModel, LoggedSitting};

use crate::unranked::{Subject, Unranked, UnrankedState};

/// By request and label.
#[derive(Default)]
pub struct LoggedSheets(BTreeMap<(Digest, String), LoggedSheet>);

struct LoggedSheet {
    sheet: Digest,
    correct: Option<u32>,
    /// What to say of it unless a folder turns up.
    awaited: Option<Unranked>,
}

impl LoggedSheets {
    pub fn new(
        sittings: &[LoggedSitting],
        expected: impl Fn(&LoggedSitting, &LoggedModel) -> bool,
    ) -> Self {
        let sheets = sittings.iter().flat_map(|sitting| {
            let expected = &expected;
            sitting.seats.iter().filter_map(move |seat| {
                let (request, sheet) = (sitting.request?, seat.sheet?);
                let awaited = expected(sitting, seat).then(|| {
                    let subject = Subject::of_logged(sitting, seat);
                    let reason = format!(
                        "the log has a sheet of {}, and no folder here holds it",
                        seat.label
                    );
                    Unranked::new(&sitting.name, UnrankedState::Missing, &reason, subject)
                });
                let logged = LoggedSheet { sheet, correct: seat.correct, awaited };
                Some(((request, seat.label.clone()), logged))
            })
        });
        Self(sheets.collect())
    }

    pub fn note_found(&mut self, request: Digest, label: &str) {
        if let Some(logged) = self.0.get_mut(&(request, label.into())) {
            logged.awaited = None;
        }
    }

    /// The sheet is given by its request, its label and its digest.
    pub fn contradiction(
        &self,
        (request, label, sheet): (Digest, &str, Digest),
        [correct, k]: [u32; 2],
    ) -> Option<String> {
        let logged = self.0.get(&(request, label.into()))?;
        let theirs = logged.correct.unwrap_or(correct);
        ((logged.sheet, theirs) != (sheet, correct)).then(|| {
            format!("this is not the sheet that the log records: it scores {correct}/{k}, and the log has {theirs}/{k}")
        })
    }

    pub fn missing(&self) -> impl Iterator<Item = Unranked> {
        self.0.values().filter_map(|logged| logged.awaited.clone())
    }
}
