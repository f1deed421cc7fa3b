//! Reads a set from JSON Lines or CSV, as editors and spreadsheets save them.

use std::collections::BTreeSet;
use std::io::Read;
use std::path::Path;

use exam_format::limits;
use exam_generators::set::SetRow;
use serde_json::value::RawValue;
use serde_with::de::DeserializeAsWrap;
use serde_with::{Map, Same};

use super::row::{Cell, Cells, Column, KeyTest, trim};

/// Other columns are dropped, so a file may be larger than what is stored of it.
const FILE_BYTES: u64 = 4 * limits::GENERATOR_BYTES as u64;
/// How far down a table its header may be.
const TITLE_ROWS: usize = 50;

pub struct SetFile {
    /// In file order.
    pub rows: Vec<SetRow>,
    /// The names of the columns or members that were dropped.
    pub ignored: BTreeSet<String>,
}

/// An error names the line and the cause.
pub fn read_file(path: &Path, test: KeyTest) -> Result<SetFile, String> {
    let mut bytes = Vec::new();
    let read = std::fs::File::open(path)
        .and_then(|file| file.take(FILE_BYTES + 1).read_to_end(&mut bytes));
    if read.map_err(|error| error.to_string())? as u64 > FILE_BYTES {
        return Err(format!("the file is larger than {} MiB: split it", FILE_BYTES >> 20));
    }
    let parse = match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("jsonl" | "ndjson" | "json") => json_lines,
        Some("csv" | "tsv" | "txt") => table,
        _ => {
            return Err("a bank is a .jsonl or .csv file of questions, a .js file, or a directory of .js files; save a spreadsheet as CSV UTF-8".to_owned());
        }
    };
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    if malformed {
        let line = line_at(&text, text.find('\u{fffd}').unwrap_or(0));
        return Err(format!(
            "line {line}: this is not UTF-8 text: save the file as UTF-8 (in a spreadsheet, as CSV UTF-8)"
        ));
    }
    match parse(&text, test)? {
        set if set.rows.is_empty() => Err("there are no questions in it".to_owned()),
        set => Ok(set),
    }
}

fn line_at(text: &str, offset: usize) -> usize {
    let before = &text.as_bytes()[..offset];
    let count = |end: u8| before.iter().filter(|&&byte| byte == end).count();
    1 + count(b'\n').max(count(b'\r'))
}

/// Objects one after another, however they are spread over lines, or in one array.
fn json_lines(text: &str, test: KeyTest) -> Result<SetFile, String> {
    // Files that were joined keep their byte-order marks.
    let text = &text.replace("\n\u{feff}", "\n");
    let (mut rows, mut ignored) = (Vec::new(), BTreeSet::new());
    for value in serde_json::Deserializer::from_str(text).into_iter::<&RawValue>() {
        let value = value.map_err(|error| format!("this is not JSON Lines: {error}"))?;
        for object in serde_json::from_str(value.get()).unwrap_or_else(|_| vec![value]) {
            let row = json_row(object.get(), &mut ignored).and_then(|cells| cells.into_row(test));
            let offset = object.get().as_ptr().addr() - text.as_ptr().addr();
            rows.push(row.map_err(|fault| format!("line {}: {fault}", line_at(text, offset)))?);
        }
    }
    Ok(SetFile { rows, ignored })
}

fn json_row(object: &str, ignored: &mut BTreeSet<String>) -> Result<Cells, String> {
    // Read as pairs, since a map would silently keep one of two members with the same name.
    let members: DeserializeAsWrap<Vec<(String, &RawValue)>, Map<Same, Same>> =
        serde_json::from_str(object)
            .map_err(|_| r#"a row must be an object like {"prompt": "2 + 2?", "answer": "4"}"#)?;
    let mut cells = Cells::default();
    for (name, value) in members.into_inner() {
        if let Some(column) = Column::named(&name) {
            cells.set(column, Cell::from_json(value)?)?;
        } else {
            ignored.insert(name);
        }
    }
    Ok(cells)
}

fn records(text: &str, delimiter: u8) -> impl Iterator<Item = csv::StringRecord> {
    let mut builder = csv::ReaderBuilder::new();
    builder.has_headers(false).flexible(true).delimiter(delimiter);
    let records = builder.from_reader(text.as_bytes()).into_records();
    records.map(|record| record.expect("text in memory, in rows of any length, always reads"))
}

fn is_header(record: &csv::StringRecord) -> bool {
    let has = |column| record.iter().any(|name| Column::named(name) == Some(column));
    has(Column::Prompt) && (has(Column::Answer) || has(Column::Cases))
}

/// The header is the first row that names the needed columns, and it shows the delimiter.
fn table(text: &str, test: KeyTest) -> Result<SetFile, String> {
    let header_with = |&delimiter: &u8| {
        let mut top = records(text, delimiter).take(TITLE_ROWS).enumerate();
        top.find(|(_, record)| is_header(record)).map(|(at, header)| (at, header, delimiter))
    };
    let (at, header, delimiter) = b",;\t|".iter().filter_map(header_with).min_by_key(|found| found.0).ok_or(
        "line 1: there is no header row that names a prompt (or question, or input) column and an answer (or target) column",
    )?;
    let mut columns: Vec<_> = header.iter().collect();
    // A cell under no name at the end of a row is more likely a stray separator's than a note.
    while columns.pop_if(|name| trim(name).is_empty()).is_some() {}
    let unknown =
        columns.iter().map(|name| trim(name)).filter(|name| Column::named(name).is_none());
    let ignored = unknown.filter(|name| !name.is_empty()).map(str::to_owned).collect();
    let columns: Vec<_> = columns.into_iter().map(Column::named).collect();
    let start = |record: &csv::StringRecord| {
        let offset = record.position().map_or(0, |position| position.byte() as usize);
        text.len() - text[offset..].trim_start_matches(['\r', '\n']).len()
    };

    let mut rows = Vec::new();
    let mut records = records(text, delimiter).skip(at + 1).peekable();
    while let Some(record) = records.next() {
        if record.iter().all(|cell| trim(cell).is_empty()) {
            continue;
        }
        // Files that were joined repeat the header, and may spell or order it differently.
        if is_header(&record)
            && record.iter().zip(&columns).all(|(name, &is)| Column::named(name) == is)
        {
            continue;
        }
        let written = &text[start(&record)..records.peek().map_or(text.len(), start)];
        let row = check_quotes(written, delimiter)
            .and_then(|()| table_row(&columns, &record)?.into_row(test));
        rows.push(row.map_err(|fault| format!("line {}: {fault}", line_at(text, start(&record))))?);
    }
    Ok(SetFile { rows, ignored })
}

/// The CSV reader takes any quoting, so a stray quote would merge rows or change a cell silently.
fn check_quotes(mut written: &str, delimiter: u8) -> Result<(), String> {
    let ends = [char::from(delimiter), '\r', '\n'];
    while !written.is_empty() {
        let opens = written.starts_with('"');
        if !opens && written.trim_start_matches(' ').starts_with('"') {
            return Err("there is a space before a cell's opening quote: remove it".to_owned());
        }
        while let Some(inside) = written.strip_prefix('"') {
            written = inside.split_once('"').ok_or("a quote is opened and never closed")?.1;
        }
        let (rest, next) = written.split_once(ends).unwrap_or((written, ""));
        if opens && !trim(rest).is_empty() {
            return Err("text follows a closing quote: put the whole cell in quotes, and double each quote inside it".to_owned());
        }
        written = next;
    }
    Ok(())
}

fn table_row(columns: &[Option<Column>], record: &csv::StringRecord) -> Result<Cells, String> {
    if is_header(record) {
        return Err(
            "this is a second header, with other columns: give all rows the first one's".to_owned()
        );
    }
    if record.iter().skip(columns.len()).any(|cell| !trim(cell).is_empty()) {
        return Err(format!(
            "there are {} cells, and the header has {}: put quotes around a cell that holds the separator",
            record.len(),
            columns.len()
        ));
    }
    let mut cells = Cells::default();
    for (column, cell) in columns.iter().zip(record) {
        if let Some(column) = *column {
            cells.set(column, Cell::from_table(cell))?;
        }
    }
    Ok(cells)
}
