//! The texts behind the question browser: the newest sittings' within a fixed budget, or all.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use exam_format::{Digest, Outcome};
use exam_verifier::{Accepted, Marked, Texts};

use crate::show;
use crate::sitting::{ReportedSitting, SittingKey};
use crate::text::{ends, fair_length};

const MOST_QUESTIONS: usize = 2_000;
const MOST_REPLIES: usize = 100_000;
/// Shared equally by the panel, whose size each folder knows.
const REPLY_BUDGET: usize = 32 << 20;
const PROMPT_BUDGET: usize = 8 << 20;
/// The most that any one text keeps.
const LONGEST: usize = 8 << 10;

/// The newest sitting is always kept, and those before it while all are within these.
pub const BROWSED_SITTINGS: usize = 10;
const MOST_BYTES: usize = 48 << 20;
/// About what a reply takes on a page, apart from its texts.
const REPLY_MARKUP: usize = 100;

#[derive(Default)]
pub struct Browser {
    /// Lifts the limits on sittings and on questions. Long texts are still shortened.
    pub keeps_all: bool,
    pub papers: BTreeMap<SittingKey, BrowsedPaper>,
    /// The newest sitting that had to go, so that the order of arrival changes nothing.
    dropped: Option<SittingKey>,
}

pub struct BrowsedPaper {
    bytes: usize,
    /// The first questions of the paper.
    pub questions: Vec<BrowsedQuestion>,
    /// By the sheet's digest, in the order of `questions`.
    pub replies: HashMap<Digest, Vec<BrowsedReply>>,
}

pub struct BrowsedQuestion {
    pub id: u32,
    pub family: String,
    pub origin: String,
    /// If so, it and its replies have no texts.
    pub is_withheld: bool,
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
    pub fn keep(&mut self, sitting: &ReportedSitting, accepted: &Accepted) {
        if Some(sitting.key) <= self.dropped || sitting.outline.is_withheld {
            return;
        }
        let panel = accepted.request().panel.len().max(1);
        let most =
            if self.keeps_all { usize::MAX } else { MOST_QUESTIONS.min(MOST_REPLIES / panel) };
        let first = accepted.questions().iter().take(most);
        let shown: Vec<Shown> = first
            .filter_map(|question| {
                let is_shown = !sitting.withheld.contains(&*question.family);
                Some((question, is_shown.then_some(brief(question.texts().ok()??))))
            })
            .collect();
        let paper = self.papers.entry(sitting.key).or_insert_with(|| {
            let questions = prompts(&shown);
            let bytes = questions.iter().map(|it| it.text.len() + it.expected.len()).sum();
            BrowsedPaper { bytes, questions, replies: HashMap::new() }
        });
        let replies = replies(&shown, REPLY_BUDGET / panel);
        paper.bytes += replies.iter().map(|it| it.bytes() + REPLY_MARKUP).sum::<usize>();
        paper.replies.insert(accepted.sheet_digest(), replies);
        while !self.keeps_all && self.is_overfull() {
            self.dropped = self.papers.pop_first().map(|(key, _)| key);
        }
    }

    fn is_overfull(&self) -> bool {
        let (count, bytes) = (self.papers.len(), self.papers.values().map(|it| it.bytes));
        count > BROWSED_SITTINGS || count > 1 && bytes.sum::<usize>() > MOST_BYTES
    }
}

impl BrowsedReply {
    pub fn bytes(&self) -> usize {
        self.answer.len() + self.note.len() + self.text.len()
    }
}

/// A question, with its texts unless they are withheld.
type Shown<'a> = (&'a Marked, Option<Arc<Texts>>);

/// An export's replies are whole, and so many of those could not be held at once.
fn brief(texts: Arc<Texts>) -> Arc<Texts> {
    if texts.reply.len() <= 2 * LONGEST {
        return texts;
    }
    let reply = ends(&texts.reply, LONGEST).into();
    Texts { reply, ..Arc::unwrap_or_clone(texts) }.into()
}

fn prompts(shown: &[Shown]) -> Vec<BrowsedQuestion> {
    let both = shown
        .iter()
        .map(|(_, texts)| texts.as_ref().map_or([""; 2], |it| [&it.prompt, &it.expected]));
    let most = longest(both.clone().flatten().map(str::len), PROMPT_BUDGET);
    let prompts = shown.iter().zip(both).map(|((question, texts), both)| {
        let [text, expected] = both.map(|text| ends(text, most).into());
        let (id, origin) = (question.id, show::origin(question));
        BrowsedQuestion {
            id,
            family: question.family.to_string(),
            origin,
            is_withheld: texts.is_none(),
            text,
            expected,
        }
    });
    prompts.collect()
}

fn replies(shown: &[Shown], budget: usize) -> Vec<BrowsedReply> {
    let said = shown.iter().map(|(question, texts)| {
        texts.as_ref().map_or([""; 3], |it| {
            [&question.answer, it.note.as_deref().unwrap_or_default(), &it.reply]
        })
    });
    let most = longest(said.clone().flatten().map(str::len), budget);
    let replies = shown.iter().zip(said).map(|((question, _), said)| {
        let [answer, note, text] = said.map(|text| ends(text, most).into());
        BrowsedReply { outcome: question.outcome, answer, note, text }
    });
    replies.collect()
}

fn longest(lengths: impl Iterator<Item = usize> + Clone, budget: usize) -> usize {
    fair_length(lengths.map(|length| length.min(LONGEST)), budget).unwrap_or(LONGEST)
}
