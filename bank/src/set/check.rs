//! What an author should know about a set before any model is asked it.

use std::collections::HashMap;
use std::fmt;
use std::path::Path;

use exam_format::text::printable;
use serde::Serialize;

use super::read_file;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct SetReport {
    pub questions: usize,
    /// These would stop a sitting or mark it wrongly.
    pub problems: Vec<String>,
    pub warnings: Vec<String>,
}

pub fn check_set(path: &Path) -> SetReport {
    let rows = match read_file(path) {
        Ok(rows) => rows,
        Err(fault) => return SetReport { problems: vec![fault], ..SetReport::default() },
    };
    let mut report = SetReport { questions: rows.len(), ..SetReport::default() };
    let mut firsts = HashMap::new();
    for (id, (prompt, key)) in (1..).zip(&rows) {
        let (first, its_key) = *firsts.entry(prompt).or_insert((id, key));
        if its_key != key {
            report
                .problems
                .push(format!("question {id} repeats question {first} with another answer"));
        } else if first != id {
            report.warnings.push(format!("question {id} repeats question {first}"));
        }
    }
    report
}

impl fmt::Display for SetReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.problems[..] {
            [] => write!(
                f,
                "ok: {} questions. A folder will publish them with their answers, and say `freshness: none`.",
                self.questions
            )?,
            _ => f.write_str("FAILED")?,
        }
        for (kind, texts) in [("problem", &self.problems), ("warning", &self.warnings)] {
            texts.iter().try_for_each(|text| write!(f, "\n  {kind}: {}", printable(text)))?;
        }
        Ok(())
    }
}
