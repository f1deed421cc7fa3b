//! Whether a model is worse than a baseline, which may have sat earlier.

mod naming;

use exam_stats::{ALPHA, holm};

use self::naming::Fit;
use crate::collect::Report;
use crate::compare::{Contender, Pair};
use crate::gates::GateFailure;
use crate::series::group;
use crate::show;
use crate::sitting::Sat;

#[derive(Debug, Clone, Default)]
pub struct Baseline {
    /// A model's label, or the name of a sitting or of a folder.
    pub name: String,
    /// A gap beyond this share fails, even if it could be chance.
    pub margin: Option<f64>,
}

/// A sheet, set against its baseline.
#[derive(Clone, Copy)]
struct Trial<'a> {
    baseline: Sat<'a>,
    sat: Sat<'a>,
    /// The baseline is first.
    pair: Pair,
    /// The p of the baseline's lead, with the errors at their worst for it and at their best.
    assured: f64,
    possible: f64,
}

enum Shortfall {
    /// With what shows it.
    Shown(String),
    HiddenByErrors,
}

impl Baseline {
    /// Whether it is a label in this sitting, and another model has a sheet there too.
    pub(crate) fn sat_beside(&self, judged: &[Sat], sitting: &Report) -> bool {
        let is_own = |sat: Sat| sat.entry.model.label == self.name;
        sitting.results().any(is_own) && judged.iter().any(|&sat| !is_own(sat))
    }

    /// The failures, and a sentence for each baseline that a model passed against.
    pub(crate) fn judge(
        &self,
        judged: &[Sat],
        history: &Report,
    ) -> (Vec<GateFailure>, Vec<String>) {
        let (fit, named) = match self.named(history) {
            Ok(named) => named,
            Err(failure) => return (vec![failure], Vec::new()),
        };
        let is_named = |sat: Sat| named.iter().any(|it| it.entry.sheet == sat.entry.sheet);
        let has_others = judged.iter().any(|&sat| !is_named(sat));
        let (mut failures, mut trials) = (Vec::new(), Vec::new());
        for &sat in judged {
            let baseline = if !is_named(sat) {
                newest_like(sat, &named)
            } else if fit == Some(Fit::Label) && (!has_others || sat_alone(sat)) {
                self.last_to_pass(sat, &named)
            } else {
                None
            };
            trials.extend(baseline.map(|baseline| Trial::new(baseline, sat)));
            if baseline.is_none() && !(is_named(sat) && has_others) {
                let (name, baseline) = (show::name(&sat.entry.model), self.name.clone());
                failures.push(GateFailure::NoBaseline { name, baseline });
            }
        }
        let adjusted =
            |p: fn(&Trial) -> f64| holm(&Vec::from_iter(trials.iter().map(p)), trials.len());
        let (assured, possible) = (adjusted(|it| it.assured), adjusted(|it| it.possible));
        let mut passed = Vec::new();
        for (place, &trial) in trials.iter().enumerate() {
            let trial = Trial { assured: assured[place], possible: possible[place], ..trial };
            match trial.shortfall(self.margin) {
                Some(shortfall) => failures.push(GateFailure::Worse(trial.sentence(shortfall))),
                None => passed.push(trial),
            }
        }
        let passes = group(passed, |it| &it.baseline.entry.folder).into_iter().map(|trials| {
            let each = trials.iter().map(|it| {
                format!("{} is {}", it.sat.entry.model.label, it.pair.turned().standing())
            });
            format!(
                "passed against {}: {}",
                trials[0].baseline.entry.folder,
                show::few(&Vec::from_iter(each))
            )
        });
        (failures, passes.collect())
    }

    /// The label's newest earlier sheet that passed this gate in its turn. So a fall does not
    /// become the baseline for the next try.
    fn last_to_pass<'a>(&self, sat: Sat, named: &[Sat<'a>]) -> Option<Sat<'a>> {
        let earlier = |it: &Sat| it.method() == sat.method() && it.sitting.key < sat.sitting.key;
        named.iter().copied().filter(earlier).reduce(|baseline, next| {
            match Trial::new(baseline, next).shortfall(self.margin) {
                // Or an old sheet's errors would fail every later one.
                Some(Shortfall::HiddenByErrors) if next.entry.score.outcomes.error == 0 => next,
                Some(_) => baseline,
                None => next,
            }
        })
    }
}

/// Whether no other model was on its panel. Controls do not count.
fn sat_alone(Sat { sitting, .. }: Sat) -> bool {
    let models = sitting.results().filter(|it| !it.entry.model.is_control());
    models.count() == 1 && sitting.absent().is_empty()
}

/// The newest of the named sheets on the same bank, and of several in a sitting the same model's.
fn newest_like<'a>(sat: Sat, named: &[Sat<'a>]) -> Option<Sat<'a>> {
    let like = |it: &&Sat| it.method() == sat.method();
    let newest = named.iter().rfind(like)?.sitting.key;
    let mut sheets: Vec<_> =
        named.iter().filter(like).filter(|it| it.sitting.key == newest).collect();
    if sheets.len() > 1 {
        sheets.retain(|it| !it.entry.model.is_control());
    }
    let own = &sat.entry.model;
    let by_label = sheets.iter().find(|it| it.entry.model.label == own.label);
    let by_id = sheets.iter().find(|it| show::id(&it.entry.model) == show::id(own));
    by_label.or(by_id).or(sheets.first().filter(|_| sheets.len() == 1)).map(|&&it| it)
}

impl<'a> Trial<'a> {
    fn new(baseline: Sat<'a>, sat: Sat<'a>) -> Self {
        let [first, second] = [baseline, sat].map(|it| Contender::new(it, sat.sitting));
        let pair = first.against(&second);
        let assured = if pair.gap.least > 0.0 { pair.p } else { 1.0 };
        Self { baseline, sat, pair, assured, possible: pair.gap.p_at_most() }
    }

    fn shortfall(&self, margin: Option<f64>) -> Option<Shortfall> {
        // Shares are sums of fractions, so a gap that equals the margin may be a hair over it.
        let beyond = |gap: f64| margin.filter(|margin| gap > margin + 1e-9);
        let test = if self.pair.discord.is_some() { "paired" } else { "unpaired" };
        if self.assured <= ALPHA {
            Some(Shortfall::Shown(format!("{test} test, p {}", show::p_value(self.assured))))
        } else if let Some(margin) = beyond(self.pair.gap.least) {
            Some(Shortfall::Shown(format!("the margin is {:.1}", margin * 100.0)))
        } else {
            let may_be = self.possible <= ALPHA || beyond(self.pair.gap.most).is_some();
            may_be.then_some(Shortfall::HiddenByErrors)
        }
    }

    fn sentence(&self, shortfall: Shortfall) -> String {
        let [name, base] = [self.sat, self.baseline].map(|it| show::name(&it.entry.model));
        let than = format!(
            "worse than {} in {}",
            if name == base { "it was" } else { &base },
            self.baseline.entry.folder
        );
        match shortfall {
            Shortfall::Shown(why) if name == base => format!(
                "{name} is {than}, by {} ({why}).\n  To accept the change, name a later sitting as the baseline, or leave out the earlier ones with --since.",
                self.pair.points()
            ),
            Shortfall::Shown(why) => format!("{name} is {than}, by {} ({why})", self.pair.points()),
            Shortfall::HiddenByErrors => format!(
                "{name} may be {than}: it is {}, depending on the errors. Mend their cause and sit again",
                self.pair.turned().standing()
            ),
        }
    }
}
