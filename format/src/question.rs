use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A question with its right answer. It is drawn again whenever it is needed, and never stored.
#[derive(Debug, Clone, PartialEq)]
pub struct Question {
    pub id: u32,
    pub family: String,
    pub prompt: String,
    pub key: Key,
    pub checker: Option<Checker>,
}

/// A script whose `check(answer, expected)` decides in place of equality.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Checker {
    pub script: Arc<Script>,
    /// JSON from the generator, handed back to `check`.
    pub context: String,
    /// This question's share of the folder's fuel.
    pub fuel: u64,
}

/// The right answer, by kind.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(tag = "kind", content = "answer", rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Key {
    /// Decimal digits of any length with no leading zero, after `-` if below zero.
    Integer(String),
    String(String),
    List(Vec<String>),
    Javascript {
        function: String,
        cases: Vec<Case>,
    },
}

/// A hidden input of a function, and what it must return.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Case {
    pub args: Vec<Value>,
    pub returns: Value,
}

/// A JavaScript module and the files that it may import, by relative path.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Script {
    pub entry: String,
    pub files: Arc<BTreeMap<String, String>>,
}

impl Question {
    pub fn new(id: u32, family: String, prompt: String, key: Key) -> Self {
        Self { id, family, prompt, key, checker: None }
    }
}

impl Key {
    pub fn kind(&self) -> &'static str {
        self.into()
    }

    /// The right answer as a reader would write it.
    pub fn display(&self) -> String {
        match self {
            Self::Integer(text) | Self::String(text) => text.clone(),
            Self::List(items) => items.join(", "),
            Self::Javascript { function, cases } => {
                let lines = cases.iter().map(|case| {
                    let args: Vec<_> = case.args.iter().map(Value::to_string).collect();
                    format!("{function}({}) returns {}", args.join(", "), case.returns)
                });
                lines.collect::<Vec<_>>().join("\n")
            }
        }
    }
}
