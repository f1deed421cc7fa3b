//! The sheet of an Excel workbook that holds the questions.

use std::collections::HashMap;
use std::io::{Cursor, Read};

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx};
use exam_format::text::excerpt;

use super::header;
use crate::set::cell::{Cell, Form};
use crate::set::reading::{Reading, Role};
use crate::set::table::{FILE_BYTES, Table, too_large};

type Workbook<'a> = Xlsx<Cursor<&'a [u8]>>;

fn damaged(error: impl std::fmt::Display) -> String {
    format!(
        "this is not an .xlsx workbook that can be read ({error}): save it again, or as CSV UTF-8"
    )
}

pub fn read(bytes: &[u8], reading: &Reading) -> Result<Table, String> {
    let has_merged_cells = survey(bytes)?;
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(damaged)?;
    let wanted = reading.chosen(Role::Rows).next().map(|choice| &choice.name);
    let all = workbook.sheets_metadata().to_vec();
    let is_read = |sheet: &&calamine::Sheet| match wanted {
        Some(wanted) => sheet.name == *wanted,
        None => sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible,
    };
    let (mut sheets, mut spent) = (Vec::new(), 0);
    for sheet in all.iter().filter(is_read) {
        let table = cells(&mut workbook, &sheet.name, has_merged_cells)?;
        // Several sheets can name the same part of the file.
        spent += table.bytes();
        if spent > FILE_BYTES {
            return Err(too_large());
        }
        sheets.push((&*sheet.name, table));
    }
    sheets.retain(|(_, table)| table.rows().len() > 0);
    if sheets.iter().any(|(_, table)| header::find(table, reading).is_some()) {
        sheets.retain(|(_, table)| header::find(table, reading).is_some());
    }
    let listed = |names: Vec<&str>| excerpt(&names.join(", "), 200);
    let every = listed(all.iter().map(|sheet| &*sheet.name).collect());
    if sheets.len() > 1 {
        let names = listed(sheets.iter().map(|sheet| sheet.0).collect());
        return Err(format!(
            "the rows could be in any of the sheets {names}: choose with --column rows=SHEET"
        ));
    }
    let (name, mut table) = sheets
        .pop()
        .ok_or_else(|| format!("there are no questions in it. The sheets are: {every}"))?;
    if all.len() > 1 {
        table.remarks.push(format!("the rows are those of the sheet {name}, among {every}"));
    }
    header::apply(&mut table, reading)?;
    Ok(table)
}

/// Refuses an archive that swells past the limit, and says whether it merges any cells.
fn survey(bytes: &[u8]) -> Result<bool, String> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
    if archive.decompressed_size().is_some_and(|size| size > FILE_BYTES as u128) {
        return Err(too_large());
    }
    // The sizes that it declares may be false.
    let (mut left, mut has_merged_cells, mut content) = (FILE_BYTES, false, Vec::new());
    for index in 0..archive.len() {
        let part = archive.by_index(index).map_err(damaged)?;
        content.clear();
        part.take(left as u64 + 1).read_to_end(&mut content).map_err(damaged)?;
        left = left.checked_sub(content.len()).ok_or_else(too_large)?;
        has_merged_cells |= memchr::memmem::find(&content, b"mergeCell ").is_some();
    }
    Ok(has_merged_cells)
}

/// Cell by cell, since a whole range would be as large as its farthest corner.
fn cells(workbook: &mut Workbook, sheet: &str, has_merged_cells: bool) -> Result<Table, String> {
    let mut last_rows = HashMap::new();
    if has_merged_cells {
        let merged = workbook.merge_cells_by_sheet_name(sheet).map_err(damaged)?;
        last_rows.extend(merged.iter().map(|area| (area.start, area.end.0)));
    }
    let mut reader = workbook.worksheet_cells_reader(sheet).map_err(damaged)?;
    let (mut table, mut current) = (Table::counting_rows(), None);
    // A cell that is merged downwards, such as a passage, belongs to each of its rows.
    let mut carried = Vec::<(u32, usize, Cell)>::new();
    while let Some(found) = reader.next_cell().map_err(damaged)? {
        let (row, column) = found.get_position();
        let Some(cell) = cell(found.get_value()) else { continue };
        if current.replace(row) != Some(row) {
            table.start_row(row as usize + 1)?;
            carried.retain(|(last_row, ..)| row <= *last_row);
            carried.iter().try_for_each(|(_, column, cell)| table.push(*column, cell.clone()))?;
        }
        if let Some(&last_row) = last_rows.get(&(row, column)) {
            carried.push((last_row, column as usize, cell.clone().into_owned()));
        }
        table.push(column as usize, cell)?;
    }
    Ok(table)
}

fn cell<'a>(value: &'a DataRef) -> Option<Cell<'a>> {
    let cell = match value {
        DataRef::Empty => return None,
        DataRef::String(text) => Cell::new(Form::Untyped, text),
        DataRef::SharedString(text) => Cell::new(Form::Untyped, text),
        DataRef::Bool(truth) => Cell::new(Form::Untyped, if *truth { "TRUE" } else { "FALSE" }),
        DataRef::Error(error) => Cell::owned(Form::Untyped, &error.to_string()),
        DataRef::Int(number) => Cell::owned(Form::Number, &number.to_string()),
        DataRef::Float(number) => Cell::owned(Form::Number, &as_shown(*number)),
        DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => Cell::new(Form::Date, text),
        DataRef::DateTime(time) => {
            let (year, month, day, ..) = time.to_ymd_hms_milli();
            Cell::owned(Form::Date, &format!("{year}-{month:02}-{day:02}"))
        }
    };
    Some(cell).filter(|cell| !cell.source.is_empty())
}

/// A spreadsheet keeps fifteen digits. A longer number is written as it shows one that it rounded.
fn as_shown(number: f64) -> String {
    if number.abs() >= 1e15 {
        return format!("{number:E}").replace('E', "E+");
    }
    format!("{number:.14e}").parse().unwrap_or(number).to_string()
}
