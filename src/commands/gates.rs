//! The gates of `exam report` and `exam run`.

use exam_audit::{Audit, Conclusion};
use exam_report::{Gates, Report};
use exam_verifier::{Detail, Verifier};
use futures::StreamExt;

use crate::common::note;

#[derive(clap::Args)]
#[command(next_help_heading = "Gates")]
pub struct GateArgs {
    /// Exit 4 if a model's newest score is below this, such as 0.8 or 80%
    #[arg(long, value_name = "SCORE", value_parser = score)]
    fail_under: Option<f64>,
    /// Exit 4 if a model's accuracy or refusal rate has changed, or differs between its hosts
    #[arg(long)]
    fail_on_drift: bool,
    /// Exit 4 if a model refused more than this share of the benign prompts, or refused a control
    #[arg(long, value_name = "RATE", value_parser = score)]
    fail_on_refusals: Option<f64>,
}

fn score(text: &str) -> Result<f64, &'static str> {
    // Moving the point in the text gives 80.1% the same value as 0.801, which dividing does not.
    let share = text.strip_suffix('%').map_or(text.into(), |percent| format!("{percent}e-2"));
    let share = share.parse().ok().filter(|share| (0.0..=1.0).contains(share));
    share.ok_or("give a share from 0 to 1, such as 0.8, or a percentage with its sign, such as 80%")
}

impl GateArgs {
    /// As `judge`, for one sitting whose earlier sittings lie under `history`.
    pub async fn judge_run(
        &self,
        sitting: &Report,
        verifier: Verifier,
        history: String,
    ) -> Conclusion {
        let mut all = Report::default();
        if self.fail_on_drift {
            let mut folders = Audit::new(verifier, Detail::Questions).run(&[history], None);
            while let Some(audited) = folders.next().await {
                if audited.accepted().is_some_and(|accepted| sitting.is_history(accepted)) {
                    all.add(&audited.folder, audited.result);
                }
            }
        }
        self.judge(sitting, &all)
    }

    /// Says why each gate fails.
    pub fn judge(&self, scores: &Report, history: &Report) -> Conclusion {
        let gates = Gates {
            least_score: self.fail_under,
            forbids_drift: self.fail_on_drift,
            most_refused: self.fail_on_refusals,
        };
        let judgement = gates.judge(scores, history);
        if judgement.drift_untested {
            note(
                "--fail-on-drift: nothing to test yet, as no model has two like sittings or two hosts",
            );
        }
        judgement.failures.iter().for_each(note);
        judgement.conclusion()
    }
}
