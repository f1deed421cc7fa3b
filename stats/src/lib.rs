//! Scores, intervals, reach, tests and sample sizes. The unit of each is the distinct question.

mod gaps;
mod marks;
mod monitor;
mod reach;
#[cfg(test)]
mod simulation;
#[cfg(test)]
mod tests;

use statrs::function::beta::beta_reg;
use statrs::function::erf::erfc_inv;

pub use gaps::{Discord, Gap, Shares, Strata};
pub use marks::{Marks, Place, Score};
pub use monitor::{Alarm, HitCount, HitRange, HostMonitor, Monitor};
pub use reach::{Crossing, Reach};

/// The chance of a false finding that each family of tests is allowed.
pub const ALPHA: f64 = 0.05;
/// The chance of seeing a real gap that sample sizes aim at.
const POWER: f64 = 0.8;

/// The logarithm of the evidence at which one of `tests` tests raises the alarm.
pub fn threshold(tests: usize) -> f64 {
    (tests.max(1) as f64 / ALPHA).ln()
}

/// The point of the standard normal distribution with this much above it.
fn z(tail: f64) -> f64 {
    std::f64::consts::SQRT_2 * erfc_inv(2.0 * tail)
}

/// The 95% Wilson interval of a rate, as its low and high ends.
pub fn wilson(count: HitCount) -> (f64, f64) {
    let (x, n, z) = (count.hits, count.of, z(ALPHA / 2.0));
    let centre = (x + z * z / 2.0) / (n + z * z);
    let half = z * (x * (n - x) / n + z * z / 4.0).sqrt() / (n + z * z);
    (if x == 0.0 { 0.0 } else { centre - half }, if x == n { 1.0 } else { centre + half })
}

/// The two-sided p-value of McNemar's exact test, from the questions that only one model got right.
fn mcnemar(only_first: f64, only_second: f64) -> f64 {
    let (fewer, more) = (only_first.min(only_second), only_first.max(only_second));
    if more - fewer <= 1.0 {
        return 1.0;
    }
    (2.0 * beta_reg(more, fewer + 1.0, 0.5)).min(1.0)
}

/// Holm's adjusted p-values, in the order given. Those of the `tests` that are not given count as 1.
pub fn holm(p_values: &[f64], tests: usize) -> Vec<f64> {
    let mut order: Vec<_> = (0..p_values.len()).collect();
    order.sort_by(|&a, &b| p_values[a].total_cmp(&p_values[b]));
    let mut adjusted = vec![1.0; p_values.len()];
    let mut highest = 0.0_f64;
    for (place, index) in order.into_iter().enumerate() {
        highest = highest.max(p_values[index] * (tests - place) as f64).min(1.0);
        adjusted[index] = highest;
    }
    adjusted
}

/// How many questions McNemar's exact test needs to show a `gap` four times in five, when the two
/// models differ on the share `discordant` of questions and `tests` pairs are compared.
pub fn questions_needed(gap: f64, discordant: f64, tests: usize) -> f64 {
    let spread = z(ALPHA / 2.0 / tests as f64) * discordant.sqrt()
        + z(1.0 - POWER) * (discordant - gap * gap).max(0.0).sqrt();
    // The normal approximation, and a correction for the exact test's whole steps.
    (spread / gap).powi(2) + 2.0 / gap
}

/// The smallest gap in score, from 0 to 1, that `k` questions show four times in five between two
/// models that score near a half and err independently. Models that err alike need less. The
/// test is corrected for each pair of `models`. `None` if not even all against none would show.
pub fn smallest_gap(k: u32, models: usize) -> Option<f64> {
    let tests = (models * models.saturating_sub(1) / 2).max(1);
    if mcnemar(k.into(), 0.0) * tests as f64 > ALPHA {
        return None;
    }
    let (mut hidden, mut shown) = (0.0, 1.0);
    for _ in 0..40 {
        let gap: f64 = (hidden + shown) / 2.0;
        if questions_needed(gap, (1.0 + gap * gap) / 2.0, tests) <= f64::from(k) {
            shown = gap;
        } else {
            hidden = gap;
        }
    }
    Some(shown)
}
