//! One file of evidence: reading it, and saying why it is of no use.

use exam_format::{Digest, Document, ParseError};
use exam_proof::ProofFinding;

use crate::{Folder, Unread, VerifyError};

pub(crate) struct EvidenceFile {
    pub path: String,
    pub bytes: Vec<u8>,
    pub digest: Digest,
}

/// The host's failure outside, and what the folder is found to be inside.
pub(crate) type OrFinding<T> = Result<Result<T, ProofFinding>, VerifyError>;

impl EvidenceFile {
    pub fn read(folder: &dyn Folder, path: &str, limit: usize) -> OrFinding<Self> {
        Self::from_read(path, limit, folder.read(path, limit))
    }

    pub fn from_read(path: &str, limit: usize, read: Result<Vec<u8>, Unread>) -> OrFinding<Self> {
        Ok(match read {
            Ok(bytes) => Ok(Self { path: path.to_owned(), digest: Digest::of(&bytes), bytes }),
            Err(Unread::Absent) => Err(ProofFinding::Unknown(format!("{path} is absent"))),
            Err(Unread::NotPlain) => Err(ProofFinding::Unknown(format!(
                "{path} is not a plain file within the folder; links, pipes and devices are not read"
            ))),
            Err(Unread::TooLarge) => Err(ProofFinding::Wrong(format!(
                "{path} is larger than its limit of {limit} bytes"
            ))),
            Err(Unread::Failed(cause)) => {
                return Err(VerifyError(format!("cannot read {path}: {cause}")));
            }
        })
    }

    pub fn parse<T: Document>(&self) -> Result<T, ProofFinding> {
        T::parse(&self.bytes).map_err(|error| {
            let message = format!("{} {error}", self.path);
            match error {
                ParseError::UnknownVersion { .. } => ProofFinding::Unknown(message),
                _ => ProofFinding::Wrong(
                    message + damage(&self.bytes, |bytes| T::parse(bytes).is_ok()),
                ),
            }
        })
    }

    /// `witness` is the document that gives the digest.
    pub fn must_be(&self, digest: Digest, witness: &str) -> Result<(), ProofFinding> {
        require(self.digest == digest, || {
            let damage = damage(&self.bytes, |bytes| Digest::of(bytes) == digest);
            format!("{} is not the file that {witness} names{damage}", self.path)
        })
    }
}

/// The innocent cause of a changed file, if undoing that cause gives bytes that are right. It is
/// worded to follow a sentence, and is empty if there is none.
pub fn damage(file: &[u8], is_right: impl Fn(&[u8]) -> bool) -> &'static str {
    let unmarked = file.strip_prefix("\u{feff}".as_bytes());
    let bytes = unmarked.unwrap_or(file);
    if bytes.starts_with(b"version https://git-lfs") {
        return "; it is a Git LFS pointer: run `git lfs pull`";
    }
    if unmarked.is_some_and(&is_right) {
        return "; an editor has added a byte-order mark: get the original bytes";
    }
    // No file of evidence ends with a line end.
    let mut unix = bytes.trim_ascii_end().to_vec();
    let mut next = bytes.iter().skip(1);
    unix.retain(|byte| (*byte, next.next()) != (b'\r', Some(&b'\n')));
    if unix.len() < bytes.len() && is_right(&unix) {
        return "; its line ends were rewritten, as a checkout or an editor does: get the \
            original bytes, and keep them with `* -text` in .gitattributes";
    }
    ""
}

pub(crate) fn require(holds: bool, otherwise: impl FnOnce() -> String) -> Result<(), ProofFinding> {
    if holds { Ok(()) } else { Err(ProofFinding::Wrong(otherwise())) }
}
