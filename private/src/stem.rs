//! A row without its key, and the question that it gives.

use curve25519_dalek::Scalar;
use exam_bank::set::SetRow;
use exam_format::private::{PlainForm, Stem};
use exam_format::{Digest, Key, json};
use exam_rules::plain_key;
use serde::{Deserialize, Serialize};

use crate::commit::{hash, salted, scalar};

/// What the owner shows a proctor of one row.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct OpenedStem {
    pub stem: Stem,
    pub salt: Digest,
}

impl OpenedStem {
    pub(crate) fn commitment(&self) -> Digest {
        salted("stem", self.salt, &json::canonical(&self.stem))
    }
}

pub(crate) fn stem_of(row: &SetRow) -> Stem {
    let form = plain_key(&row.key).map(|(form, _)| form);
    Stem { text: row.text.clone(), options: options(row).into(), shuffle: row.shuffle, form }
}

fn options(row: &SetRow) -> &[String] {
    if let Key::Choice { options, .. } = &row.key { options } else { &[] }
}

/// The same for every row that asks this, in any set. It has no salt, so it stays with the owner.
pub fn question_digest(row: &SetRow) -> Digest {
    digest_of(&row.text, options(row))
}

/// What the store knows a published row by. A change of case or spacing does not make it secret again.
pub(crate) fn spent_digest(row: &SetRow) -> Digest {
    let fold = |text: &String| String::from_iter(text.split_whitespace()).to_lowercase();
    digest_of(&fold(&row.text), &Vec::from_iter(options(row).iter().map(fold)))
}

pub(crate) fn digest_of(text: &str, options: &[String]) -> Digest {
    let mut options = Vec::from_iter(options);
    options.sort();
    hash("question", &json::canonical(&(text, options)))
}

/// A row that gives the same prompt, with a stand-in for the key.
pub(crate) fn keyless(stem: &Stem, form: PlainForm) -> SetRow {
    let key = match form {
        PlainForm::Integer => Key::Integer("0".into()),
        PlainForm::Choice => Key::Choice { options: stem.options.clone(), right: 0 },
        PlainForm::Json => Key::Json(().into()),
        PlainForm::String => Key::String("0".into()),
        PlainForm::Words | PlainForm::Numbers => Key::List(vec!["0".into()]),
    };
    SetRow { shuffle: stem.shuffle, ..SetRow::new(stem.text.clone(), key) }
}

pub(crate) fn value_scalar(value: &str) -> Scalar {
    scalar("value", value.as_bytes())
}
