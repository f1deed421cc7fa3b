//! How to read a set's file, by flags or in a plan.

use std::collections::BTreeMap;

use exam_bank::set::{ColumnChoice, Kind, Reading};
use serde::{Deserialize, Deserializer, de};

#[derive(clap::Args)]
#[command(next_help_heading = "Reading a file of questions")]
pub struct ReadingArgs {
    /// The kind of every answer: integer, math, choice, text, string, list, json or javascript; or benign for harmless prompts with no answer [default: each row's `kind`, or inferred]
    #[arg(long, value_name = "K")]
    kind: Option<Kind>,
    /// What a column is for, such as answer=label (repeatable). ROLE is prompt, context, choices, wrong, answer, id, group or ignore; topic, language or control for benign prompts; index0, index1, letter or option for an answer that names an option so; or rows for a sheet
    #[arg(long = "column", value_name = "ROLE=NAME")]
    columns: Vec<ColumnChoice>,
    /// Put each question's options in an order drawn from the nonce
    #[arg(long)]
    shuffle: bool,
}

impl ReadingArgs {
    pub fn reading(&self) -> Reading {
        let shuffle = self.shuffle.then_some(true);
        Reading { kind: self.kind, columns: self.columns.clone(), shuffle }
    }
}

/// `{ answer = "label" }`, or as the flag has them: `["answer=label"]`.
pub(crate) fn columns<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<ColumnChoice>, D::Error> {
    #[derive(Deserialize)]
    #[serde(
        untagged,
        expecting = "expected roles with their columns, as in { answer = \"label\" }"
    )]
    enum Written {
        Table(BTreeMap<String, String>),
        One(String),
        Many(Vec<String>),
    }
    let choices = match Written::deserialize(from)? {
        Written::Table(table) => {
            table.iter().map(|(role, name)| format!("{role}={name}")).collect()
        }
        Written::One(one) => vec![one],
        Written::Many(many) => many,
    };
    choices.iter().map(|choice| choice.parse().map_err(de::Error::custom)).collect()
}
