//! All that version 1 knows of a question and a raw file. These types never grow.

use std::sync::Arc;

use exam_sandbox::v1::Modules;
use serde_json::Value;

pub struct Question<'a> {
    pub prompt: &'a str,
    pub key: Key<'a>,
    pub checker: Option<Checker<'a>>,
}

pub enum Key<'a> {
    Integer(&'a str),
    String(&'a str),
    List(&'a [String]),
    Javascript { function: &'a str, cases: Vec<Case<'a>> },
}

pub struct Case<'a> {
    pub args: &'a [Value],
    pub returns: &'a Value,
}

pub struct Checker<'a> {
    pub entry: &'a str,
    pub files: &'a Arc<Modules>,
    pub context: &'a str,
    pub fuel: u64,
}

/// What a raw file holds in place of a reply's body.
pub enum NoBody<'a> {
    Declined { code: Option<&'a str>, status: u16 },
    TooLong,
    GivenUp,
}
