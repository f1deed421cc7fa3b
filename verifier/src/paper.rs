//! Step 2: the paper, drawn again from the bank and A's nonce.

use std::sync::Arc;

use exam_bank::{DrawError, Paper, Papers};
use exam_format::{Digest, Freshness, PaperDoc, PaperQuestion, Question, layout, limits};
use rayon::prelude::*;

use crate::checklist::{OrListed, Passed, or_stop, passed};
use crate::file::{EvidenceFile, OrFinding};
use crate::finding::require;
use crate::inquiry::Inquiry;
use crate::request::RequestEvidence;
use crate::work::Work;
use crate::{Contradiction, Finding, Lack, Unread, VerifyError};

/// A larger paper is read only up to the size that its bank gives, so that a stranger's file cannot
/// take the format's whole limit in memory.
const UNEXPLAINED_BYTES: usize = 16 << 20;
/// Fewer questions than this are not worth waking another core.
pub(crate) const QUESTIONS_PER_TASK: usize = 8;

pub(crate) struct KnownPaper {
    pub k: u32,
    /// Of the file, without which the paper is only drawn.
    pub digest: Passed<Digest>,
    pub freshness: Passed<(Freshness, Option<String>)>,
    questions: QuestionSource,
}

enum QuestionSource {
    Drawn(Arc<Paper>),
    /// Without its bank, a paper gives prompts and no answers.
    Stated(Vec<PaperQuestion<'static>>),
}

impl KnownPaper {
    /// Without it nothing is marked.
    pub fn drawn(&self) -> Option<&Paper> {
        if let QuestionSource::Drawn(paper) = &self.questions { Some(paper) } else { None }
    }

    /// The prompt, and the whole question if it can be drawn. `id` is within 1..=k.
    pub fn question(&self, id: u32) -> OrFinding<(&str, Option<&Question>)> {
        Ok(match &self.questions {
            QuestionSource::Drawn(paper) => {
                drawn(paper.question(id))?.map(|it| (it.prompt.as_str(), Some(it)))
            }
            QuestionSource::Stated(questions) => Ok((&questions[id as usize - 1].prompt, None)),
        })
    }
}

impl Inquiry<'_> {
    pub fn check_paper(
        &mut self,
        opening: &RequestEvidence,
        papers: &Papers,
    ) -> OrListed<KnownPaper> {
        or_stop!(self.checklist.uncontradicted());
        let draw = |nonce| passed(&opening.bank).map(|bank| papers.get(bank, nonce));
        let paper = passed(&opening.a).and_then(|a| draw(a.nonce));

        let stated = self.read_paper(paper.as_deref().ok())?.and_then(|file| {
            let doc = file.parse()?;
            check_heading(&doc, opening)?;
            Ok((doc, file.digest))
        });
        let (doc, digest) = match self.checklist.keep("paper", stated) {
            Ok(stated) => stated,
            Err(listed) => {
                let (Ok(paper), Some(k)) = (paper, opening.k) else { return Ok(Err(listed)) };
                let questions = QuestionSource::Drawn(paper);
                return Ok(Ok(KnownPaper {
                    k,
                    digest: Err(listed),
                    freshness: Err(listed),
                    questions,
                }));
            }
        };

        let (k, digest) = (doc.k, Ok(digest));
        // Without A, the paper must still be what its own nonce gives.
        let paper = match paper.or_else(|_| draw(doc.nonce)) {
            Ok(paper) => paper,
            Err(no_bank) => {
                let questions = QuestionSource::Stated(doc.questions);
                return Ok(Ok(KnownPaper { k, digest, freshness: Err(no_bank), questions }));
            }
        };
        or_stop!(self.checklist.keep("paper", compare(&doc, &paper, self.work)?));
        let detail =
            format!("all {k} questions are what the bank gives for the nonce {}", doc.nonce);
        self.checklist.pass("paper", detail);
        let freshness = self
            .checklist
            .keep("generator", drawn(self.work.drawing.pay_for(|| paper.freshness()))?);
        Ok(Ok(KnownPaper { k, digest, freshness, questions: QuestionSource::Drawn(paper) }))
    }

    fn read_paper(&self, paper: Option<&Paper>) -> OrFinding<EvidenceFile> {
        let read = self.folder.read(layout::PAPER, UNEXPLAINED_BYTES);
        match (read, paper) {
            (Err(Unread::TooLarge), Some(paper)) => {
                match drawn(paper.to_json())?.map(|it| it.len()) {
                    // With room for what an editor adds, which then gets its own message.
                    Ok(size) => self.read(layout::PAPER, (size + 8).min(limits::PAPER_BYTES)),
                    Err(finding) => Ok(Err(finding)),
                }
            }
            (Err(Unread::TooLarge), None) => Ok(Err(Lack::PaperTooLarge.into())),
            (read, _) => EvidenceFile::from_read(layout::PAPER, UNEXPLAINED_BYTES, read),
        }
    }
}

fn check_heading(doc: &PaperDoc, opening: &RequestEvidence) -> Result<(), Finding> {
    let a = opening.a.as_ref().map_or(doc.nonce, |a| a.nonce);
    require(a == doc.nonce, || Contradiction::OtherNonce { paper: doc.nonce, a })?;
    let (paper, request) = (doc.bank_digest, opening.bank_digest.unwrap_or(doc.bank_digest));
    require(paper == request, || Contradiction::OtherBank { paper, request })?;
    let k = opening.k.unwrap_or(doc.k.clamp(*limits::QUESTIONS.start(), *limits::QUESTIONS.end()));
    require(doc.k == k, || Contradiction::OtherK { paper: doc.k, expected: k })?;
    let is_numbered = doc.questions.iter().map(|question| question.id).eq(1..=k);
    require(is_numbered, || Contradiction::PaperNumbering { k })
}

/// Stops at the first difference, so that a false paper costs little to refuse.
fn compare(doc: &PaperDoc, paper: &Paper, work: &Work) -> OrFinding<()> {
    let compare_one = |stated: &PaperQuestion| {
        Ok(drawn(work.drawing.pay_for(|| paper.question(stated.id)))?.and_then(|question| {
            let is_same = question.family == stated.family && question.prompt == stated.prompt;
            require(is_same, || Contradiction::OtherQuestion { id: stated.id })
        }))
    };
    let results = doc.questions.par_iter().with_min_len(QUESTIONS_PER_TASK).map(compare_one);
    results.find_first(|result| !matches!(result, Ok(Ok(())))).unwrap_or(Ok(Ok(())))
}

fn drawn<T>(result: Result<T, DrawError>) -> OrFinding<T> {
    match result {
        Err(error) if error.is_host() => Err(VerifyError(error.to_string())),
        result => Ok(result.map_err(|error| Contradiction::NoPaper(error).into())),
    }
}
