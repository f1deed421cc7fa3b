//! Reports on folders that are made in memory and verified.

mod breakdown;
mod conclusions;
mod folders;
mod refusals;
mod site;

use std::sync::LazyLock;

use exam_format::Outcome::{Correct, Error, Refused, Wrong};
use exam_format::{Api, Price};
use exam_verifier::Verification;

use self::folders::{ModelNight, set, sheet, sums};
use crate::{GateFailure, Gates, Report, UnrankedState, export, folder_page};

impl Report {
    fn standings(&self) -> Vec<Vec<String>> {
        self.leaderboards(None).into_iter().flat_map(|board| board.standings.rows).collect()
    }

    fn html(&self) -> String {
        self.pages().next().unwrap().1
    }
}

fn scoring(label: &str, night: i64, correct: usize) -> ModelNight {
    sheet(label, night, &[(Correct, correct), (Wrong, 200 - correct)])
}

fn report_of(verified: impl IntoIterator<Item = Verification>) -> Report {
    let mut report = Report::default();
    report.shows_sets = true;
    for (number, found) in verified.into_iter().enumerate() {
        report.add(&format!("{number:03}.exam"), Ok(found));
    }
    report
}

fn report(nights: impl IntoIterator<Item = ModelNight>) -> Report {
    report_of(nights.into_iter().map(|night| night.verified()))
}

fn steady_then(last: impl IntoIterator<Item = ModelNight>) -> Report {
    static STEADY: LazyLock<Vec<Verification>> =
        LazyLock::new(|| (1..=10).map(|night| scoring("m", night, 160).verified()).collect());
    report_of(STEADY.iter().cloned().chain(last.into_iter().map(|night| night.verified())))
}

fn under(report: &Report, least: f64) -> Vec<GateFailure> {
    Gates { least_score: Some(least), ..Gates::default() }.judge(report, report).failures
}

#[track_caller]
fn assert_says(text: &str, words: &str) {
    assert!(text.contains(words), "{words:?} is not in:\n{text}");
}

#[test]
fn equal_scores_share_a_rank_and_each_model_stands_on_its_newest() {
    let report = report([
        scoring("c", 2, 150),
        scoring("c", 1, 200),
        scoring("a", 1, 150),
        scoring("b", 1, 100),
    ]);
    let rows = report.boards().remove(0).rows;
    let ranks: Vec<_> = rows.iter().map(|row| (row.rank, &*row.entry.model.label)).collect();
    assert_eq!(ranks, [(Some(1), "a"), (Some(1), "c"), (Some(3), "b")]);
    assert_eq!(under(&report, 0.5), []);
    assert!(matches!(&under(&report, 0.501)[..], [GateFailure::Under { name, .. }] if name == "b"));
}

#[test]
fn pairs_are_said_in_words_after_holms_correction() {
    // Alone, 6 to 0 has p = 0.031. Here it is the second of three tests.
    let text =
        report([scoring("a", 1, 160), scoring("b", 1, 154), scoring("c", 1, 151)]).markdown();
    assert_says(&text, "`a` is better than `c`, by 4.5 points (p 0.012)");
    assert_says(
        &text,
        "`a` and `b` are not distinguishable at 200 questions; about 420 would tell (p 0.06",
    );
}

#[test]
fn in_a_large_panel_each_model_meets_the_next_and_the_nearest_that_it_beats() {
    let panel = [("a", 160), ("b", 159), ("c", 158), ("d", 120), ("e", 80)];
    let text = report(panel.map(|(label, correct)| scoring(label, 1, correct))).markdown();
    assert_says(&text, "`a` and `b` are not distinguishable");
    assert_says(&text, "`a` is better than `d`");
    assert!(!text.contains("`a` and `c`") && !text.contains("`a` is better than `e`"), "{text}");
}

#[test]
fn a_terminal_says_shared_wins_and_shared_settings_once_and_drops_what_does_not_fit() {
    let board = |scores: [usize; 3], width| {
        let night = |(label, correct): (&str, usize)| {
            let mut night = scoring(label, 1, correct);
            night.model.settings.seed = Some((label == "c").into());
            night
        };
        report(["a", "b", "c"].into_iter().zip(scores).map(night))
            .leaderboards(Some(width))
            .remove(0)
    };
    let wide = board([160, 159, 80], 80);
    assert_eq!(wide.differences[0], "a, b are each better than c.");
    assert_eq!(wide.standings.key, "Settings: seed 0 for a, b; seed 1 for c.");
    assert_eq!(
        wide.standings.rows[0],
        ["1", "lab/a", "160/200 80.0%", "73.9–85.0%", "40", "unknown"]
    );
    let narrow = board([160, 120, 80], 40);
    assert_eq!(narrow.differences, ["Each model is better than all those below it."]);
    assert_eq!(narrow.standings.header, ["#", "model", "score", "95% interval"]);
}

#[test]
fn errors_give_a_range_and_lose_no_comparison() {
    let report = report([scoring("a", 1, 160), sheet("b", 1, &[(Correct, 100), (Error, 100)])]);
    assert_says(&report.html(), "errors: could be 50.0–100.0%");
    assert_says(
        &report.markdown(),
        "not distinguishable: the first is between 20.0 points behind and 30.0 ahead",
    );
}

#[test]
fn a_drop_in_accuracy_or_a_rise_in_refusals_raises_an_alarm_that_stays() {
    let later = (12..40).map(|night| scoring("m", night, 160));
    let alarms = steady_then([scoring("m", 11, 100)].into_iter().chain(later)).alarms().unwrap();
    assert_says(
        &alarms.concat(),
        "m: accuracy fell from 80.0% to 50.0%, most likely at the sitting of 1970-01-12",
    );
    let alarms = steady_then([sheet("m", 11, &[(Correct, 160), (Refused, 40)])]).alarms().unwrap();
    assert_eq!(alarms.len(), 1);
    assert_says(&alarms[0], "refusal rate rose from 0.0% to 20.0%");
}

#[test]
fn an_outage_that_is_over_is_not_drift() {
    let outages = [
        sheet("m", 11, &[(Correct, 40), (Wrong, 10), (Error, 150)]),
        sheet("m", 12, &[(Error, 200)]),
        scoring("m", 13, 160),
    ];
    assert_eq!(steady_then(outages).alarms(), Some(Vec::new()));
}

#[test]
fn copies_of_a_folder_count_once() {
    let report = steady_then(std::iter::repeat_n(scoring("m", 11, 140), 20));
    assert_eq!(report.alarms(), Some(Vec::new()));
    assert_eq!(
        report.unranked().iter().filter(|folder| folder.state == UnrankedState::Copy).count(),
        19
    );
}

#[test]
fn two_sheets_for_one_paper_are_both_left_unranked() {
    let report = report([scoring("m", 1, 100), scoring("m", 1, 200)]);
    assert!(report.standings().is_empty());
    assert_eq!(
        report.unranked().iter().map(|it| it.state).collect::<Vec<_>>(),
        [UnrankedState::Conflict; 2]
    );
    assert_says(&report.html(), "more than one sheet");
    assert!(matches!(under(&report, 0.1)[..], [GateFailure::Blind { more: 1, .. }]));
}

#[test]
fn only_like_is_compared_with_like() {
    let changed = |change: fn(&mut ModelNight)| {
        let mut worse = scoring("m", 11, 20);
        change(&mut worse);
        steady_then([worse]).alarms().unwrap().len()
    };
    assert_eq!(changed(|it| it.bank = sums(200, 2)), 0);
    assert_eq!(changed(|it| it.model.settings.max_tokens = Some(10)), 0);
    assert_eq!(changed(|it| it.model.settings.system = Some("Be brief.".into())), 0);
    assert_eq!(changed(|it| it.model.label = "renamed".into()), 1);

    let mut remarked = steady_then([scoring("m", 11, 20)]);
    remarked.sittings.values_mut().next_back().unwrap().marking = "marking/99".into();
    assert_eq!(remarked.alarms(), Some(Vec::new()));
}

#[test]
fn streaming_does_not_begin_a_new_series() {
    let settings = exam_format::Settings::default();
    let streamed = exam_format::Settings { stream: true, ..settings.clone() };
    let seeded = exam_format::Settings { seed: Some(1), ..settings.clone() };
    let [plain, streamed, seeded] =
        [&settings, &streamed, &seeded].map(crate::sitting::SettingsId::of);
    assert!(plain == streamed && plain != seeded);
}

#[test]
fn a_change_of_reported_version_is_marked() {
    let versions = [Some("v1"), None, Some("v1"), Some("v2")];
    let nights = (1..).zip(versions).map(|(night, version)| {
        let mut night = scoring("m", night, 160);
        night.version = version.map(String::from);
        night
    });
    let page = report(nights).html();
    assert_eq!(page.matches(r#"<line class="version""#).count(), 1);
    assert_says(&page, "On 1970-01-05 its reported version changed from v1 to v2.");
}

#[test]
fn two_hosts_of_one_model_are_compared_on_one_paper_or_on_their_own() {
    let hosts = |night, correct| {
        let mut routed = scoring("routed", night, correct);
        (routed.model.provider, routed.model.id) = ("openrouter".into(), "vendor/M".into());
        report([scoring("m", 1, 160), routed]).alarms().unwrap().concat()
    };
    assert_says(
        &hosts(1, 140),
        "m: accuracy differs between hosts, 80.0% on lab and 70.0% on openrouter",
    );
    assert_says(&hosts(2, 90), "accuracy differs between hosts");
    assert_eq!([hosts(1, 157), hosts(2, 140)], ["", ""]);
}

#[test]
fn a_fixed_set_lists_its_flips_and_an_outage_cuts_no_sample_from_it() {
    let bank = set((1..=200).map(|id| format!("Prompt {id}")), "integer", "-42");
    let set = |night, runs: &[_]| {
        let mut sheet = sheet("m", night, runs);
        sheet.bank = bank.clone();
        sheet
    };
    let report = report([
        set(1, &[(Correct, 100), (Wrong, 100)]),
        set(2, &[(Correct, 100), (Error, 100)]),
        set(3, &[(Correct, 100), (Wrong, 99), (Refused, 1)]),
    ]);
    assert_eq!(report.alarms(), Some(Vec::new()));
    assert_says(&report.html(), "Question 200</a>: wrong → refused <small>Prompt 200");
}

#[test]
fn hostile_text_stays_text_everywhere() {
    const HOSTILE: &str = "=1+1|</pre><script>x</script>[a](b)`\x1b[2J\u{9b}\u{202e}\"";
    let hostile = |night| {
        let mut sheet = sheet("m", night, &[(Wrong, 1)]);
        sheet.bank = set([HOSTILE.into()], "string", HOSTILE);
        (sheet.version, sheet.preamble) = (Some(format!("{HOSTILE}{night}")), HOSTILE.into());
        sheet
    };
    let found = hostile(1).verified();
    let mut report = report([hostile(1), hostile(2)]);
    report.add(HOSTILE, Err(HOSTILE.into()));
    let (mut csv, mut json) = (Vec::new(), Vec::new());
    export::csv_header(&mut csv).unwrap();
    export::csv_rows(&mut csv, HOSTILE, found.accepted().unwrap()).unwrap();
    export::json_lines(&mut json, HOSTILE, found.accepted().unwrap()).unwrap();
    let [csv, json] = [csv, json].map(|bytes| String::from_utf8(bytes).unwrap());
    let (index, markdown, page) = (report.html(), report.markdown(), folder_page(HOSTILE, &found));

    for text in [&index, &markdown, &page, &csv, &json] {
        assert_says(text, "=1+1");
        assert!(!text.contains(['\x1b', '\u{9b}', '\u{202e}']), "{text}");
    }
    assert!([&index, &markdown, &page].iter().all(|text| !text.contains("<script")));
    assert!(!markdown.contains("[a](b)") && !markdown.contains("1|"), "{markdown}");
    let row = csv::Reader::from_reader(csv.as_bytes()).records().next().unwrap().unwrap();
    assert_eq!(row.iter().filter(|cell| cell.starts_with("'=1+1")).count(), 5);
    assert_eq!(serde_json::from_str::<serde_json::Value>(&json).unwrap()["expected"], HOSTILE);
}

#[test]
fn a_negative_answer_stays_a_number_in_csv() {
    let (mut csv, mut night) = (Vec::new(), sheet("m", 1, &[(Correct, 1)]));
    night.bank = set(["6 - 48?".into()], "string", "-2.5");
    export::csv_rows(&mut csv, "m.exam", night.verified().accepted().unwrap()).unwrap();
    assert_says(&String::from_utf8(csv).unwrap(), r#""correct",1,-2.5,-2.5,"#);
}

#[test]
fn a_long_paper_gives_pages_that_say_what_they_leave_out() {
    let longest = sheet("m", 1, &[(Correct, 5_000), (Wrong, 1)]).verified();
    let page = folder_page("s3://private/m.exam/", &longest);
    assert!(page.contains("m.exam") && !page.contains("private"));
    assert_says(&page, "lists 5,000 of the 5,001 questions");
    assert_says(&page, r#"id="q5001""#);
    assert_says(&report_of([longest]).html(), "the first 2,000 of its 5,001 questions");
}

#[test]
fn long_replies_share_a_fixed_budget_and_every_question_is_on_one_page() {
    let wordy = |label: usize| {
        let mut sheet = scoring(&label.to_string(), 1, 100);
        sheet.others = (1..100).map(|other| format!("other-{other}")).collect();
        sheet.preamble = "x".repeat(3000) + "THE END";
        sheet
    };
    let pages: Vec<_> = report((0..10).map(wordy)).pages().collect();
    assert_eq!(
        pages.iter().map(|(path, _)| path).take(2).collect::<Vec<_>>(),
        ["index.html", "questions/2.html"]
    );
    let count = |words| pages.iter().map(|(_, page)| page.matches(words).count()).sum::<usize>();
    assert_eq!(
        [count("class=\"opener\""), count("[… shortened …]"), count("THE END")],
        [200, 2000, 2000]
    );
    assert_says(&pages[1].1, r#"href="../index.html#questions""#);
}

#[test]
fn replies_that_report_no_usage_are_not_free() {
    let metered = |label, replies: u32| {
        let mut sheet = scoring(label, 1, 100);
        sheet.price = Some(Price { input: 0.0, output: 1e6, ..Price::default() });
        sheet.metered = replies;
        sheet.verified()
    };
    let report = report_of([metered("a", 200), metered("b", 50), metered("c", 0)]);
    let sums: Vec<_> = report.standings().iter().map(|row| row[9..11].join(" ")).collect();
    assert_eq!(sums, ["200 200.00", "≥50 ≥50.00", "unknown unknown"]);
    let page = report.html();
    assert!(page.contains("≥50.00") && !page.contains("Score against cost"), "{page}");
    assert_says(&folder_page("b.exam", &metered("b", 50)), "≥50.00");
    let mut json = Vec::new();
    export::json_lines(&mut json, "b.exam", metered("b", 50).accepted().unwrap()).unwrap();
    assert_eq!(String::from_utf8(json).unwrap().matches(r#""cost":null"#).count(), 150);

    let counts_in = |replies, file: &str| {
        let mut log = std::io::Cursor::new(Vec::new());
        export::inspect_log(&mut log, "m.exam", metered("m", replies).accepted().unwrap()).unwrap();
        let text =
            std::io::read_to_string(zip::ZipArchive::new(log).unwrap().by_name(file).unwrap());
        text.unwrap().matches("total_tokens").count()
    };
    assert_eq!([200, 50, 0].map(|replies| counts_in(replies, "header.json")), [1, 0, 0]);
    assert_eq!(counts_in(50, "summaries.json"), 50);
    assert_eq!([1, 51].map(|id| counts_in(50, &format!("samples/{id}_epoch_1.json"))), [2, 0]);
}

#[test]
fn an_older_row_gives_its_date_and_namesakes_their_settings() {
    let mut cooler = scoring("m", 2, 150);
    cooler.model.settings.max_tokens = Some(10);
    let report = report([scoring("m", 1, 160), cooler]);
    let names: Vec<_> =
        report.standings().iter().map(|row| format!("{}, {}", row[1], row[11])).collect();
    assert_eq!(
        names,
        ["m (sat 1970-01-02 00:00:00 UTC), lab/m (default settings)", "m, lab/m (max tokens 10)"]
    );
    assert_says(&report.markdown(), "`m` (sat 1970-01-02 00:00:00 UTC)");
    assert_says(&report.html(), "; max tokens 10</small>");
}

#[test]
fn a_control_does_not_fail_the_gate_for_a_model_that_is_still_open() {
    let mut floor = scoring("guess", 1, 0);
    (floor.model.provider, floor.model.api) = ("control".into(), Api::Control);
    assert!(floor.model.is_control());
    assert_eq!(under(&report([floor.clone()]), 0.5).len(), 1);
    floor.others.push("open".into());
    assert_eq!(under(&report([floor]), 0.5).len(), 0);
}
