//! A sitting's `paper.json`, from which each prompt is read when it is asked.

use std::io::{self, BufReader};
use std::sync::Arc;

use exam_format::{Digest, Hashing, PaperDoc, PaperQuestion};
use exam_messages::QuestionId;
use exam_transport::Blob;
use quick_cache::sync::Cache;

/// A panel's models ask much the same questions at one time, and share their prompts.
const RECENT_PROMPTS: usize = 512;

pub struct StoredPaper {
    pub digest: Digest,
    file: Blob,
    /// Where each question starts, and where the file ends.
    starts: Vec<u64>,
    recent: Cache<QuestionId, Arc<str>>,
}

impl StoredPaper {
    /// Blocks while it goes through the file.
    pub fn index(file: Blob) -> io::Result<Self> {
        let (mut starts, mut end) = (Vec::new(), 0);
        let mut reader = BufReader::new(Hashing::new(file.reader()));
        PaperDoc::cut(&mut reader, |piece| {
            end += piece.len() as u64;
            starts.push(end);
        })?;
        let digest = reader.into_inner().digest();
        Ok(Self { digest, file, starts, recent: Cache::new(RECENT_PROMPTS) })
    }

    pub fn prompt(&self, question: QuestionId) -> io::Result<Arc<str>> {
        self.recent.get_or_insert_with(&question, || {
            let absent = || io::Error::other("it is not there");
            let place = (question.0 as usize).checked_sub(1).ok_or_else(absent)?;
            let Some(&[start, end]) = self.starts.get(place..place + 2) else {
                return Err(absent());
            };
            let found = PaperQuestion::in_piece(&self.file.slice(start..end)?);
            found.filter(|it| it.id == question.0).map(|it| it.prompt.into()).ok_or_else(absent)
        })
    }
}
