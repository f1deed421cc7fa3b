//! What the pages hold, and where they lead.

use super::*;

fn whole_site(report: &Report) -> String {
    report.pages().map(|(_, page)| page).collect()
}

fn by_default(verified: &[Verification]) -> Report {
    let mut report = Report::default();
    verified.iter().for_each(|found| report.add("m.exam", Ok(found.clone())));
    report
}

#[test]
fn a_hand_written_set_stays_off_the_pages_unless_asked_for() {
    for (kind, key, failure) in [("string", "SECRET-key", Wrong), ("benign", "", Refused)] {
        let bank = set(["SECRET prompt".into()], kind, key);
        let nights = [(1, Correct), (2, failure)].map(|(night, outcome)| {
            let mut night = sheet("m", night, &[(outcome, 1)]);
            (night.bank, night.preamble) = (bank.clone(), "SECRET reply".into());
            night.verified()
        });
        let report = by_default(&nights);
        let site = whole_site(&report) + &report.markdown();
        assert!(!site.contains("SECRET"), "{site}");
        assert_says(&site, "--show-sets");
        assert_says(&site, "0 of 1 correct");
        assert_says(&whole_site(&report_of(nights)), "SECRET prompt");
    }
    let drawn = by_default(&[sheet("m", 1, &[(Wrong, 1)]).verified()]);
    assert_says(&drawn.html(), "Right answer");
}

#[test]
fn a_folders_page_opens_with_the_score_the_trust_and_the_command() {
    let page = folder_page("runs/my model.exam", &sheet("m", 1, &[(Error, 2)]).verified());
    let (opening, rest) = page.split_once("</header>").unwrap();
    let command = "exam verify &#39;./my model.exam&#39; --trust operator.json";
    for words in ["0/2", "You are trusting", command, "exam key", "cargo install"] {
        assert_says(opening, words);
    }
    assert_says(rest, r#"</summary><div id="q2""#);
    assert_says(rest, "<b>errors</b>");
}

#[test]
fn a_long_answer_is_not_cut() {
    let (mut night, answer) = (sheet("m", 1, &[(Wrong, 1)]), "long".repeat(40));
    night.bank = set(["Say it.".into()], "string", &answer);
    assert_says(&report([night]).html(), &format!("<p>{answer}1</p>"));
}

#[test]
fn the_cost_chart_keeps_free_models_and_numbers_no_dots_that_overlap() {
    let panel = [("free", 0.0, 80), ("a", 1e6, 160), ("b", 1e6, 159)];
    let page = report(panel.map(|(label, output, correct)| {
        let mut night = scoring(label, 1, correct);
        (night.price, night.metered) = (Some(Price { input: 0.0, output, cached: None }), 200);
        night
    }))
    .html();
    assert_says(&page, r#"<circle cx="0.00%""#);
    assert_says(&page, ">free</text>");
    assert_says(&page, "(beside or under 1)");
    assert_eq!(page.matches(r#"<text class="rank""#).count(), 2);
}

#[test]
fn drift_gives_the_rate_since_by_family_and_only_a_fall_is_red() {
    let fall = steady_then([scoring("m", 11, 100), scoring("m", 12, 60)]).html();
    assert_says(&fall, r#"<th>arith</th><td class="n">80.0%</td><td class="n">40.0%</td>"#);
    let rise = steady_then([scoring("m", 11, 200)]).html();
    assert_says(&rise, "for the better");
    for red in ["\"notice alarm", "\"card alarm", "\"fail\"", "\"tag fail"] {
        assert!(fall.contains(red) && !rise.contains(red), "{red}");
    }
}
