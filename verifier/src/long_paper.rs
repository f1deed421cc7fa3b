//! A paper that is too long to hold. The draw fixes its every byte, so its digest decides.

use std::io::{self, BufReader};

use exam_bank::Survey;
use exam_format::{Digest, Document, Hashing, PaperDoc, PaperQuestion, ParseError, layout, limits};
use serde::Deserialize;

use crate::file::{OrFinding, scan};
use crate::{Contradiction, Finding, Folder, Lack, VerifyError};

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
