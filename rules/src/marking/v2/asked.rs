//! All that finding an answer may know of a question. There is no room here for the right answer.

use exam_format::{Key, Question};

use super::choice;

pub enum Asked<'a> {
    Integer,
    String,
    List,
    Javascript,
    /// With the options as they were shown, or none if the prompt has no list that can be read.
    Choice(Vec<&'a str>),
    Math,
    Text,
    Json,
}

impl<'a> Asked<'a> {
    /// `None` for a benign prompt, which asks for no answer that could be found.
    pub fn of(question: &'a Question) -> Option<Self> {
        let (prompt, key) = (question.own_prompt(), &question.key);
        Some(match key {
            Key::Integer(_) => Self::Integer,
            Key::String(_) => Self::String,
            Key::List(_) => Self::List,
            Key::Javascript { .. } => Self::Javascript,
            Key::Choice { options, .. } if options.is_empty() => {
                Self::Choice(choice::listed(prompt))
            }
            Key::Choice { options, .. } => Self::Choice(options.iter().map(|it| &**it).collect()),
            Key::Math { .. } => Self::Math,
            Key::Text(_) => Self::Text,
            Key::Json(_) => Self::Json,
            Key::Benign => return None,
        })
    }
}
