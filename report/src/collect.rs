//! Gathers verified folders into sittings, keeping little of each.

use std::collections::BTreeMap;

use exam_format::text::{excerpt, printable};
use exam_registry::Registry;
use exam_verifier::{Accepted, Verdict, Verification};

use crate::assurance::Evidence;
use crate::browse::Browser;
use crate::record::Record;
use crate::sitting::{ReportedSitting, Sat, SheetResult, SittingKey};

/// Verified folders, in any order. It keeps a byte for each question of each folder, and a bounded
/// amount of text from the newest sitting.
#[derive(Default)]
pub struct Report {
    /// Oldest first.
    pub(crate) sittings: BTreeMap<SittingKey, ReportedSitting>,
    refused: Vec<Unranked>,
    pub(crate) browser: Browser,
    /// Links each model to its folder's own page, for pages that are written beside the folders.
    pub links: bool,
    evidence: Evidence,
    pub(crate) record: Option<Record>,
}

/// A folder that counts for nothing, and why.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Unranked {
    pub folder: String,
    pub state: UnrankedState,
    pub reason: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum UnrankedState {
    #[strum(to_string = "NO-EVIDENCE")]
    NoEvidence,
    #[strum(to_string = "REJECT")]
    Reject,
    /// Its model has another sheet for the same A.
    Conflict,
    /// Another folder holds the same sheet.
    Copy,
    /// It could not be verified.
    Error,
}

impl Unranked {
    fn new(folder: &str, state: UnrankedState, reason: &str) -> Self {
        Self { folder: printable(folder), state, reason: printable(&excerpt(reason, 1000)) }
    }
}

impl Report {
    /// Adds a folder that was verified with its questions, or the error that kept it from that.
    pub fn add(&mut self, folder: &str, result: Result<Verification, String>) {
        self.evidence.add(&result);
        let (state, reason) = match &result {
            Ok(found) => match (found.accepted(), found.verdict()) {
                (Some(accepted), _) => return self.accept(folder, accepted),
                (None, Verdict::Reject) => (UnrankedState::Reject, found.reason()),
                (None, _) => (UnrankedState::NoEvidence, found.reason()),
            },
            Err(error) => (UnrankedState::Error, Some(error.as_str())),
        };
        self.refused.push(Unranked::new(folder, state, reason.unwrap_or_default()));
    }

    /// Sets the folders added so far beside the log, for the page's sections on it and on assurance.
    pub fn assess(&mut self, registry: Option<Registry>) {
        self.record = Some(Record { assurance: self.evidence.assess(registry.as_ref()), registry });
    }

    fn accept(&mut self, folder: &str, accepted: &Accepted) {
        let key = SittingKey { time_ms: accepted.a().time_ms, paper: accepted.paper_digest() };
        let sitting =
            self.sittings.entry(key).or_insert_with(|| ReportedSitting::new(key, accepted));
        let sheets = sitting.sheets.entry(accepted.model().label.clone()).or_default();
        let mut entry = SheetResult::new(folder, accepted);
        let Some(known) = sheets.iter_mut().find(|known| known.sheet == entry.sheet) else {
            sheets.push(entry);
            sitting.boundary.add(accepted);
            return self.browser.keep(key, accepted);
        };
        // The first name stands for all, so that the order of arrival changes nothing.
        if entry.folder < known.folder {
            entry.copies = std::mem::take(&mut known.copies);
            std::mem::swap(known, &mut entry);
        }
        known.copies.push(entry.folder);
    }

    /// Every sheet that counts, oldest sitting first.
    pub(crate) fn results(&self) -> impl Iterator<Item = Sat<'_>> + Clone {
        self.sittings.values().flat_map(ReportedSitting::results)
    }

    /// The folders that count for nothing, by name.
    pub fn unranked(&self) -> Vec<Unranked> {
        let mut unranked = self.refused.clone();
        for sheets in self.sittings.values().flat_map(|sitting| sitting.sheets.values()) {
            for entry in sheets {
                let copy = format!("holds the same sheet as {}, which counts once", entry.folder);
                for name in &entry.copies {
                    unranked.push(Unranked::new(name, UnrankedState::Copy, &copy));
                }
                if sheets.len() > 1 {
                    let reason = "this model has more than one sheet for the same A, so the operator could choose among them";
                    unranked.push(Unranked::new(&entry.folder, UnrankedState::Conflict, reason));
                }
            }
        }
        unranked.sort();
        unranked
    }

    pub fn is_self_attested(&self) -> bool {
        self.sittings.values().any(|sitting| sitting.self_attested)
    }

    /// The newest sitting for each wording of the claim boundary.
    pub(crate) fn claims(&self) -> Vec<&ReportedSitting> {
        let mut newest: Vec<&ReportedSitting> = Vec::new();
        for sitting in self.sittings.values().rev() {
            let wording = |sitting: &ReportedSitting| {
                (
                    sitting.binder,
                    sitting.freshness,
                    sitting.outline.is_reworded,
                    sitting.has_benign(),
                )
            };
            if newest.iter().all(|known| wording(known) != wording(sitting)) {
                newest.push(sitting);
            }
        }
        newest
    }
}
