//! A paper that is too long to hold. The draw fixes its every byte, so its digest decides.

use std::hash::{BuildHasher, RandomState};
use std::io::{self, BufReader};

use exam_bank::{Paper, Survey};
use exam_format::{Digest, Document, Hashing, PaperDoc, PaperQuestion, ParseError, layout, limits};
use serde::Deserialize;

use crate::file::{OrFinding, scan};
use crate::work::Work;
use crate::{Contradiction, Finding, Folder, Lack, VerifyError};

/// About how many questions are tried before a whole paper is drawn.
const SAMPLE: u32 = 32;

/// A few bytes can ask for 100,000 hard questions, so the file must first show that it holds them.
/// Nobody can know the sample beforehand. It decides no verdict, only whether to work for one.
pub(crate) fn is_worth_drawing(
    folder: &dyn Folder,
    paper: &Paper,
    work: &Work,
) -> Result<bool, VerifyError> {
    if paper.k() <= work.unproven_questions || paper.surveyed().is_some() {
        return Ok(true);
    }
    let (random, stride) = (RandomState::new(), u64::from(paper.k() / SAMPLE));
    let sample = Vec::from_iter((1..=paper.k()).filter(|id| random.hash_one(id) % stride == 0));
    let found = scan(folder, layout::PAPER, limits::PAPER_BYTES, |file| {
        let (mut unseen, mut same) = (sample.clone(), 0);
        PaperDoc::cut(BufReader::new(file), |piece| {
            if let Some(stated) = PaperQuestion::in_piece(piece)
                && let Ok(at) = unseen.binary_search(&stated.id)
            {
                let drawn = work.drawing.pay_for(|| paper.question(unseen.remove(at)));
                same += usize::from(drawn.is_ok_and(|it| it.prompt == stated.prompt));
            }
        })?;
        Ok(same)
    })?;
    Ok(found.is_ok_and(|same| 2 * same >= sample.len()))
}

/// With room for what an editor adds, which is then a difference like any other.
fn limit(drawn: &Survey) -> usize {
    (drawn.bytes as usize + 8).min(limits::PAPER_BYTES)
}

pub(crate) fn digest(folder: &dyn Folder, drawn: &Survey) -> OrFinding<Digest> {
    scan(folder, layout::PAPER, limit(drawn), |file| {
        let mut file = BufReader::with_capacity(64 << 10, Hashing::new(file));
        io::copy(&mut file, &mut io::sink()).map(|_| file.get_ref().digest())
    })
}

/// Why a file with the digest `found` is not the drawn paper.
pub(crate) fn blame(
    folder: &dyn Folder,
    drawn: &Survey,
    found: Digest,
) -> Result<Finding, VerifyError> {
    let path = layout::PAPER.to_owned();
    if let Ok(Some(found)) = other_version(folder, drawn)? {
        let cause = ParseError::UnknownVersion { found, expected: PaperDoc::VERSION };
        return Ok(Lack::UnknownVersion { path, cause }.into());
    }
    let (named_by, named) = ("the draw", drawn.digest);
    Ok(Finding::from(match other_question(folder, drawn)? {
        Ok(Some(id)) => Contradiction::OtherQuestion { id },
        _ => Contradiction::OtherFile { path, named_by, named, found, damage: None },
    }))
}

fn other_version(folder: &dyn Folder, drawn: &Survey) -> OrFinding<Option<String>> {
    #[derive(Deserialize)]
    struct Versioned {
        version: String,
    }
    scan(folder, layout::PAPER, limit(drawn), |file| {
        match serde_json::from_reader(BufReader::new(file)) {
            Ok(Versioned { version }) => Ok(Some(version).filter(|it| !PaperDoc::has_version(it))),
            Err(error) if error.is_io() => Err(error.into()),
            Err(_) => Ok(None),
        }
    })
}

fn other_question(folder: &dyn Folder, drawn: &Survey) -> OrFinding<Option<u32>> {
    scan(folder, layout::PAPER, limit(drawn), |file| {
        let (mut prompts, mut first) = ((1..).zip(&drawn.prompts), None);
        PaperDoc::cut(BufReader::new(file), |piece| {
            if first.is_none()
                && let Some(stated) = PaperQuestion::in_piece(piece)
                && let Some((id, prompt)) = prompts.next()
            {
                first = (Digest::of(&*stated.prompt) != *prompt).then_some(id);
            }
        })?;
        Ok(first)
    })
}
