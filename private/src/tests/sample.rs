use exam_format::Digest;

use crate::sample::ranking;
use crate::{default_open, lower_bound};

#[test]
fn the_spec_has_the_bound_s_vectors() {
    let vectors = [
        (150, 30, 138),
        (750, 30, 681),
        (750, 100, 730),
        (7500, 300, 7427),
        (60, 1, 3),
        (10, 10, 10),
        (0, 0, 0),
    ];
    for (claimed, opened, least) in vectors {
        assert_eq!(lower_bound(claimed, opened, 1), least);
    }
    assert_eq!(lower_bound(750, 100, 1_000), 685);
    let order = format!("{:?}", ranking(Digest([7; 32]), 8));
    super::require_in_spec(vectors.map(|it| format!("{it:?}")).into_iter().chain([order]));
}

/// The owner claims every other question, and `false_claims` of those wrongly. The bound is too high
/// in a trial if the sample misses them all and fewer than the bound are right.
#[test]
fn a_cheating_owner_beats_the_bound_at_most_one_time_in_twenty() {
    const TRIALS: u32 = 4_000;
    let mut rng = fastrand::Rng::with_seed(21);
    for (claimed, opened) in [(150, 30), (40, 10), (60, 3), (12, 11)] {
        let least = lower_bound(claimed, opened, 1);
        let rankings =
            (0..TRIALS).map(|_| ranking(Digest::of(rng.u64(..).to_be_bytes()), 2 * claimed));
        let picks = |ids: Vec<u32>| {
            ids.into_iter().filter(|id| id % 2 == 0).take(opened as usize).collect()
        };
        let samples: Vec<Vec<u32>> = rankings.map(picks).collect();
        let in_order = Vec::from_iter((1..=claimed).map(|half| 2 * half));
        let mut scattered = in_order.clone();
        rng.shuffle(&mut scattered);
        // With two samples, a row's copies lie half a paper apart.
        let mut by_row = in_order.clone();
        by_row.sort_by_key(|id| id % claimed);
        let backwards = in_order.iter().rev().copied().collect();
        for liking in [in_order, backwards, scattered, by_row] {
            let passes = |false_claims: u32| {
                let lies = &liking[..false_claims as usize];
                let passed =
                    samples.iter().filter(|picks| picks.iter().all(|id| !lies.contains(id)));
                passed.count() as f64 / f64::from(TRIALS)
            };
            // Three standard errors of the simulation.
            let slack = 3.0 * (0.05 * 0.95 / f64::from(TRIALS)).sqrt();
            let (tolerated, beating) = (passes(claimed - least), passes(claimed - least + 1));
            println!(
                "{claimed} claimed, {opened} opened: {beating} beat {least}, {tolerated} met it"
            );
            assert!(beating <= 0.05 + slack, "{claimed} {opened}: {beating}");
            assert!(tolerated > 0.05 - slack, "{claimed} {opened}: the bound could be higher");
        }
    }
}

#[test]
fn the_default_sample_spends_at_most_a_fifth_of_the_rows() {
    assert_eq!([1, 7, 12, 20, 150, 500, 100_000].map(default_open), [1, 1, 2, 4, 30, 50, 100]);
}
