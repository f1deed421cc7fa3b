//! Choosing rows, and printing them as they are measured.

use std::cell::Cell;

/// The rows that were asked for: those with one of the words in their name, or else all.
pub struct Filter {
    words: Vec<String>,
    matched: Cell<bool>,
}

impl Filter {
    pub fn new(words: Vec<String>) -> Self {
        Self { words, matched: Cell::new(false) }
    }

    pub fn wants(&self, row: &str) -> bool {
        let wanted = self.words.is_empty() || self.words.iter().any(|word| row.contains(word));
        self.matched.set(self.matched.get() || wanted);
        wanted
    }

    pub fn has_matched(&self) -> bool {
        self.matched.get()
    }
}

/// A Markdown table, which prints nothing until it has a row.
pub struct Table<const COLUMNS: usize> {
    unprinted_header: Cell<Option<[&'static str; COLUMNS]>>,
}

impl<const COLUMNS: usize> Table<COLUMNS> {
    pub fn new(header: [&'static str; COLUMNS]) -> Self {
        Self { unprinted_header: Cell::new(Some(header)) }
    }

    pub fn row(&self, cells: [&str; COLUMNS]) {
        if let Some(header) = self.unprinted_header.take() {
            println!("| {} |\n|{}", header.join(" | "), "---|".repeat(COLUMNS));
        }
        println!("| {} |", cells.join(" | "));
    }
}

impl<const COLUMNS: usize> Drop for Table<COLUMNS> {
    fn drop(&mut self) {
        if self.unprinted_header.get().is_none() {
            println!();
        }
    }
}

/// Three significant digits, and no more than three decimals.
pub fn figure(value: f64) -> String {
    let decimals = [100.0, 10.0, 1.0].iter().filter(|&&step| value.abs() < step).count();
    format!("{value:.decimals$}")
}

/// How far a time is above its ideal.
pub fn over(time: f64, ideal: f64) -> String {
    format!("{:.1}%", 100.0 * (time / ideal - 1.0))
}
