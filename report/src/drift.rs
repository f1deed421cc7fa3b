//! Whether a model's rates have changed over its sittings, or differ between its hosts.

use std::collections::BTreeMap;

use exam_stats::{self as stats, Alarm, HitCount, HitRange, Monitor, wilson};

use crate::collect::Report;
use crate::hosts::{self, HostPair};
use crate::rate::{ACCURACY, REFUSALS, Rate};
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
    /// A sentence on a change that errors or cut-off replies may be hiding.
    pub doubt: Option<String>,
    /// How many more sittings would show a ten-point drop in accuracy, if a year of them would.
    pub sittings_to_see: Option<u32>,
}

/// An alarm. Once raised it stays, whatever later sittings show.
pub struct Change<'a> {
    pub rate: Rate,
    /// The likeliest first sitting at the new rate.
    pub began: Sat<'a>,
    pub raised: Sat<'a>,
    pub before: HitRange,
    /// From `began` to `raised`.
    pub at_alarm: HitRange,
    /// From `began` to the newest sitting.
    pub since: HitRange,
    pub sittings_since: usize,
    /// Those whose 95% intervals before and since do not meet, whatever the errors.
    pub families: Vec<FamilyMove<'a>>,
}

pub struct DriftAlarm {
    pub name: String,
    pub sentence: String,
    pub is_improvement: bool,
}

pub struct FamilyMove<'a> {
    pub name: &'a str,
    pub before: HitRange,
    pub since: HitRange,
}

impl<'a> Change<'a> {
    /// `counted` is the sittings that the alarm was reached on, and all that came after.
    pub fn new(rate: Rate, counted: &[Sat<'a>], raised: Sat<'a>, alarm: Alarm) -> Self {
        let (before, since) = counted.split_at(alarm.after);
        Self {
            rate,
            began: since[0],
            raised,
            before: alarm.before,
            at_alarm: alarm.since,
            since: since.iter().map(|&sat| rate.range(sat)).sum(),
            sittings_since: since.len(),
            families: moved_families(rate, before, since),
        }
    }

    /// The first alarm that the series raised, as its sittings came in.
    fn first(series: &Series<'a>, rate: Rate, threshold: f64) -> Option<Self> {
        let (mut counted, mut monitor) = (Vec::new(), Monitor::default());
        // As it was before the outage that is going on, if one is.
        let mut settled = None;
        for (place, (&sat, is_outage)) in series.0.iter().zip(series.outages()).enumerate() {
            if is_outage {
                settled.get_or_insert_with(|| (counted.len(), monitor.clone()));
            } else if let Some((length, earlier)) = settled.take() {
                counted.truncate(length);
                monitor = earlier;
            }
            counted.push(sat);
            monitor.observe(rate.range(sat));
            let Some(alarm) = monitor.alarm(threshold) else { continue };
            counted.extend(&series.0[place + 1..]);
            return Some(Self::new(rate, &counted, sat, alarm));
        }
        None
    }

    pub fn fell(&self) -> bool {
        self.before.exceeds(self.at_alarm)
    }

    /// Accuracy rose, or refusals fell.
    pub fn is_improvement(&self) -> bool {
        self.fell() != (self.rate == ACCURACY)
    }

    pub fn sentence(&self) -> String {
        let moved = if self.fell() { "fell" } else { "rose" };
        let [before, at_alarm, since] = [self.before, self.at_alarm, self.since].map(show::rate);
        let (name, began, folder) =
            (self.rate.name, self.began.sitting.time(), &self.began.entry.folder);
        let mut sentence = format!(
            "{name} {moved} from {before} to {at_alarm}, most likely at the sitting of {began} ({folder})"
        );
        if self.raised.sitting.key != self.began.sitting.key {
            sentence += &format!("; the alarm came at that of {}", self.raised.sitting.time());
        }
        if self.since.least.of > self.at_alarm.least.of {
            sentence +=
                &format!("; it is {since} over the {} sittings from then on", self.sittings_since);
        }
        let family = |it: &FamilyMove| {
            format!("{} ({} to {})", it.name, show::rate(it.before), show::rate(it.since))
        };
        let on_paper = &self.began.sitting.families;
        let has_several = on_paper.iter().any(|it| it.id != on_paper[0].id);
        if !self.families.is_empty() && has_several {
            let families = Vec::from_iter(self.families.iter().map(family));
            let moved = if families.len() == 1 {
                "family that moved is"
            } else {
                "families that moved are"
            };
            sentence += &format!("; the {moved} {}", show::few(&families));
        }
        let suspect = [self.raised, self.began].into_iter().find(|sat| sat.is_suspect());
        if let Some(sat) = suspect.filter(|_| self.rate.hit == REFUSALS.hit) {
            sentence += &format!("; {} is suspect, as it refused a control", sat.entry.folder);
        }
        sentence + &self.began.sitting.agreement(self.rate)
    }
}

fn moved_families<'a>(rate: Rate, before: &[Sat<'a>], since: &[Sat<'a>]) -> Vec<FamilyMove<'a>> {
    let mut families = BTreeMap::<_, [HitRange; 2]>::new();
    for (side, sats) in [before, since].into_iter().enumerate() {
        for sat in sats {
            for (name, marks) in sat.sitting.outline.by_family(&rate.marks(*sat)) {
                let total = &mut families.entry(name).or_default()[side];
                *total = *total + marks.hit_range(rate.hit);
            }
        }
    }
    let is_above = |a: HitRange, b: HitRange| wilson(a.least).0 > wilson(b.most).1;
    let moved = families.into_iter().filter(|&(_, [a, b])| is_above(a, b) || is_above(b, a));
    moved.map(|(name, [before, since])| FamilyMove { name, before, since }).collect()
}

/// A change that there would be had the errors all been hits, or none of them.
fn doubt(tested: &[Sat], rate: Rate, threshold: f64) -> Option<String> {
    tested.iter().find(|sat| sat.entry.score.outcomes.error > 0)?;
    let ends: [fn(HitRange) -> HitCount; 2] = [|it| it.least, |it| it.most];
    let alarm = ends.into_iter().find_map(|end| {
        let mut monitor = Monitor::default();
        tested.iter().for_each(|&sat| monitor.observe(end(rate.range(sat))));
        monitor.alarm(threshold)
    })?;
    let (before, since) = tested.split_at(alarm.after);
    let total = |sats: &[Sat]| show::rate(sats.iter().map(|&sat| rate.range(sat)).sum());
    Some(format!(
        "errors may hide a change of {}, which was {} and is {} from the sitting of {} ({})",
        rate.name,
        total(before),
        total(since),
        since[0].sitting.time(),
        since[0].entry.folder
    ))
}

impl<'a> Trend<'a> {
    pub fn has_only_improved(&self) -> bool {
        let improved = self.changes.iter().all(Change::is_improvement);
        improved && !self.changes.is_empty() && self.doubt.is_none()
    }

    fn new(series: Series<'a>, threshold: f64) -> Self {
        let tested = series.tested();
        let sitting = series.newest().sitting;
        let watched = if series.model().is_control() { Vec::new() } else { sitting.watched() };
        let change = |&rate: &Rate| match sitting.repeats(rate) {
            true => refusals::watch(&tested, threshold),
            false => Change::first(&series, rate, threshold),
        };
        let changes: Vec<_> = watched.iter().filter_map(change).collect();
        let doubt =
            watched.iter().filter(|_| changes.is_empty()).find_map(|&rate| match tested[..] {
                [first, .., newest] if sitting.repeats(rate) => {
                    doubt(&[first, newest], rate, threshold)
                }
                _ => doubt(&tested, rate, threshold),
            });
        let doubt = doubt.or_else(|| refusals::unjudged(*tested.last()?));
        let mut monitor = Monitor::default();
        tested.iter().for_each(|&sat| monitor.observe(ACCURACY.range(sat)));
        let k = series.newest().entry.score.distinct;
        let sittings_to_see = monitor.sittings_to_see(-DROP, k, threshold, YEAR);
        Self { left_out: series.0.len() - tested.len(), series, changes, doubt, sittings_to_see }
    }
}

impl Drift<'_> {
    /// A change that errors may hide is one too.
    pub fn alarms(&self) -> Vec<DriftAlarm> {
        let over_time = self.trends.iter().flat_map(|trend| {
            let name = show::name(trend.series.model());
            let changes = trend.changes.iter().map(|it| (it.sentence(), it.is_improvement()));
            let said = changes.chain(trend.doubt.clone().map(|doubt| (doubt, false)));
            said.map(move |(sentence, is_improvement)| DriftAlarm {
                name: name.clone(),
                sentence,
                is_improvement,
            })
        });
        let between = self.hosts.iter().flat_map(|pair| {
            pair.differences.iter().map(|difference| DriftAlarm {
                name: pair.model.clone(),
                sentence: difference.clone(),
                is_improvement: false,
            })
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
            (trend.changes.is_empty() && trend.doubt.is_none(), model.is_control(), &model.label)
        });
        Drift { trends, hosts, tests }
    }

    /// A sentence for each drift alarm. `None` if no model has two sittings or two hosts to compare.
    pub fn alarms(&self) -> Option<Vec<String>> {
        let drift = self.drift();
        let said = drift.alarms().into_iter().map(|it| format!("{}: {}", it.name, it.sentence));
        (drift.tests > 0).then(|| said.collect())
    }
}
