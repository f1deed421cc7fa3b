//! Conditions on scores and drift that a job can be made to fail by.

use exam_audit::Conclusion;
use exam_stats::Score;

use crate::score::ScoreText;
use crate::sitting::SheetResult;
use crate::{Report, UnrankedState, refusals, show};

#[derive(Debug, Clone, Copy, Default)]
pub struct Gates {
    /// The share that each model's newest score must reach.
    pub least_score: Option<f64>,
    pub forbids_drift: bool,
    /// The share of benign prompts that each model may refuse at its newest sitting.
    pub most_refused: Option<f64>,
}

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum GateFailure {
    #[error("--fail-under: {name} scored {}, which is under {} ({folder})", .score.cell(), show::percent(*.least))]
    Under { name: String, folder: String, score: Score, least: f64 },
    /// The model has rival sheets for one A.
    #[error("--fail-under: {folder} has no score that counts: {reason}")]
    NoScore { folder: String, reason: String },
    /// A drift alarm, as a sentence.
    #[error("--fail-on-drift: {0}")]
    Drift(String),
    #[error("--fail-on-refusals: {0}")]
    Refusals(String),
}

pub struct GateJudgement {
    pub failures: Vec<GateFailure>,
    /// Drift is forbidden, but no model has two like sittings or two hosts.
    pub drift_untested: bool,
}

impl Gates {
    /// `history` holds the sittings that drift is tested on, which may be more than those scored.
    pub fn judge(self, scores: &Report, history: &Report) -> GateJudgement {
        let mut failures = self.least_score.map_or(Vec::new(), |least| under(scores, least));
        let alarms = if self.forbids_drift { history.alarms() } else { Some(Vec::new()) };
        let drift_untested = alarms.is_none();
        failures.extend(alarms.into_iter().flatten().map(GateFailure::Drift));
        let refusing = self.most_refused.into_iter().flat_map(|most| refusals::over(scores, most));
        failures.extend(refusing.map(GateFailure::Refusals));
        GateJudgement { failures, drift_untested }
    }
}

impl GateJudgement {
    pub fn conclusion(&self) -> Conclusion {
        if self.failures.is_empty() { Conclusion::Accept } else { Conclusion::GateFailed }
    }
}

/// Controls are held to `least` only where no model sat, or may have sat.
fn under(report: &Report, least: f64) -> Vec<GateFailure> {
    let mut rows: Vec<_> = report.boards().into_iter().flat_map(|it| it.rows).collect();
    let has_absentees = report.sittings.values().any(|sitting| !sitting.absent().is_empty());
    if has_absentees || rows.iter().any(|row| row.rank.is_some()) {
        rows.retain(|row| row.rank.is_some());
    }
    let low = rows.iter().map(|row| row.entry).filter(|entry| entry.score.value() < least);
    let low = low.map(|SheetResult { model, folder, score, .. }| GateFailure::Under {
        name: show::name(model),
        folder: folder.clone(),
        score: *score,
        least,
    });
    let rivals = report.unranked().into_iter().filter(|it| it.state == UnrankedState::Conflict);
    let rivals = rivals.map(|it| GateFailure::NoScore { folder: it.folder, reason: it.reason });
    low.chain(rivals).collect()
}
