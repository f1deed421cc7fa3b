//! From a JavaScript module and a seed to a question.

#[rustfmt::skip]
mod v1;

use live::{Digest, Question, Script};
use sandbox::v1::Execution;
pub use v1::{FOLDER_FUEL, QUESTION_FUEL, ScriptError};

use crate::draw::v1::Seed;
use crate::{Unit, set, types};

/// The frozen sources that a script's questions pass through, besides the draw.
pub const UNITS: &[Unit] =
    &[Unit { file: "script/v1.rs", source: include_bytes!("v1.rs") }, set::UNIT];

/// A script at one level, in a paper of `k` questions. `v1.rs` documents each method.
#[derive(Debug, Clone)]
pub struct ScriptFamily(v1::Family);

impl ScriptFamily {
    pub fn new(script: Script, level: u8, k: u32) -> Self {
        Self(v1::Family::new(script.into(), level, k))
    }

    pub fn fuel(&self) -> u64 {
        self.0.fuel()
    }

    pub fn draw(&self, id: u32, family: &str, seed: Seed) -> Result<(Question, bool), ScriptError> {
        let (question, within_share) = self.0.draw(id, family, seed)?;
        Ok((question.into(), within_share))
    }

    pub fn repeats(
        &self,
        seed: Digest,
        drawn: &[&Question],
    ) -> Result<Option<String>, ScriptError> {
        let drawn: Vec<_> = drawn.iter().copied().map(as_drawn).collect();
        self.0.repeats(seed, &Vec::from_iter(&drawn))
    }

    pub fn generate(&self, seed: Seed, fuel: u64, twice: bool) -> Result<Execution, ScriptError> {
        self.0.generate(seed, fuel, twice)
    }

    pub fn question(&self, execution: &Execution) -> Result<Question, ScriptError> {
        self.0.question(execution).map(Question::from)
    }
}

/// A script's questions so far, for telling a repeat.
#[derive(Default)]
pub struct SeenQuestions(v1::Seen);

impl SeenQuestions {
    pub fn is_new(&mut self, question: &Question) -> bool {
        self.0.is_new(&as_drawn(question))
    }
}

fn as_drawn(question: &Question) -> types::v1::Question {
    question.clone().try_into().expect("a version 1 script drew it")
}
