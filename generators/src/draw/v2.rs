//! The draw, version 2: the random numbers of version 1, and the words for more kinds of answer.

use crate::types::v2::{Key, Tags, Validator};

/// A question as its family, script or set gives it.
#[derive(Debug, Clone, PartialEq)]
pub struct Drawn {
    /// Without the options and the answer-format line.
    pub text: String,
    pub key: Key,
    pub validator: Option<Validator>,
    pub tags: Tags,
}

impl Drawn {
    pub fn new(text: String, key: Key) -> Self {
        Self { text, key, validator: None, tags: Tags::default() }
    }

    /// For a question with many right answers, of which the key is one.
    pub fn accepting(self, accepts: impl Fn(&[&str]) -> bool + Send + Sync + 'static) -> Self {
        Self { validator: Some(Validator::new(accepts)), ..self }
    }
}

/// The question, its options if it has any, and the form that the answer must take.
pub fn prompt(question: &str, key: &Key) -> Option<String> {
    let mut prompt = question.to_owned();
    let answer = match key {
        Key::Integer(_) | Key::String(_) | Key::List(_) | Key::Javascript { .. } => {
            return super::prompt_1(question, key);
        }
        Key::Choice { options, .. } => {
            for (letter, option) in ('A'..='Z').zip(options) {
                let gap = if letter == 'A' { "\n\n" } else { "\n" };
                prompt += &format!("{gap}{letter}) {option}");
            }
            "the letter of the right option"
        }
        Key::Math { .. } => "the value, as a number, a fraction or LaTeX",
        Key::Text(_) => "your answer, in as few words as possible",
        Key::Json(_) => "the JSON value",
    };
    let form = "End your reply with a line that starts with \"ANSWER:\" and then gives only ";
    Some([&prompt, "\n\n", form, answer, "."].concat())
}
