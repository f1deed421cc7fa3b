//! The types that the version 1 sources know. They never grow, so a stored set or a script of that
//! version cannot come to hold a later kind of answer.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub struct Question {
    pub id: u32,
    pub family: String,
    pub prompt: String,
    pub key: Key,
    pub checker: Option<Checker>,
}

pub struct Checker {
    pub script: Arc<Script>,
    pub context: String,
    pub fuel: u64,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", content = "answer", rename_all = "lowercase")]
pub enum Key {
    Integer(String),
    String(String),
    List(Vec<String>),
    Javascript { function: String, cases: Vec<Case> },
}

#[derive(Serialize, Deserialize)]
pub struct Case {
    pub args: Vec<Value>,
    pub returns: Value,
}

#[derive(Debug)]
pub struct Script {
    pub entry: String,
    pub files: Arc<BTreeMap<String, String>>,
}

impl Key {
    /// What tells one answer from another in the search for repeats, which never looks at code's.
    pub fn display(&self) -> String {
        match self {
            Self::Integer(text) | Self::String(text) => text.clone(),
            Self::List(items) => items.join(", "),
            Self::Javascript { function, .. } => function.clone(),
        }
    }
}
