//! Finds the row that names the columns of a sheet or of delimited text.

use crate::set::layout::named;
use crate::set::names;
use crate::set::options::letter;
use crate::set::reading::{Reading, Role};
use crate::set::table::{Row, Table};

/// How far down a table its header may be.
pub const TITLE_ROWS: usize = 50;

/// Whether these cells name a question's column and an answer's.
pub fn is_header(cells: &[String], reading: &Reading) -> bool {
    let is_number = |name: &str| !name.contains(char::is_alphabetic);
    let has = |role| match reading.chosen(role).find(|choice| !is_number(&choice.name)) {
        Some(choice) => named(cells, &choice.name).is_some(),
        None => cells.iter().any(|name| name.len() < 40 && names::role(name) == Some(role)),
    };
    let has_instruction = || cells.iter().any(|name| names::plain(name) == "instruction");
    let needs_no_answer = reading.is_benign() || cells.iter().any(|name| name == "kind");
    (has(Role::Prompt) || has_instruction())
        && (has(Role::Answer) || has(Role::Cases) || needs_no_answer)
}

fn spread(row: Row) -> Vec<String> {
    let mut cells = Vec::new();
    for (column, cell) in row.cells() {
        cells.resize(cells.len().max(column + 1), String::new());
        cells[column] = cell.source.into_owned();
    }
    cells
}

/// Which of the rows is the header, if one is.
pub fn find(table: &Table, reading: &Reading) -> Option<usize> {
    table.rows().take(TITLE_ROWS).position(|row| is_header(&spread(row), reading))
}

/// Names the columns and leaves only the rows of data. Gives the header's width, if there is one.
pub fn apply(table: &mut Table, reading: &Reading) -> Result<Option<usize>, String> {
    let width = |row: Row| row.cells().map(|(column, _)| column + 1).max().unwrap_or(0);
    let widest = table.rows().map(width).max().unwrap_or(0);
    table.names = (1..=widest).map(|number| format!("column {number}")).collect();
    let mut found = find(table, reading);
    if found.is_none() {
        let by_number =
            |role| reading.chosen(role).any(|choice| !choice.name.contains(char::is_alphabetic));
        if by_number(Role::Prompt) && (by_number(Role::Answer) || reading.is_benign()) {
            table.remarks.push("there is no header, so the first row is a question".to_owned());
            return Ok(None);
        } else if reading.chosen(Role::Prompt).count() == 0 && name_lettered(table) {
            return Ok(None);
        }
        // The likeliest row stands in, so that the refusal can list what it names.
        let top: Vec<_> = table.rows().take(TITLE_ROWS).map(|row| row.cells().count()).collect();
        let names_a_role = |row| spread(row).iter().any(|name| names::role(name).is_some());
        found = table.rows().take(TITLE_ROWS).position(names_a_role);
        if found.is_none() && reading.columns.is_empty() && !top.is_empty() {
            let at = top.iter().position(|count| Some(count) == top.iter().max()).unwrap_or(0);
            let row = table.rows().nth(at).expect("it was counted");
            let fault = row.blame("there is no header row that names a prompt (or question, or input) column and an answer (or target) column: say --column prompt=NAME --column answer=NAME, with numbers from 1 if there is no header");
            table.names = spread(row);
            return Err(table.refusal(fault));
        }
    }
    let at = found.unwrap_or(0);
    let Some(header) = table.rows().nth(at).map(spread) else { return Ok(None) };
    let mut keep = vec![false; at + 1];
    for row in table.rows().skip(at + 1) {
        keep.push(!repeats(row, &header)?);
    }
    table.keep_rows(keep);
    for (name, given) in table.names.iter_mut().zip(&header).filter(|it| !it.1.is_empty()) {
        name.clone_from(given);
    }
    Ok(Some(header.len()))
}

/// Files that were joined repeat the header, and may spell or order it differently.
fn repeats(row: Row, header: &[String]) -> Result<bool, String> {
    let has = |usual: &[&str]| {
        row.cells().any(|(_, cell)| usual.iter().any(|name| cell.source.eq_ignore_ascii_case(name)))
    };
    let named = |column: usize| header.get(column).map_or("", String::as_str);
    if row.cells().all(|(column, cell)| cell.source.eq_ignore_ascii_case(named(column))) {
        return Ok(true);
    } else if !(has(&names::PROMPT) && (has(&names::ANSWER) || has(&["cases"]))) {
        return Ok(false);
    }
    if row.cells().all(|(column, cell)| names::role(&cell.source) == names::role(named(column))) {
        return Ok(true);
    }
    Err(row.blame("this is a second header, with other columns: give all rows the first one's"))
}

/// Names the columns of a question, its options and a letter, if that is what every row is. Some
/// letter must name the last option, which shows that no other column lies among them.
fn name_lettered(table: &mut Table) -> bool {
    let last = table.names.len().saturating_sub(1);
    let letters = table.rows().map(|row| letter(&row.get(last)?.source));
    let highest = letters.collect::<Option<Vec<_>>>().and_then(|all| all.into_iter().max());
    if last < 3 || highest != Some(last - 2) {
        return false;
    }
    let options = (1..last).map(|number| format!("option {number}"));
    table.names =
        ["question".to_owned()].into_iter().chain(options).chain(["answer".to_owned()]).collect();
    table
        .remarks
        .push("there is no header: each row is a question, its options and a letter".to_owned());
    true
}
