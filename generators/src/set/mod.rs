//! A set of questions as `generator.tar` stores it.

#[rustfmt::skip]
#[expect(dead_code, reason = "sets are no longer written in this form")]
pub(crate) mod v1;
pub(crate) mod v2;

pub use v2::{MOST_OPTIONS, Row as SetRow, TAG_BYTES, write};

use crate::Unit;

pub(crate) const UNIT_1: Unit = Unit { file: "set/v1.rs", source: include_bytes!("v1.rs") };
pub(crate) const UNIT_2: Unit = Unit { file: "set/v2.rs", source: include_bytes!("v2.rs") };

/// One version of the stored set. Each draw has one, and [`write`] writes the newest.
#[derive(Debug)]
pub struct SetForm {
    /// Where `generator.tar` keeps such sets.
    pub directory: &'static str,
    pub units: &'static [Unit],
    pub read: fn(&[u8]) -> Result<Vec<SetRow>, String>,
}

pub(crate) const FORM_1: SetForm = SetForm {
    directory: "sets/v1/",
    units: &[UNIT_1],
    read: |stored| {
        Ok(v1::read(stored)?.into_iter().map(|(text, key)| SetRow::new(text, key.into())).collect())
    },
};

pub(crate) const FORM_2: SetForm =
    SetForm { directory: "sets/v2/", units: &[UNIT_1, UNIT_2], read: v2::read };
