//! From a JavaScript module and a seed to a question.

#[rustfmt::skip]
mod v1;

use live::Question;
use sandbox::v1::Execution;
pub use v1::{FOLDER_FUEL, Family as ScriptFamily, QUESTION_FUEL, ScriptError};

use crate::draw::v1::Seed;
use crate::{Unit, set};

/// The frozen sources that a script's questions pass through, besides the draw.
pub const UNITS: &[Unit] =
    &[Unit { file: "script/v1.rs", source: include_bytes!("v1.rs") }, set::UNIT];

impl ScriptFamily {
    /// Calls `generate` for an author's trial; with `twice`, again with the same draws.
    pub fn try_out(&self, seed: Seed, fuel: u64, twice: bool) -> Result<Execution, ScriptError> {
        self.generate(seed, fuel, twice)
    }

    pub fn question_of(&self, execution: &Execution) -> Result<Question, ScriptError> {
        self.question(execution).map(Question::from)
    }
}

/// A script's questions so far, for telling a repeat.
#[derive(Default)]
pub struct SeenQuestions(v1::Seen);

impl SeenQuestions {
    pub fn is_new(&mut self, question: &Question) -> bool {
        self.0.is_new(&question.into())
    }
}
