//! Results for other tools. Rows and logs are written a folder at a time, so any number fit.

mod inspect;
mod markdown;
mod rows;

pub use inspect::{inspect_log, inspect_name};
pub use rows::{Exported, csv_header, csv_rows, json_lines};
