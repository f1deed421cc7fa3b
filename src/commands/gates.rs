//! The gates of `exam report` and `exam run`.

use std::path::Path;

use anyhow::{Result, ensure};
use exam_audit::{Audit, Conclusion, Pack, Scrutiny};
use exam_coordinator::SittingPaths;
use exam_plan::{Day, Plan, Share};
use exam_registry::Registry;
use exam_report::{Baseline, Gates, Report};
use exam_transport::Store;
use exam_verifier::{Detail, Verifier};
use futures::StreamExt;
use jiff::Timestamp;

use super::folders::once_each;
use super::record;
use crate::common::note;
use crate::exit::UsageError;

#[derive(clap::Args)]
#[command(next_help_heading = "Gates")]
pub struct GateArgs {
    /// Exit 4 if a model's newest score is below this, such as 0.8 or 80%
    #[arg(long, value_name = "SCORE")]
    fail_under: Option<Share>,
    /// Exit 4 if a model's accuracy or refusal rate has changed, or differs between its hosts
    #[arg(long)]
    fail_on_drift: bool,
    /// Exit 4 if a model refused more than this share of the benign prompts, or refused a control
    #[arg(long, value_name = "RATE")]
    fail_on_refusals: Option<Share>,
    /// Exit 4 if a model is worse than this one, which may have sat earlier, or than in this sitting
    #[arg(long, value_name = "LABEL|SITTING")]
    baseline: Option<String>,
    /// Also exit 4 if a model is this far below the baseline, such as 2%, even if that could be chance
    #[arg(long, value_name = "SHARE")]
    margin: Option<Share>,
    /// Leave out the sittings before this day in UTC, as when a change has been accepted
    #[arg(long, value_name = "YYYY-MM-DD")]
    since: Option<Day>,
}

/// The gates, and how far back they look.
pub struct Judge {
    pub gates: Gates,
    pub since_ms: Option<i64>,
}

impl GateArgs {
    pub fn over(&self, plan: &Plan) -> Result<Judge> {
        let margin = self.margin.or(plan.margin).map(|share| share.0);
        let baseline = self.baseline.clone().or(plan.baseline.clone());
        ensure!(
            baseline.is_some() || margin.is_none(),
            UsageError("--margin is a distance from a baseline: name one with --baseline".into())
        );
        let gates = Gates {
            least_score: self.fail_under.or(plan.fail_under).map(|share| share.0),
            forbids_drift: self.fail_on_drift || plan.fail_on_drift,
            most_refused: self.fail_on_refusals.or(plan.fail_on_refusals).map(|share| share.0),
            baseline: baseline.map(|name| Baseline { name, margin }),
        };
        Ok(Judge { gates, since_ms: self.since.or(plan.since).map(|day| day.start_ms) })
    }
}

pub fn now_ms() -> i64 {
    Timestamp::now().as_millisecond()
}

impl Judge {
    /// What the gates need of the sittings under `parent`, and of a baseline that lies elsewhere.
    pub async fn history(
        &self,
        sitting: &Report,
        verifier: Verifier,
        store: &Store,
        parent: &str,
    ) -> Result<Report> {
        let mut places = vec![store.locate(parent)];
        if let Some(Baseline { name, .. }) = &self.gates.baseline
            && let Ok(paths) = SittingPaths::find(store, name, false).await
        {
            let pack = Pack::of(store, &paths.name);
            if pack.counts().await? {
                places.push(pack.locate());
            } else if store.list_dirs(&paths.root()).await.is_ok_and(|names| !names.is_empty()) {
                places.push(store.locate(&paths.root()));
            }
        }
        let log = Registry::read(store, verifier.checker().trust(), &[]).await?;
        let mut history = Report::default();
        (history.now_ms, history.log_problem) = (Some(now_ms()), log.problems().into_iter().next());
        history.hold_to(&log.sittings, |logged, seat| {
            Some(logged.declared_ms) >= self.since_ms
                && Path::new(&logged.name).starts_with(parent)
                && self.gates.needs_logged(sitting, logged, seat)
        });
        let record = record::within(store, parent, &verifier);
        if let Some(record) = &record {
            record.recall(Scrutiny::Sample, self.since_ms).await;
        }
        let audit =
            Audit::new(verifier, Detail::Summary).since(self.since_ms).with_record(record.clone());
        let mut folders = once_each(&places, audit.run(&places, None));
        while let Some(audited) = folders.next().await {
            let found = audited.result.as_ref().ok();
            if self.gates.needs_folder(sitting, &audited.folder, found) {
                history.add(&audited.folder, audited.result);
            }
        }
        record::save(&record).await;
        Ok(history)
    }

    /// Says why each gate fails.
    pub fn judge(&self, scores: &Report, history: &Report) -> Conclusion {
        let judgement = self.gates.judge(scores, history);
        if judgement.drift_untested {
            note(
                "--fail-on-drift: nothing to test yet, as no model has two like sittings or two hosts",
            );
        }
        judgement.failures.iter().for_each(note);
        judgement.conclusion()
    }
}
