//! Whether one model is better than another, on one paper or on two papers of one bank.

use std::f64::consts::SQRT_2;

use exam_format::Outcome;
use statrs::function::erf::erfc;

use crate::{HitCount, HitRange, Marks, mcnemar};

/// How far one model is ahead of another, from -1 to 1, as far as their errors let that be known.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Gap {
    /// Had the first's errors all been wrong, and the second's all right.
    pub least: f64,
    /// And the other way round.
    pub most: f64,
    /// The two-sided p-value at each of those ends.
    p: [f64; 2],
}

impl Gap {
    fn between((least, at_least): (f64, f64), (most, at_most): (f64, f64)) -> Self {
        Self { least, most, p: [at_least, at_most] }
    }

    /// The lead that no errors could undo, which is negative if it is the second's, and its p-value.
    pub fn assured(self) -> (f64, f64) {
        match self {
            Self { least, p, .. } if least > 0.0 => (least, p[0]),
            Self { most, p, .. } if most < 0.0 => (most, p[1]),
            _ => (0.0, 1.0),
        }
    }

    /// The p-value of the first's lead, had the errors all ended in its favour.
    pub fn p_at_most(self) -> f64 {
        if self.most > 0.0 { self.p[1] } else { 1.0 }
    }

    pub fn turned(self) -> Self {
        Self { least: -self.most, most: -self.least, p: [self.p[1], self.p[0]] }
    }
}

/// For each distinct question, the share of its copies that were hits.
pub struct Shares {
    /// If no error would have been one.
    least: Vec<f64>,
    /// If every one would.
    most: Vec<f64>,
}

impl Shares {
    pub fn of(marks: &Marks, hit: Outcome) -> Self {
        Self::new(marks.ranges(hit))
    }

    /// From a range for each question, out of one.
    pub fn new(ranges: impl IntoIterator<Item = HitRange>) -> Self {
        let (least, most) = ranges.into_iter().map(|it| (it.least.hits, it.most.hits)).unzip();
        Self { least, most }
    }

    /// Against another model on the same questions, had every error ended in that one's favour.
    pub fn at_worst(&self, other: &Self) -> Discord {
        Discord::of(&self.least, &other.most)
    }

    /// As the two are scored, where an error is no hit.
    pub fn as_scored(&self, other: &Self) -> Discord {
        Discord::of(&self.least, &other.least)
    }

    pub fn gap(&self, other: &Self) -> Gap {
        Gap::between(self.at_worst(other).test(), other.at_worst(self).turned().test())
    }
}

/// Two models on the same distinct questions.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Discord {
    /// How many only that model hit. A question with several replies counts as the difference of
    /// the two shares, which varies less than a whole one, so the tests on these stay valid.
    pub only_first: f64,
    pub only_second: f64,
    pub shared: u32,
}

impl Discord {
    fn of(first: &[f64], second: &[f64]) -> Self {
        let mut discord = Self::default();
        for (a, b) in first.iter().zip(second) {
            discord.shared += 1;
            discord.only_first += (a - b).max(0.0);
            discord.only_second += (b - a).max(0.0);
        }
        discord
    }

    /// How far the first is ahead, from -1 to 1, and the p-value of McNemar's exact test.
    fn test(self) -> (f64, f64) {
        let gap = (self.only_first - self.only_second) / f64::from(self.shared.max(1));
        (gap, mcnemar(self.only_first, self.only_second))
    }

    /// Of the questions where only one had a hit, those that were the first's.
    pub fn first_of_either(self) -> HitCount {
        HitCount { hits: self.only_first, of: self.only_first + self.only_second }
    }

    pub fn turned(self) -> Self {
        Self { only_first: self.only_second, only_second: self.only_first, ..self }
    }
}

/// A model's right answers at each family and level, which every paper of a bank asks alike.
pub struct Strata {
    /// If no error would have been right.
    least: Vec<HitCount>,
    /// If every one would.
    most: Vec<HitCount>,
}

impl Strata {
    pub fn of(marks: &Marks) -> Self {
        let cells = marks.split(|it| Some((it.family, it.level)));
        let ranges = cells.values().map(|cell| cell.hit_range(Outcome::Correct));
        let (least, most) = ranges.map(|it| (it.least, it.most)).unzip();
        Self { least, most }
    }

    /// Against a model that sat another paper.
    pub fn gap(&self, other: &Self) -> Gap {
        Gap::between(lead(&self.least, &other.most), lead(&self.most, &other.least))
    }
}

/// How far the first is ahead, and the p-value of the two-sided Cochran-Mantel-Haenszel test with
/// a correction for continuity.
fn lead(first: &[HitCount], second: &[HitCount]) -> (f64, f64) {
    let (mut excess, mut variance, mut weight) = (0.0_f64, 0.0_f64, 0.0);
    for (&a, &b) in first.iter().zip(second) {
        let (both, size) = (a + b, a.of * b.of / (a.of + b.of));
        excess += size * (a.rate() - b.rate());
        variance += size * both.hits * (1.0 - both.rate()) / (both.of - 1.0);
        weight += size;
    }
    let beyond = excess.abs() - 0.5;
    (excess / weight, if beyond > 0.0 { erfc(beyond / variance.sqrt() / SQRT_2) } else { 1.0 })
}
