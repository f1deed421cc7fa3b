//! Whether a model's rates have changed over its sittings, or differ between its hosts.

use exam_stats::{self as stats, Alarm, Monitor};

use crate::collect::Report;
use crate::hosts::{self, HostPair};
use crate::rate::{ACCURACY, RATES, Rate};
use crate::series::Series;
use crate::sitting::Sat;
use crate::{refusals, show};

/// The drop, and the longest wait, for which a page says how soon it would be seen.
const DROP: f64 = 0.1;
const YEAR: u32 = 365;

pub struct Drift<'a> {
    /// The series of two or more sittings, those with an alarm first.
    pub trends: Vec<Trend<'a>>,
    pub hosts: Vec<HostPair<'a>>,
    /// How many tests share the chance of a false alarm.
    pub tests: usize,
}

pub struct Trend<'a> {
    pub series: Series<'a>,
    /// How many sittings an outage kept out of the test.
    pub left_out: usize,
    pub changes: Vec<Change<'a>>,
    /// How many more sittings would show a ten-point drop in accuracy, if a year of them would.
    pub sittings_to_see: Option<u32>,
}

/// An alarm. Once raised it stays, whatever later sittings show.
pub struct Change<'a> {
    pub rate: Rate,
    /// The likeliest first sitting at the new rate.
    pub began: Sat<'a>,
    pub raised: Sat<'a>,
    pub alarm: Alarm,
}

impl Change<'_> {
    pub fn sentence(&self) -> String {
        let (before, since) = (self.alarm.before.rate(), self.alarm.since.rate());
        let raised = match self.raised.sitting.key == self.began.sitting.key {
            true => String::new(),
            false => format!("; the alarm came at that of {}", self.raised.sitting.time()),
        };
        let (name, began) = (self.rate.name, self.began.sitting.time());
        let agreement = self.began.sitting.agreement(self.rate);
        let moved = if since < before { "fell" } else { "rose" };
        let [before, since] = [before, since].map(show::percent);
        format!(
            "{name} {moved} from {before} to {since}, most likely at the sitting of {began}{raised}{agreement}"
        )
    }
}

impl<'a> Trend<'a> {
    fn new(series: Series<'a>, threshold: f64) -> Self {
        let tested = series.tested();
        let (mut changes, mut sittings_to_see) = (Vec::new(), None);
        for rate in RATES.into_iter().filter(|_| series.newest().sitting.has_keys()) {
            let mut monitor = Monitor::default();
            let change = tested.iter().find_map(|&sat| {
                monitor.observe(rate.count(sat));
                let alarm = monitor.alarm(threshold)?;
                Some(Change { rate, began: tested[alarm.after], raised: sat, alarm })
            });
            if rate == ACCURACY && change.is_none() {
                let k = series.newest().entry.score.distinct;
                sittings_to_see = monitor.sittings_to_see(-DROP, k, threshold, YEAR);
            }
            changes.extend(change);
        }
        changes.extend(refusals::watch(&tested, threshold));
        Self { left_out: series.0.len() - tested.len(), series, changes, sittings_to_see }
    }
}

impl Drift<'_> {
    /// Each as a name and a sentence.
    pub fn alarms(&self) -> Vec<(String, String)> {
        let over_time = self.trends.iter().flat_map(|trend| {
            let label = &trend.series.model().label;
            trend.changes.iter().map(|change| (label.clone(), change.sentence()))
        });
        let between = self.hosts.iter().flat_map(|pair| {
            pair.differences.iter().map(|difference| (pair.model.clone(), difference.clone()))
        });
        over_time.chain(between).collect()
    }
}

impl Report {
    pub(crate) fn drift(&self) -> Drift<'_> {
        let series = self.series();
        let pairs = hosts::pairs(&series);
        let watched = series.iter().filter(|series| series.is_tested());
        let watched = watched.chain(pairs.iter().map(|pair| pair[0]));
        let tests = watched.map(|series| series.newest().sitting.watched().len()).sum();
        let threshold = stats::threshold(tests);
        let hosts = pairs.into_iter().map(|pair| HostPair::new(pair, threshold)).collect();
        let long = series.into_iter().filter(|series| series.0.len() > 1);
        let mut trends: Vec<_> = long.map(|series| Trend::new(series, threshold)).collect();
        trends.sort_by_key(|trend| {
            let model = trend.series.model();
            (trend.changes.is_empty(), model.is_control(), &model.label)
        });
        Drift { trends, hosts, tests }
    }

    /// A sentence for each drift alarm. `None` if no model has two sittings or two hosts to compare.
    pub fn alarms(&self) -> Option<Vec<String>> {
        let drift = self.drift();
        let said = drift.alarms().into_iter().map(|(name, sentence)| format!("{name}: {sentence}"));
        (drift.tests > 0).then(|| said.collect())
    }
}
