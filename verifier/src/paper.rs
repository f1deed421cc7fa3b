//! Step 2: the paper, drawn again from the bank and A's nonce.

use std::borrow::Cow;
use std::sync::Arc;

use exam_bank::{DrawError, Paper, Papers};
use exam_format::{Digest, Freshness, PaperDoc, PaperQuestion, Question, layout, limits};
use rayon::prelude::*;

use crate::checklist::{OrListed, Passed, or_stop, passed};
use crate::file::{EvidenceFile, LONG_BYTES, OrFinding};
use crate::finding::require;
use crate::inquiry::Inquiry;
use crate::request::RequestEvidence;
use crate::work::{Work, past_the_bound};
use crate::{Contradiction, Finding, Lack, Unread, VerifyError, long_paper};

/// A larger paper is never parsed, so that a stranger's file cannot take the format's whole limit in
/// memory. It can only be compared with what its bank gives.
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

#[expect(clippy::large_enum_variant, reason = "nearly every one is drawn")]
pub(crate) enum KnownQuestion<'a> {
    Drawn(Cow<'a, Question>),
    Stated(&'a str),
}

impl KnownQuestion<'_> {
    /// The prompt, and the whole question if it can be drawn.
    pub fn parts(&self) -> (&str, Option<&Question>) {
        match self {
            Self::Drawn(question) => (&question.prompt, Some(question)),
            Self::Stated(prompt) => (prompt, None),
        }
    }
}

/// `paper.json`, as far as it had to be read.
enum PaperFile {
    /// It has the digest of the drawn paper.
    AsDrawn(Digest),
    Parsed(PaperDoc<'static>, Digest),
}

impl KnownPaper {
    /// Without it nothing is marked.
    pub fn drawn(&self) -> Option<&Paper> {
        if let QuestionSource::Drawn(paper) = &self.questions { Some(paper) } else { None }
    }

    /// `id` is within 1..=k.
    pub fn question(&self, id: u32) -> OrFinding<KnownQuestion<'_>> {
        Ok(match &self.questions {
            QuestionSource::Drawn(paper) => drawn(paper.question(id))?.map(KnownQuestion::Drawn),
            QuestionSource::Stated(questions) => {
                Ok(KnownQuestion::Stated(&questions[id as usize - 1].prompt))
            }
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

        let stated = self.read_paper(paper.as_deref().ok(), opening)?;
        let (doc, digest) = match self.checklist.keep("paper", stated) {
            Ok(PaperFile::Parsed(doc, digest)) => (doc, digest),
            Ok(PaperFile::AsDrawn(digest)) => return self.pass_paper(or_stop!(paper), digest),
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

        // Without A, the paper must still be what its own nonce gives.
        let paper = match paper.or_else(|_| draw(doc.nonce)) {
            Ok(paper) => paper,
            Err(no_bank) => {
                let (k, digest) = (doc.k, Ok(digest));
                let questions = QuestionSource::Stated(doc.questions);
                return Ok(Ok(KnownPaper { k, digest, freshness: Err(no_bank), questions }));
            }
        };
        or_stop!(self.checklist.keep("paper", compare(&doc, &paper, self.work)?));
        self.pass_paper(paper, digest)
    }

    fn pass_paper(&mut self, paper: Arc<Paper>, digest: Digest) -> OrListed<KnownPaper> {
        let (k, nonce, digest) = (paper.k(), paper.nonce(), Ok(digest));
        let detail = format!("all {k} questions are what the bank gives for the nonce {nonce}");
        self.checklist.pass("paper", detail);
        let freshness = self
            .checklist
            .keep("generator", drawn(self.work.drawing.pay_for(|| paper.freshness()))?);
        Ok(Ok(KnownPaper { k, digest, freshness, questions: QuestionSource::Drawn(paper) }))
    }

    fn read_paper(&self, paper: Option<&Paper>, opening: &RequestEvidence) -> OrFinding<PaperFile> {
        let mut read = self.folder.read(layout::PAPER, LONG_BYTES);
        let is_long = read == Err(Unread::TooLarge);
        if let Some(paper) = paper.filter(|_| is_long)
            && !long_paper::is_worth_drawing(self.folder, paper, self.work)?
        {
            read = self.folder.read(layout::PAPER, UNEXPLAINED_BYTES);
            if read == Err(Unread::TooLarge) {
                return Err(past_the_bound("drawing a paper that its file does not resemble"));
            }
        } else if is_long {
            let survey = paper
                .map(|paper| drawn(self.work.drawing.pay_for(|| paper.survey())))
                .transpose()?;
            let found = match survey.unwrap_or(Err(Lack::PaperTooLarge.into())) {
                Ok(survey) => long_paper::digest(self.folder, survey)?.map(|it| (survey, it)),
                Err(finding) => Err(finding),
            };
            if let Ok((survey, digest)) = found
                && survey.digest == digest
            {
                return Ok(Ok(PaperFile::AsDrawn(digest)));
            }
            read = self.folder.read(layout::PAPER, UNEXPLAINED_BYTES);
            if read == Err(Unread::TooLarge) {
                return Ok(Err(match found {
                    Ok((survey, digest)) => long_paper::blame(self.folder, survey, digest)?,
                    Err(finding) => finding,
                }));
            }
        }
        Ok(EvidenceFile::from_read(layout::PAPER, UNEXPLAINED_BYTES, read)?.and_then(|file| {
            // Another folder of the panel has had it drawn.
            if paper.and_then(Paper::surveyed).is_some_and(|drawn| drawn.digest == file.digest) {
                return Ok(PaperFile::AsDrawn(file.digest));
            }
            let doc = file.parse()?;
            check_heading(&doc, opening)?;
            Ok(PaperFile::Parsed(doc, file.digest))
        }))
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
    if doc.salt != paper.bank().paper_salt() {
        return Ok(Err(exam_private::Flaw::OtherPaperSalt.into()));
    }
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
