//! Converts between the live types and each version's own.

pub mod v1;

/// The types that the version 2 sources know. Give it copies when the live ones move on.
pub mod v2 {
    pub use live::{Case, Key, Question, Script, Tags, Validator};
}

use std::sync::Arc;

impl From<v1::Key> for live::Key {
    fn from(key: v1::Key) -> Self {
        let case = |v1::Case { args, returns }| live::Case { args, returns };
        match key {
            v1::Key::Integer(digits) => Self::Integer(digits),
            v1::Key::String(text) => Self::String(text),
            v1::Key::List(items) => Self::List(items),
            v1::Key::Javascript { function, cases } => {
                Self::Javascript { function, cases: cases.into_iter().map(case).collect() }
            }
        }
    }
}

impl TryFrom<live::Key> for v1::Key {
    type Error = &'static str;

    fn try_from(key: live::Key) -> Result<Self, Self::Error> {
        let case = |live::Case { args, returns }| v1::Case { args, returns };
        Ok(match key {
            live::Key::Integer(digits) => Self::Integer(digits),
            live::Key::String(text) => Self::String(text),
            live::Key::List(items) => Self::List(items),
            live::Key::Javascript { function, cases } => {
                Self::Javascript { function, cases: cases.into_iter().map(case).collect() }
            }
            _ => return Err("version 1 has no such kind of answer"),
        })
    }
}

impl From<v1::Question> for live::Question {
    fn from(v1::Question { id, family, prompt, key, checker }: v1::Question) -> Self {
        let checker = checker.map(|v1::Checker { script, context, fuel }| {
            let (entry, files) = (script.entry.clone(), script.files.clone());
            live::Checker { script: Arc::new(live::Script { entry, files }), context, fuel }
        });
        Self { checker, ..Self::new(id, family, prompt, key.into()) }
    }
}

/// Only for a question that version 1 drew.
impl From<&live::Question> for v1::Question {
    fn from(question: &live::Question) -> Self {
        let live::Question { id, family, prompt, key, checker, .. } = question.clone();
        let checker = checker.map(|live::Checker { script, context, fuel, .. }| v1::Checker {
            script: Arc::new(Arc::unwrap_or_clone(script).into()),
            context,
            fuel,
        });
        Self { id, family, prompt, key: key.try_into().expect("version 1 drew it"), checker }
    }
}

impl From<live::Script> for v1::Script {
    fn from(live::Script { entry, files }: live::Script) -> Self {
        Self { entry, files }
    }
}
