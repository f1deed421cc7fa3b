//! Whether a model is worse than a baseline, which may have sat earlier.

use std::path::Path;

use exam_format::layout::FOLDER_SUFFIX;
use exam_stats::{ALPHA, holm};

use crate::collect::Report;
use crate::compare::{Contender, Pair};
use crate::gates::GateFailure;
use crate::show;
use crate::sitting::Sat;

#[derive(Debug, Clone, Default)]
pub struct Baseline {
    /// A model's label, or the name of a sitting or of a folder.
    pub name: String,
    /// A gap beyond this share fails, even if it could be chance.
    pub margin: Option<f64>,
}

impl Baseline {
    /// Whether this sheet is, or is in, what the user named.
    pub fn names(&self, label: &str, folder: &str) -> bool {
        let name = self.name.trim_start_matches("./").trim_end_matches('/');
        let folder = exam_audit::as_if_loose(folder);
        let folder = Path::new(&*folder);
        label == name
            || folder.ends_with(name)
            || folder.ends_with(format!("{name}{FOLDER_SUFFIX}"))
            || folder.parent().is_some_and(|sitting| sitting.ends_with(name))
    }

    fn is(&self, sat: Sat) -> bool {
        self.names(&sat.entry.model.label, &sat.entry.folder)
    }

    /// Whether it has a sheet in this sitting, and another model has too.
    pub(crate) fn sat_beside(&self, judged: &[Sat], sitting: &Report) -> bool {
        sitting.results().any(|sat| self.is(sat)) && judged.iter().any(|&sat| !self.is(sat))
    }

    /// The newest of the named sheets on the same bank, and of several in a sitting the same model's.
    fn of<'a>(&self, sat: Sat, named: &[Sat<'a>]) -> Option<Sat<'a>> {
        let like = |it: &&Sat| it.method() == sat.method() && it.entry.sheet != sat.entry.sheet;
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

    /// `history` is oldest first. With no other model, the baseline is set against its last sitting.
    pub(crate) fn judge<'a>(
        &self,
        judged: &[Sat],
        history: impl Iterator<Item = Sat<'a>>,
    ) -> Vec<GateFailure> {
        let named: Vec<_> = history.filter(|&sat| self.is(sat)).collect();
        let others: Vec<_> = judged.iter().copied().filter(|&sat| !self.is(sat)).collect();
        let (mut failures, mut pairs) = (Vec::new(), Vec::new());
        for &sat in if others.is_empty() { judged } else { &others } {
            let Some(baseline) = self.of(sat, &named) else {
                let (name, baseline) = (show::name(&sat.entry.model), self.name.clone());
                failures.push(GateFailure::NoBaseline { name, baseline });
                continue;
            };
            let [first, second] = [baseline, sat].map(|it| Contender::new(it, sat.sitting));
            pairs.push((baseline, sat, first.against(&second)));
        }
        let adjusted =
            |p: fn(Pair) -> f64| holm(&Vec::from_iter(pairs.iter().map(|it| p(it.2))), pairs.len());
        let assured = adjusted(|pair| if pair.gap.least > 0.0 { pair.p } else { 1.0 });
        let possible = adjusted(|pair| pair.gap.p_at_most());
        // Shares are sums of fractions, so a gap that equals the margin may be a hair over it.
        let beyond = |gap: f64| self.margin.filter(|margin| gap > margin + 1e-9);
        for (place, &(baseline, sat, pair)) in pairs.iter().enumerate() {
            let test = if pair.discord.is_some() { "paired" } else { "unpaired" };
            let (verb, why) = if assured[place] <= ALPHA {
                ("is", format!("{test} test, p {}", show::p_value(assured[place])))
            } else if let Some(margin) = beyond(pair.gap.least) {
                ("is", format!("the margin is {:.1}", margin * 100.0))
            } else if possible[place] <= ALPHA || beyond(pair.gap.most).is_some() {
                ("may be", "errors hide it: mend their cause and sit again".into())
            } else {
                continue;
            };
            let [name, base] = [sat, baseline].map(|it| show::name(&it.entry.model));
            let (folder, points) = (&baseline.entry.folder, pair.points());
            failures.push(GateFailure::Worse(format!(
                "{name} {verb} worse than {base} in {folder}, by {points} ({why})"
            )));
        }
        failures
    }
}
