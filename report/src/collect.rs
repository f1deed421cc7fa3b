//! Gathers verified folders into sittings, keeping little of each.

use std::collections::BTreeMap;

use exam_format::Digest;
use exam_registry::{LoggedModel, LoggedSitting, Registry};
use exam_verifier::{Accepted, Contradiction, Finding, Lack, Published, Verdict, Verification};

use crate::assurance::Evidence;
use crate::browse::Browser;
use crate::logged::LoggedSheets;
use crate::private::PrivateResults;
use crate::record::Record;
use crate::show;
use crate::sitting::{ReportedSitting, Sat, SheetResult, SittingKey};
use crate::unranked::{Subject, Unranked, UnrankedState};

/// How far another machine's clock may be ahead of this one's.
const CLOCK_SLACK_MS: i64 = 3_600_000;

/// Verified folders, in any order. It keeps a byte for each question of each folder, and a bounded
/// amount of text from the newest sittings.
#[derive(Default)]
pub struct Report {
    /// Oldest first.
    pub(crate) sittings: BTreeMap<SittingKey, ReportedSitting>,
    pub(crate) private: PrivateResults,
    pub(crate) refused: Vec<Unranked>,
    /// `None` if no log was looked for.
    pub(crate) logged: Option<LoggedSheets>,
    /// Why the log, though there is one, cannot be relied on.
    pub log_problem: Option<String>,
    /// If given, a folder that is dated later is not ranked.
    pub now_ms: Option<i64>,
    pub(crate) browser: Browser,
    /// Links each model to its folder's own page, for one sitting's pages that are written beside its folders.
    pub links: bool,
    /// Puts the texts of hand-written sets on the pages, for the folders that are added from now on.
    pub shows_sets: bool,
    evidence: Evidence,
    pub(crate) record: Option<Record>,
}

impl Report {
    /// Holds the folders that are added from now on against these logged sittings, which are none
    /// if no log was found. A sealed sheet that is `expected`, and not from before `since_ms`, is
    /// missing until its folder is added.
    pub fn hold_to(
        &mut self,
        sittings: &[LoggedSitting],
        since_ms: Option<i64>,
        expected: impl Fn(&LoggedSitting, &LoggedModel) -> bool,
    ) {
        self.logged = Some(LoggedSheets::new(sittings, since_ms, self.latest_ms(), expected));
    }

    fn latest_ms(&self) -> i64 {
        self.now_ms.map_or(i64::MAX, |now| now + CLOCK_SLACK_MS)
    }

    /// Why an accepted folder would not be ranked.
    pub fn objection(&self, accepted: &Accepted) -> Option<(UnrankedState, String)> {
        let sheet = (accepted.request_digest(), &*accepted.model().label, accepted.sheet_digest());
        self.objection_to(accepted.a().time_ms, sheet, [accepted.outcomes().correct, accepted.k()])
    }

    /// The same for a public folder of a private set. The log has its claimed score.
    pub fn objection_to_published(&self, it: &Published) -> Option<(UnrankedState, String)> {
        let sheet = (it.request_digest, &*it.model.label, it.sheet_digest);
        self.objection_to(it.a.time_ms, sheet, [it.claimed.correct, it.k])
    }

    fn objection_to(
        &self,
        time_ms: i64,
        sheet: (Digest, &str, Digest),
        score: [u32; 2],
    ) -> Option<(UnrankedState, String)> {
        if time_ms > self.latest_ms() {
            let reason = format!("it is dated {}, which is still to come", show::time(time_ms));
            return Some((UnrankedState::Future, reason));
        }
        Some((UnrankedState::Contradicted, self.logged.as_ref()?.contradiction(sheet, score)?))
    }

    fn note_found(&mut self, found: &Verification) {
        let sealed = found.identity.as_ref().and_then(|it| Some((it, it.sheet.as_ref()?)));
        if let Some(((identity, sheet), logged)) = sealed.zip(self.logged.as_mut()) {
            logged.note_found(identity.request_digest, &sheet.label, found.opened_ms);
        }
    }

    /// Whether a log was looked for, and none that was found has this sheet's sitting.
    pub(crate) fn is_unlogged(&self, sat: Sat) -> bool {
        self.logged.as_ref().is_some_and(|it| it.name_of(sat.sitting.request).is_none())
    }

    pub fn sitting_count(&self) -> usize {
        self.sittings.len()
    }

    /// Adds a verified folder, or the error that kept it from being verified.
    pub fn add(&mut self, folder: &str, result: Result<Verification, String>) {
        self.evidence.add(&result);
        result.iter().for_each(|found| self.note_found(found));
        let (state, reason) = match &result {
            Ok(found) => {
                let reason = self.reason(found);
                match (found.accepted(), found.verdict()) {
                    (Some(accepted), _) => match self.objection(accepted) {
                        None => return self.accept(folder, accepted),
                        Some(objection) => objection,
                    },
                    _ if let Some(it) = found.published() => {
                        match self.objection_to_published(it) {
                            None => return self.private.add(folder, it),
                            Some(objection) => objection,
                        }
                    }
                    (None, Verdict::Reject) => (UnrankedState::Reject, reason),
                    _ if found.is_unsealed() => (UnrankedState::Unsealed, reason),
                    _ => (UnrankedState::NoEvidence, reason),
                }
            }
            Err(error) => (UnrankedState::Error, error.clone()),
        };
        let subject = Subject::of(folder, result.as_ref().ok());
        let finding = result.as_ref().ok().and_then(Verification::finding);
        let is_untrusted = matches!(finding, Some(Finding::Lack(Lack::Untrusted(_))));
        self.refused
            .push(Unranked { is_untrusted, ..Unranked::new(folder, state, &reason, subject) });
    }

    /// A rejected folder may be of a hand-written set, so its answers are not quoted either.
    fn reason(&self, found: &Verification) -> String {
        match found.finding() {
            Some(Finding::Contradiction(Contradiction::OtherAnswer { id, .. }))
                if !self.shows_sets =>
            {
                format!("the sheet and the reply give different answers to question {id}")
            }
            _ => found.reason().unwrap_or_default().to_owned(),
        }
    }

    /// Sets the folders added so far beside the log, for the page's sections on it and on assurance.
    pub fn assess(&mut self, registry: Option<Registry>) {
        self.record = Some(Record { assurance: self.evidence.assess(registry.as_ref()), registry });
    }

    fn accept(&mut self, folder: &str, accepted: &Accepted) {
        let key = SittingKey::of(accepted);
        let sitting = self
            .sittings
            .entry(key)
            .or_insert_with(|| ReportedSitting::new(key, accepted, self.shows_sets));
        let sheets = sitting.sheets.entry(accepted.model().label.clone()).or_default();
        let mut entry = SheetResult::new(folder, accepted);
        let Some(known) = sheets.iter_mut().find(|known| known.sheet == entry.sheet) else {
            sheets.push(entry);
            sitting.boundary.add(accepted);
            return self.browser.keep(sitting, accepted);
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

    pub fn is_self_attested(&self) -> bool {
        self.sittings.values().any(|sitting| sitting.self_attested)
            || self.private.all().any(|it| it.shown.is_self_attested())
    }

    /// Whether some sitting is of a private set whose rows are on the pages.
    pub(crate) fn is_secret(&self) -> bool {
        self.sittings.values().any(|it| it.outline.is_private && !it.outline.is_withheld)
    }

    /// How many sittings have a private set whose rows are left out.
    pub(crate) fn withheld_sittings(&self) -> usize {
        self.sittings.values().filter(|it| it.outline.is_withheld).count()
    }

    /// The results of published private sets.
    pub fn private_tables(&self) -> Vec<crate::Table> {
        self.private.tables()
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
                    sitting.outline.original,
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
