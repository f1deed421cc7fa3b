//! Two hosts that claim to serve one model.

use std::collections::BTreeMap;

use exam_format::Model;
use exam_stats::{HitRange, HostMonitor, Monitor, Shares};

use crate::rate::{ACCURACY, Rate};
use crate::series::{Series, group};
use crate::show;
use crate::sitting::{Sat, SettingsId};

/// Beyond this many hosts of one model, each is compared with the first only.
const MOST_HOSTS: usize = 20;

pub struct HostPair<'a> {
    pub model: String,
    pub sides: [Side<'a>; 2],
    /// A sentence for each rate that has raised the alarm, or whose difference errors may hide.
    pub differences: Vec<String>,
}

pub struct Side<'a> {
    pub host: String,
    pub sittings: Vec<Sat<'a>>,
}

/// The model's id without a router's prefix: `openai/GPT-x` and `gpt-x` claim the same.
pub fn claimed(id: &str) -> String {
    id.rsplit('/').next().unwrap_or_default().to_ascii_lowercase()
}

fn host(model: &Model) -> String {
    let provider = &model.provider;
    model.settings.host.as_ref().map_or(provider.clone(), |host| format!("{provider} via {host}"))
}

/// The series that differ in nothing but their host, two by two.
pub fn pairs<'s, 'a>(series: &'s [Series<'a>]) -> Vec<[&'s Series<'a>; 2]> {
    let tested = series.iter().filter(|series| !series.tested().is_empty());
    // The settings as shown give the order, and their digest the likeness.
    let alike = group(tested, |series| {
        let mut model = series.model().clone();
        model.settings.host = None;
        let settings = (show::settings(&model), SettingsId::of(&model.settings));
        (series.newest().method(), claimed(&model.id), settings)
    });
    let mut pairs = Vec::new();
    for hosts in alike {
        let firsts = if hosts.len() > MOST_HOSTS { 1 } else { hosts.len() };
        for (place, &first) in hosts.iter().enumerate().take(firsts) {
            let others = hosts[place..].iter().filter(|it| host(it.model()) != host(first.model()));
            pairs.extend(others.map(|&second| [first, second]));
        }
    }
    pairs
}

impl<'a> HostPair<'a> {
    pub fn new(pair: [&Series<'a>; 2], threshold: f64) -> Self {
        let sides =
            pair.map(|series| Side { host: host(series.model()), sittings: series.tested() });
        let rates = pair[0].newest().sitting.watched();
        let differences = rates.into_iter().filter_map(|rate| difference(&sides, rate, threshold));
        Self { model: claimed(&pair[0].model().id), differences: differences.collect(), sides }
    }
}

impl Side<'_> {
    pub fn accuracy(&self) -> String {
        show::rate(self.sittings.iter().map(|&sat| ACCURACY.range(sat)).sum())
    }
}

fn difference(sides: &[Side; 2], rate: Rate, threshold: f64) -> Option<String> {
    let mut papers = BTreeMap::<_, [Option<Sat>; 2]>::new();
    for (place, side) in sides.iter().enumerate() {
        for &sat in &side.sittings {
            papers.entry(sat.sitting.key).or_default()[place] = Some(sat);
        }
    }
    // At the worst for the first host, at the worst for the second, and as they are scored.
    let (mut tests, mut totals) = ([HostMonitor::default(); 3], [HitRange::default(); 2]);
    let rates = |totals: [HitRange; 2]| {
        let [first, second] =
            [0, 1].map(|it| format!("{} on {}", show::rate(totals[it]), sides[it].host));
        format!("{first} and {second}")
    };
    let (sitting, mut needed) = (sides[0].sittings.first()?.sitting, threshold);
    for (look, (paper, sats)) in (1..).zip(papers) {
        // The same words again are no new sample, so each host's newest replies stand alone.
        if sitting.repeats(rate) {
            needed = threshold - Monitor::ln_prior(look);
            for side in (0..2).filter(|&side| sats[side].is_some()) {
                totals[side] = HitRange::default();
                for test in &mut tests {
                    (test.discordant, test.apart[side]) = Default::default();
                }
            }
        }
        let [a, b] = sats.map(|sat| sat.map(|sat| rate.range(sat)).unwrap_or_default());
        totals = [totals[0] + a, totals[1] + b];
        if let [Some(first), Some(second)] = sats {
            let [a, b] = [first, second].map(|it| Shares::of(&rate.marks(it), rate.hit));
            let discords = [a.at_worst(&b), b.at_worst(&a), a.as_scored(&b)];
            for (test, discord) in tests.iter_mut().zip(discords) {
                test.discordant = test.discordant + discord.first_of_either();
            }
        } else {
            let ends = [[a.least, b.most], [a.most, b.least], [a.least, b.least]];
            for (test, [a, b]) in tests.iter_mut().zip(ends) {
                test.apart = [test.apart[0] + a, test.apart[1] + b];
            }
        }
        let leads =
            |it: usize| totals[it].exceeds(totals[1 - it]) && tests[it].ln_evidence() >= needed;
        if leads(0) || leads(1) {
            return Some(format!(
                "{} differs between hosts, {} up to the alarm, which came at the sitting of {}{}",
                rate.name,
                rates(totals),
                show::time(paper.time_ms),
                sitting.agreement(rate)
            ));
        }
    }
    let has_errors = totals.iter().any(|it| it.least != it.most);
    (has_errors && tests[2].ln_evidence() >= needed).then(|| {
        format!("{} may differ between hosts, as errors leave it at {}", rate.name, rates(totals))
    })
}
