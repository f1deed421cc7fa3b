//! One raw file, held against the paper, the panel and the sheet.

use std::collections::HashMap;
use std::sync::Arc;

use exam_bank::{Paper, level_of};
use exam_format::text::excerpt;
use exam_format::{
    Answer, Digest, Model, Outcome, Question, Raw, Reply, Sheet, Usage, layout, limits,
};
use exam_rules::{Mark, MarkError, Marker, Rules};

use crate::file::EvidenceFile;
use crate::finding::require;
use crate::origin;
use crate::paper::{KnownPaper, KnownQuestion};
use crate::texts::{KeptTexts, TextKeeper};
use crate::work::Work;
use crate::{Contradiction, Detail, Finding, Folder, Marked, PAGE_QUESTIONS, Texts, VerifyError};

/// A page's budget for all its replies, so that neither it nor memory grows with their size.
const SHOWN_BYTES: usize = 8 << 20;
const SHOWN_BYTES_EACH: (usize, usize) = (240, 32 << 10);
const QUOTED_BYTES: usize = 80;

pub(crate) struct Examiner<'a> {
    pub folder: &'a dyn Folder,
    pub marker: &'a Marker,
    pub work: &'a Work,
    pub k: u32,
    pub paper: Option<&'a KnownPaper>,
    pub paper_digest: Option<Digest>,
    pub sheet: Option<&'a Sheet>,
    /// By label, the models whose replies these may be. Absent if the marking rules are unknown.
    pub models: Option<(HashMap<&'a str, &'a Model>, &'a Rules)>,
    pub is_proctored: bool,
    pub detail: Detail,
    /// By its id in the bank, what results call each family.
    pub families: HashMap<&'a str, Arc<str>>,
    /// The last failure that a page can list.
    pub last_listed: u32,
    pub texts: TextKeeper,
}

/// What is kept of a question once its reply is dropped.
#[derive(Default)]
pub(crate) struct ReplyCheck {
    pub prompt_digest: Option<Digest>,
    /// How many aspects passed, of the file, the request and the mark in that order.
    pub passed: usize,
    /// What is wrong with the next aspect.
    pub problem: Option<Finding>,
    pub graded: Option<Graded>,
    /// For the proctor's closing.
    pub leaf: Option<Result<Digest, Finding>>,
    /// It is marked as refused or cut off, and the provider's own words are not stored.
    pub lacks_body: bool,
}

pub(crate) struct Graded {
    pub outcome: Outcome,
    pub near_limit: bool,
    pub usage: Usage,
    pub latency_ms: u32,
    pub reported_version: Option<String>,
    pub marked: Option<Marked>,
}

#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub(crate) enum ReplyStop {
    Host(#[from] VerifyError),
    Found(#[from] Finding),
}

impl ReplyStop {
    pub fn of(id: u32, error: MarkError) -> Self {
        match error {
            MarkError::NotInRules(what) => {
                Self::Found(Contradiction::NotInRules { id, what }.into())
            }
            MarkError::Sandbox(_) => VerifyError(error.to_string()).into(),
        }
    }
}

impl Examiner<'_> {
    pub fn examine(&self, id: u32) -> Result<ReplyCheck, VerifyError> {
        let mut examined = ReplyCheck::default();
        match self.work.drawing.pay_for(|| self.go_through(id, &mut examined)) {
            Ok(()) => {}
            Err(ReplyStop::Found(finding)) => examined.problem = Some(finding),
            Err(ReplyStop::Host(error)) => return Err(error),
        }
        Ok(examined)
    }

    fn go_through(&self, id: u32, examined: &mut ReplyCheck) -> Result<(), ReplyStop> {
        let answer = self.sheet.map(|sheet| &sheet.answers[id as usize - 1]);
        // Without the paper's file, only a question whose reply can be checked is worth drawing.
        let raw = self.read(id, answer);
        let can_check = raw.is_ok() && self.models.is_some();
        let paper = self.paper.filter(|paper| can_check || paper.digest.is_ok());
        let known = paper.map(|paper| paper.question(id)).transpose()?.transpose()?;
        let asked = known.as_ref().map(KnownQuestion::parts);
        examined.prompt_digest = asked.map(|(prompt, _)| Digest::of(prompt));
        let raw = raw?;
        examined.leaf = self.is_proctored.then(|| origin::leaf_of(&raw));
        examined.lacks_body = matches!(raw.reply, Reply::Declined { .. } | Reply::TooLong);
        examined.passed += 1;

        let (Some((models, rules)), Some((prompt, question))) = (&self.models, asked) else {
            return Ok(());
        };
        let stranger = || Contradiction::ReplyOfStranger { id, label: raw.label.clone() }.into();
        let model = *models.get(raw.label.as_str()).ok_or_else::<Finding, _>(stranger)?;
        let is_plain = raw.request == rules.request_body(model, prompt);
        require(is_plain, || Contradiction::OtherRequestBody { id })?;
        examined.passed += 1;

        let drawn = paper.and_then(KnownPaper::drawn);
        let (Some(paper), Some(question), Some(answer)) = (drawn, question, answer) else {
            return Ok(());
        };
        let mark = || self.marker.mark(rules, question, model, &raw.reply);
        let mark = self.work.marking.pay_for(mark).map_err(|error| ReplyStop::of(id, error))?;
        self.compare(&mark, answer)?;
        examined.passed += 1;
        examined.graded = Some(self.keep(paper, question, mark, answer, raw.latency_ms));
        Ok(())
    }

    fn read(&self, id: u32, answer: Option<&Answer>) -> Result<Raw, ReplyStop> {
        let file = EvidenceFile::read(self.folder, &layout::raw(id), limits::RAW_BYTES)??;
        if let Some(answer) = answer {
            file.must_be(answer.raw_digest, "the sheet")?;
        }
        let raw = file.parse::<Raw>()?;
        require(raw.id == id, || Contradiction::ReplyToOtherQuestion { id, found: raw.id })?;
        let is_to_paper = self.paper_digest.is_none_or(|digest| digest == raw.paper_digest);
        require(is_to_paper, || Contradiction::ReplyToOtherPaper { id, found: raw.paper_digest })?;
        let is_by_model = self.sheet.is_none_or(|sheet| sheet.model.label == raw.label);
        require(is_by_model, || Contradiction::ReplyOfOtherModel { id, label: raw.label.clone() })?;
        Ok(raw)
    }

    fn compare(&self, mark: &Mark, answer: &Answer) -> Result<(), Finding> {
        let (id, sheet, reply) = (answer.id, answer.outcome, mark.outcome);
        require(Answer::abridge(&mark.answer, self.k) == answer.answer, || {
            let [sheet, reply] = [&answer.answer, &mark.answer].map(|it| excerpt(it, QUOTED_BYTES));
            Contradiction::OtherAnswer { id, sheet, reply }
        })?;
        let stands = mark.near_limit && matches!(sheet, Outcome::Correct | Outcome::Wrong);
        require(stands || sheet == reply, || Contradiction::OtherOutcome { id, sheet, reply })
    }

    fn keep(
        &self,
        paper: &Paper,
        question: &Question,
        mark: Mark,
        answer: &Answer,
        latency_ms: u32,
    ) -> Graded {
        let is_listed = question.id as usize <= PAGE_QUESTIONS
            || (answer.outcome != Outcome::Correct && question.id <= self.last_listed);
        let least = if is_listed { Detail::Texts } else { Detail::Transcripts };
        let texts = (self.detail >= least).then(|| {
            let (prompt, expected) = (question.prompt.clone(), question.key.expected());
            let most =
                (SHOWN_BYTES / self.k as usize).clamp(SHOWN_BYTES_EACH.0, SHOWN_BYTES_EACH.1);
            let most = if self.detail == Detail::Transcripts { usize::MAX } else { most };
            let note = mark.note.map(|note| excerpt(&note, most));
            self.texts.keep(Texts { prompt, expected, reply: two_ends(mark.text, most), note })
        });
        let entry = paper.entry(question.id);
        // A unit takes the whole paper to find, and without the paper's file nothing is accepted.
        let has_file = self.paper.is_some_and(|it| it.digest.is_ok());
        let marked = (has_file && self.detail >= Detail::Questions).then(|| Marked {
            id: question.id,
            unit: paper.unit(question.id),
            family: self.families[entry.id.as_str()].clone(),
            level: level_of(entry),
            row_id: question.tags.id.as_deref().map(Box::from),
            group: question.tags.group.as_deref().map(Box::from),
            outcome: answer.outcome,
            // It is moved here from the sheet once the folder is accepted.
            answer: String::new(),
            usage: mark.usage,
            latency_ms,
            texts: texts.unwrap_or(KeptTexts::None),
        });
        let Mark { near_limit, usage, reported_version, .. } = mark;
        Graded { outcome: answer.outcome, near_limit, usage, latency_ms, reported_version, marked }
    }
}

/// The answer is at the end of a reply, so most is kept of that.
pub(crate) fn two_ends(text: String, most: usize) -> String {
    if text.len() <= most {
        return text;
    }
    let head = text.floor_char_boundary(most / 3);
    let tail = text.ceil_char_boundary(text.len() - most * 2 / 3);
    format!("{}\n[… {} bytes left out …]\n{}", &text[..head], tail - head, &text[tail..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_reply_keeps_its_two_ends() {
        assert_eq!(two_ends("abcdef".into(), 6), "abcdef");
        assert_eq!(two_ends("aébcdeéfgh".into(), 6), "a\n[… 8 bytes left out …]\nfgh");
    }
}
