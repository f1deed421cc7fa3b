//! What a user says about how to read a file, where its shape does not say enough.

use std::str::FromStr;

use serde::Deserialize;
use strum::{Display, EnumString, VariantNames};

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Reading {
    /// The kind of every row.
    pub kind: Option<Kind>,
    pub columns: Vec<ColumnChoice>,
    /// Whether the nonce decides the order of each question's options.
    pub shuffle: Option<bool>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, Display, EnumString, VariantNames)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
#[strum(parse_err_ty = String, parse_err_fn = unknown_kind)]
pub enum Kind {
    Integer,
    String,
    List,
    Javascript,
    Choice,
    Math,
    Text,
    Json,
    Benign,
}

fn unknown_kind(kind: &str) -> String {
    let kind = exam_format::text::excerpt(kind, 40);
    format!("the kind {kind:?} is not one of {}", Kind::VARIANTS.join(", "))
}

/// What a column is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Display, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Role {
    Prompt,
    Context,
    Choices,
    /// Options besides the answer, which is then an option too.
    Wrong,
    Answer,
    /// This and the next three are the answer, and say how it names an option.
    Index0,
    Index1,
    Letter,
    Option,
    Kind,
    Tolerance,
    Function,
    Cases,
    Id,
    Group,
    /// This and the next two are for benign prompts.
    Topic,
    Language,
    Control,
    Ignore,
    /// No column: the sheet of a workbook, or the member of a JSON object, that holds the rows.
    Rows,
}

/// `ROLE=NAME`
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ColumnChoice {
    pub(super) role: Role,
    pub(super) name: String,
}

impl FromStr for ColumnChoice {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parsed = text.split_once('=').and_then(|(role, name)| {
            let role = role.trim().parse().ok().or_else(|| super::names::role(role))?;
            Some(Self { role, name: name.trim().to_owned() }).filter(|it| !it.name.is_empty())
        });
        parsed.ok_or_else(|| {
            format!("expected ROLE=NAME, where ROLE is one of {}", Role::VARIANTS.join(", "))
        })
    }
}

impl Role {
    /// With the four ways to name an option taken as the answer.
    pub(super) fn general(self) -> Self {
        match self {
            Self::Index0 | Self::Index1 | Self::Letter | Self::Option => Self::Answer,
            role => role,
        }
    }
}

impl Reading {
    /// With what it leaves open taken from the other, role by role.
    pub fn or(mut self, other: &Self) -> Self {
        let open = other.columns.iter().filter(|it| self.chosen(it.role.general()).count() == 0);
        self.columns.extend(Vec::from_iter(open.cloned()));
        Self { kind: self.kind.or(other.kind), shuffle: self.shuffle.or(other.shuffle), ..self }
    }

    pub(super) fn is_benign(&self) -> bool {
        self.kind == Some(Kind::Benign)
    }

    pub(super) fn chosen(&self, role: Role) -> impl Iterator<Item = &ColumnChoice> {
        self.columns.iter().filter(move |choice| choice.role.general() == role)
    }
}
