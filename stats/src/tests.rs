//! Where a test names a peer, the expected values are from SciPy 1.17.1 and statsmodels 0.15.0.

use exam_format::Outcome::{self, Correct, Error, Wrong};

use super::*;

#[track_caller]
fn assert_near(ours: f64, theirs: f64, share: f64) {
    assert!((ours - theirs).abs() <= share * theirs.abs(), "{ours} is not {theirs}");
}

/// `proportion_confint(correct, k, method="wilson")`
#[test]
fn wilson_agrees_with_statsmodels() {
    for (correct, k, low, high) in [
        (0, 12, 0.0, 0.24249400665524096),
        (1, 1, 0.2065493143772374, 1.0),
        (17, 20, 0.639581135259243, 0.9476312541037833),
        (164, 200, 0.7608852497127511, 0.8670537414057983),
        (50123, 100000, 0.49813104648791406, 0.5043288590158288),
    ] {
        assert_near(wilson(HitCount::new(correct, k)).0, low, 1e-12);
        assert_near(wilson(HitCount::new(correct, k)).1, high, 1e-12);
    }
}

/// `mcnemar([[0, b], [c, 0]], exact=True).pvalue`
#[test]
fn mcnemar_agrees_with_statsmodels() {
    for (b, c, p) in [
        (0, 0, 1.0),
        (5, 0, 0.0625),
        (3, 4, 1.0),
        (12, 25, 0.04703102743951604),
        (140, 100, 0.01166409231767769),
        (24700, 25300, 0.0073878345180358905),
        (0, 60, 1.734723475976807e-18),
    ] {
        assert_near(mcnemar(b.into(), c.into()), p, 1e-8);
    }
}

/// `multipletests(p, method="holm")[1]`
#[test]
fn holm_agrees_with_statsmodels() {
    let ours = holm(&[0.01, 0.04, 0.03, 0.005, 0.5, 0.011], 6);
    for (ours, theirs) in ours.into_iter().zip([0.05, 0.09, 0.09, 0.03, 0.5, 0.05]) {
        assert_near(ours, theirs, 1e-12);
    }
}

/// The exact test's power, summed over `scipy.stats.binom`, reaches 80% at these sizes and gaps.
#[test]
fn sample_sizes_are_near_the_exact_ones() {
    for (gap, discordant, tests, exact) in
        [(0.05, 0.25, 1, 817.0), (0.1, 0.3, 6, 374.0), (0.02, 0.1, 45, 4271.0)]
    {
        assert_near(questions_needed(gap, discordant, tests), exact, 0.03);
    }
    // At 20 questions the approximation errs on the safe side.
    for (k, exact, share) in [(20, 0.486752, 0.06), (200, 0.144904, 0.02), (2000, 0.044783, 0.01)] {
        assert_near(smallest_gap(k, 2).unwrap(), exact, share);
    }
    assert_eq!(smallest_gap(1, 2), None);
}

/// The formulas of docs/drift.md, from `scipy.stats.betabinom` and `binom`.
#[test]
fn the_evidence_for_drift_agrees_with_scipy() {
    let mut monitor = Monitor::default();
    for correct in [82, 79, 85, 80, 61, 58] {
        monitor.observe(HitCount::new(correct, 100));
    }
    assert_near(monitor.ln_evidence(), 6.5113737714473245, 1e-9);
    let [before, since] = [HitCount::new(326, 400), HitCount::new(119, 200)].map(HitRange::from);
    let alarm = Alarm { after: 4, before, since };
    assert_eq!(monitor.alarm(threshold(33)), Some(alarm));
    assert_eq!(monitor.alarm(threshold(34)), None);

    let apart = [HitCount::new(80, 100), HitCount::new(120, 200)];
    let hosts = HostMonitor { discordant: HitCount::new(30, 40), apart };
    assert_near(hosts.ln_evidence(), 2.561579271140785, 1e-9);
}

#[test]
fn a_larger_panel_needs_a_larger_gap_and_a_tiny_paper_shows_none() {
    let points = |k, models| smallest_gap(k, models).map(|gap| (gap * 100.0).round());
    assert_eq!([points(60, 1), points(60, 2)], [Some(28.0); 2]);
    // The exact test at 0.05 / 21 has a power of 0.800 here, summed over every table.
    assert_near(smallest_gap(60, 7).unwrap(), 0.37, 0.06);
    assert_eq!([points(5, 2), points(9, 7)], [None, None]);
    assert!(points(6, 2).is_some() && points(10, 7).is_some());
}

/// The copies of each distinct question.
fn copies(units: &[&[Outcome]], samples: u32) -> Marks {
    let marks = (0..).zip(units).flat_map(|(unit, copies)| {
        copies.iter().map(move |&outcome| (Place { unit, ..Place::default() }, outcome))
    });
    Marks::new(marks, samples)
}

/// How many are right, wrong and errors at each level from 1.
fn ladder(levels: &[[usize; 3]]) -> Marks {
    let outcomes = (1..).zip(levels).flat_map(|(level, counts)| {
        let runs = [Correct, Wrong, Error].into_iter().zip(*counts);
        runs.flat_map(move |(outcome, count)| vec![(level, outcome); count])
    });
    let place = |unit, level| Place { unit, level: Some(level), ..Place::default() };
    Marks::new((0..).zip(outcomes).map(|(unit, (level, it))| (place(unit, level), it)), 1)
}

#[test]
fn asking_a_question_again_narrows_neither_an_interval_nor_a_p_value() {
    let sheet = |right: usize, times| {
        let ends =
            Vec::from_iter((0..10).map(|it| vec![if it < right { Correct } else { Wrong }; times]));
        copies(&Vec::from_iter(ends.iter().map(Vec::as_slice)), 1)
    };
    let (once, often) = (sheet(7, 1).score(), sheet(7, 10).score());
    assert_eq!((often.k(), often.distinct, often.value()), (100, 10, 0.7));
    assert_near(often.interval().0, once.interval().0, 1e-12);
    assert_near(often.interval().1, once.interval().1, 1e-12);
    assert_eq!(sheet(7, 10).hit_range(Correct), HitCount::new(7, 10).into());
    let [a, b] = [7, 6].map(|right| Shares::of(&sheet(right, 10), Correct));
    assert_eq!(a.gap(&b).assured(), (0.1, 1.0));
}

#[test]
fn one_row_that_fills_most_of_a_paper_leaves_the_score_uncertain() {
    let score = copies(&[&[Correct; 97], &[Wrong], &[Wrong], &[Wrong]], 1).score();
    assert!(score.value() == 0.97 && score.interval().0 < 0.25, "{:?}", score.interval());
}

#[test]
fn pass_at_n_counts_n_replies_to_each_distinct_question() {
    let marks = copies(&[&[Correct, Wrong], &[Wrong, Error], &[Correct, Wrong, Wrong, Wrong]], 2);
    assert_eq!(marks.score().pass_at, Some((2, (1.0 + 0.0 + 0.5) / 3.0)));
    assert_eq!(copies(&[&[Correct, Wrong]], 1).score().pass_at, None);
}

#[test]
fn reach_lies_between_levels_and_in_the_middle_of_a_plateau() {
    let reach = ladder(&[[20, 0, 0], [15, 5, 0], [5, 15, 0], [0, 20, 0]]).reach().unwrap();
    assert_eq!(reach.level, Crossing::At(2.5));
    assert!(reach.low > Some(1.5) && reach.low.unwrap() + reach.high.unwrap() == 5.0, "{reach:?}");
    let uneven = ladder(&[[4, 0, 0], [1, 3, 0], [3, 1, 0], [2, 2, 0], [0, 4, 0]]).reach().unwrap();
    assert_eq!(uneven.level, Crossing::At(3.0));
    assert_eq!(ladder(&[[9, 0, 0], [0, 9, 0]]).reach(), None);
}

#[test]
fn a_model_off_either_end_gets_a_bound_and_no_number() {
    let [strong, weak, little] =
        [[10, 0, 0], [0, 10, 0], [1, 0, 0]].map(|level| ladder(&[level; 5]).reach().unwrap());
    let told = |it: Reach| (it.level, it.low, it.high);
    assert_eq!(told(strong), (Crossing::Above(5), Some(5.0), None));
    assert_eq!(told(weak), (Crossing::Below(1), None, Some(1.0)));
    assert_eq!(told(little), (Crossing::Above(5), None, None));
    assert_eq!([strong, weak].map(Reach::worth_asking), [Some(5..=9), Some(1..=3)]);
    let best = ladder(&[[10, 0, 0]; 12]).reach().unwrap();
    assert_eq!(best.worth_asking(), Some(10..=12));
}

#[test]
fn errors_in_place_of_wrong_answers_only_raise_the_top_of_a_reach() {
    for right in [[4, 4, 4, 2], [15, 12, 5, 0], [15, 15, 14, 13], [0; 4]] {
        let plain = ladder(&right.map(|it| [it, 15 - it, 0])).reach().unwrap();
        let shy = ladder(&right.map(|it| [it, 0, 15 - it])).reach().unwrap();
        assert_eq!(shy, Reach { at_best: Crossing::Above(4), high: None, ..plain });
        assert_eq!(shy.worth_asking(), plain.worth_asking());
    }
}

#[test]
fn errors_make_no_lead_on_a_ladder() {
    let cut_short = ladder(&[[10, 0, 0], [10, 0, 0], [5, 0, 5], [0, 0, 10]]);
    let [cut_short, perfect, poor] =
        [cut_short, ladder(&[[10, 0, 0]; 4]), ladder(&[[1, 9, 0]; 4])].map(|it| Strata::of(&it));
    assert_eq!(perfect.gap(&cut_short).assured(), (0.0, 1.0));
    let (gap, p) = poor.gap(&cut_short).assured();
    assert_near(gap, -0.525, 1e-12);
    assert!(p < 0.001);
}

/// `StratifiedTable(tables).test_null_odds(correction=True).pvalue`
#[test]
fn the_test_between_papers_agrees_with_statsmodels() {
    let first = Strata::of(&ladder(&[[9, 1, 0], [7, 3, 0], [4, 6, 0]]));
    let second = Strata::of(&ladder(&[[8, 2, 0], [3, 7, 0], [1, 9, 0]]));
    assert_near(first.gap(&second).assured().1, 0.042392381647665234, 1e-8);
}

#[test]
fn an_assured_lead_is_no_stronger_than_any_that_the_errors_could_have_left() {
    let mut rng = fastrand::Rng::with_seed(4);
    let shares =
        |ends: &[Outcome]| Shares::of(&copies(&Vec::from_iter(ends.chunks(1)), 1), Correct);
    for _ in 0..200 {
        let sheets = [16, 6].map(|right| {
            let end = |_| match rng.u8(..20) {
                draw if draw < right => Correct,
                18.. => Error,
                _ => Wrong,
            };
            Vec::from_iter((0..40).map(end))
        });
        let (assured, p) = shares(&sheets[0]).gap(&shares(&sheets[1])).assured();
        let [first, second] = sheets.map(|sheet| {
            let end = |it| if it == Error { [Correct, Wrong][rng.usize(..2)] } else { it };
            shares(&Vec::from_iter(sheet.into_iter().map(end)))
        });
        let (real, real_p) = first.gap(&second).assured();
        assert!(assured == 0.0 || real / assured >= 1.0 && real_p <= p, "{assured} {real}");
    }
}
