//! An audit's summary as a page and as JUnit XML.

use askama::Template;
use exam_audit::{AuditSummary, SummaryRow};
use exam_format::text::printable;
use exam_verifier::{BOUNDARY, Verdict};

use crate::text::render;

#[derive(Template)]
#[template(path = "audit.html", whitespace = "preserve")]
struct AuditPage<'a> {
    summary: &'a AuditSummary,
    accepted: Vec<&'a SummaryRow>,
    others: Vec<&'a SummaryRow>,
}

#[derive(Template)]
#[template(path = "junit.xml", whitespace = "preserve")]
struct Junit<'a> {
    summary: &'a AuditSummary,
    alarms: usize,
}

pub fn audit_page(summary: &AuditSummary) -> String {
    let (accepted, others) =
        summary.rows().iter().partition(|row| row.verdict == Some(Verdict::Accept));
    render(AuditPage { summary, accepted, others })
}

/// A folder with no evidence is a failure there, as it is in the exit code.
pub fn audit_junit(summary: &AuditSummary) -> String {
    let alarms = summary.notes.iter().filter(|note| note.kind.is_alarming()).count();
    render(Junit { summary, alarms })
}

/// XML has no way to spell control characters or these two.
fn plain(text: &str) -> String {
    printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}
