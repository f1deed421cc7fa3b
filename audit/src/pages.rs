//! A summary as a page and as JUnit XML.

use askama::Template;
use exam_format::text::printable;
use exam_verifier::{BOUNDARY, Verdict};

use crate::AuditSummary;
use crate::summary::SummaryRow;

#[derive(Template)]
#[template(path = "summary.html")]
struct Page<'a> {
    summary: &'a AuditSummary,
    style: &'a str,
    accepted: Vec<&'a SummaryRow>,
    others: Vec<&'a SummaryRow>,
}

#[derive(Template)]
#[template(path = "junit.xml")]
struct Junit<'a> {
    summary: &'a AuditSummary,
    alarms: usize,
}

impl AuditSummary {
    pub fn html(&self, style: &str) -> String {
        let (accepted, others) =
            self.rows.iter().partition(|row| row.verdict == Some(Verdict::Accept));
        Page { summary: self, style, accepted, others }.to_string()
    }

    /// A folder with no evidence is a failure there, as it is in the exit code.
    pub fn junit(&self) -> String {
        let alarms = self.notes.iter().filter(|note| note.kind.is_alarming()).count();
        Junit { summary: self, alarms }.to_string()
    }
}

/// XML has no way to spell control characters or these two.
fn plain(text: &str) -> String {
    printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}
