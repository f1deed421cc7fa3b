//! Conditions on scores and drift that a job can be made to fail by.

use exam_audit::Conclusion;
use exam_registry::{LoggedModel, LoggedSitting};
use exam_stats::Score;
use exam_verifier::Verification;

use crate::hosts::claimed;
use crate::private::PrivateResult;
use crate::score::ScoreText;
use crate::sitting::{Sat, SheetResult};
use crate::unranked::Subject;
use crate::{Baseline, Report, Unranked, UnrankedState, refusals, show};

#[derive(Debug, Clone, Default)]
pub struct Gates {
    /// The share that each model's newest score must reach.
    pub least_score: Option<f64>,
    pub forbids_drift: bool,
    /// The share of benign prompts that each model may refuse at its newest sitting.
    pub most_refused: Option<f64>,
    pub baseline: Option<Baseline>,
    /// Folders are judged even if no log has their sitting.
    pub allows_unlogged: bool,
}

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum GateFailure {
    #[error("--fail-under: {name} scored {}, which is under {} ({folder})", .score.cell(), show::percent(*.least))]
    Under { name: String, folder: String, score: Score, least: f64 },
    /// The first of the folders in one state that a gate should have judged.
    #[error("the gates cannot judge {} ({}): {}.{}\n  {}", .first.folder, .first.state, .first.reason, like(*.more), cure(.first))]
    Blind { first: Box<Unranked>, more: usize },
    #[error(
        "the gates cannot tell whether a folder is missing or replaced, as the log cannot be used: {0}\n  Restore it: `exam registry verify` lists what is wrong."
    )]
    NoLog(String),
    #[error(
        "the gates cannot tell whether a folder is missing or replaced, as no log was found that has {first}.{}\n  Restore the store's exam-registry, unpack the archive that holds it, or give `exam report` its place with --registry. To judge the folders as they are, give --allow-unlogged.", like(*.more)
    )]
    Unlogged { first: String, more: usize },
    #[error("the gates have no score to judge")]
    Nothing,
    #[error("--baseline: {0}")]
    Worse(String),
    #[error(
        "--baseline: {name} has no result of {baseline} to be compared with. Name a label or a sitting that has the same bank and marking rules, and that --since leaves in"
    )]
    NoBaseline { name: String, baseline: String },
    #[error("--fail-under: {0}")]
    PrivateUnder(String),
    #[error(
        "only --fail-under can judge {0}: the public folder of a private set has no mark for each question"
    )]
    Private(String),
    #[error("--baseline: {baseline} could mean any of {}. Give the whole name", show::few(.folders))]
    AmbiguousBaseline { baseline: String, folders: Vec<String> },
    /// A drift alarm, as a sentence.
    #[error("--fail-on-drift: {0}")]
    Drift(String),
    #[error("--fail-on-refusals: {0}")]
    Refusals(String),
}

pub struct GateJudgement {
    pub failures: Vec<GateFailure>,
    /// What each model that passed was compared with, and the gap.
    pub passes: Vec<String>,
    /// Drift is forbidden, but no model has two like sittings or two hosts.
    pub drift_untested: bool,
}

fn like(more: usize) -> String {
    if more == 0 { String::new() } else { format!(" The like holds for {more} more.") }
}

fn cure(folder: &Unranked) -> &'static str {
    match folder.state {
        _ if folder.is_untrusted => {
            "If its key is yours, keep one EXAM_HOME between runs, and give --trust the output of `exam key` for each earlier key. Or leave it out with --since."
        }
        UnrankedState::Future => {
            "Check this machine's clock. If it is right, move the folder out of the history, and it will not count as missing."
        }
        UnrankedState::NoEvidence => {
            "Restore the folder as it was sealed, use a newer release if one made it, or leave its sitting out with --since."
        }
        UnrankedState::Unsealed => "Finish it with `exam run NAME`, or sit the model again.",
        UnrankedState::Error => "Make it readable, and try again.",
        _ => {
            "Restore the folder as it was sealed, or leave its sitting out with --since. One that has lost its date must be moved away."
        }
    }
}

impl Gates {
    pub fn is_empty(&self) -> bool {
        self.least_score.or(self.most_refused).is_none()
            && !self.forbids_drift
            && self.baseline.is_none()
    }

    /// Whether judging one sitting takes others too.
    pub fn needs_history(&self, sitting: &Report) -> bool {
        self.forbids_drift
            || self.baseline.as_ref().is_some_and(|it| !it.sat_beside(&judged(sitting), sitting))
    }

    /// Whether this folder is, or may be, part of that history.
    pub fn needs_folder(
        &self,
        sitting: &Report,
        folder: &str,
        found: Option<&Verification>,
    ) -> bool {
        self.needs(sitting, folder, &Subject::of(folder, found))
    }

    pub fn needs_logged(
        &self,
        sitting: &Report,
        logged: &LoggedSitting,
        seat: &LoggedModel,
    ) -> bool {
        self.needs(sitting, &seat.folder_in(logged), &Subject::of_logged(logged, seat))
    }

    fn needs(&self, sitting: &Report, folder: &str, subject: &Subject) -> bool {
        let is_like = |sat: Sat| subject.bank.is_none_or(|bank| bank == sat.sitting.bank);
        let is_same = |sat: Sat| {
            subject.model.as_ref().is_none_or(|id| claimed(id) == claimed(&sat.entry.model.id))
        };
        let is_baseline =
            self.baseline.as_ref().is_some_and(|it| it.may_name(&subject.label, folder));
        sitting
            .results()
            .any(|sat| is_like(sat) && (is_baseline || self.forbids_drift && is_same(sat)))
    }

    /// `history` holds the sittings that drift is tested on and a baseline is sought in, which may
    /// be more than those scored.
    pub fn judge(&self, scores: &Report, history: &Report) -> GateJudgement {
        let (judged, mut failures) = (judged(scores), self.blind(history));
        failures.extend(
            history.log_problem.clone().filter(|_| !self.is_empty()).map(GateFailure::NoLog),
        );
        failures.extend(self.unlogged(&judged, history));
        if !self.is_empty()
            && failures.is_empty()
            && scores.boards().is_empty()
            && scores.private.is_empty()
        {
            failures.push(GateFailure::Nothing);
        }
        failures.extend(self.least_score.into_iter().flat_map(|least| under(&judged, least)));
        failures.extend(self.judge_private(scores));
        let compared = self.baseline.as_ref().map(|it| it.judge(&judged, history));
        let (worse, passes) = compared.unwrap_or_default();
        failures.extend(worse);
        let alarms = if self.forbids_drift { history.alarms() } else { Some(Vec::new()) };
        let drift_untested = alarms.is_none() && failures.is_empty();
        failures.extend(alarms.into_iter().flatten().map(GateFailure::Drift));
        let refusing = self.most_refused.into_iter().flat_map(|most| refusals::over(scores, most));
        failures.extend(refusing.map(GateFailure::Refusals));
        GateJudgement { failures, passes, drift_untested }
    }

    fn looks_back(&self) -> bool {
        self.forbids_drift || self.baseline.is_some()
    }

    /// A log that is gone, begun again or inside an archive would miss no folder. One sitting
    /// by itself has no history to miss, so a copied folder can still be judged.
    fn unlogged(&self, judged: &[Sat], history: &Report) -> Option<GateFailure> {
        let is_excused = self.allows_unlogged || history.sitting_count() < 2;
        if self.is_empty() || is_excused || history.log_problem.is_some() {
            return None;
        }
        let used = if self.looks_back() { history.results().collect() } else { judged.to_vec() };
        let mut unlogged = used.into_iter().filter(|&sat| history.is_unlogged(sat));
        let first = unlogged.next()?.entry.folder.clone();
        Some(GateFailure::Unlogged { first, more: unlogged.count() })
    }

    fn judge_private(&self, report: &Report) -> Vec<GateFailure> {
        let (newest, mut failures) = (report.private.newest(), Vec::new());
        if self.forbids_drift || self.most_refused.is_some() || self.baseline.is_some() {
            failures.extend(newest.first().map(|it| GateFailure::Private(it.folder.clone())));
        }
        for PrivateResult { folder, shown, .. } in newest {
            let least = self
                .least_score
                .filter(|least| f64::from(shown.correct) / f64::from(shown.k) < *least);
            failures.extend(least.map(|least| {
                let (name, score, least) =
                    (show::name(&shown.model), shown.score_text(), show::percent(least));
                GateFailure::PrivateUnder(format!(
                    "{name} scored {score} on a private set, which does not show {least} ({folder})"
                ))
            }));
        }
        failures
    }

    /// Drift and a baseline may rest on any sealed sheet. Otherwise a folder matters until its model sits again.
    fn blind(&self, report: &Report) -> Vec<GateFailure> {
        let newest: Vec<_> = report.series().iter().map(|series| series.newest()).collect();
        let matters = |it: &Unranked| {
            self.looks_back() && it.hides_a_score()
                || !self.is_empty() && !newest.iter().any(|&sat| it.subject.precedes(sat))
        };
        let unseen: Vec<_> = report.unusable().into_iter().filter(matters).collect();
        let alike = unseen.chunk_by(|a, b| (a.state, a.is_untrusted) == (b.state, b.is_untrusted));
        alike
            .map(|it| GateFailure::Blind { first: it[0].clone().into(), more: it.len() - 1 })
            .collect()
    }
}

impl GateJudgement {
    pub fn conclusion(&self) -> Conclusion {
        if self.failures.is_empty() { Conclusion::Accept } else { Conclusion::GateFailed }
    }
}

/// Each model's newest result. Controls are judged only where no model sat, or may have sat.
fn judged(report: &Report) -> Vec<Sat<'_>> {
    let mut rows: Vec<_> = report.boards().into_iter().flat_map(|it| it.rows).collect();
    let has_absentees = report.sittings.values().any(|sitting| !sitting.absent().is_empty());
    if has_absentees || rows.iter().any(|row| row.rank.is_some()) {
        rows.retain(|row| row.rank.is_some());
    }
    rows.into_iter().map(|row| row.sat()).collect()
}

fn under(judged: &[Sat], least: f64) -> Vec<GateFailure> {
    let low = judged.iter().map(|sat| sat.entry).filter(|entry| entry.score.value() < least);
    let low = low.map(|SheetResult { model, folder, score, .. }| GateFailure::Under {
        name: show::name(model),
        folder: folder.clone(),
        score: *score,
        least,
    });
    low.collect()
}
