//! Sets of questions, from the files that people save and that benchmarks are published in.
//!
//! `formats` turns any file into a `Table` of cells, and `layout` says what each column is for.
//! `choices` and `inference` then look at all the answers together, so that one rule reads the
//! whole file, and `rows` makes each question.

mod answer;
mod cell;
mod chat;
mod choices;
mod formats;
mod inference;
mod layout;
mod names;
mod numbers;
mod options;
mod reading;
mod repeats;
mod replies;
mod rows;
mod summary;
mod table;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::path::Path;

use exam_format::Key;
use exam_generators::draw::v1::Rng;
use exam_generators::draw::v2::example;
pub use exam_generators::set::SetRow;
pub use reading::{ColumnChoice, Kind, Reading};
pub use replies::{Earlier, ReplyRow, read_replies};
pub use summary::Summary;

use crate::script::is_script;
use crate::{Part, PartSource};

/// Whether a reply that gives this answer would be marked right.
pub type KeyTest = fn(&Key) -> bool;

#[derive(Debug)]
pub struct SetFile {
    /// In file order.
    pub rows: Vec<SetRow>,
    /// For each row, the steps to its answer, or nothing.
    workings: Vec<String>,
    pub summary: Summary,
}

/// An error names the line and the cause.
pub fn read_file(path: &Path, reading: &Reading, test: KeyTest) -> Result<SetFile, String> {
    let mut table = formats::read(path, reading)?;
    let require_rows = |table: &table::Table| match table.rows().len() {
        0 => Err("there are no questions in it"),
        _ => Ok(()),
    };
    require_rows(&table)?;
    let layout = layout::Layout::of(&mut table, reading)?;
    let filled = Vec::from_iter(table.rows().map(|row| !layout.is_blank(row)));
    if let blank @ 1.. = filled.iter().filter(|&&filled| !filled).count() {
        table
            .remarks
            .push(format!("rows with neither a question nor an answer are left out: {blank}"));
        table.keep_rows(filled);
    }
    require_rows(&table)?;
    let with_columns = |fault: String| match fault.contains("=NAME") {
        true => table.refusal(fault),
        false => fault,
    };
    let mut set = rows::read(&table, &layout, reading, test).map_err(with_columns)?;
    set.summary.warnings.extend(repeats::check(&table, &layout, &set.rows).map_err(with_columns)?);
    let (count, path) = (set.rows.len(), path.display());
    set.summary.title =
        format!("Read {count} question{} from {path}", if count == 1 { "" } else { "s" });
    Ok(set)
}

/// Fills in what each set's own reading leaves open. A reading that no set would use is a mistake.
pub fn apply(reading: &Reading, parts: &mut [Part]) -> Result<(), String> {
    let is_set = |part: &Part| matches!(&part.source, PartSource::Path(path) if !is_script(path));
    let says_nothing = |reading: &Reading| *reading == Reading::default();
    if !says_nothing(reading) && !parts.iter().any(is_set) {
        return Err(
            "--kind, --column and --shuffle are for a file of questions, and the bank has none"
                .into(),
        );
    } else if parts.iter().any(|part| !is_set(part) && !says_nothing(&part.reading)) {
        return Err(
            "only the entry of a file of questions takes `kind`, `columns` or `shuffle`".into()
        );
    }
    for part in parts.iter_mut().filter(|part| is_set(part)) {
        part.reading = part.reading.clone().or(reading);
    }
    Ok(())
}

impl SetFile {
    /// The rows that a paper of `count` asks, and then its worked examples. No other is published.
    pub(crate) fn stored(&self, count: usize, examples: usize) -> Result<Vec<u8>, String> {
        let asked = Vec::from_iter(spread(self.rows.len(), count).map(|at| &self.rows[at]));
        let mut shown = Vec::new();
        if examples > 0 {
            // By text, since a repeat of a row that is asked would give its answer away, and a
            // repeat of an example shows nothing.
            let words = |row: &SetRow| row.text.to_lowercase().replace(char::is_whitespace, "");
            let mut texts: HashSet<_> = asked.iter().map(|row| words(row)).collect();
            let spare = self.rows.iter().zip(&self.workings);
            let spare = Vec::from_iter(spare.filter(|(row, _)| {
                example("", "", &row.key).is_some() && texts.insert(words(row))
            }));
            if spare.len() < examples {
                return Err(format!(
                    "{examples} examples need as many different rows that are not asked and are not code, and there are {}: lower --questions or --examples",
                    spare.len()
                ));
            }
            let worked = |(row, working): (&SetRow, &String)| SetRow {
                working: working.clone(),
                ..row.clone()
            };
            shown.extend(spread(spare.len(), examples).map(|at| worked(spare[at])));
        }
        Ok(exam_generators::set::write(asked.into_iter().chain(&shown)))
    }
}

/// One place from each of `count` stretches of `all`, and the same ones every time. Even steps
/// would miss half of a file whose rows alternate.
fn spread(all: usize, count: usize) -> impl Iterator<Item = usize> {
    let mut rng = Rng::reading_ahead(b"exam/rows");
    let start = move |stretch: usize| (stretch as u64 * all as u64 / count as u64) as usize;
    (0..count).map(move |at| start(at) + rng.int(start(at + 1) - start(at)))
}
