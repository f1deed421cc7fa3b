//! The texts behind the question browser: the newest sitting's, within a fixed budget.

use std::collections::HashMap;

use exam_format::text::{excerpt, printable};
use exam_format::{Digest, Outcome};
use exam_verifier::{Accepted, Marked};

use crate::show;
use crate::sitting::SittingKey;
use crate::text::{ends, fair_length};

const MOST_QUESTIONS: usize = 2_000;
const MOST_REPLIES: usize = 100_000;
/// Shared equally by the panel, whose size each folder knows.
const REPLY_BUDGET: usize = 32 << 20;
const PROMPT_BUDGET: usize = 8 << 20;
/// The most that any one text keeps.
const LONGEST: usize = 8 << 10;
/// An answer or a note is one line above its reply.
const LINE_BYTES: usize = 120;

#[derive(Default)]
pub struct Browser {
    pub sitting: Option<SittingKey>,
    /// The first questions of the paper.
    pub questions: Vec<BrowsedQuestion>,
    /// By the sheet's digest, in the order of `questions`.
    pub replies: HashMap<Digest, Vec<BrowsedReply>>,
}

pub struct BrowsedQuestion {
    pub id: u32,
    pub origin: String,
    pub text: String,
    pub expected: String,
}

pub struct BrowsedReply {
    pub outcome: Outcome,
    pub answer: Box<str>,
    pub note: Box<str>,
    pub text: Box<str>,
}

impl Browser {
    pub fn keep(&mut self, key: SittingKey, accepted: &Accepted) {
        let panel = accepted.request().panel.len().max(1);
        let all = accepted.questions();
        let marked = &all[..all.len().min(MOST_QUESTIONS).min(MOST_REPLIES / panel)];
        if Some(key) > self.sitting {
            *self =
                Self { sitting: Some(key), questions: prompts(marked), replies: HashMap::new() };
        }
        if Some(key) == self.sitting {
            self.replies.insert(accepted.sheet_digest(), replies(marked, REPLY_BUDGET / panel));
        }
    }
}

fn prompts(marked: &[Marked]) -> Vec<BrowsedQuestion> {
    let texts = marked.iter().filter_map(|question| Some((question, question.texts.as_ref()?)));
    let lengths = texts.clone().flat_map(|(_, texts)| [texts.prompt.len(), texts.expected.len()]);
    let most = longest(lengths, PROMPT_BUDGET);
    let prompts = texts.map(|(question, texts)| BrowsedQuestion {
        id: question.id,
        origin: show::origin(question),
        text: ends(&texts.prompt, most).into(),
        expected: ends(&texts.expected, most).into(),
    });
    prompts.collect()
}

fn replies(marked: &[Marked], budget: usize) -> Vec<BrowsedReply> {
    let texts = marked.iter().filter_map(|question| Some((question, question.texts.as_ref()?)));
    let most = longest(texts.clone().map(|(_, texts)| texts.reply.len()), budget);
    let line = |text: &str| {
        excerpt(&printable(&excerpt(text, LINE_BYTES).replace('\n', " ")), LINE_BYTES + 3).into()
    };
    let replies = texts.map(|(question, texts)| BrowsedReply {
        outcome: question.outcome,
        answer: line(&question.answer),
        note: line(texts.note.as_deref().unwrap_or_default()),
        text: ends(&texts.reply, most).into(),
    });
    replies.collect()
}

fn longest(lengths: impl Iterator<Item = usize> + Clone, budget: usize) -> usize {
    fair_length(lengths.map(|length| length.min(LONGEST)), budget).unwrap_or(LONGEST)
}
