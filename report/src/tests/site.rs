//! What the pages hold, and where they lead.

use std::collections::HashMap;

use super::folders::sheet_on;
use super::*;
use crate::site_folder_page;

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
        let (_, folder) = site_folder_page("m.exam", &nights[1]).unwrap();
        let site = whole_site(&report) + &report.markdown() + &folder;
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
        (night.price, night.metered) =
            (Some(Price { input: 0.0, output, ..Price::default() }), 200);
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

#[test]
fn every_link_resolves_and_every_page_is_linked_to() {
    let nights = (1..=12).flat_map(|night| {
        ["a", "b"].map(|label| sheet(label, night, &[(Correct, 2), (Wrong, 1)]).verified())
    });
    let nights = Vec::from_iter(nights);
    let folders = nights.iter().filter_map(|found| site_folder_page("m.exam", found));
    let site: HashMap<_, _> = by_default(&nights).pages().chain(folders).collect();
    let count = |directory| site.keys().filter(|path| path.starts_with(directory)).count();
    assert_eq!(["sittings/", "folders/", "questions/"].map(count), [12, 24, 9]);

    let mut unlinked = Vec::from_iter(site.keys().map(String::as_str));
    for (path, page) in &site {
        let up = if path.contains('/') { "../" } else { "" };
        for rest in page.split("href=\"").skip(1) {
            let link = rest.split('"').next().unwrap();
            let (file, id) = link.split_once('#').unwrap_or((link, ""));
            let file = if file.is_empty() { path } else { file.strip_prefix(up).unwrap() };
            let target = site.get(file).unwrap_or_else(|| panic!("{path} links to {link}"));
            assert!(id.is_empty() || target.contains(&format!("id=\"{id}\"")), "{path}: {link}");
            unlinked.retain(|it| *it != file || it == path);
        }
    }
    assert_eq!(unlinked, [""; 0]);
}

#[test]
fn every_score_leads_to_its_failures_or_the_page_says_how_to_make_it() {
    let nights = Vec::from_iter((1..=12).map(|night| sheet("m", night, &[(Wrong, 1)]).verified()));
    let few = whole_site(&by_default(&nights));
    assert_eq!(few.matches("Failures of m:").count(), 10);
    assert_says(&few, "newest 10 sittings lead to their failures");

    let mut report = Report::default();
    report.show_all_questions(true);
    nights.into_iter().for_each(|found| report.add("m.exam", Ok(found)));
    let all = whole_site(&report);
    assert_eq!(all.matches("Failures of m:").count(), 12);
    assert!(!all.contains("--all-questions"));
}

#[test]
fn a_score_and_a_familys_cell_lead_to_just_those_failures() {
    use exam_bank::{Bank, BankSpec, PartSource};
    let parts = ["arith", "logic"].map(|name| PartSource::BuiltIn(name.into()).into()).into();
    let spec = BankSpec { questions: Some(6), level: 1, parts, ..BankSpec::default() };
    let bank = Bank::compose(&spec).unwrap().into();
    let weak = sheet_on(&bank, "weak", 1, |paper, id| {
        if paper.question(id).unwrap().family == "arith" { Wrong } else { Refused }
    });
    let mixed = sheet_on(&bank, "mixed", 1, |paper, id| {
        if paper.question(id).unwrap().family == "arith" { Correct } else { Refused }
    });
    let page = report([weak, mixed]).html();
    assert_says(&page, r#"<a href="index.html#m0">50.0%</a>"#);
    let (before, _) =
        page.split_once(r#"" class="view notice"><b>Failures of mixed in logic:</b> 3"#).unwrap();
    let (_, family) = before.rsplit_once("id=\"m0-").unwrap();
    assert_says(&page, &format!(r#"<a href="index.html#m0-{family}">0.0</a>"#));
    assert_says(&page, &format!("[id$=-{family}]:target~.questions>:not(.{family})"));
    assert_eq!(page.matches(&format!(r#"<details class="{family} m0 m1">"#)).count(), 3);
    assert_eq!(page.matches(" m0 ").count(), 3);
    assert!(!page.contains("Failures of mixed in arith"));
}
