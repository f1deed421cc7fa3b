//! A hand-written set as `generator.tar` stores it.

#[rustfmt::skip]
pub(crate) mod v1;

use crate::Unit;

pub const UNIT: Unit = Unit { file: "set/v1.rs", source: include_bytes!("v1.rs") };
/// Where `generator.tar` keeps the sets that are stored in that form.
pub const DIRECTORY: &str = "sets/v1/";

/// A question, without its answer-format line, and the right answer.
pub type SetRow = (String, live::Key);

/// Gives the row back, unless no reply could get it right or any reply would.
pub fn check((question, key): SetRow) -> Result<SetRow, &'static str> {
    let row = (question, key.try_into()?);
    v1::check(&row)?;
    Ok((row.0, row.1.into()))
}

pub fn write(rows: impl IntoIterator<Item = SetRow>) -> Result<Vec<u8>, &'static str> {
    let rows = rows.into_iter().map(|(question, key)| Ok((question, key.try_into()?)));
    rows.collect::<Result<Vec<_>, _>>().map(|rows| v1::write(&rows))
}

pub fn read(stored: &[u8]) -> Result<Vec<SetRow>, String> {
    Ok(v1::read(stored)?.into_iter().map(|(question, key)| (question, key.into())).collect())
}
