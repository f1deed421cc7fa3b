//! From a JavaScript module and a seed to a question.

#[rustfmt::skip]
mod v1;
mod v2;

use std::sync::Arc;

use live::{Digest, Question, Script};
use sandbox::v1::{Execution, Modules};
pub use v1::{FOLDER_FUEL, QUESTION_FUEL, ScriptError};
pub use v2::Seen as SeenQuestions;

use crate::draw::v1::Seed;
use crate::{Unit, set};

const UNIT_1: Unit = Unit { file: "script/v1.rs", source: include_bytes!("v1.rs") };
const UNIT_2: Unit = Unit { file: "script/v2.rs", source: include_bytes!("v2.rs") };

/// One version of script families. Each draw has one.
#[derive(Debug)]
pub struct ScriptForm {
    /// `generator.tar` keeps each part's scripts in a numbered directory under this one.
    pub directory: &'static str,
    /// The frozen sources that a script's questions pass through, besides the draw.
    pub units: &'static [Unit],
    /// Makes a directory's files ready for all of its families.
    pub prepare: fn(Modules) -> Modules,
    pub family: fn(prepared: Script, level: u8, k: u32) -> ScriptFamily,
}

pub(crate) const FORM_1: ScriptForm = ScriptForm {
    directory: "scripts/v1/",
    units: &[UNIT_1, set::UNIT_1],
    prepare: |files| files,
    family: |script, level, k| ScriptFamily::V1(v1::Family::new(script.into(), level, k)),
};

pub(crate) const FORM_2: ScriptForm = ScriptForm {
    directory: "scripts/v2/",
    units: &[UNIT_1, UNIT_2, set::UNIT_1, set::UNIT_2],
    prepare: v2::with_adapters,
    family: |script, level, k| ScriptFamily::V2(v2::Family::new(script, level, k)),
};

/// A script at one level, in a paper of `k` questions.
#[derive(Debug, Clone)]
pub enum ScriptFamily {
    V1(v1::Family),
    V2(v2::Family),
}

impl ScriptFamily {
    /// In the newest version.
    pub fn new(Script { entry, files }: Script, level: u8, k: u32) -> Self {
        let files = Arc::new((FORM_2.prepare)(Arc::unwrap_or_clone(files)));
        (FORM_2.family)(Script { entry, files }, level, k)
    }

    /// One question's share of the folder's fuel.
    pub fn fuel(&self) -> u64 {
        match self {
            Self::V1(family) => family.fuel(),
            Self::V2(family) => family.fuel(),
        }
    }

    /// Calls `generate`; with `twice`, again with the same draws.
    pub fn try_out(&self, seed: Seed, fuel: u64, twice: bool) -> Result<Execution, ScriptError> {
        match self {
            Self::V1(family) => family.generate(seed, fuel, twice),
            Self::V2(family) => family.generate(seed, fuel, twice),
        }
    }

    pub fn question_of(&self, execution: &Execution) -> Result<Question, ScriptError> {
        match self {
            Self::V1(family) => family.question(execution).map(Question::from),
            Self::V2(family) => family.question(execution),
        }
    }

    /// The question, and whether it kept within its share of fuel. It is given twice that.
    pub fn draw(&self, id: u32, name: &str, seed: Seed) -> Result<(Question, bool), ScriptError> {
        if let Self::V1(family) = self {
            return family.draw(id, name, seed).map(|(question, within)| (question.into(), within));
        }
        let run = self.try_out(seed, 2 * self.fuel(), false)?;
        let question = Question { id, family: name.to_owned(), ..self.question_of(&run)? };
        Ok((question, run.fuel_used <= self.fuel()))
    }

    /// Why the family is not fresh, if a question recurs on the paper or under other nonces.
    pub fn repeats(
        &self,
        seed: Digest,
        drawn: &[&Question],
    ) -> Result<Option<String>, ScriptError> {
        match self {
            Self::V1(family) => {
                let drawn: Vec<_> = drawn.iter().map(|&question| question.into()).collect();
                family.repeats(seed, &Vec::from_iter(&drawn))
            }
            Self::V2(family) => family.repeats(seed, drawn),
        }
    }
}
