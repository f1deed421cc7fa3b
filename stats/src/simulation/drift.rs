//! Seeded years of nights. docs/drift.md states what they show, and is held to it here.

use fastrand::Rng;

use super::assert_documented;
use crate::*;

const YEAR: usize = 365;
const DOCS: &str = include_str!("../../../docs/drift.md");

/// Draws a night's count of hits, for questions that each have their own chance.
struct Night {
    /// The chance of at most this many hits.
    at_most: Vec<f64>,
}

impl Night {
    /// The questions take the chances in turn, as families do.
    fn new(chances: &[f64], k: usize) -> Self {
        let mut at_most = vec![1.0; k + 1];
        for chance in chances.iter().cycle().take(k) {
            for hits in (0..k).rev() {
                let fewer = if hits == 0 { 0.0 } else { at_most[hits - 1] };
                at_most[hits] = at_most[hits] * (1.0 - chance) + fewer * chance;
            }
        }
        Self { at_most }
    }

    fn draw(&self, rng: &mut Rng) -> HitCount {
        let draw = rng.f64();
        let hits = self.at_most.partition_point(|&chance| chance <= draw);
        HitCount::new(hits as u32, self.at_most.len() as u32 - 1)
    }
}

/// After how many of the nights the alarm comes.
fn first_alarm(mut monitor: Monitor, night: &Night, tests: usize, rng: &mut Rng) -> Option<usize> {
    (1..=YEAR).find(|_| {
        monitor.observe(night.draw(rng));
        monitor.alarm(threshold(tests)).is_some()
    })
}

/// Each test is given the whole 5%. A report shares it among its tests, which is stricter.
#[test]
fn false_alarms_over_a_year_stay_within_the_bound() {
    const YEARS: usize = 100;
    let mut rng = Rng::with_seed(1);
    let cases: [(_, &[f64], _); 3] = [
        ("accuracy 50%", &[0.5], 20),
        ("five families from 30% to 100%", &[0.3, 0.6, 0.8, 0.95, 1.0], 200),
        ("refusal rate 1%", &[0.01], 1000),
    ];
    assert_documented(
        DOCS,
        &cases.map(|(name, chances, k)| {
            let night = Night::new(chances, k);
            let years =
                (0..YEARS).filter_map(|_| first_alarm(Monitor::default(), &night, 1, &mut rng));
            let alarms = years.count();
            assert!(alarms as f64 <= ALPHA * YEARS as f64, "{name}: {alarms}");
            format!("| {name} | {k} | {alarms} of {YEARS} |")
        }),
    );
}

#[test]
fn false_alarms_between_hosts_stay_within_the_bound() {
    const YEARS: usize = 400;
    let mut rng = Rng::with_seed(2);
    let (night, coins) = (Night::new(&[0.8], 200), Night::new(&[0.5], 50));
    let cases =
        [("two like hosts on one paper", true), ("two like hosts on their own papers", false)];
    assert_documented(
        DOCS,
        &cases.map(|(name, paired)| {
            let alarmed = |_: &usize| {
                let mut hosts = HostMonitor::default();
                (0..YEAR).any(|_| {
                    if paired {
                        hosts.discordant = hosts.discordant + coins.draw(&mut rng);
                    } else {
                        hosts.apart = hosts.apart.map(|host| host + night.draw(&mut rng));
                    }
                    hosts.ln_evidence() >= threshold(1)
                })
            };
            let alarms = (0..YEARS).filter(alarmed).count();
            assert!(alarms as f64 <= ALPHA * YEARS as f64, "{name}: {alarms}");
            format!("| {name} | 200 | {alarms} of {YEARS} |")
        }),
    );
}

/// From 80% to 70%, in a report on ten models.
#[test]
fn a_ten_point_drop_is_seen_within_the_nights_stated() {
    const TRIALS: usize = 100;
    let mut rng = Rng::with_seed(3);
    let cases = [(20, 180), (100, 30), (200, 30), (500, 7), (1000, 7)];
    assert_documented(
        DOCS,
        &cases.map(|(k, steady)| {
            let (before, after) = (Night::new(&[0.8], k), Night::new(&[0.7], k));
            let trial = |_| {
                let mut monitor = Monitor::default();
                (0..steady).for_each(|_| monitor.observe(before.draw(&mut rng)));
                first_alarm(monitor, &after, 20, &mut rng).unwrap_or(usize::MAX)
            };
            let mut nights: Vec<_> = (0..TRIALS).map(trial).collect();
            nights.sort_unstable();
            format!(
                "| {k} | {steady} | {} | {} |",
                nights[TRIALS / 2 - 1],
                nights[TRIALS * 9 / 10 - 1]
            )
        }),
    );
}
