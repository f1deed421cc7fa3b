//! The expected values are from SciPy 1.17.1 and statsmodels 0.15.0.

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
        assert_near(wilson(correct, k).0, low, 1e-12);
        assert_near(wilson(correct, k).1, high, 1e-12);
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
        assert_near(mcnemar(b, c), p, 1e-8);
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
    let alarm = Alarm { after: 4, before: HitCount::new(326, 400), since: HitCount::new(119, 200) };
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
