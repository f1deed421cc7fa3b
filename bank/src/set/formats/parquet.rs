//! Parquet, in which Hugging Face ships data sets.

use std::panic::catch_unwind;

use bytes::Bytes;
use parquet::column::reader::ColumnReader;
use parquet::errors::ParquetError;
use parquet::file::reader::{FileReader, RowGroupReader, SerializedFileReader};
use parquet::record::Field;

use crate::set::cell::{Cell, Form};
use crate::set::table::{FILE_BYTES, MOST_CELLS, MOST_ROWS, Table, too_large, too_long};

fn damaged(error: impl std::fmt::Display) -> String {
    format!(
        "this is not Parquet that can be read ({error}): save it again with Snappy, or as JSON Lines"
    )
}

pub fn read(bytes: Vec<u8>) -> Result<Table, String> {
    // The library panics on some types, and on some damage.
    catch_unwind(|| rows(bytes.into())).unwrap_or_else(|_| Err(damaged("it has an unknown type")))
}

fn rows(bytes: Bytes) -> Result<Table, String> {
    let file = SerializedFileReader::new(bytes).map_err(damaged)?;
    let mut declared = Swelling::default();
    for column in file.metadata().row_groups().iter().flat_map(|group| group.columns()) {
        declared.add(column.uncompressed_size() as usize, column.num_values() as usize)?;
    }
    if file.metadata().file_metadata().num_rows() as usize > MOST_ROWS {
        return Err(too_long());
    }
    let (mut pages, mut lists) = (Swelling::default(), Swelling::default());
    for index in 0..file.num_row_groups() {
        measure(&*file.get_row_group(index).map_err(damaged)?, &mut pages, &mut lists)?;
    }

    let mut table = Table::counting_rows();
    for (row, number) in file.get_row_iter(None).map_err(damaged)?.zip(1..) {
        if number > MOST_ROWS {
            return Err(too_long());
        }
        table.start_row(number)?;
        for (name, field) in row.map_err(damaged)?.get_column_iter() {
            let column = table.column(name);
            table.push(column, cell(field))?;
        }
    }
    Ok(table)
}

#[derive(Default)]
struct Swelling {
    bytes: usize,
    values: usize,
}

impl Swelling {
    fn add(&mut self, bytes: usize, values: usize) -> Result<(), String> {
        self.bytes = self.bytes.saturating_add(bytes);
        self.values = self.values.saturating_add(values);
        match self {
            _ if self.bytes > FILE_BYTES => Err(too_large()),
            _ if self.values > MOST_CELLS => Err(too_long()),
            _ => Ok(()),
        }
    }
}

/// The declared sizes may be false, and one row's list can name a long text a million times. A row
/// is built whole, so both are measured before any is.
fn measure(
    group: &dyn RowGroupReader,
    pages: &mut Swelling,
    lists: &mut Swelling,
) -> Result<(), String> {
    for column in 0..group.num_columns() {
        for page in group.get_column_page_reader(column).map_err(damaged)? {
            let page = page.map_err(damaged)?;
            let values = if page.is_data_page() { page.num_values() as usize } else { 0 };
            pages.add(page.buffer().len(), values)?;
        }
        if group.metadata().column(column).column_descr().max_rep_level() > 0
            && let ColumnReader::ByteArrayColumnReader(mut reader) =
                group.get_column_reader(column).map_err(damaged)?
        {
            let mut next = || -> Result<_, ParquetError> {
                let (mut defined, mut repeated, mut texts) = (Vec::new(), Vec::new(), Vec::new());
                let read = reader.read_records(
                    1024,
                    Some(&mut defined),
                    Some(&mut repeated),
                    &mut texts,
                )?;
                Ok((read.0 > 0).then(|| texts.iter().map(|text| text.len()).sum()))
            };
            while let Some(bytes) = next().map_err(damaged)? {
                lists.add(bytes, 0)?;
            }
        }
    }
    Ok(())
}

fn cell(field: &Field) -> Cell<'_> {
    match field {
        Field::Str(text) => Cell::new(Form::Text, text),
        Field::Bytes(bytes) => Cell::new(Form::Text, bytes.as_utf8().unwrap_or("(binary data)")),
        // As a double it would gain digits that nobody wrote.
        Field::Float(number) if number.is_finite() => {
            Cell::owned(Form::Number, &number.to_string())
        }
        Field::Bool(truth) => Cell::new(Form::Truth, if *truth { "true" } else { "false" }),
        _ => match field.to_json_value() {
            serde_json::Value::Null => Cell::new(Form::Text, ""),
            serde_json::Value::String(text) => Cell::owned(Form::Text, &text),
            serde_json::Value::Number(number) => Cell::owned(Form::Number, &number.to_string()),
            nested => Cell::owned(Form::Json, &nested.to_string()),
        },
    }
}
