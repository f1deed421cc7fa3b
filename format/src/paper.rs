use std::borrow::Cow;
use std::io::{self, BufRead};

use serde::{Deserialize, Serialize};

use crate::json::document;
use crate::{Digest, Document};

/// `paper/paper.json`. Members are declared in canonical order: see `json::presorted`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct PaperDoc<'a> {
    #[serde(rename = "bankDigestB64")]
    pub bank_digest: Digest,
    pub k: u32,
    #[serde(rename = "nonceB64")]
    pub nonce: Digest,
    pub questions: Vec<PaperQuestion<'a>>,
    /// Only for a private set, whose opened raw files give this file's digest away.
    #[serde(rename = "saltB64", skip_serializing_if = "Option::is_none")]
    pub salt: Option<Digest>,
    pub version: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct PaperQuestion<'a> {
    pub family: Cow<'a, str>,
    pub id: u32,
    pub prompt: Cow<'a, str>,
}

document!(PaperDoc<'_>, presorted,
    "exam-paper/3" => PaperDoc { salt: Some(_), .. },
    "exam-paper/2" => PaperDoc { bank_digest: _, k: _, nonce: _, questions, salt: None, version: _ }
    if questions.iter().all(|PaperQuestion { family: _, id: _, prompt: _ }| true)
);

/// A long paper is written and read a question at a time.
impl PaperDoc<'_> {
    /// The bytes before the questions, and those after them.
    pub fn frame(bank_digest: Digest, k: u32, nonce: Digest, salt: Option<Digest>) -> [Vec<u8>; 2] {
        let (questions, version) =
            (Vec::new(), salt.map_or(Self::EARLIER[0], |_| Self::VERSION).into());
        let mut head = PaperDoc { bank_digest, k, nonce, questions, salt, version }.to_bytes();
        let end = head.iter().position(|&byte| byte == b']').expect("the questions are a list");
        let tail = head.split_off(end);
        [head, tail]
    }

    /// Cuts a canonical file before each question. So piece 0 is the head, and piece `id` starts with
    /// that question.
    pub fn cut(mut file: impl BufRead, mut each_piece: impl FnMut(&[u8])) -> io::Result<()> {
        // No text holds this, since its quotes would be escaped.
        const START: &[u8] = br#"{"family":"#;
        // No question is this long, so a stranger's file is never held whole.
        const LONGEST: usize = 8 * crate::limits::PROMPT_BYTES;
        let mut piece = Vec::new();
        while io::Read::take(&mut file, LONGEST as u64).read_until(b':', &mut piece)? > 0 {
            if let Some(whole) = piece.strip_suffix(START) {
                each_piece(whole);
                piece.drain(..piece.len() - START.len());
            } else if piece.len() >= LONGEST {
                each_piece(&piece);
                piece.clear();
            }
        }
        each_piece(&piece);
        Ok(())
    }
}

impl PaperQuestion<'_> {
    /// From a piece that [`PaperDoc::cut`] gave.
    pub fn in_piece(piece: &[u8]) -> Option<Self> {
        Self::deserialize(&mut serde_json::Deserializer::from_slice(piece)).ok()
    }
}
