//! The versions of the draw.

#[cfg(test)]
mod tests;
#[rustfmt::skip]
pub mod v1;
pub mod v2;

use live::Key;

use crate::Unit;
use crate::script::{self, ScriptForm};
use crate::set::{self, SetForm};
use crate::types::v1 as types;

#[derive(Debug)]
pub struct Draw {
    /// What `bank.json` calls it.
    pub name: &'static str,
    /// The version of a `bank.json` that names it.
    pub document: &'static str,
    pub levels: u8,
    /// Its own source, and any earlier one that it uses.
    pub units: &'static [Unit],
    /// The question with its answer-format line, unless this version lacks the kind of answer.
    pub prompt: fn(question: &str, &Key) -> Option<String>,
    /// The only forms of sets and scripts that its banks may hold.
    pub sets: SetForm,
    pub scripts: ScriptForm,
}

const UNIT_1: Unit = Unit { file: "draw/v1.rs", source: include_bytes!("v1.rs") };
const UNIT_2: Unit = Unit { file: "draw/v2.rs", source: include_bytes!("v2.rs") };

/// Oldest first.
static RELEASED: &[Draw] = &[
    Draw {
        name: "draw/1",
        document: "exam.bank/1",
        levels: 5,
        units: &[UNIT_1],
        prompt: prompt_1,
        sets: set::FORM_1,
        scripts: script::FORM_1,
    },
    Draw {
        name: "draw/2",
        document: "exam.bank/2",
        levels: 12,
        units: &[UNIT_1, UNIT_2],
        prompt: v2::prompt,
        sets: set::FORM_2,
        scripts: script::FORM_2,
    },
];

impl Draw {
    pub fn named(name: &str) -> Option<&'static Self> {
        RELEASED.iter().find(|draw| draw.name == name)
    }

    /// Enough for the five first families, whose papers stay as they were released.
    pub fn oldest() -> &'static Self {
        &RELEASED[0]
    }

    pub fn newest() -> &'static Self {
        &RELEASED[RELEASED.len() - 1]
    }
}

fn prompt_1(question: &str, key: &Key) -> Option<String> {
    // The line does not depend on a function's cases, which are costly to copy.
    let key = match key {
        Key::Javascript { function, .. } => {
            types::Key::Javascript { function: function.clone(), cases: Vec::new() }
        }
        key => key.clone().try_into().ok()?,
    };
    Some(v1::prompt(question, &key))
}
