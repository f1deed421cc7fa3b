//! The HTML pages. Their templates escape every value.

mod audit;
mod breakdown;
mod chart;
mod folder;
mod index;
mod published;
mod questions;
mod site;
mod sitting;

pub use audit::{audit_junit, audit_page};
pub use folder::{folder_page, site_folder_page};

/// The style sheet that each page holds.
const STYLE: &str = include_str!("../../templates/style.css");

/// Where the pages of questions lie, beside the index.
pub const QUESTIONS_DIR: &str = "questions";
