//! CSV and its kin, as editors and spreadsheets save them.

use std::io::{Read, Take};

use super::Lines;
use super::header::{self, TITLE_ROWS};
use crate::set::cell::{Cell, Form, trim};
use crate::set::reading::Reading;
use crate::set::table::{ROW_BYTES, Table, too_wide};

pub fn read(text: &str, reading: &Reading) -> Result<Table, String> {
    let (delimiter, titles) = delimiter(text, reading);
    let (mut table, mut lines) = (Table::default(), Lines::new(text));
    let (mut reader, mut record) = (reader(text, delimiter), csv::StringRecord::new());
    let (mut end, mut count) = (0, 0);
    while reader.read_record(&mut record).map_err(|error| error.to_string())? {
        let start = text.len() - text[end..].trim_start_matches(['\r', '\n']).len();
        end = (reader.position().byte() as usize).max(start);
        let line = lines.at(start);
        if reader.get_ref().limit() == 0 {
            return Err(too_wide(line));
        }
        reader.get_mut().set_limit(ROW_BYTES as u64);
        count += 1;
        if count > titles {
            check_quotes(&text[start..end], delimiter)
                .map_err(|it| format!("line {line}: {it}"))?;
        }
        table.start_row(line)?;
        record.iter().enumerate().try_for_each(|(column, text)| table.push(column, cell(text)))?;
    }
    // Empty lines can use up the limit too, which must not pass for the end.
    if reader.get_ref().limit() == 0 {
        return Err(too_wide(lines.at(end)));
    }
    let width = header::apply(&mut table, reading)?.unwrap_or(usize::MAX);
    // A cell under no name at the end of a row is more likely a stray separator's than a note.
    for row in table.rows() {
        if let Some((last, _)) = row.cells().last().filter(|(column, _)| *column >= width) {
            return Err(row.blame(format!(
                "there are {} cells, and the header has {width}: put quotes around a cell that holds the separator",
                last + 1
            )));
        }
    }
    table.names.truncate(width);
    table.has_semicolons = delimiter == b';';
    Ok(table)
}

fn reader(text: &str, delimiter: u8) -> csv::Reader<Take<&[u8]>> {
    let mut builder = csv::ReaderBuilder::new();
    builder
        .has_headers(false)
        .flexible(true)
        .delimiter(delimiter)
        .from_reader(text.as_bytes().take(ROW_BYTES as u64))
}

/// The one that shows a header soonest, with how many rows end there. With no header, it is the one
/// that gives the most rows the same number of cells.
fn delimiter(text: &str, reading: &Reading) -> (u8, usize) {
    // Enough for any header, and it keeps one endless row from being cut up four times.
    let text = &text[..text.floor_char_boundary(1 << 20)];
    let tops = [b',', b';', b'\t', b'|'].map(|delimiter| {
        let records = reader(text, delimiter).into_records().take(TITLE_ROWS).flatten();
        let cells =
            |record: csv::StringRecord| Vec::from_iter(record.iter().map(|it| trim(it).to_owned()));
        (delimiter, Vec::from_iter(records.map(cells)))
    });
    let headed = tops.iter().filter_map(|(delimiter, top)| {
        Some((*delimiter, top.iter().position(|cells| header::is_header(cells, reading))? + 1))
    });
    headed.min_by_key(|found| found.1).unwrap_or_else(|| {
        let evenness = |top: &[Vec<String>]| {
            let alike = |width| top.iter().filter(|cells| cells.len() == width).count();
            top.iter()
                .map(Vec::len)
                .filter(|&width| width > 1)
                .map(|width| (alike(width), width))
                .max()
        };
        (tops.iter().rev().max_by_key(|(_, top)| evenness(top)).map_or(b',', |best| best.0), 0)
    })
}

/// `="007"` is how programs make a spreadsheet keep a cell as text.
fn cell(text: &str) -> Cell<'_> {
    let quoted = trim(text).strip_prefix("=\"").and_then(|rest| rest.strip_suffix('"'));
    Cell::new(Form::Untyped, quoted.filter(|text| !text.contains('"')).unwrap_or(text))
}

/// The CSV reader takes any quoting, so a stray quote would merge rows or change a cell silently.
fn check_quotes(mut written: &str, delimiter: u8) -> Result<(), &'static str> {
    let ends = [char::from(delimiter), '\r', '\n'];
    let has_quotes = written.contains('"');
    while has_quotes && !written.is_empty() {
        let opens = written.starts_with('"');
        if !opens && written.trim_start_matches(' ').starts_with('"') {
            return Err("there is a space before a cell's opening quote: remove it");
        }
        while let Some(inside) = written.strip_prefix('"') {
            written = inside.split_once('"').ok_or("a quote is opened and never closed")?.1;
        }
        let (rest, next) = written.split_once(ends).unwrap_or((written, ""));
        if opens && !trim(rest).is_empty() {
            return Err(
                "text follows a closing quote: put the whole cell in quotes, and double each quote inside it",
            );
        }
        written = next;
    }
    Ok(())
}
