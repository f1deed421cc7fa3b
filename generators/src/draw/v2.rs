//! The draw, version 2: the random numbers of version 1, and the words for more kinds of answer.

use super::v1::{Rng, Seed};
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

/// How many steps a family takes at a level, given how many at level 6. Each level above doubles
/// them. Each level below divides them by 2.4, so that level 1 has only a handful.
pub fn steps_at(level: u8, at_level_6: usize) -> usize {
    match level.checked_sub(6) {
        Some(above) => at_level_6 << above,
        None => (level..6).fold(at_level_6, |steps, _| (5 * steps + 6) / 12),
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
        Key::Benign => return Some(prompt),
    };
    let form = "End your reply with a line that starts with \"ANSWER:\" and then gives only ";
    Some([&prompt, "\n\n", form, answer, "."].concat())
}

/// Parts a question from the worked examples before it.
pub const AFTER_EXAMPLES: &str = "That is the end of the examples. Now answer this question.\n\n";

/// The seeds of a family's examples. No question on the paper has one of them.
pub fn example_seeds(paper_seed: &Seed, family: usize) -> impl Iterator<Item = Seed> {
    let family = (family as u32).to_be_bytes();
    let mut rng = Rng::new(&[b"exam/examples\0", &paper_seed[..], &family].concat());
    std::iter::repeat_with(move || rng.generate())
}

/// A prompt with a right reply. Code has none, since its key holds only results.
pub fn example(prompt: &str, working: &str, key: &Key) -> Option<String> {
    let answer = match key {
        Key::Integer(text) | Key::String(text) | Key::Math { value: text, .. } => text.clone(),
        Key::List(items) => items.join(", "),
        Key::Choice { right, .. } => ('A'..='Z').nth(usize::from(*right))?.into(),
        Key::Text(accepted) => accepted.first()?.clone(),
        Key::Json(value) => value.to_string(),
        _ => return None,
    };
    let gap = if working.is_empty() { "" } else { "\n" };
    Some(format!(
        "An example question:\n{prompt}\n\nA right reply to it:\n{working}{gap}ANSWER: {answer}\n\n"
    ))
}
