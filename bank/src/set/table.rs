//! A file of any format as named columns and rows of cells, held to the limits as it grows.

use std::collections::HashMap;
use std::ops::Range;

use exam_format::limits;
use exam_format::text::excerpt;

use super::cell::{Cell, Form};

/// Of a file, and of what it unpacks to. Other columns are dropped, so it is more than is stored.
pub const FILE_BYTES: usize = 4 * limits::GENERATOR_BYTES;
pub const MOST_ROWS: usize = 2_000_000;
pub const MOST_CELLS: usize = 20_000_000;
pub const MOST_COLUMNS: usize = 1_000;
/// Of a row of text, which is cut up before its cells can be counted.
pub const ROW_BYTES: usize = 32 << 20;

pub fn too_large() -> String {
    format!("it holds more than {} MiB once unpacked: split it", FILE_BYTES >> 20)
}

pub fn too_wide(line: usize) -> String {
    format!("line {line}: the row is longer than {} MiB", ROW_BYTES >> 20)
}

pub fn too_long() -> String {
    format!("it has more than {MOST_ROWS} rows or {MOST_CELLS} cells: split it")
}

#[derive(Default)]
pub struct Table {
    /// By column.
    pub names: Vec<String>,
    /// What the file's reader has to tell the user.
    pub remarks: Vec<String>,
    /// Spreadsheets put these between cells where a comma is the decimal point.
    pub has_semicolons: bool,
    /// Whether a place in the file is a row, as in a sheet, and not a line.
    counts_rows: bool,
    columns: HashMap<String, usize>,
    /// Each row's number in the file, and its part of `cells`.
    rows: Vec<(usize, Range<usize>)>,
    /// Only those that are not empty, and nulls.
    cells: Vec<StoredCell>,
    text: String,
}

struct StoredCell {
    column: u16,
    form: Form,
    text: Range<u32>,
}

#[derive(Clone, Copy)]
pub struct Row<'a> {
    table: &'a Table,
    number: usize,
    cells: &'a [StoredCell],
}

impl Table {
    pub fn counting_rows() -> Self {
        Self { counts_rows: true, ..Self::default() }
    }

    /// The column with this name, which is added if it is new.
    pub fn column(&mut self, name: &str) -> usize {
        self.columns.get(name).copied().unwrap_or_else(|| {
            self.columns.insert(name.to_owned(), self.names.len());
            self.names.push(name.to_owned());
            self.names.len() - 1
        })
    }

    pub fn start_row(&mut self, number: usize) -> Result<(), String> {
        self.rows.pop_if(|(_, cells)| cells.start == cells.end);
        self.rows.push((number, self.cells.len()..self.cells.len()));
        if self.rows.len() > MOST_ROWS { Err(too_long()) } else { Ok(()) }
    }

    /// Adds a cell to the last row.
    pub fn push(&mut self, column: usize, Cell { form, source }: Cell) -> Result<(), String> {
        if source.is_empty() && form != Form::Null && self.names.len() <= MOST_COLUMNS {
            return Ok(());
        } else if column.max(self.names.len()) > MOST_COLUMNS {
            return Err(format!("it has more than {MOST_COLUMNS} columns"));
        } else if self.text.len() + source.len() > FILE_BYTES {
            return Err(too_large());
        } else if self.cells.len() == MOST_CELLS {
            return Err(too_long());
        }
        let start = self.text.len() as u32;
        self.text += &source;
        let text = start..self.text.len() as u32;
        self.cells.push(StoredCell { column: column as u16, form, text });
        self.rows.last_mut().expect("a row was started").1.end += 1;
        Ok(())
    }

    pub fn bytes(&self) -> usize {
        self.text.len()
    }

    /// Those that have a cell.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = Row<'_>> + Clone {
        let blank = self.rows.last().is_some_and(|(_, cells)| cells.is_empty());
        let rows = self.rows[..self.rows.len() - usize::from(blank)].iter();
        rows.map(|(number, cells)| Row {
            table: self,
            number: *number,
            cells: &self.cells[cells.clone()],
        })
    }

    pub fn keep_rows(&mut self, keep: Vec<bool>) {
        let mut keep = keep.into_iter();
        self.rows.retain(|_| keep.next() == Some(true));
    }

    /// Where a column holds objects, gives each member a column of its own, as `question.stem`.
    pub fn unnest(&mut self, column: usize) -> Result<(), String> {
        let mut flat = Self {
            counts_rows: self.counts_rows,
            remarks: self.remarks.clone(),
            ..Self::default()
        };
        for row in self.rows() {
            flat.start_row(row.number)?;
            for (at, cell) in row.cells() {
                let name = &self.names[at];
                let Some(members) = (at == column).then(|| cell.members()).flatten() else {
                    let at = flat.column(name);
                    flat.push(at, cell)?;
                    continue;
                };
                for (member, value) in members {
                    let at = flat.column(&format!("{name}.{member}"));
                    flat.push(at, value)?;
                }
            }
        }
        *self = flat;
        Ok(())
    }

    /// The names of these columns, for a message.
    pub fn listed(&self, columns: impl IntoIterator<Item = usize>) -> String {
        let names: Vec<_> = columns.into_iter().map(|at| excerpt(&self.names[at], 40)).collect();
        match names.split_at_checked(30) {
            Some((first, rest @ [_, ..])) => {
                format!("{} and {} more", first.join(", "), rest.len())
            }
            _ => names.join(", "),
        }
    }

    /// A refusal that lists the columns.
    pub fn refusal(&self, fault: impl std::fmt::Display) -> String {
        format!("{fault}. The columns are: {}", self.listed(0..self.names.len()))
    }
}

impl<'a> Row<'a> {
    /// Says where in the file the fault is.
    pub fn blame(self, fault: impl std::fmt::Display) -> String {
        format!("{}: {fault}", self.place())
    }

    pub fn place(self) -> String {
        let unit = if self.table.counts_rows { "row" } else { "line" };
        format!("{unit} {}", self.number)
    }

    /// With their columns.
    pub fn cells(self) -> impl Iterator<Item = (usize, Cell<'a>)> + Clone {
        self.filled().map(move |cell| (usize::from(cell.column), self.cell(cell)))
    }

    pub fn get(self, column: usize) -> Option<Cell<'a>> {
        let stored = self.filled().find(|cell| usize::from(cell.column) == column);
        stored.map(|cell| self.cell(cell))
    }

    /// The one value that the row has under any of these columns.
    pub fn one(self, columns: &[usize], role: &str) -> Result<Option<Cell<'a>>, String> {
        let stored = self.filled().filter(|cell| columns.contains(&cell.column.into()));
        let mut cells = stored.map(|cell| self.cell(cell));
        let first = cells.next();
        if first.as_ref().is_some_and(|first| cells.any(|cell| cell.source != first.source)) {
            let names = self.table.listed(columns.iter().copied());
            return Err(format!(
                "the {role} is given twice (in {names}): keep one, or choose with --column {role}=NAME"
            ));
        }
        Ok(first)
    }

    pub fn has_null(self, columns: &[usize]) -> bool {
        self.cells
            .iter()
            .any(|cell| cell.form == Form::Null && columns.contains(&cell.column.into()))
    }

    fn filled(self) -> impl Iterator<Item = &'a StoredCell> + Clone {
        self.cells.iter().filter(|cell| !cell.text.is_empty())
    }

    fn cell(self, StoredCell { form, text, .. }: &StoredCell) -> Cell<'a> {
        Cell { form: *form, source: self.table.text[text.start as usize..text.end as usize].into() }
    }
}
