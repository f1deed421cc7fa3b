//! A table as data, for the terminal, the pages and Markdown to lay out.

use askama::Template;

/// Its texts may come from a folder, so each surface escapes them. It displays as HTML.
#[derive(Debug, Clone, Template)]
#[template(path = "table.html")]
pub struct Table {
    pub title: String,
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
    /// How to read it, and what it leaves out.
    pub key: String,
}
