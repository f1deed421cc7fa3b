//! A score in words, with what must stand beside it.

use exam_format::Outcome;
use exam_stats::Score;
use exam_verifier::Accepted;

use crate::show;

pub trait ScoreText: Copy {
    fn counts(self) -> [(Outcome, u32); 6];
    fn percent(self) -> String;
    fn interval_text(self) -> String;
    /// The score as a cell of a plain table.
    fn cell(self) -> String;
    /// Errors must not read as wrong answers where no counts stand beside the score.
    fn family_cell(self) -> String;
    /// With several samples, such as "pass@4" and "80.0%".
    fn pass_text(self) -> Option<(String, String)>;
}

impl ScoreText for Score {
    fn counts(self) -> [(Outcome, u32); 6] {
        Outcome::ALL.map(|outcome| (outcome, self.outcomes.count(outcome)))
    }

    fn percent(self) -> String {
        show::percent(self.value())
    }

    fn interval_text(self) -> String {
        show::range(self.interval())
    }

    fn cell(self) -> String {
        let score = format!("{}/{} {}", self.outcomes.correct, self.k(), self.percent());
        match self.possible() {
            Some((_, most)) => format!("{score} (errors: up to {})", show::percent(most)),
            None => score,
        }
    }

    fn family_cell(self) -> String {
        match self.possible() {
            _ if self.outcomes.error == self.k() => "errors".into(),
            Some(range) => show::range(range),
            None => self.percent(),
        }
    }

    fn pass_text(self) -> Option<(String, String)> {
        self.pass_at.map(|(samples, share)| (format!("pass@{samples}"), show::percent(share)))
    }
}

/// A folder's score with its interval and its paper, in one line.
pub fn score_line(accepted: &Accepted) -> String {
    let score = accepted.marks().score();
    let pass = score.pass_text().map(|(name, share)| format!(", {name} {share}"));
    let paper = show::paper(accepted.outline(), accepted.families());
    let (percent, interval) = (score.percent(), score.interval_text());
    let errors = score.possible().map(|(_, most)| {
        let errors = show::counted(score.outcomes.error, "error");
        format!("; without its {errors} it could be up to {}", show::percent(most))
    });
    let [pass, errors] = [pass, errors].map(Option::unwrap_or_default);
    format!("{percent} (95% interval {interval}){pass} on {paper}{errors}")
}

/// How long replies took, as the worker recorded it, ready to show.
pub struct Latency {
    pub median: String,
    pub p95: String,
}

impl Latency {
    /// `None` for a control, or with no reply to time.
    pub fn of(accepted: &Accepted) -> Option<Self> {
        let times = accepted.latency_ms().filter(|_| !accepted.model().is_control())?;
        let [median, p95] = times.map(show::duration);
        Some(Self { median, p95 })
    }
}
