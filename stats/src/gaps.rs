//! Whether one model is better than another, on one paper or on two papers of one bank.

use std::f64::consts::SQRT_2;

use exam_format::Outcome;
use statrs::function::erf::erfc;

use crate::{HitCount, Marks, mcnemar};

/// Two models on the distinct questions of one paper that both answered.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Discord {
    /// How many only that model hit. A question with several replies counts as the difference of
    /// the two shares, which varies less than a whole one, so the tests on these stay valid.
    pub only_first: f64,
    pub only_second: f64,
    pub shared: u32,
}

impl Discord {
    /// From the [`Marks::shares`] of each.
    pub fn of(first: &[Option<f64>], second: &[Option<f64>]) -> Self {
        let mut discord = Self::default();
        for (a, b) in first.iter().zip(second).filter_map(|(a, b)| a.zip(*b)) {
            discord.shared += 1;
            discord.only_first += (a - b).max(0.0);
            discord.only_second += (b - a).max(0.0);
        }
        discord
    }

    /// How far the first is ahead, from -1 to 1, and the p-value of McNemar's exact test.
    pub fn test(self) -> (f64, f64) {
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
        let [least, most] = [Outcome::Wrong, Outcome::Correct].map(|ending| {
            let cells = marks.with_errors_as(ending).split(|it| Some((it.family, it.level)));
            cells.values().map(|cell| cell.hits(Outcome::Correct)).collect()
        });
        Self { least, most }
    }

    /// How far this model is ahead of one that sat another paper, and the p-value. Only a lead that
    /// holds however the errors would have ended counts.
    pub fn test(&self, other: &Self) -> (f64, f64) {
        let ahead = lead(&self.least, &other.most);
        let behind = || lead(&other.least, &self.most).map(|(gap, p)| (-gap, p));
        ahead.or_else(behind).unwrap_or((0.0, 1.0))
    }
}

/// The first's lead, if it has one, by the two-sided Cochran-Mantel-Haenszel test with a
/// correction for continuity.
fn lead(first: &[HitCount], second: &[HitCount]) -> Option<(f64, f64)> {
    let (mut excess, mut variance, mut weight) = (0.0, 0.0, 0.0);
    for (&a, &b) in first.iter().zip(second) {
        let (both, size) = (a + b, a.of * b.of / (a.of + b.of));
        excess += size * (a.rate() - b.rate());
        variance += size * both.hits * (1.0 - both.rate()) / (both.of - 1.0);
        weight += size;
    }
    (excess > 0.0)
        .then(|| (excess / weight, erfc((excess - 0.5).max(0.0) / variance.sqrt() / SQRT_2)))
}
