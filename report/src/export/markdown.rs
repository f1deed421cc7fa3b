//! A job summary in GitHub's Markdown.

use askama::Template;
use exam_format::text::printable;

use crate::board::{Board, BoardRow};
use crate::breakdown::{Breakdown, Room};
use crate::collect::Report;
use crate::compare::Comparison;
use crate::drift::Drift;
use crate::show;
use crate::table::Table;
use crate::text::render;
use crate::unranked::Unranked;

/// GitHub shows a summary of up to 1 MiB.
const MOST_UNRANKED: usize = 100;

#[derive(Template)]
#[template(path = "summary.md", whitespace = "preserve", escape = "none")]
struct MarkdownPage<'a> {
    report: &'a Report,
    boards: Vec<Board<'a>>,
    drift: Drift<'a>,
    unranked: Vec<Unranked>,
}

impl Report {
    pub fn markdown(&self) -> String {
        let (boards, drift, unranked) = (self.boards(), self.drift(), self.unranked());
        render(MarkdownPage { report: self, boards, drift, unranked })
    }
}

/// Text from a folder, as a code span: the one place where an address or a name makes no link. What
/// could end the span or the table's cell, or pass for markup, is spelled out.
fn code(text: &str) -> String {
    let spelled = |c: char| match c {
        '`' | '|' | '<' | '>' | '[' | ']' => c.escape_unicode().to_string(),
        _ => c.into(),
    };
    format!("`{}`", printable(text).chars().map(spelled).collect::<String>())
}

/// Our own sentence, which may hold a name.
fn prose(text: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || " ,;:.%'’()-–+=/".contains(c);
    let is_link = |word: &str| word.contains("://") || word.contains("www.");
    let word = |word: &str| {
        if word.chars().all(is_plain) && !is_link(word) {
            word.to_owned()
        } else {
            code(word.trim_matches('`'))
        }
    };
    // A name in quotes is one word.
    let (mut is_quoted, are_paired) = (false, text.matches('"').count().is_multiple_of(2));
    let is_gap = |c: char| {
        is_quoted ^= are_paired && c == '"';
        c == ' ' && !is_quoted
    };
    text.split(is_gap).map(word).collect::<Vec<_>>().join(" ")
}

fn table(Table { title, header, rows, key }: &Table) -> String {
    let line = |cells: &Vec<String>| {
        format!("| {} |\n", Vec::from_iter(cells.iter().map(|cell| prose(cell))).join(" | "))
    };
    let rule = "--:|".repeat(header.len() - 1);
    let rows: String = rows.iter().map(line).collect();
    format!("#### {title}\n\n{}|---|{rule}\n{rows}\n{key}\n", line(header))
}

fn cells(board: &Board, row: &BoardRow) -> String {
    let mut cells = board.cells(row);
    cells[1] = code(&row.entry.model.label)
        + &board.asides(row).map(|aside| format!(" ({})", prose(&aside))).collect::<String>();
    let last = cells.len() - 1;
    cells[last] = code(&cells[last]);
    cells.join(" | ")
}
