//! Reach: the level at which a model gets half right. docs/ladder.md has the argument.
//!
//! The chance of a right answer is taken never to rise with the level, and to run straight from one
//! level to the next. No other shape is assumed. The estimate is where the likeliest such curve
//! crosses a half, and the interval holds every level at which a curve that is nearly as likely does.

use std::ops::RangeInclusive;

use exam_format::limits;
use serde::{Serialize, Serializer};

use crate::{HitCount, HitRange};

/// Half the 97.5% point of chi-squared with one degree of freedom. The usual 95% point covers the
/// truth only nine times in ten when a curve lingers just under a half.
const LN_LIKELIHOOD_DROP: f64 = 5.024 / 2.0;
/// Half a right and half a wrong answer at each level. Without them the likelihood ratio takes four
/// failures out of four for proof.
const CAUTION: HitCount = HitCount { hits: 0.5, of: 1.0 };
/// How many levels on each side of a model's reach still tell something about it.
const TELLING_LEVELS: u8 = 2;
/// Results are rounded to this part of a level, so that every machine gives the same ones.
const STEPS_A_LEVEL: f64 = 100.0;

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
pub struct Reach {
    /// With errors counted as failures, as in a score.
    pub level: Crossing,
    /// With errors counted as right answers.
    #[serde(skip)]
    pub at_best: Crossing,
    /// The ends of a 95% interval that holds however the errors would have ended. One that lies
    /// off the paper is `None`.
    pub low: Option<f64>,
    pub high: Option<f64>,
}

/// Where a model gets half right. In JSON it is a number, or null if it is not on the paper.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Crossing {
    At(f64),
    /// Beyond the highest level.
    Above(u8),
    Below(u8),
    /// The questions are no ladder.
    #[default]
    Unknown,
}

impl Crossing {
    pub fn on_paper(self) -> Option<f64> {
        if let Self::At(level) = self { Some(level) } else { None }
    }
}

impl Serialize for Crossing {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.on_paper().serialize(serializer)
    }
}

impl Reach {
    /// From the right answers at each level, lowest level first.
    pub fn of(levels: &[(u8, HitRange)]) -> Self {
        let worst = Self::of_counts(levels.iter().map(|(level, right)| (*level, right.least)));
        if levels.iter().all(|(_, right)| right.least == right.most) {
            return worst;
        }
        let best = Self::of_counts(levels.iter().map(|(level, right)| (*level, right.most)));
        Self { at_best: best.level, high: best.high, ..worst }
    }

    fn of_counts(levels: impl Iterator<Item = (u8, HitCount)>) -> Self {
        let (levels, counts) = levels.map(|(level, count)| (level, count + CAUTION)).unzip();
        let curve = Curve { levels, counts };
        let [first, .., last] = curve.levels[..] else { return Self::default() };
        let fit = falling(&curve.counts);
        let least = ln_likelihood(&curve.counts, fit.iter().copied()) - LN_LIKELIHOOD_DROP;
        let is_plausible = |level| curve.ln_likeliest_through(level) >= least;
        let end = |inner, edge: u8| {
            let is_open = is_plausible(edge.into());
            (!is_open).then(|| boundary(inner, edge.into(), is_plausible))
        };
        let (level, low, high) = if fit[fit.len() - 1] > 0.5 {
            (Crossing::Above(last), end(last.into(), first), None)
        } else if fit[0] < 0.5 {
            (Crossing::Below(first), None, end(first.into(), last))
        } else {
            let level = curve.crossing(&fit);
            (Crossing::At(level), end(level, first), end(level, last))
        };
        Self { level, at_best: level, low, high }
    }

    /// The levels that a next paper should ask, to place this model more closely.
    pub fn worth_asking(self) -> Option<RangeInclusive<u8>> {
        let middle = match self.level {
            Crossing::At(level) => level.round() as u8,
            Crossing::Above(highest) => highest + TELLING_LEVELS,
            Crossing::Below(lowest) => lowest.saturating_sub(TELLING_LEVELS),
            Crossing::Unknown => return None,
        };
        let (lowest, highest) = limits::LEVELS.into_inner();
        let middle = middle.clamp(lowest, highest);
        let low = middle.saturating_sub(TELLING_LEVELS).max(lowest);
        Some(low..=highest.min(middle + TELLING_LEVELS))
    }
}

struct Curve {
    levels: Vec<u8>,
    counts: Vec<HitCount>,
}

impl Curve {
    /// Where the chances pass a half, or the middle of a stretch along which they stay at it.
    fn crossing(&self, chances: &[f64]) -> f64 {
        let before = |place: usize| {
            let Some(earlier) = place.checked_sub(1) else { return self.levels[0].into() };
            let from = f64::from(self.levels[earlier]);
            let Some(&to) = self.levels.get(place) else { return from };
            let part = (chances[earlier] - 0.5) / (chances[earlier] - chances[place]);
            from + part * (f64::from(to) - from)
        };
        let reaches = before(chances.partition_point(|&chance| chance > 0.5));
        let leaves = before(chances.partition_point(|&chance| chance >= 0.5));
        rounded((reaches + leaves) / 2.0)
    }

    /// The log likelihood of the likeliest curve that crosses a half at `level`.
    fn ln_likeliest_through(&self, level: f64) -> f64 {
        let after = self.levels.partition_point(|&it| f64::from(it) <= level);
        let after = after.min(self.levels.len() - 1);
        let [from, to] = [after - 1, after].map(|place| f64::from(self.levels[place]));
        let part = (level - from) / (to - from);
        let (easier, harder) =
            (falling(&self.counts[..after - 1]), falling(&self.counts[after + 1..]));
        // The fall between the two levels around the crossing fixes their chances, which bound the rest.
        let with_fall = |fall: f64| {
            let (upper, lower) = (0.5 + part * fall, 0.5 - (1.0 - part) * fall);
            let easier = easier.iter().map(|chance| chance.max(upper));
            let harder = harder.iter().map(|chance| chance.min(lower));
            ln_likelihood(&self.counts, easier.chain([upper, lower]).chain(harder))
        };
        peak(with_fall, 0.5 / part.max(1.0 - part))
    }
}

/// The likeliest chances that never rise: isotonic regression, by pooling neighbours that do.
fn falling(counts: &[HitCount]) -> Vec<f64> {
    let mut pools: Vec<(HitCount, usize)> = Vec::new();
    for &count in counts {
        let (mut pool, mut size) = (count, 1);
        while let Some((earlier, more)) = pools.pop_if(|(it, _)| it.rate() < pool.rate()) {
            (pool, size) = (pool + earlier, size + more);
        }
        pools.push((pool, size));
    }
    pools.into_iter().flat_map(|(pool, size)| std::iter::repeat_n(pool.rate(), size)).collect()
}

fn ln_likelihood(counts: &[HitCount], chances: impl Iterator<Item = f64>) -> f64 {
    let term = |(count, chance): (&HitCount, f64)| {
        count.hits * chance.ln() + (count.of - count.hits) * (1.0 - chance).ln()
    };
    counts.iter().zip(chances).map(term).sum()
}

/// The greatest value of a concave function between 0 and `most`.
fn peak(function: impl Fn(f64) -> f64, most: f64) -> f64 {
    let (mut low, mut high) = (0.0, most);
    for _ in 0..20 {
        let middle = (low + high) / 2.0;
        let rises = function(middle) < function(middle + (high - low) / 1024.0);
        *(if rises { &mut low } else { &mut high }) = middle;
    }
    function((low + high) / 2.0)
}

/// The level nearest to `inner`, on the way to `outer`, from which none is plausible.
fn boundary(mut inner: f64, mut outer: f64, is_plausible: impl Fn(f64) -> bool) -> f64 {
    if !is_plausible(inner) {
        return inner;
    }
    while (outer - inner).abs() * STEPS_A_LEVEL > 1.5 {
        let middle = rounded((inner + outer) / 2.0);
        *(if is_plausible(middle) { &mut inner } else { &mut outer }) = middle;
    }
    outer
}

fn rounded(level: f64) -> f64 {
    (level * STEPS_A_LEVEL).round() / STEPS_A_LEVEL
}
