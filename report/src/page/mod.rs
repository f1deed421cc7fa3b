//! The HTML pages. Their templates escape every value.

mod audit;
mod chart;
mod folder;
mod index;
mod questions;
mod record;
pub(crate) mod render;

pub use audit::{audit_junit, audit_page};
pub use folder::folder_page;
