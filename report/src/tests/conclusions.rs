//! What may be concluded in spite of errors, doubtful folders and misleading names.

use exam_audit::Conclusion;
use exam_bank::{Bank, BankSpec, PartSource};
use exam_format::Outcome::{Correct, Error, Wrong};
use exam_format::{Price, Reply, layout};
use exam_registry::{LogNumber, LoggedModel, LoggedSitting, LoggedState};
use exam_verifier::Verification;

use super::folders::{DAY_MS, ModelNight, set, sheet, sheet_on, verify};
use super::{assert_says, report, report_of, scoring, steady_then};
use crate::{Baseline, Gates, Report, UnrankedState, export};

fn failures(gates: Gates, report: &Report) -> String {
    gates.judge(report, report).failures.iter().map(|failure| format!("{failure}\n")).collect()
}

fn drift(report: &Report) -> String {
    failures(Gates { forbids_drift: true, ..Gates::default() }, report)
}

fn under_half(report: &Report) -> String {
    failures(Gates { least_score: Some(0.5), ..Gates::default() }, report)
}

fn against(name: &str, margin: Option<f64>, report: &Report) -> String {
    let baseline = Some(Baseline { name: name.into(), margin });
    failures(Gates { baseline, ..Gates::default() }, report)
}

fn states(report: &Report) -> Vec<UnrankedState> {
    report.unranked().iter().map(|it| it.state).collect()
}

fn without(night: ModelNight, paths: &[&str]) -> Verification {
    let mut files = night.files();
    files.retain(|path, _| !paths.contains(&path.as_str()));
    verify(&files)
}

#[test]
fn a_server_that_fails_where_it_does_not_know_is_not_better() {
    let shy = sheet("shy", 1, &[(Correct, 98), (Error, 102)]);
    let both = report([scoring("plain", 1, 150), shy]);
    assert!(!both.markdown().contains("is better"));
    assert_eq!(
        both.leaderboards(None)[0].differences,
        ["Any difference could be due to chance or the errors."]
    );

    let weak = sheet("weak", 1, &[(Correct, 50), (Error, 20), (Wrong, 130)]);
    let text = report([scoring("plain", 1, 150), weak]).markdown();
    assert_says(
        &text,
        "`plain` is better than `weak`, by 40.0 to 50.0 points, depending on the errors",
    );
}

#[test]
fn errors_neither_make_a_drift_nor_silence_one() {
    let hidden = drift(&steady_then([sheet("m", 11, &[(Correct, 80), (Error, 120)])]));
    assert_says(
        &hidden,
        "errors may hide a change of accuracy, which was 80.0% and is 40.0–100.0%",
    );
    assert!(!hidden.contains("rose") && !hidden.contains("fell"), "{hidden}");
    assert_says(&drift(&steady_then([sheet("m", 11, &[(Error, 200)])])), "errors may hide");

    let plain = steady_then([sheet("m", 11, &[(Correct, 20), (Error, 40), (Wrong, 140)])]);
    assert_says(&drift(&plain), "accuracy fell from 80.0% to 10.0–30.0%");
    let outages = (11..15).map(|night| sheet("m", night, &[(Error, 200)]));
    let after_outages = steady_then(outages.chain([scoring("m", 15, 110)]));
    assert_says(&drift(&after_outages), "accuracy fell from 80.0% to 55.0%");

    let flaky = |night| sheet("m", night, &[(Correct, 140), (Error, 30), (Wrong, 30)]);
    assert_eq!(drift(&report((1..8).map(flaky))), "");
}

#[test]
fn errors_that_last_are_always_dated_from_their_first_sitting() {
    let failing = |night| sheet("m", night, &[(Correct, 80), (Error, 120)]);
    for last in 2..8 {
        let nights = [scoring("m", 1, 160)].into_iter().chain((2..=last).map(failing));
        assert_says(&drift(&report(nights)), "(001.exam)");
    }
}

#[test]
fn a_paper_of_one_family_names_none_that_moved() {
    let said = drift(&steady_then([scoring("m", 11, 20)]));
    assert!(said.contains("accuracy fell") && !said.contains("moved"), "{said}");
}

#[test]
fn errors_make_no_difference_between_hosts_and_hide_none() {
    let mut routed = sheet("routed", 1, &[(Correct, 80), (Error, 120)]);
    (routed.model.provider, routed.model.id) = ("openrouter".into(), "vendor/m".into());
    let said = drift(&report([scoring("m", 1, 160), routed]));
    assert_says(
        &said,
        "may differ between hosts, as errors leave it at 80.0% on lab and 40.0–100.0%",
    );
}

#[test]
fn drift_names_its_folder_its_families_and_the_rate_since() {
    let parts = ["arith", "strings"].map(|id| PartSource::BuiltIn(id.into()).into()).into();
    let spec = BankSpec { questions: Some(80), parts, ..BankSpec::default() };
    let bank = Bank::compose(&spec).unwrap().into();
    let night = |night| {
        sheet_on(&bank, "m", night, |paper, id| {
            if night == 3 && paper.entry(id).id == "arith" { Wrong } else { Correct }
        })
    };
    assert_says(
        &drift(&report((1..=4).map(night))),
        "(002.exam); it is 75.0% over the 2 sittings from then on; the family that moved is arith (100.0% to 50.0%)\n",
    );
}

#[test]
fn a_rejected_newest_folder_comes_first_and_no_older_score_stands_in() {
    let rejected = |night| {
        let mut files = scoring("m", night, 20).files();
        files.get_mut(&layout::raw(1)).unwrap().push(b' ');
        verify(&files)
    };
    let sound = || [scoring("m", 2, 190).verified(), scoring("other", 2, 150).verified()];
    let newest = report_of(sound().into_iter().chain([rejected(3)]));
    assert_eq!(Vec::from_iter(newest.standings().iter().map(|row| row[1].clone())), ["other"]);
    assert_eq!(states(&newest), [UnrankedState::Reject, UnrankedState::Outdated]);
    for page in [newest.html(), newest.markdown()] {
        assert!(page.find("002.exam").unwrap() < page.find("75.0%").unwrap(), "{page}");
    }
    assert_says(&under_half(&newest), "cannot judge 002.exam (REJECT)");

    let older = report_of(sound().into_iter().chain([rejected(1)]));
    assert_eq!((older.standings().len(), under_half(&older)), (2, String::new()));
    assert_says(&drift(&older), "Restore the folder");
}

#[test]
fn a_folder_that_lacks_a_file_is_not_given_the_cure_for_a_key() {
    let said = drift(&report_of([without(scoring("m", 1, 20), &[&layout::raw(1)])]));
    assert!(said.contains("is absent.\n  Restore the folder") && !said.contains("key"), "{said}");
}

#[test]
fn an_unsealed_sitting_fails_a_gate_only_until_the_model_sits_again() {
    let open = |night| without(scoring("m", night, 20), &[layout::SHEET, layout::PROOF_B]);
    let with = |night| report_of([scoring("m", 2, 190).verified(), open(night)]);
    assert_eq!([under_half(&with(1)), drift(&with(1))], ["", ""]);
    assert_says(&under_half(&with(3)), "001.exam (unsealed)");
}

#[test]
fn a_folder_from_the_future_displaces_nothing_and_fails_the_gates() {
    let mut report = Report::default();
    report.now_ms = Some(3 * DAY_MS);
    report.add("ahead.exam", Ok(scoring("m", 400, 200).verified()));
    report.add("today.exam", Ok(scoring("m", 2, 0).verified()));
    assert_says(&under_half(&report), "ahead.exam (future): it is dated 1971-02-05");
    assert_says(&under_half(&report), "m scored 0/200");
}

#[test]
fn the_operator_s_word_does_not_displace_an_attested_score() {
    let mut report = report([scoring("m", 1, 100), scoring("m", 2, 200)]);
    report.sittings.values_mut().next().unwrap().self_attested = false;
    assert_eq!(report.standings().len(), 2);
}

/// As the log has it, under this name.
fn logged(name: &str, found: &Verification) -> LoggedSitting {
    let sheet = found.accepted().unwrap();
    LoggedSitting {
        name: name.into(),
        log: LogNumber(1),
        entry: 0,
        declared_ms: sheet.a().time_ms,
        inherits_time: false,
        request: Some(sheet.request_digest()),
        binder: None,
        suite: sheet.request().bank_digest,
        k: 200,
        attempts: 1,
        state: LoggedState::Sealed,
        repeats: 0,
        seats: vec![LoggedModel {
            label: "m".into(),
            model: "lab/m".into(),
            sheet: Some(sheet.sheet_digest()),
            correct: Some(sheet.outcomes().correct),
            ..LoggedModel::default()
        }],
    }
}

/// A report on the tenth day, of folders in the store `s`.
fn held(log: &[LoggedSitting], since_day: i64, folders: &[(&str, &Verification)]) -> Report {
    let mut report = Report::default();
    report.now_ms = Some(10 * DAY_MS);
    report.hold_to(log, Some(since_day * DAY_MS), |_, _| true);
    folders
        .iter()
        .for_each(|(name, found)| report.add(&format!("s/{name}.exam"), Ok((*found).clone())));
    report
}

#[test]
fn a_sheet_that_the_log_contradicts_or_misses_is_not_passed_over() {
    let [honest, resealed, next] = [(1, 98), (1, 200), (2, 200)]
        .map(|(night, correct)| scoring("m", night, correct).verified());
    let log = [logged("night", &honest)];
    assert_eq!(states(&held(&log, 0, &[("m", &honest)])), []);
    let resealed = held(&log, 0, &[("m", &resealed)]);
    assert!(resealed.standings().is_empty());
    assert_eq!(resealed.conclusion(), Conclusion::Reject);
    assert_says(&resealed.html(), "No folder can be ranked");
    assert_says(&under_half(&resealed), "it scores 200/200, and the log has 98/200");
    assert_says(&drift(&held(&log, 0, &[("m", &next)])), "night (missing)");
}

#[test]
fn a_false_date_in_the_log_displaces_nothing_and_hides_no_later_sitting() {
    let [ahead, first, second] = [400, 2, 4].map(|night| scoring("m", night, 160).verified());
    let after = |name, found| LoggedSitting {
        declared_ms: 400 * DAY_MS,
        inherits_time: true,
        ..logged(name, found)
    };
    let log = [logged("ahead", &ahead), after("first", &first), after("second", &second)];
    let [ahead, first, second] = [("ahead", &ahead), ("first", &first), ("second", &second)];
    assert_says(&drift(&held(&log, 0, &[ahead, first, second])), "ahead.exam (future)");
    assert_eq!(held(&log, 0, &[ahead]).conclusion(), Conclusion::NoEvidence);

    let cured = held(&log, 0, &[first, second]);
    assert_eq!((drift(&cured), cured.standings().len()), (String::new(), 1));
    assert_says(&under_half(&held(&log, 0, &[first])), "second (missing)");
    let pruned = |since_day| held(&log, since_day, &[second]);
    assert_says(&drift(&pruned(0)), "first (missing)");
    assert_eq!([under_half(&pruned(0)), drift(&pruned(3))], ["", ""]);
}

#[test]
fn a_baseline_s_whole_name_wins_and_one_that_fits_two_sittings_is_refused() {
    let [good, poor, new] = [(1, 190), (2, 40), (3, 40)]
        .map(|(night, correct)| scoring("m", night, correct).verified());
    let judged = |name: &str, first, from: usize| {
        let folders = [(first, &good), ("exp/v1", &poor), ("v2", &new)];
        let log = folders.map(|(name, found)| logged(name, found));
        against(name, None, &held(&log, from as i64 + 1, &folders[from..]))
    };
    for name in ["v1", "v1.exam", "./s/v1/"] {
        assert_says(&judged(name, "v1", 0), "m is worse than it was in s/v1.exam");
    }
    assert_eq!(judged("exp/v1", "v1", 0), "");
    assert_says(&judged("v1", "old/v1", 0), "could mean any of s/old/v1.exam, s/exp/v1.exam");
    assert_says(&judged("v1", "v1", 1), "has no result of v1");
}

#[test]
fn a_label_is_held_to_its_last_sitting_that_passed_whoever_else_once_sat() {
    let nights = |scores: &[usize]| {
        let own = (2..).zip(scores).map(|(night, &correct)| scoring("m", night, correct));
        report([scoring("retired", 1, 200)].into_iter().chain(own))
    };
    for fallen in [&[180, 40][..], &[180, 40, 40], &[180, 40, 42, 41]] {
        assert_says(&against("m", None, &nights(fallen)), "m is worse than it was in 001.exam");
    }
    assert_eq!(against("m", None, &nights(&[180])), "");
    let mended = nights(&[180, 40, 176]);
    let baseline = Some(Baseline { name: "m".into(), margin: None });
    let judgement = Gates { baseline, ..Gates::default() }.judge(&mended, &mended);
    assert_eq!(judgement.failures, []);
    assert_eq!(judgement.passes[0], "passed against 001.exam: m is 2.0 points behind");

    let outage = sheet("m", 1, &[(Correct, 100), (Error, 100)]);
    assert_eq!(
        against("m", None, &report([outage, scoring("m", 2, 160), scoring("m", 3, 160)])),
        ""
    );
}

#[test]
fn a_baseline_fails_a_model_by_the_test_by_the_margin_or_for_errors_that_hide_the_gap() {
    let beside = |other| report([scoring("old", 1, 160), other]);
    assert_says(
        &against("old", None, &beside(scoring("new", 1, 150))),
        "by 5.0 points (paired test, p 0.002)",
    );
    let close = beside(scoring("new", 1, 156));
    assert_eq!([None, Some(0.02)].map(|margin| against("old", margin, &close)), ["", ""]);
    assert_says(&against("old", Some(0.01), &close), "by 2.0 points (the margin is 1.0)");
    assert_eq!(against("old", None, &beside(scoring("new", 1, 200))), "");
    let shy = beside(sheet("new", 1, &[(Correct, 98), (Error, 102)]));
    assert_says(&against("old", None, &shy), "new may be worse than old");
    assert_says(&against("typo", None, &close), "has no result of typo");
}

#[test]
fn an_earlier_sitting_is_paired_on_the_same_rows_and_unpaired_on_fresh_papers() {
    let fresh = |correct| report([scoring("m", 1, 160), scoring("m", 2, correct)]);
    assert_eq!(against("m", None, &fresh(150)), "");
    for name in ["m", "000"] {
        assert_says(
            &against(name, None, &fresh(120)),
            "in 000.exam, by 20.0 points (unpaired test",
        );
    }
    let bank = set((0..200).map(|row| row.to_string()), "integer", "1");
    let rows = |label, night, right: u32| {
        sheet_on(&bank, label, night, |paper, id| {
            let row = paper.question(id).unwrap().prompt.lines().next().unwrap().parse::<u32>();
            if row.unwrap() < right { Correct } else { Wrong }
        })
    };
    let same = report([rows("old", 1, 160), rows("new", 2, 150)]);
    assert_says(&against("old", None, &same), "by 5.0 points (paired test, p 0.002)");
    assert_says(&same.markdown(), "`old` is better than `new`, by 5.0 points (p 0.002)");
}

#[test]
fn every_surface_gives_the_real_model_its_settings_the_bank_and_what_the_claim_rests_on() {
    let mut disguised = scoring("gpt-5", 1, 190);
    (disguised.model.id, disguised.model.settings.temperature) = ("p100".into(), Some(0.5));
    disguised.price = Some(Price { input: 1.0, output: 1.0, ..Price::default() });
    let (found, mut row) = (disguised.verified(), Vec::new());
    let accepted = found.accepted().unwrap();
    assert_says(&accepted.claim().does_not_prove.concat(), "nothing seals price.json");
    export::csv_rows(&mut row, "m.exam", accepted).unwrap();
    let report = report([disguised, scoring("b", 1, 100)]);
    let board = report.leaderboards(None).remove(0);
    let terminal = board.standings.rows.concat().concat() + &board.basis.concat();
    for text in [terminal, report.markdown(), report.html(), String::from_utf8(row).unwrap()] {
        for words in
            ["p100", "temperature 0.5", "built-in families (arith)", "s word (self-attested)"]
        {
            assert_says(&text, words);
        }
        assert!(!text.contains("Freshness: proven"));
    }
    assert_says(&report.markdown(), "`gpt-5 (lab/p100)` is better than `b`");
}

#[test]
fn one_model_under_many_labels_and_a_nonce_used_twice_are_pointed_out() {
    let twins = [("a", 140), ("b", 60)].map(|(label, correct)| {
        let mut night = scoring(label, 1, correct);
        night.model.id = "m".into();
        night
    });
    let mut again = scoring("c", 1, 200);
    again.night = 2;
    let report = report(twins.into_iter().chain([again]));
    for text in [report.leaderboards(None)[0].cautions.concat(), report.markdown(), report.html()] {
        assert_says(&text, "under 2 labels with the same settings, so go by their mean, 50.0%");
        assert_says(&text, "2 sittings share the nonce");
    }
}

#[test]
fn the_short_claim_names_any_model_that_was_given_a_system_prompt() {
    let mut helped = scoring("z", 1, 10);
    helped.model.settings.system = Some("Psst.".into());
    let claim = report([scoring("a", 1, 10), helped]).short_claim().unwrap();
    assert_says(&claim.not_proved, "system prompt or extra settings of z;");
}

#[test]
fn a_reply_with_no_stored_body_rests_on_the_operator_s_word() {
    let mut night = sheet("m", 1, &[(Correct, 3), (Error, 2)]);
    night.failure = Reply::TooLong;
    assert_says(&report([night]).markdown(), "the questions with no stored reply (2)");
}

#[test]
fn a_script_that_takes_a_built_in_family_s_name_does_not_take_its_heading() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("arith.js");
    let script = "export const generate = (rng) => ({ prompt: `Say ${rng.u32()}`, answer: 1 });";
    std::fs::write(&path, script).unwrap();
    let parts = vec![PartSource::Path(path).into()];
    let bank =
        Bank::compose(&BankSpec { questions: Some(2), parts, ..BankSpec::default() }).unwrap();
    let board =
        report([sheet_on(&bank.into(), "m", 1, |_, _| Correct)]).leaderboards(None).remove(0);
    assert_says(&board.standings.title, "made by the operator's scripts");
    assert_says(&board.basis[0], "the operator's own scripts (arith)");
}
