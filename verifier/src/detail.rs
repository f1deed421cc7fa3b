//! What is kept of each question.

use std::io;
use std::sync::Arc;

use exam_format::{Outcome, Usage};

use crate::texts::{KeptTexts, Texts};

/// The most questions that one page lists.
pub const PAGE_QUESTIONS: usize = 5_000;

/// How much is kept of each question.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    Summary,
    /// Outcomes and answers.
    Questions,
    /// Also what a page shows: prompts, right answers and replies. On a long paper that is for the
    /// first [`PAGE_QUESTIONS`] questions, and as many of the first failures.
    Texts,
    /// As `Texts`, for every question and with every reply whole.
    Transcripts,
}

#[derive(Debug, Clone, PartialEq, serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Marked {
    pub id: u32,
    /// The `id` of the first question on the paper that is the same as this one.
    pub unit: u32,
    pub family: Arc<str>,
    pub level: Option<u8>,
    /// What a set or a script calls the question.
    pub row_id: Option<Box<str>>,
    pub group: Option<Box<str>>,
    pub outcome: Outcome,
    pub answer: String,
    #[serde(skip)]
    pub usage: Usage,
    #[serde(skip)]
    pub latency_ms: u32,
    #[serde(skip)]
    pub(crate) texts: KeptTexts,
}

impl Marked {
    /// `None` unless they were asked for. On a long paper this reads a temporary file.
    pub fn texts(&self) -> io::Result<Option<Arc<Texts>>> {
        self.texts.get()
    }
}
