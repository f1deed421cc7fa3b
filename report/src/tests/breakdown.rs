//! Ladders, groups, repeated rows and samples, on every surface.

use std::sync::Arc;

use exam_bank::{Bank, BankSpec, PartSource};
use exam_format::Outcome::{self, Correct, Error, Truncated, Unanswered, Wrong};
use exam_verifier::Verification;
use serde_json::{Value, json};

use super::folders::{ModelNight, set, set_of, sheet, sheet_on};
use super::{assert_says, report};
use crate::{export, folder_page, score_line, why_unmarked};

/// Ten questions in each of two families at levels 1 to 5.
fn ladder() -> Arc<Bank> {
    let parts = ["arith", "strings"].map(|id| PartSource::BuiltIn(id.into()).into()).into();
    let spec = BankSpec { questions: Some(100), parts, ..BankSpec::default() };
    Bank::compose(&spec.at("1-5".parse().unwrap()).unwrap()).unwrap().into()
}

/// Right up to the level `top`, and beyond it as `beyond` says.
fn climbing(label: &str, night: i64, top: u8, beyond: Outcome) -> ModelNight {
    sheet_on(
        &ladder(),
        label,
        night,
        |paper, id| if paper.entry(id).level <= top { Correct } else { beyond },
    )
}

fn verdict(found: &Verification) -> Value {
    serde_json::to_value(found.to_json("m.exam")).unwrap()
}

fn first_row(found: &Verification) -> Value {
    let mut lines = Vec::new();
    export::json_lines(&mut lines, "m.exam", found.accepted().unwrap()).unwrap();
    serde_json::from_slice(lines.split(|&byte| byte == b'\n').next().unwrap()).unwrap()
}

fn inspect_header(found: &Verification) -> Value {
    let mut log = std::io::Cursor::new(Vec::new());
    export::inspect_log(&mut log, "m.exam", found.accepted().unwrap()).unwrap();
    let mut log = zip::ZipArchive::new(log).unwrap();
    serde_json::from_reader(log.by_name("header.json").unwrap()).unwrap()
}

#[test]
fn errors_raise_no_reach_no_level_and_no_advice_on_any_surface() {
    let [plain, shy] = [("plain", Wrong), ("shy", Outcome::Error)]
        .map(|(label, beyond)| climbing(label, 1, 2, beyond));
    let [plain_row, shy_row] = [&plain, &shy].map(|it| first_row(&it.verified()));
    for bound in ["reach", "reachLow", "familyReach", "familyReachLow"] {
        assert_eq!(plain_row[bound], shy_row[bound]);
    }
    assert!(plain_row["reachHigh"].is_number() && shy_row["reachHigh"].is_null());
    assert_says(
        &score_line(shy.verified().accepted().unwrap()),
        "without its 60 errors it could be up to 100.0%",
    );
    let report = report([plain, shy]);
    assert_eq!(report.leaderboards(None)[0].worth_asking, Some(1..=5));
    for text in [report.markdown(), report.html()] {
        assert_says(&text, "2.5 to above 5");
        assert_says(&text, "0–100");
    }
}

#[test]
fn reach_is_given_overall_and_by_family_under_the_family_s_own_name() {
    let night = sheet_on(&ladder(), "m", 1, |paper, id| match paper.entry(id) {
        entry if entry.level <= 2 || entry.level <= 4 && entry.id.starts_with("arith") => Correct,
        _ => Wrong,
    });
    let found = night.verified();
    let (verdict, row) = (verdict(&found), first_row(&found));
    let families = verdict["byFamily"].as_array().unwrap().iter();
    let reaches: Value = families.map(|it| json!([it["family"], it["reach"]["level"]])).collect();
    assert_eq!(reaches, json!([["arith", 4.5], ["strings", 2.5]]));
    assert_eq!(verdict["reach"]["level"], 3.5);
    assert_eq!(verdict["byLevel"][2]["score"], json!({"correct": 10, "k": 20}));
    assert!(!verdict.to_string().contains("-level"));

    assert_eq!(
        [&row["level"], &row["family"]],
        ["level", "family"].map(|it| &verdict["questions"][0][it])
    );
    assert_eq!([&row["reach"], &row["reachLow"]], ["level", "low"].map(|it| &verdict["reach"][it]));
    assert_eq!(row["familyReach"], if row["family"] == "arith" { 4.5 } else { 2.5 });
    assert_eq!(inspect_header(&found)["results"]["scores"][0]["metrics"]["reach"]["value"], 3.5);
    let report = report([night]);
    assert_says(&report.markdown(), "| arith | 4.5 (");
    for page in [report.html(), folder_page("m.exam", &found)] {
        assert_says(&page, r#"<circle class="reach" cx="62.50%""#);
        assert!(!page.contains("-level"));
    }
}

#[test]
fn the_token_limit_cut_offs_and_errors_stand_beside_a_reach() {
    let mut cut = climbing("cut", 1, 3, Truncated);
    cut.model.settings.max_tokens = Some(4000);
    let panel = [
        climbing("top", 1, 5, Wrong),
        cut,
        climbing("away", 1, 2, Error),
        climbing("low", 1, 0, Wrong),
    ];
    let board = report(panel).leaderboards(None).remove(0);
    let rows: Vec<_> = board.breakdown[0].rows.iter().map(|row| row.join(" | ")).collect();
    assert_eq!(
        rows,
        [
            "top | above 5 | 5.0 or more | not set | none | none",
            "cut | 3.5 | 3.4–3.6 | 4,000 | 20 at level 4, 20 at 5 | none",
            "away | 2.5 to above 5 | 2.4 or more | not set | none | 20 at level 3, 20 at 4, 20 at 5",
            "low | below 1 | 1.0 or less | not set | none | none",
        ]
    );
    assert_eq!(board.breakdown[1].rows[2], ["away", "100", "100", "0–100", "0–100", "0–100"]);
    assert_eq!(board.worth_asking, Some(1..=9));
}

#[test]
fn a_paper_of_one_level_has_no_reach() {
    let night = sheet("m", 1, &[(Correct, 5)]);
    let verdict = verdict(&night.verified());
    assert_eq!([&verdict["reach"], &verdict["questions"][0]["level"]], [&Value::Null, &json!(1)]);
    assert!(report([night]).leaderboards(None)[0].breakdown.is_empty());
}

#[test]
fn a_model_that_sits_the_ladder_later_joins_the_board_and_is_tested_unpaired() {
    let report = report([
        climbing("a", 1, 3, Wrong),
        climbing("b", 1, 2, Wrong),
        climbing("new", 8, 4, Wrong),
    ]);
    assert_eq!(report.standings().len(), 3);
    let text = report.markdown();
    assert_says(
        &text,
        "`new` is better than `a`, by 20.0 points, on another paper of the same ladder (p < 0.001)",
    );
    assert_says(&text, "`a` is better than `b`, by 20.0 points (p < 0.001)");
    assert_says(&report.html(), "Cochran-Mantel-Haenszel");
}

#[test]
fn ten_rows_repeated_ten_times_are_ten_questions() {
    let of =
        |times: usize| {
            let bank = set((0..10 * times).map(|row| format!("Row {}", row % 10)), "integer", "1");
            let right =
                |label, night, rows| {
                    sheet_on(&bank, label, night, |paper, id| {
                        if paper.unit(id) <= rows { Correct } else { Wrong }
                    })
                };
            let nights = (1..=3).map(|night| right("a", night, if night < 3 { 10 } else { 7 }));
            report(nights.chain([right("b", 3, 6)]))
        };
    let (once, often) = (of(1), of(10));
    assert_says(&often.markdown(), "100 questions, 10 distinct, hand-written");
    assert_says(&often.markdown(), "are not distinguishable at 10 questions");
    assert_eq!(often.standings()[0][3], once.standings()[0][3]);
    assert_eq!(often.alarms(), Some(Vec::new()));
}

#[test]
fn samples_give_one_row_with_the_mean_the_interval_of_the_questions_and_pass_at_n() {
    let parts = vec![PartSource::BuiltIn("arith".into()).into()];
    let spec = BankSpec { questions: Some(10), parts, samples: 4, examples: 2, level: 1 };
    let bank = Bank::compose(&spec).unwrap().into();
    // Eight of the ten questions are right in two of their four samples.
    let night =
        sheet_on(
            &bank,
            "m",
            1,
            |paper, id| if paper.unit(id) <= 8 && id <= 20 { Correct } else { Wrong },
        );
    let found = night.verified();
    let (verdict, row) = (verdict(&found), first_row(&found));
    assert_eq!(["samples", "examples", "distinct"].map(|it| &verdict[it]), [4, 2, 10]);
    assert_eq!([&verdict["passAtN"], &row["passAtN"]], [0.8; 2]);
    let metrics = &inspect_header(&found)["results"]["scores"][0]["metrics"];
    assert_eq!(metrics["pass_at_n"]["value"], 0.8);

    let asked_once = report([sheet("m", 1, &[(Correct, 4), (Wrong, 6)])]).standings();
    let report = report([night]);
    let [row] = &report.standings()[..] else { panic!("a model has one row") };
    assert_eq!(row[2..5], ["16/40 40.0%", &asked_once[0][3], "80.0%"]);
    let line = score_line(found.accepted().unwrap());
    for text in [report.html(), report.markdown(), folder_page("m.exam", &found), line] {
        assert_says(&text, "10 questions, 4 samples of each, 2 worked examples, level 1");
        assert_says(&text, "pass@4");
    }
}

#[test]
fn ids_and_groups_reach_the_verdict_the_exports_and_the_scores_as_text() {
    let row = |n: u32| {
        let group = if n < 3 { "=<b>law|\x1b" } else { "maths" };
        json!({"id": format!("row-{n}"), "group": group, "prompt": format!("Row {n}"), "answer": 1})
    };
    let bank = set_of((0..5).map(row));
    let night = sheet_on(&bank, "m", 1, |_, id| if id == 1 || id > 3 { Correct } else { Wrong });
    let found = night.verified();
    let (verdict, row) = (verdict(&found), first_row(&found));
    assert_eq!([&verdict["questions"][0]["rowId"], &row["id"]], ["row-0"; 2]);
    assert_eq!([&verdict["questions"][0]["group"], &row["group"]], ["=<b>law|\x1b"; 2]);
    assert_eq!([&verdict["questions"][0]["level"], &row["level"]], [&Value::Null; 2]);
    assert_eq!(verdict["byGroup"][0]["score"], json!({"correct": 1, "k": 3}));

    let report = report([night]);
    assert_eq!(
        report.leaderboards(None)[0].breakdown[0].rows[1],
        ["maths", "2/2 100.0% (34.2–100.0%)"]
    );
    for text in [report.html(), report.markdown(), folder_page("m.exam", &found)] {
        assert_says(&text.replace("<small>", ""), "1/3 33.3% (6.1–79.2%)");
        assert!(!text.contains("<b>law") && !text.contains('\x1b'), "{text}");
    }
}

#[test]
fn many_replies_with_no_answer_are_explained_with_one_of_them() {
    let lines = |runs: &[_]| {
        let mut night = sheet("m", 1, runs);
        night.model.settings.max_tokens = Some(512);
        night.preamble = "Hmm. ".repeat(100) + "\x1b[2J\nI cannot tell";
        why_unmarked(night.verified().accepted().unwrap(), true)
    };
    assert_eq!(lines(&[(Correct, 19), (Truncated, 1)]), [""; 0]);
    let lines = lines(&[(Correct, 10), (Unanswered, 6), (Truncated, 4)]);
    assert_says(&lines[0], "m: 6 of 20 replies are unanswered");
    assert!(
        lines[1].ends_with(r#"\u{1b}[2J\nI cannot tell""#) && lines[1].len() < 240,
        "{lines:?}"
    );
    assert_says(
        &lines[2],
        "4 of 20 replies are truncated: cut off before the end. The token limit is 512",
    );
    assert_says(&lines[3], "question 17");
}
