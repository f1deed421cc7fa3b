use std::collections::HashMap;

use super::v1::{LEVELS, add_decoys, plain_clues, statements};
use crate::draw::v1::Rng;

/// Measures the terms of the bound in SPEC.md: two puzzles coincide with a chance of at most
/// `same_plain / (accepted^2 * falsehoods^decoys)`.
#[test]
fn there_are_more_than_2_to_the_40_puzzles_at_every_level() {
    for (level, samples, claimed) in
        [(1, 10_000, 43.0), (2, 2_000, 54.0), (3, 500, 48.0), (4, 100, 57.0), (5, 100, 83.0)]
    {
        let mut rng = Rng::reading_ahead(&[level]);
        let (mut seen, mut accepted) = (HashMap::<_, u32>::new(), 0);
        for _ in 0..samples {
            let clues = plain_clues(&mut rng, level);
            let mut plain: Vec<_> = clues.iter().map(|clue| clue.truth).collect();
            plain.sort();
            *seen.entry(plain).or_default() += 1;
            accepted += u32::from(add_decoys(&mut rng, level, clues).is_some());
        }
        // Each count is moved three standard deviations against the claim.
        let pairs = |n: u32| f64::from(n) * f64::from(n - 1) / 2.0;
        let repeats: f64 = seen.values().map(|&n| pairs(n)).sum();
        let same_plain = (repeats + 3.0 * repeats.sqrt() + 7.0) / pairs(samples);
        let accepted =
            (f64::from(accepted) - 3.0 * f64::from(accepted).sqrt()) / f64::from(samples);
        let (falsehoods, decoys) = (statements(level).1.len(), LEVELS[usize::from(level) - 1].1);
        let bits =
            decoys as f64 * (falsehoods as f64).log2() + (accepted.powi(2) / same_plain).log2();
        println!(
            "level {level}: {falsehoods} falsehoods, {repeats} repeats, {accepted:.2} accepted, {bits:.1} bits"
        );
        assert!(bits >= claimed, "level {level}: {bits}");
    }
}
