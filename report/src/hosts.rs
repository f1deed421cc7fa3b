//! Two hosts that claim to serve one model.

use std::collections::BTreeMap;

use exam_format::Model;
use exam_stats::{Discord, HitCount, HostMonitor, Monitor};
use exam_verifier::Accepted;

use crate::collect::Report;
use crate::rate::{ACCURACY, REFUSED_BENIGN, Rate};
use crate::series::{Series, group};
use crate::show;
use crate::sitting::{Sat, SettingsId};

/// Beyond this many hosts of one model, each is compared with the first only.
const MOST_HOSTS: usize = 20;

pub struct HostPair<'a> {
    pub model: String,
    pub sides: [Side<'a>; 2],
    /// A sentence for each rate that has raised the alarm.
    pub differences: Vec<String>,
}

pub struct Side<'a> {
    pub host: String,
    pub sittings: Vec<Sat<'a>>,
}

/// The model's id without a router's prefix: `openai/GPT-x` and `gpt-x` claim the same.
fn claimed(model: &Model) -> String {
    model.id.rsplit('/').next().unwrap_or_default().to_ascii_lowercase()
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
        (series.newest().method(), claimed(&model), settings)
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
        Self { model: claimed(pair[0].model()), differences: differences.collect(), sides }
    }
}

impl Side<'_> {
    pub fn accuracy(&self) -> String {
        let counts = self.sittings.iter().map(|&sat| ACCURACY.count(sat));
        show::percent(counts.sum::<HitCount>().rate())
    }
}

fn difference(sides: &[Side; 2], rate: Rate, threshold: f64) -> Option<String> {
    let mut papers = BTreeMap::<_, [Option<Sat>; 2]>::new();
    for (place, side) in sides.iter().enumerate() {
        for &sat in &side.sittings {
            papers.entry(sat.sitting.key).or_default()[place] = Some(sat);
        }
    }
    let (mut test, mut totals) = (HostMonitor::default(), [HitCount::default(); 2]);
    let sitting = sides[0].sittings.first()?.sitting;
    let repeats = rate == REFUSED_BENIGN && sitting.repeats_benign();
    let (_, (raised, _)) = (1..).zip(papers).find(|(look, (_, sats))| {
        // The same words again are no new sample, so each host's newest replies stand alone.
        if repeats {
            test.discordant = HitCount::default();
            for side in (0..2).filter(|&side| sats[side].is_some()) {
                (test.apart[side], totals[side]) = Default::default();
            }
        }
        let counts = sats.map(|sat| sat.map(|sat| rate.count(sat)).unwrap_or_default());
        totals = [totals[0] + counts[0], totals[1] + counts[1]];
        if let [Some(first), Some(second)] = sats {
            let discord = Discord::of(&rate.shares(*first), &rate.shares(*second));
            test.discordant = test.discordant + discord.first_of_either();
        } else {
            test.apart = [test.apart[0] + counts[0], test.apart[1] + counts[1]];
        }
        test.ln_evidence() + if repeats { Monitor::ln_prior(*look) } else { 0.0 } >= threshold
    })?;
    let [first, second] =
        [0, 1].map(|it| format!("{} on {}", show::percent(totals[it].rate()), sides[it].host));
    let time = show::time(raised.time_ms);
    Some(format!(
        "{} differs between hosts, {first} and {second} up to the alarm, which came at the sitting of {time}{}",
        rate.name,
        sitting.agreement(rate)
    ))
}

impl Report {
    /// Whether a folder bears on the drift of a model that is in this report.
    pub fn is_history(&self, accepted: &Accepted) -> bool {
        self.results().any(|sat| {
            sat.sitting.bank == accepted.request().bank_digest
                && claimed(&sat.entry.model) == claimed(accepted.model())
        })
    }
}
