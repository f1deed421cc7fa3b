//! Marks replies from anywhere, with no sitting.

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use exam_bank::draw::v1::Slot;
use exam_bank::set::{Earlier, ReplyRow};
use exam_bank::{Bank, Family, Paper, family_name, level_of};
use exam_format::{Digest, Document, Key, Outcome, PaperDoc, Question, layout};
use exam_rules::{Marker, Rules};
use rayon::prelude::*;
use serde::Serialize;

use crate::matching::Questions;

#[derive(Debug, Serialize)]
pub struct MarkedReply {
    pub place: String,
    pub label: Option<String>,
    pub id: Option<String>,
    /// Its number on the paper, if there is one.
    pub question: Option<u32>,
    pub family: Option<String>,
    pub level: Option<u8>,
    pub outcome: Outcome,
    /// The outcome that the export gave it.
    pub was: Option<Outcome>,
    pub answer: String,
    pub expected: String,
    pub note: Option<String>,
}

/// Marks each reply against its question among `questions`, or else against the key in its own row.
/// One row that cannot be marked is an error, since a score over the rest would mislead.
pub fn mark_replies(
    rows: &[ReplyRow],
    questions: Option<&Questions>,
    rules: &Rules,
) -> Result<Vec<MarkedReply>, String> {
    let (marker, papers) =
        (Marker::new(), Papers::of(if questions.is_some() { &[] } else { rows }));
    let found = questions.map(|questions| questions.find(rows)).transpose()?;
    let mark = |(at, row): (usize, &ReplyRow)| {
        let (question, paper) = match &found {
            Some(found) => (Cow::Borrowed(&*found[at]), questions.and_then(Questions::paper)),
            None => papers.own_question(row)?,
        };
        let was = row.earlier.as_ref().map(|earlier| earlier.outcome);
        let (mut outcome, mut answer, mut note) = (was, String::new(), None);
        // These say how a call ended, which its text does not show.
        let is_kept = matches!(was, Some(Outcome::Truncated | Outcome::Error))
            || (was == Some(Outcome::Refused) && row.reply.is_empty());
        if !is_kept {
            let mark =
                marker.mark_text(rules, &question, &row.reply).map_err(|it| it.to_string())?;
            let stays_refused = was == Some(Outcome::Refused) && mark.outcome != Outcome::Correct;
            outcome = if stays_refused { was } else { Some(mark.outcome) };
            (answer, note) = (mark.answer, mark.note);
        }
        let entry = paper.map(|paper| paper.entry(question.id));
        Ok(MarkedReply {
            place: row.place.clone(),
            label: row.label.clone(),
            id: question.tags.id.clone().or(row.id.clone()),
            question: Some(question.id).filter(|&number| number > 0),
            family: entry.map(|entry| family_name(entry).into()).or(row.family.clone()),
            level: entry.and_then(level_of),
            outcome: outcome.unwrap_or(Outcome::Error),
            was,
            answer,
            expected: question.key.expected(),
            note,
        })
    };
    let blamed = |it: (usize, &ReplyRow)| {
        mark(it).map_err(|fault: String| format!("{}: {fault}", it.1.place))
    };
    // Collected first, so that the error is the first row's and not the quickest thread's.
    let marked: Vec<_> = rows.par_iter().enumerate().map(blamed).collect();
    marked.into_iter().collect()
}

/// The papers of the folders that an export names, where those are still in place.
pub(crate) struct Papers<'a>(HashMap<&'a Path, Option<Arc<Paper>>>);

impl<'a> Papers<'a> {
    pub(crate) fn of(rows: &'a [ReplyRow]) -> Self {
        let (mut by_folder, mut by_digest) = (HashMap::new(), HashMap::new());
        for Earlier { folder, .. } in rows.iter().filter_map(|row| row.earlier.as_ref()) {
            by_folder.entry(folder.as_path()).or_insert_with(|| {
                let read = |file| std::fs::read(folder.join(file)).ok();
                let json = read(layout::PAPER)?;
                let open = || {
                    let bank = Bank::open(&read(layout::BANK)?, &read(layout::GENERATOR)?).ok()?;
                    Some(Arc::new(Paper::new(Arc::new(bank), PaperDoc::parse(&json).ok()?.nonce)))
                };
                by_digest.entry(Digest::of(&json)).or_insert_with(open).clone()
            });
        }
        Self(by_folder)
    }

    /// The row's question as its folder has it, unless the row's key has been mended.
    pub(crate) fn own_question(
        &self,
        row: &ReplyRow,
    ) -> Result<(Cow<'_, Question>, Option<&Paper>), String> {
        let prompt = row.prompt.as_deref().unwrap_or_default();
        let stored = row.earlier.as_ref().and_then(|earlier| {
            let paper = self.0.get(earlier.folder.as_path())?.as_deref()?;
            let question = paper.question(earlier.number).ok()?;
            (question.prompt.trim() == prompt).then_some((question, paper, earlier))
        });
        if let Some((question, paper, earlier)) = stored {
            let shown = [question.key.expected(), question.key.display()];
            if shown.iter().any(|key| key.trim() == earlier.expected) {
                return Ok((question, Some(paper)));
            }
            let mended = Question { key: row.key.clone()?, ..question.into_owned() };
            return Ok((Cow::Owned(mended), Some(paper)));
        }
        let family = row.family.as_deref().unwrap_or_default();
        let any = Slot { family: 0, ordinal: 0, seed: [0; 32] };
        let has_check = |family: &Family| family.draw(&any.seed, &any, 1).validator.is_some();
        let is_scripted = row.earlier.as_ref().is_some_and(|earlier| earlier.is_scripted);
        if is_scripted && row.key != Ok(Key::Benign) || Family::named(family).is_some_and(has_check)
        {
            return Err(format!(
                "{family} may accept other answers than the one in the row, so its own question is needed: {}",
                match &row.earlier {
                    Some(earlier) =>
                        format!("run this where the folder {} is", earlier.folder.display()),
                    None =>
                        "give the family, --level, --count and --seed that the sample had".into(),
                }
            ));
        }
        let number = row.earlier.as_ref().map_or(0, |earlier| earlier.number);
        let mut question = Question::new(number, family.into(), prompt.into(), row.key.clone()?);
        question.examples_len = prompt.len() - crate::matching::without_examples(prompt).len();
        question.tags.id = row.id.clone();
        Ok((Cow::Owned(question), None))
    }
}
