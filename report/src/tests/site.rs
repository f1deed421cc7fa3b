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
