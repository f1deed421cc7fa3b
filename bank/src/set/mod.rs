//! Hand-written question sets, from the files that people save.

mod file;
mod row;
#[cfg(test)]
mod tests;

pub use file::{SetFile, read_file};
pub use row::KeyTest;
