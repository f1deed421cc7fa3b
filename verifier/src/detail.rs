//! What is kept of each question.

use exam_format::{Outcome, Usage};

/// How much is kept of each question.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    Summary,
    /// Outcomes and answers.
    Questions,
    /// Also what a page shows: prompts, right answers and replies.
    Texts,
    /// As `Texts`, with every reply whole.
    Transcripts,
}

#[derive(Debug, Clone, PartialEq, serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Marked {
    pub id: u32,
    /// The `id` of the first question on the paper that is the same as this one.
    pub unit: u32,
    pub family: String,
    pub level: Option<u8>,
    /// What a set or a script calls the question.
    pub row_id: Option<String>,
    pub group: Option<String>,
    pub outcome: Outcome,
    pub answer: String,
    #[serde(skip)]
    pub usage: Usage,
    #[serde(skip)]
    pub latency_ms: u32,
    /// Absent unless texts were asked for.
    #[serde(skip)]
    pub texts: Option<Texts>,
}

/// What a page shows of a question. A long reply keeps its two ends.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Texts {
    /// Shared by the folders of one sitting.
    pub prompt: std::sync::Arc<str>,
    pub expected: std::sync::Arc<str>,
    pub reply: String,
    /// Why a function failed, or why there is no answer.
    pub note: Option<String>,
}
