//! Reports on made-up verifications. Those on real folders are in the binary's tests.

use exam_format::Outcome::{Correct, Error, Refused, Wrong};
use exam_format::*;
use exam_verifier::*;

use crate::{Report, export, folder_page};

const DAY_MS: i64 = 86_400_000;

/// One night's folder, whose questions end as the runs say.
fn sheet(label: &str, night: i64, runs: &[(Outcome, usize)]) -> Accepted {
    let outcomes = runs.iter().flat_map(|&(outcome, count)| std::iter::repeat_n(outcome, count));
    let marked = |(id, outcome)| Marked {
        id,
        family: "sums".into(),
        outcome,
        answer: "-42".into(),
        usage: Usage::default(),
        latency_ms: id,
        texts: Some(Texts {
            prompt: format!("Prompt {id}").into(),
            expected: "-42".into(),
            reply: "ANSWER: -42".into(),
            note: None,
        }),
    };
    let questions: Vec<_> = (1..).zip(outcomes).map(marked).collect();
    let (k, any) = (questions.len() as u32, Digest::of(""));
    let moment = Moment { proof_hash: any, time_ms: night * DAY_MS, facts: Vec::new() };
    let (version, commit) = (String::new(), String::new());
    let runner = Runner {
        version,
        commit,
        lockfile: any,
        adapter: any,
        judge: any,
        system_prompt: any,
        template: any,
    };
    let (version, score) = (String::new(), String::new());
    Accepted {
        sitting_id: night.to_string(),
        request_digest: Digest::of(night.to_string()),
        bank_digest: Digest::of(k.to_string()),
        paper_digest: Digest::of(night.to_string()),
        sheet_digest: Digest::of(format!("{label} {night} {runs:?}")),
        marking: "marking/1".into(),
        families: vec![BankEntry {
            id: "sums".into(),
            source: Source::BuiltIn,
            file: String::new(),
            level: 1,
            count: k,
        }],
        model: Model {
            label: label.into(),
            provider: "lab".into(),
            api: Api::OpenaiChat,
            id: label.into(),
            settings: Settings::default(),
        },
        panel: vec![label.into()],
        reported_versions: Vec::new(),
        a: moment.clone(),
        b: moment,
        self_attested: true,
        freshness: Freshness::Proven,
        claim: AcceptedClaim {
            sentence: String::new(),
            trusts: String::new(),
            proves: Vec::new(),
            does_not_prove: Vec::new(),
        },
        k,
        outcomes: questions.iter().map(|question| question.outcome).collect(),
        usage: Usage::default(),
        price: None,
        run: Run {
            version,
            dataset: any,
            methodology: any,
            transcript_root: any,
            score,
            runner,
            digest: any,
        },
        questions,
    }
}

fn scoring(label: &str, night: i64, correct: usize) -> Accepted {
    sheet(label, night, &[(Correct, correct), (Wrong, 200 - correct)])
}

fn verified(accepted: Accepted) -> Verification {
    Verification {
        verdict: Verdict::Accept,
        reason: None,
        disagreed: None,
        checks: Vec::new(),
        binder: Some(BinderKind::Local),
        accepted: Some(accepted),
        identity: None,
    }
}

fn report(sheets: impl IntoIterator<Item = Accepted>) -> Report {
    let mut report = Report::default();
    for (number, sheet) in sheets.into_iter().enumerate() {
        report.add(&format!("{number:03}.exam"), Ok(verified(sheet)));
    }
    report
}

fn steady_then(last: impl IntoIterator<Item = Accepted>) -> Report {
    report((1..=10).map(|night| scoring("m", night, 160)).chain(last))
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
    let ranks: Vec<_> = report.standings().into_iter().map(|row| (row.rank, row.name)).collect();
    assert_eq!(ranks, [(Some(1), "a".into()), (Some(1), "c".into()), (Some(3), "b".into())]);
    assert_eq!((report.under(0.5).len(), report.under(0.501).len()), (0, 1));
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
fn errors_give_a_range_and_lose_no_comparison() {
    let report = report([scoring("a", 1, 160), sheet("b", 1, &[(Correct, 100), (Error, 100)])]);
    assert_says(&report.html(), "errors: could be 50.0–100.0%");
    assert_says(&report.markdown(), "not distinguishable at 100 questions");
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
fn an_outage_is_not_drift() {
    let outages = [
        sheet("m", 11, &[(Correct, 40), (Wrong, 10), (Error, 150)]),
        sheet("m", 12, &[(Error, 200)]),
    ];
    assert_eq!(steady_then(outages).alarms(), Some(Vec::new()));
}

#[test]
fn copies_of_a_folder_count_once() {
    let report = steady_then(std::iter::repeat_n(scoring("m", 11, 140), 20));
    assert_eq!(report.alarms(), Some(Vec::new()));
    assert_eq!(report.unranked().iter().filter(|folder| folder.state == "copy").count(), 19);
}

#[test]
fn two_sheets_for_one_paper_are_both_left_unranked() {
    let report = report([scoring("m", 1, 100), scoring("m", 1, 200)]);
    assert_eq!(report.standings(), []);
    assert_eq!(report.unranked().iter().map(|it| it.state).collect::<Vec<_>>(), ["conflict"; 2]);
    assert_says(&report.html(), "more than one sheet");
    assert_eq!(report.under(0.1).len(), 2);
}

#[test]
fn only_like_is_compared_with_like() {
    let changed = |change: fn(&mut Accepted)| {
        let mut worse = scoring("m", 11, 20);
        change(&mut worse);
        steady_then([worse]).alarms().unwrap().len()
    };
    assert_eq!(changed(|it| it.bank_digest = Digest::of("level 5")), 0);
    assert_eq!(changed(|it| it.marking = "marking/2".into()), 0);
    assert_eq!(changed(|it| it.model.settings.max_tokens = Some(10)), 0);
    assert_eq!(changed(|it| it.model.label = "renamed".into()), 1);
}

#[test]
fn a_change_of_reported_version_is_marked() {
    let versions = [Some("v1"), None, Some("v1"), Some("v2")];
    let nights = (1..).zip(versions).map(|(night, version)| Accepted {
        reported_versions: version.into_iter().map(String::from).collect(),
        ..scoring("m", night, 160)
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
    let set = |night, runs: &[_]| {
        let mut sheet = sheet("m", night, runs);
        sheet.families[0].source = Source::Set;
        sheet
    };
    let report = report([
        set(1, &[(Correct, 100), (Wrong, 100)]),
        set(2, &[(Correct, 100), (Error, 100)]),
        set(3, &[(Correct, 100), (Wrong, 99), (Refused, 1)]),
    ]);
    assert_eq!(report.alarms(), Some(Vec::new()));
    assert_says(&report.html(), "Question 200: wrong → refused <small>Prompt 200");
}

#[test]
fn hostile_text_stays_text_everywhere() {
    const HOSTILE: &str = "=1+1|</pre><script>x</script>[a](b)`\x1b[2J\u{9b}\u{202e}\"";
    let hostile = |night| {
        let mut sheet = sheet("m", night, &[(Wrong, 1)]);
        sheet.reported_versions = vec![format!("{HOSTILE}{night}")];
        let question = &mut sheet.questions[0];
        question.answer = HOSTILE.into();
        let (prompt, expected) = (HOSTILE.into(), HOSTILE.into());
        question.texts =
            Some(Texts { prompt, expected, reply: HOSTILE.into(), note: Some(HOSTILE.into()) });
        sheet
    };
    let mut report = report([hostile(1), hostile(2)]);
    report.add(HOSTILE, Err(HOSTILE.into()));
    let (mut csv, mut json) = (Vec::new(), Vec::new());
    export::csv_header(&mut csv).unwrap();
    export::csv_rows(&mut csv, HOSTILE, &hostile(1)).unwrap();
    export::json_lines(&mut json, HOSTILE, &hostile(1)).unwrap();
    let [csv, json] = [csv, json].map(|bytes| String::from_utf8(bytes).unwrap());
    let (index, markdown, page) =
        (report.html(), report.markdown(), folder_page(HOSTILE, &verified(hostile(1))));

    for text in [&index, &markdown, &page, &csv, &json] {
        assert_says(text, "=1+1");
        assert!(!text.contains(['\x1b', '\u{9b}', '\u{202e}']), "{text}");
    }
    assert!([&index, &markdown, &page].iter().all(|text| !text.contains("<script")));
    assert!(!markdown.contains("[a](b)") && !markdown.contains("1|"), "{markdown}");
    let row = csv::Reader::from_reader(csv.as_bytes()).records().next().unwrap().unwrap();
    assert_eq!(row.iter().filter(|cell| cell.starts_with("'=1+1")).count(), 6);
    assert_eq!(serde_json::from_str::<serde_json::Value>(&json).unwrap()["reply"], HOSTILE);
}

#[test]
fn a_negative_answer_stays_a_number_in_csv() {
    let mut csv = Vec::new();
    export::csv_rows(&mut csv, "m.exam", &sheet("m", 1, &[(Correct, 1)])).unwrap();
    assert_says(&String::from_utf8(csv).unwrap(), r#""correct",1,-42,-42,"#);
}

#[test]
fn the_longest_paper_gives_pages_that_say_what_they_leave_out() {
    let longest = sheet("m", 1, &[(Correct, 99_999), (Wrong, 1)]);
    let page = folder_page("s3://private/m.exam/", &verified(longest.clone()));
    assert!(page.contains("m.exam") && !page.contains("private"));
    assert_says(&page, "lists 5,000 of the 100,000 questions");
    assert_says(&page, r#"id="q100000""#);
    assert_says(&report([longest]).html(), "the first 2,000 of its 100,000 questions");
}

#[test]
fn long_replies_share_a_fixed_budget_and_every_question_is_on_one_page() {
    let wordy = |label: usize| {
        let mut sheet = scoring(&label.to_string(), 1, 100);
        sheet.panel = (0..100).map(|label| label.to_string()).collect();
        let texts = sheet.questions.iter_mut().flat_map(|question| &mut question.texts);
        texts.for_each(|texts| texts.reply = "x".repeat(3000) + "THE END");
        sheet
    };
    let pages: Vec<_> = report((0..10).map(wordy)).pages().collect();
    assert_eq!(
        pages.iter().map(|(path, _)| path).collect::<Vec<_>>(),
        ["index.html", "questions/2.html"]
    );
    let count = |words| pages.iter().map(|(_, page)| page.matches(words).count()).sum::<usize>();
    assert_eq!(
        [count("<details id="), count("[… shortened …]"), count("THE END")],
        [200, 2000, 2000]
    );
    assert_says(&pages[1].1, r#"href="../index.html#questions""#);
}

#[test]
fn replies_that_report_no_usage_are_not_free() {
    let metered = |label, replies: usize| {
        let mut sheet = scoring(label, 1, 100);
        sheet.price = Some(Price { input: 0.0, output: 1e6, cached: None });
        sheet.questions[..replies].iter_mut().for_each(|question| question.usage.output = 1);
        sheet.usage.output = replies as u64;
        sheet
    };
    let report = report([metered("a", 200), metered("b", 50), metered("c", 0)]);
    let sums: Vec<_> = report.standings().iter().map(|row| row.cells()[9..].join(" ")).collect();
    assert_eq!(sums, ["200 200.00", "≥50 ≥50.00", "unknown unknown"]);
    let page = report.html();
    assert!(page.contains("≥50.00") && !page.contains("Score against cost"), "{page}");
    assert_says(&folder_page("b.exam", &verified(metered("b", 50))), "≥50.00");
    let mut json = Vec::new();
    export::json_lines(&mut json, "b.exam", &metered("b", 50)).unwrap();
    assert_eq!(String::from_utf8(json).unwrap().matches(r#""cost":null"#).count(), 150);

    let counts_in = |replies, file: &str| {
        let mut log = std::io::Cursor::new(Vec::new());
        export::inspect_log(&mut log, "m.exam", &metered("m", replies)).unwrap();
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
    let names: Vec<_> = report.standings().iter().map(|row| row.cells().remove(1)).collect();
    assert_eq!(names, ["m (sat 1970-01-02 00:00:00 UTC; default settings)", "m (max tokens 10)"]);
    assert_says(&report.markdown(), "`m` (sat 1970-01-02 00:00:00 UTC; default settings)");
    assert_says(&report.html(), "; max tokens 10</small>");
}

#[test]
fn a_control_does_not_fail_the_gate_for_a_model_that_is_still_open() {
    let mut floor = scoring("guess", 1, 0);
    (floor.model.provider, floor.model.api) = ("control".into(), Api::Control);
    assert!(floor.model.is_control());
    assert_eq!(report([floor.clone()]).under(0.5).len(), 1);
    floor.panel.push("open".into());
    assert_eq!(report([floor]).under(0.5).len(), 0);
}
