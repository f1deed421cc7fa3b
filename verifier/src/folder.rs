//! The files of one `.exam` folder, wherever they lie.

use std::collections::BTreeMap;
use std::io::{self, Read};

use exam_format::{layout, limits};

use crate::original::{DOCUMENT_BYTES, FUSED_PAPER, FUSED_PROOF};

pub trait Folder: Sync {
    /// The bytes at a path of [`layout`]. A file longer than `limit` must not be held in memory.
    fn read(&self, path: &str, limit: usize) -> Result<Vec<u8>, Unread>;

    /// As `read`, for the paper and the sheet, which may be too long to hold.
    fn scan(&self, path: &str, limit: usize, scanner: Scanner) -> Result<(), Unread> {
        Ok(scanner(&mut &self.read(path, limit)?[..])?)
    }

    /// Whether it is cheap to learn that a file is absent. On a web server each takes a request.
    fn is_listed(&self) -> bool {
        true
    }
}

/// Goes through a file once.
pub type Scanner<'a> = &'a mut dyn FnMut(&mut dyn Read) -> io::Result<()>;

impl From<io::Error> for Unread {
    fn from(error: io::Error) -> Self {
        Self::Failed(error.to_string())
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Unread {
    Absent,
    TooLarge,
    /// A link, a pipe, a device or a directory, at the path or on the way to it.
    NotPlain,
    /// The disk or the store failed, which says nothing about the folder.
    Failed(String),
}

/// The machine or the store could not do its job, so there is no verdict.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct VerifyError(pub String);

/// The most bytes that the verifier ever reads at this path. `None` for a stray file.
pub fn limit_of(path: &str) -> Option<usize> {
    use layout::*;
    match path {
        REQUEST => Some(limits::REQUEST_BYTES),
        BANK => Some(limits::BANK_BYTES),
        GENERATOR => Some(limits::GENERATOR_BYTES),
        PAPER => Some(limits::PAPER_BYTES),
        SHEET | WHOLE_SHEET => Some(limits::sheet_bytes(*limits::QUESTIONS.end())),
        PROOF_A | PROOF_B | RUN | CEILING | LOG_PROOFS | PRICE | FUSED_PROOF => {
            Some(limits::SMALL_FILE_BYTES)
        }
        FUSED_PAPER => Some(DOCUMENT_BYTES),
        CLOSING => Some(limits::SMALL_FILE_BYTES),
        PROOF_N => Some(limits::SMALL_FILE_BYTES),
        SAMPLE => Some(limits::REQUEST_BYTES),
        SALTS | TALLY | LEAVES | SCORE_PROOF | CLAIMED_PROOF | OPENED_MARKS => {
            Some(limits::PRIVATE_BYTES)
        }
        _ if id_within(OPENED_DIR, path).is_some() => Some(limits::GENERATOR_BYTES),
        // Only its presence is noted.
        GRADE => Some(0),
        _ => raw_id_of(path).map(|_| limits::RAW_BYTES),
    }
}

/// The question whose raw file lies at this path.
pub fn raw_id_of(path: &str) -> Option<u32> {
    id_within(layout::RAW_DIR, path)
}

fn id_within(directory: &str, path: &str) -> Option<u32> {
    let id = layout::raw_id(path.strip_prefix(directory)?.strip_prefix('/')?)?;
    limits::QUESTIONS.contains(&id).then_some(id)
}

/// A folder in memory.
impl Folder for BTreeMap<String, Vec<u8>> {
    fn read(&self, path: &str, limit: usize) -> Result<Vec<u8>, Unread> {
        match self.get(path) {
            None => Err(Unread::Absent),
            Some(bytes) if bytes.len() > limit => Err(Unread::TooLarge),
            Some(bytes) => Ok(bytes.clone()),
        }
    }
}
