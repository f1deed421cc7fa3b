//! What may be concluded in spite of errors, doubtful folders and misleading names.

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
        both.leaderboards()[0].differences,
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
        "(002.exam); it is 75.0% over the 2 sittings from then on; it moved in arith (100.0% to 50.0%)\n",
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

#[test]
fn a_sheet_that_the_log_contradicts_or_misses_is_not_passed_over() {
    let logged = scoring("m", 1, 98).verified();
    let sheet = logged.accepted().unwrap();
    let log = [LoggedSitting {
        name: "night".into(),
        log: LogNumber(1),
        entry: 0,
        declared_ms: DAY_MS,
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
            correct: Some(98),
            entry: None,
        }],
    }];
    let held = |found: Verification| {
        let mut report = Report::default();
        report.hold_to(&log, |_, _| true);
        report.add("m.exam", Ok(found));
        report
    };
    assert_eq!(states(&held(logged.clone())), []);
    let resealed = held(scoring("m", 1, 200).verified());
    assert!(resealed.standings().is_empty());
    assert_says(&under_half(&resealed), "it scores 200/200, and the log has 98/200");
    assert_says(&drift(&held(scoring("m", 2, 200).verified())), "night (missing)");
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
    let board = report.leaderboards().remove(0);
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
    for text in [report.leaderboards()[0].cautions.concat(), report.markdown(), report.html()] {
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
    let board = report([sheet_on(&bank.into(), "m", 1, |_, _| Correct)]).leaderboards().remove(0);
    assert_says(&board.standings.title, "made by the operator's scripts");
    assert_says(&board.basis[0], "the operator's own scripts (arith)");
}
