//! A set as `generator.tar` stores it, version 2: every kind of answer, and tags.
//!
//! Each row is one line of JSON, ended by a line feed. The paper's nth question from the set is the
//! nth row. The rows after those are the worked examples.

use serde::{Deserialize, Serialize};

use super::v1;
use crate::draw::v1::{Rng, Seed};
use crate::draw::v2::Drawn;
use crate::types::v2::{Key, Tags};

/// One for each letter.
pub const MOST_OPTIONS: usize = 26;
pub const TAG_BYTES: usize = 256;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Row {
    /// Without the options and the answer-format line.
    pub text: String,
    pub key: Key,
    /// Whether the nonce decides the order of the options.
    #[serde(default, skip_serializing_if = "is_default")]
    pub shuffle: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub tags: Tags,
    /// How the answer is reached. Only an example's is stored.
    #[serde(default, skip_serializing_if = "is_default")]
    pub working: String,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

pub fn write<'a>(rows: impl IntoIterator<Item = &'a Row>) -> Vec<u8> {
    let mut stored = Vec::new();
    for row in rows {
        serde_json::to_writer(&mut stored, row).expect("a row has only string keys");
        stored.push(b'\n');
    }
    stored
}

pub fn read(stored: &[u8]) -> Result<Vec<Row>, String> {
    let row = |(line, number): (&[u8], usize)| {
        let row: Row =
            serde_json::from_slice(line).map_err(|_| format!("row {number} is malformed"))?;
        row.check().map_err(|fault| format!("row {number}: {fault}"))?;
        Ok(row)
    };
    stored.split_inclusive(|&byte| byte == b'\n').zip(1..).map(row).collect()
}

impl Row {
    pub fn new(text: String, key: Key) -> Self {
        Self { text, key, shuffle: false, tags: Tags::default(), working: String::new() }
    }

    /// Refuses a row that no reply could get right, or that any reply would and is not benign.
    pub fn check(&self) -> Result<(), &'static str> {
        let Self { text, key, shuffle, tags, working: _ } = self;
        let is_line = |text: &String| !text.is_empty() && !text.contains(['\n', '\r']);
        let texts = [&tags.id, &tags.group, &tags.topic, &tags.language];
        match key {
            _ if text.is_empty() => Err("the prompt is empty"),
            _ if texts.into_iter().flatten().any(|tag| tag.len() > TAG_BYTES) => {
                Err("an id, a group, a topic or a language is at most 256 bytes")
            }
            _ if tags.control && *key != Key::Benign => Err("only a benign prompt is a control"),
            Key::Choice { options, right } => check_choice(options, usize::from(*right), *shuffle),
            _ if *shuffle => Err("only options can be shuffled"),
            Key::Math { value, .. } if !is_line(value) => {
                Err("the answer must be one line of text")
            }
            Key::Math { tolerance: Some(..0.0), .. } => Err("the tolerance must be 0 or more"),
            Key::Text(accepted) if accepted.is_empty() || !accepted.iter().all(is_line) => {
                Err("the answer must be one line of text")
            }
            Key::Math { .. } | Key::Text(_) | Key::Json(_) | Key::Benign => Ok(()),
            Key::Integer(_) | Key::String(_) | Key::List(_) | Key::Javascript { .. } => {
                v1::check(&(text.clone(), key.clone().try_into()?))
            }
        }
    }

    /// The question that the row gives in the place that has this seed.
    pub fn draw(&self, seed: &Seed) -> Drawn {
        let key = match &self.key {
            Key::Choice { options, right } if self.shuffle => {
                let mut order = Vec::from_iter(0..options.len());
                Rng::reading_ahead(seed).shuffle(&mut order);
                Key::Choice {
                    options: order.iter().map(|&was| options[was].clone()).collect(),
                    right: order.iter().take_while(|&&was| was != usize::from(*right)).count()
                        as u8,
                }
            }
            key => key.clone(),
        };
        Drawn { tags: self.tags.clone(), ..Drawn::new(self.text.clone(), key) }
    }
}

/// With no options, the question's own text lists them.
fn check_choice(options: &[String], right: usize, shuffle: bool) -> Result<(), &'static str> {
    match options.len() {
        0 if shuffle => Err("only options can be shuffled"),
        0 if right < MOST_OPTIONS => Ok(()),
        count if count == 1 || count > MOST_OPTIONS => Err("there must be 2 to 26 options"),
        count if right >= count => Err("the answer is not one of the options"),
        _ if options.iter().any(String::is_empty) => Err("an option is empty"),
        _ => Ok(()),
    }
}
