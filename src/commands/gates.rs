//! The gates of `exam report` and `exam run`.

use std::path::Path;

use anyhow::{Result, ensure};
use exam_audit::{Audit, Conclusion, Pack, Scrutiny};
use exam_coordinator::SittingPaths;
use exam_plan::{Day, Plan, ResolvedPlan, Share};
use exam_proof::Trust;
use exam_registry::{LoggedSitting, Registry};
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
    /// Let the gates judge folders that no log records, though they then cannot see a missing one
    #[arg(long)]
    allow_unlogged: bool,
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
            allows_unlogged: self.allow_unlogged || plan.allow_unlogged,
        };
        Ok(Judge { gates, since_ms: self.since.or(plan.since).map(|day| day.start_ms) })
    }
}

pub fn now_ms() -> i64 {
    Timestamp::now().as_millisecond()
}

fn lies_under(parent: &str, logged: &LoggedSitting) -> bool {
    Path::new(&logged.name).starts_with(parent)
}

impl Judge {
    /// Refuses a baseline that is neither on the panel nor in the log, before anything is paid for.
    pub async fn check_baseline(
        &self,
        plan: &ResolvedPlan,
        store: &Store,
        parent: &str,
    ) -> Result<()> {
        let Some(baseline) = &self.gates.baseline else { return Ok(()) };
        let name = &baseline.name;
        let is_on_panel = plan.members.iter().any(|member| {
            baseline.may_name(
                &member.model.label,
                &store.locate(&format!("{}/{}", plan.name, member.model.label)),
            )
        });
        if is_on_panel || self.gates.allows_unlogged {
            return Ok(());
        }
        let logged = match Registry::read(store, &Trust::built_in(), &[]).await {
            Err(exam_registry::Error::NoLog(_)) => Vec::new(),
            Ok(log) if log.is_valid() => log.sittings,
            // The sitting has its own patience with the store, and says what is wrong with a log.
            _ => return Ok(()),
        };
        let named = SittingPaths::find(store, name, false).await.ok().map(|paths| paths.name);
        let like = logged.iter().filter(|it| {
            it.suite == plan.bank.digest()
                && Some(it.declared_ms) >= self.since_ms
                && (lies_under(parent, it) || Some(&it.name) == named.as_ref())
        });
        let sheets = like.flat_map(|it| it.seats.iter().map(move |seat| (it, seat)));
        let is_known = baseline.is_among(sheets, |folder| store.locate(folder));
        ensure!(
            is_known.map_err(|failure| UsageError(failure.to_string()))?,
            UsageError(format!(
                "--baseline: {name} is no label on the panel, and the log has no such sitting of this bank, nor such a label in {}. Nothing was asked. `exam list` gives the sittings, and --since must leave the baseline in",
                store.locate(parent)
            ))
        );
        Ok(())
    }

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
        history.hold_to(&log.sittings, self.since_ms, |logged, seat| {
            lies_under(parent, logged) && self.gates.needs_logged(sitting, logged, seat)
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
        let is_like = |it: &&LoggedSitting| {
            Some(it.declared_ms) >= self.since_ms
                && it.seats.iter().any(|seat| self.gates.needs_logged(sitting, it, seat))
        };
        let mut elsewhere =
            log.sittings.iter().filter(|it| !lies_under(parent, it)).filter(is_like);
        if let Some(newest) = elsewhere.next_back().filter(|_| history.sitting_count() < 2) {
            note(format_args!(
                "warning: the gates look for history in {}, which has none. Like sittings lie elsewhere, such as {}. Name them all under one directory, or judge them with `exam report`.",
                places[0], newest.name
            ));
        }
        Ok(history)
    }

    /// Says why each gate fails, and what a baseline was compared with.
    pub fn judge(&self, scores: &Report, history: &Report) -> Conclusion {
        let judgement = self.gates.judge(scores, history);
        if judgement.drift_untested {
            note(
                "--fail-on-drift: nothing to test yet, as no model has two like sittings or two hosts",
            );
        }
        judgement.passes.iter().for_each(|pass| note(format_args!("--baseline: {pass}")));
        judgement.failures.iter().for_each(note);
        judgement.conclusion()
    }
}
