//! From a file's bytes to a table, in each format that sets come in.

mod delimited;
mod header;
mod json;
mod parquet;
mod workbook;

use std::io::Read;
use std::path::Path;

use flate2::read::MultiGzDecoder;

use super::reading::Reading;
use super::table::{FILE_BYTES, Table, too_large};

pub fn read(path: &Path, reading: &Reading) -> Result<Table, String> {
    let file = std::fs::File::open(path).map_err(|error| error.to_string())?;
    let mut bytes = at_most(file)
        .map_err(|error| error.to_string())?
        .ok_or_else(|| format!("the file is larger than {} MiB: split it", FILE_BYTES >> 20))?;
    if bytes.starts_with(&[0x1f, 0x8b]) {
        let unpacked = at_most(MultiGzDecoder::new(&bytes[..]));
        bytes =
            unpacked.map_err(|it| format!("the gzip is damaged: {it}"))?.ok_or_else(too_large)?;
    }
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    let parse = match name.trim_end_matches(".gz").rsplit('.').next() {
        Some("parquet" | "pq") => return parquet::read(bytes),
        Some("xlsx" | "xlsm") => return workbook::read(&bytes, reading),
        Some("jsonl" | "ndjson" | "json") => json::read,
        Some("csv" | "tsv" | "txt") => delimited::read,
        _ => {
            return Err("a bank is a .jsonl, .json, .csv, .tsv, .parquet or .xlsx file of questions (or one of those in a .gz), a .js file, or a directory of .js files; save another spreadsheet as .xlsx or CSV UTF-8".to_owned());
        }
    };
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    if malformed {
        let line = Lines::new(&text).at(text.find('\u{fffd}').unwrap_or(0));
        return Err(format!(
            "line {line}: this is not UTF-8 text: save the file as UTF-8 (in a spreadsheet, as CSV UTF-8)"
        ));
    }
    parse(&text, reading)
}

/// All of it, unless that is more than a file may be.
fn at_most(source: impl Read) -> std::io::Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    source.take(FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok((bytes.len() <= FILE_BYTES).then_some(bytes))
}

/// Counts a text's lines as it is read from start to end.
struct Lines<'a> {
    text: &'a [u8],
    end: u8,
    offset: usize,
    line: usize,
}

impl<'a> Lines<'a> {
    fn new(text: &'a str) -> Self {
        let end = if text.contains('\n') { b'\n' } else { b'\r' };
        Self { text: text.as_bytes(), end, offset: 0, line: 1 }
    }

    fn at(&mut self, offset: usize) -> usize {
        self.line += self.text[self.offset..offset].iter().filter(|&&it| it == self.end).count();
        self.offset = offset;
        self.line
    }
}
