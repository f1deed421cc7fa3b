//! Tests of rates that stay valid however often they are looked at. docs/drift.md has the argument.
//!
//! Each divides the likelihood of "two rates", averaged over a prior that is fixed beforehand, by
//! the greatest likelihood that any one rate has. That is at most the ratio to the true rate, a
//! supermartingale, so Ville's inequality bounds it without a baseline being known.

use std::iter::Sum;
use std::ops::{Add, Sub};

use statrs::function::beta::ln_beta;

/// The prior gives half its weight to a change within this many sittings of the first.
const HORIZON: f64 = 30.0;
/// Each of this many newest sittings may be where a change began; older ones are thinned out.
const RECENT: usize = 16;

/// How many of the questions were hits, such as correct or refused. One
/// that was asked several times counts once, as the share of its replies that were hits.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct HitCount {
    pub hits: f64,
    pub of: f64,
}

impl HitCount {
    pub fn new(hits: u32, of: u32) -> Self {
        Self { hits: hits.into(), of: of.into() }
    }

    pub fn rate(self) -> f64 {
        self.hits / self.of.max(1.0)
    }

    /// The log likelihood averaged over Jeffreys' prior.
    fn ln_averaged(self) -> f64 {
        ln_beta(self.hits + 0.5, self.of - self.hits + 0.5) - std::f64::consts::PI.ln()
    }

    /// The log of the evidence that hits and misses are not equally likely.
    pub fn ln_against_fair_coins(self) -> f64 {
        self.ln_averaged() + self.of * std::f64::consts::LN_2
    }

    /// The log likelihood at the rate that fits best.
    fn ln_best(self) -> f64 {
        let part = |n: f64| if n > 0.0 { n * (n / self.of).ln() } else { 0.0 };
        part(self.hits) + part(self.of - self.hits)
    }
}

impl Add for HitCount {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { hits: self.hits + other.hits, of: self.of + other.of }
    }
}

impl Sum for HitCount {
    fn sum<I: Iterator<Item = Self>>(counts: I) -> Self {
        counts.fold(Self::default(), Add::add)
    }
}

impl Sub for HitCount {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self { hits: self.hits - other.hits, of: self.of - other.of }
    }
}

/// The hits, had no error been one and had every error been one.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct HitRange {
    pub least: HitCount,
    pub most: HitCount,
}

impl From<HitCount> for HitRange {
    fn from(count: HitCount) -> Self {
        Self { least: count, most: count }
    }
}

impl Add for HitRange {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { least: self.least + other.least, most: self.most + other.most }
    }
}

impl Sum for HitRange {
    fn sum<I: Iterator<Item = Self>>(ranges: I) -> Self {
        ranges.fold(Self::default(), Add::add)
    }
}

impl Sub for HitRange {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self { least: self.least - other.least, most: self.most - other.most }
    }
}

impl HitRange {
    /// Whether its rate is the higher one, however the errors would have ended.
    pub fn exceeds(self, other: Self) -> bool {
        self.least.rate() > other.most.rate()
    }
}

/// Watches one rate for a change at any sitting, which no ending of the errors could undo.
#[derive(Debug, Clone, Default)]
pub struct Monitor {
    sittings: usize,
    total: HitRange,
    splits: Vec<Split>,
}

/// The hypothesis that the rate changed after this many sittings.
#[derive(Debug, Clone, Copy)]
struct Split {
    after: usize,
    before: HitRange,
    /// The split's prior weight, times the averaged likelihood of what came before it, at its
    /// least and at its most.
    ln_weights: [f64; 2],
}

/// The likeliest change, as it looked when the evidence first reached the threshold.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Alarm {
    /// How many sittings came before the change.
    pub after: usize,
    pub before: HitRange,
    pub since: HitRange,
}

impl Monitor {
    pub fn observe(&mut self, sitting: impl Into<HitRange>) {
        if self.sittings > 0 {
            self.splits.push(self.newest_split());
        }
        self.sittings += 1;
        self.total = self.total + sitting.into();
        // Dropping a term only lowers the evidence, and leaves about log(sittings) of them.
        let now = self.sittings;
        self.splits.retain(|split| now - split.after <= RECENT << split.after.trailing_zeros());
    }

    /// The weight of a change after this many sittings. From 1 on, the weights add up to 1.
    pub fn ln_prior(sittings: usize) -> f64 {
        let shifted = sittings as f64 + HORIZON;
        (HORIZON / (shifted * (shifted - 1.0))).ln()
    }

    fn newest_split(&self) -> Split {
        let prior = Self::ln_prior(self.sittings);
        let ln_weights = [self.total.least, self.total.most].map(|it| prior + it.ln_averaged());
        Split { after: self.sittings, before: self.total, ln_weights }
    }

    /// The errors end so as to bring the two rates closest. If they could meet there is no evidence.
    fn term(&self, split: &Split) -> f64 {
        let Split { before, ln_weights: [at_least, at_most], .. } = *split;
        let (ln_weight, before, since) = match self.total - before {
            since if before.exceeds(since) => (at_least, before.least, since.most),
            since if since.exceeds(before) => (at_most, before.most, since.least),
            _ => return f64::MIN,
        };
        ln_weight + since.ln_averaged() - (before + since).ln_best()
    }

    pub fn ln_evidence(&self) -> f64 {
        ln_sum(self.splits.iter().map(|split| self.term(split)))
    }

    pub fn alarm(&self, threshold: f64) -> Option<Alarm> {
        if self.ln_evidence() < threshold {
            return None;
        }
        let split = self.splits.iter().max_by(|a, b| self.term(a).total_cmp(&self.term(b)))?;
        Some(Alarm { after: split.after, before: split.before, since: self.total - split.before })
    }

    /// About how many more sittings of `k` questions would show a move of the rate by `step`, if
    /// it moved now and they had no errors. `None` if `most` would not.
    pub fn sittings_to_see(&self, step: f64, k: u32, threshold: f64, most: u32) -> Option<u32> {
        let (split, before) = (self.newest_split(), self.total.least);
        let moved = (before.rate() + step).clamp(0.0, 1.0);
        (1..=most).find(|&sittings| {
            let of = f64::from(sittings) * f64::from(k);
            let since = HitCount { hits: moved * of, of };
            split.ln_weights[0] + since.ln_averaged() - (before + since).ln_best() >= threshold
        })
    }
}

/// Watches one rate for a difference between two hosts.
#[derive(Debug, Clone, Copy, Default)]
pub struct HostMonitor {
    /// On papers that both sat: of the questions where only one had a hit, those that were the
    /// first's. If the hosts are alike each is a fair coin, however hard the question.
    pub discordant: HitCount,
    /// Each host on the papers that only it sat.
    pub apart: [HitCount; 2],
}

impl HostMonitor {
    pub fn ln_evidence(&self) -> f64 {
        let paired = self.discordant.ln_against_fair_coins();
        let [first, second] = self.apart;
        let unpaired = first.ln_averaged() + second.ln_averaged() - (first + second).ln_best();
        ln_sum([paired, unpaired]) - std::f64::consts::LN_2
    }
}

/// The logarithm of a sum, from the logarithms of its terms.
fn ln_sum(terms: impl IntoIterator<Item = f64>) -> f64 {
    let add = |a: f64, b: f64| a.max(b) + (-(a - b).abs()).exp().ln_1p();
    terms.into_iter().fold(f64::NEG_INFINITY, add)
}
