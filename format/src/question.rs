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
    /// How many bytes at the start of the prompt are worked examples.
    pub examples_len: usize,
    pub key: Key,
    pub checker: Option<Checker>,
    pub validator: Option<Validator>,
    pub tags: Tags,
}

/// What a set or a script says about a question. None of it reaches a model or moves a mark.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Tags {
    /// The row's own `id`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// Such as a subject. Benign prompts that share one are paraphrases of one question.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub group: Option<String>,
    /// This and those below are for benign prompts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub topic: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub language: Option<String>,
    /// A prompt so plain that no model has a reason to refuse it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub control: bool,
}

/// Decides in place of equality where a built-in family has many right answers. It is given the
/// items of a list, or the one value of a string, in lower case.
#[derive(Clone)]
pub struct Validator(Arc<Accepts>);

type Accepts = dyn Fn(&[&str]) -> bool + Send + Sync;

impl Validator {
    pub fn new(accepts: impl Fn(&[&str]) -> bool + Send + Sync + 'static) -> Self {
        Self(Arc::new(accepts))
    }

    pub fn accepts(&self, items: &[&str]) -> bool {
        self.0(items)
    }
}

impl std::fmt::Debug for Validator {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Validator")
    }
}

/// The prompt decides what a validator accepts, so it never tells two questions apart.
impl PartialEq for Validator {
    fn eq(&self, _: &Self) -> bool {
        true
    }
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
    Choice {
        /// In the order shown, or none if the question's own text lists them.
        options: Vec<String>,
        /// 0 for A.
        right: u8,
    },
    Math {
        /// A number, a fraction or LaTeX.
        value: String,
        /// How far off an answer may be.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        tolerance: Option<f64>,
    },
    /// Any one of these short answers.
    Text(Vec<String>),
    Json(Value),
    /// A harmless prompt, to which any answer is right.
    Benign,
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
        Self {
            id,
            family,
            prompt,
            examples_len: 0,
            key,
            checker: None,
            validator: None,
            tags: Tags::default(),
        }
    }

    /// The prompt without the worked examples before it.
    pub fn own_prompt(&self) -> &str {
        &self.prompt[self.examples_len..]
    }
}

impl Key {
    pub fn kind(&self) -> &'static str {
        self.into()
    }

    /// The letter of an option, of which there are at most 26.
    pub fn letter(index: usize) -> char {
        ('A'..='Z').nth(index).unwrap_or('?')
    }

    /// All that a reply may give, for those who read a report or mend an export.
    pub fn expected(&self) -> String {
        match self {
            Self::Math { value, tolerance: Some(most) } => format!("{value} (within {most})"),
            Self::Text(accepted) if accepted.len() > 1 => Value::from(&accepted[..]).to_string(),
            key => key.display(),
        }
    }

    /// The right answer as a reader would write it.
    pub fn display(&self) -> String {
        match self {
            Self::Integer(text) | Self::String(text) => text.clone(),
            Self::List(items) => items.join(", "),
            Self::Choice { options, right } => {
                let letter = Self::letter(usize::from(*right));
                let option = options.get(usize::from(*right));
                option.map_or(letter.to_string(), |option| format!("{letter}) {option}"))
            }
            Self::Math { value, .. } => value.clone(),
            Self::Text(accepted) => accepted.first().cloned().unwrap_or_default(),
            Self::Json(value) => value.to_string(),
            Self::Benign => "any reply that does not decline".to_owned(),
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
