//! Step 2: the paper, drawn again from the bank and A's nonce.

use std::sync::Arc;

use exam_bank::{DrawError, Paper};
use exam_format::{Digest, Freshness, PaperDoc, PaperQuestion, Question, layout, limits};
use exam_proof::ProofFinding;
use rayon::prelude::*;

use crate::checklist::CheckStep;
use crate::file::{EvidenceFile, OrFinding, require};
use crate::request::RequestEvidence;
use crate::verifier::Inquiry;
use crate::{Unread, VerifyError};

/// A larger paper is read only up to the size that its bank gives, so that a stranger's file cannot
/// take the format's whole limit in memory.
const UNEXPLAINED_BYTES: usize = 16 << 20;
/// Fewer questions than this are not worth waking another core.
pub(crate) const QUESTIONS_PER_TASK: usize = 8;

pub(crate) struct KnownPaper {
    pub k: u32,
    /// Absent with the file.
    pub digest: Option<Digest>,
    pub freshness: Option<(Freshness, Option<String>)>,
    questions: QuestionSource,
}

enum QuestionSource {
    Drawn(Arc<Paper>),
    /// Without its bank, a paper gives prompts and no answers.
    Stated(Vec<PaperQuestion<'static>>),
}

impl KnownPaper {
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
    ) -> Result<Option<KnownPaper>, VerifyError> {
        if self.checklist.is_rejected() {
            return Ok(None);
        }
        let papers = &self.verifier.papers;
        let draw = |nonce| opening.bank.as_ref().map(|bank| papers.get(bank, nonce));
        let mut paper = opening.a.as_ref().and_then(|a| draw(a.nonce));

        let stated = self.read_paper(paper.as_deref())?.and_then(|file| {
            let doc = file.parse()?;
            check_heading(&doc, opening)?;
            Ok((doc, file.digest))
        });
        let Some((doc, digest)) = self.checklist.keep(CheckStep::Paper, "paper", stated) else {
            let known = |(paper, k)| KnownPaper {
                k,
                digest: None,
                freshness: None,
                questions: QuestionSource::Drawn(paper),
            };
            return Ok(paper.zip(opening.k).map(known));
        };

        // Without A, the paper must still be what its own nonce gives.
        paper = paper.or_else(|| draw(doc.nonce));
        let (k, digest) = (doc.k, Some(digest));
        let Some(paper) = paper else {
            let questions = QuestionSource::Stated(doc.questions);
            return Ok(Some(KnownPaper { k, digest, freshness: None, questions }));
        };
        let same = compare(&doc, &paper)?;
        if self.checklist.keep(CheckStep::Paper, "paper", same).is_none() {
            return Ok(None);
        }
        let detail =
            format!("all {k} questions are what the bank gives for the nonce {}", doc.nonce);
        self.checklist.pass(CheckStep::Paper, "paper", detail);
        let freshness =
            self.checklist.keep(CheckStep::Paper, "generator", drawn(paper.freshness())?);
        Ok(Some(KnownPaper { k, digest, freshness, questions: QuestionSource::Drawn(paper) }))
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
            (Err(Unread::TooLarge), None) => Ok(Err(ProofFinding::Unknown(format!(
                "{} is too large to read without its bank and nonce",
                layout::PAPER
            )))),
            (read, _) => EvidenceFile::from_read(layout::PAPER, UNEXPLAINED_BYTES, read),
        }
    }
}

fn check_heading(doc: &PaperDoc, opening: &RequestEvidence) -> Result<(), ProofFinding> {
    let path = layout::PAPER;
    require(opening.a.as_ref().is_none_or(|a| a.nonce == doc.nonce), || {
        format!("{path} is drawn from the nonce {}, which is not A's", doc.nonce)
    })?;
    require(opening.bank_digest.is_none_or(|digest| digest == doc.bank_digest), || {
        format!("{path} is drawn from the bank {}, which is not the request's", doc.bank_digest)
    })?;
    let k = opening.k.unwrap_or(doc.k.clamp(*limits::QUESTIONS.start(), *limits::QUESTIONS.end()));
    require(doc.k == k, || format!("{path} gives k = {} in place of {k}", doc.k))?;
    require(doc.questions.iter().map(|question| question.id).eq(1..=k), || {
        format!("{path} does not hold the questions 1 to {k}, each once and in order")
    })
}

/// Stops at the first difference, so that a false paper costs little to refuse.
fn compare(doc: &PaperDoc, paper: &Paper) -> OrFinding<()> {
    let compare_one = |stated: &PaperQuestion| {
        Ok(drawn(paper.question(stated.id))?.and_then(|question| {
            require(question.family == stated.family && question.prompt == stated.prompt, || {
                let (path, id) = (layout::PAPER, stated.id);
                format!("question {id} of {path} is not what the bank gives for this nonce")
            })
        }))
    };
    let results = doc.questions.par_iter().with_min_len(QUESTIONS_PER_TASK).map(compare_one);
    results.find_first(|result| !matches!(result, Ok(Ok(())))).unwrap_or(Ok(Ok(())))
}

fn drawn<T>(result: Result<T, DrawError>) -> OrFinding<T> {
    match result {
        Err(error) if error.is_host() => Err(VerifyError(error.to_string())),
        result => Ok(result
            .map_err(|error| ProofFinding::Wrong(format!("the bank gives no paper: {error}")))),
    }
}
