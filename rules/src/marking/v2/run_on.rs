//! A model that does not stop may go on to set itself another question, and to answer that.

use super::asked::Asked;
use super::find::stated;
use crate::marking::v1::words::{recants, says, words};

/// In lower case. With a colon, and perhaps a number, each of these heads a question.
const HEADINGS: [&str; 12] = [
    "q",
    "question",
    "new question",
    "next question",
    "problem",
    "exercise",
    "human",
    "user",
    "вопрос",
    "задача",
    "问题",
    "题目",
];
/// Special tokens that begin another turn or document.
const TURNS: [&str; 3] = ["<|im_start|>user", "<|user|>", "[INST]"];
/// A question with one of these is the model's thinking about its answer.
const MUSING: &[&str] = &["answer", "but", "i", "me", "right", "sure", "we", "why", "you"];
/// A shorter question, such as "Is that all?", is no question of an exam.
const FEWEST_WORDS: usize = 5;

/// The text up to the first new question that follows an answer.
pub fn before_own_question<'a>(asked: &Asked, text: &'a str) -> &'a str {
    let (mut from, mut at) = (0, 0);
    // After a question of its own, a model may be answering parts of ours, each under "Answer:".
    let mut has_asked = false;
    for line in text.split_inclusive('\n') {
        let start = at;
        at += line.len();
        let is_heading = is_heading(line);
        if !is_heading && !is_question(line) || recants(line) {
            continue;
        }
        let part = &text[std::mem::replace(&mut from, at)..start];
        let is_first = !std::mem::replace(&mut has_asked, true);
        let Some(more) = stated(asked, part) else { continue };
        let follows = if is_heading { !recants(more) } else { words(more).next().is_none() };
        let is_final =
            part.contains("ANSWER") || is_first && (is_heading || !text[at..].contains("ANSWER"));
        if follows && is_final {
            return &text[..start];
        }
    }
    text
}

fn is_heading(line: &str) -> bool {
    let line = line.trim_start_matches(['#', '*', ' ']);
    let near = &line[..line.floor_char_boundary(32)];
    let names_a_question = near.split_once([':', '：']).is_some_and(|(name, _)| {
        let name = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == ' ' || c == '*');
        HEADINGS.contains(&&*name.chars().map(super::text::lower).collect::<String>())
    });
    names_a_question || TURNS.iter().any(|turn| line.starts_with(turn))
}

fn is_question(line: &str) -> bool {
    line.trim_end().ends_with('?') && words(line).count() >= FEWEST_WORDS && !says(line, MUSING)
}
