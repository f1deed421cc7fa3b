//! One file of evidence: reading it, and saying why it is of no use.

use exam_format::{Digest, Document, ParseError};

use crate::finding::require;
use crate::{Contradiction, Damage, Finding, Folder, Lack, Unread, VerifyError};

pub(crate) struct EvidenceFile {
    pub path: String,
    pub bytes: Vec<u8>,
    pub digest: Digest,
}

/// The outer error is the machine's, and the inner one is the folder's.
pub(crate) type OrFinding<T> = Result<Result<T, Finding>, VerifyError>;

impl EvidenceFile {
    pub fn read(folder: &dyn Folder, path: &str, limit: usize) -> OrFinding<Self> {
        Self::from_read(path, limit, folder.read(path, limit))
    }

    pub fn from_read(path: &str, limit: usize, read: Result<Vec<u8>, Unread>) -> OrFinding<Self> {
        let path = path.to_owned();
        Ok(match read {
            Ok(bytes) => Ok(Self { path, digest: Digest::of(&bytes), bytes }),
            Err(Unread::Absent) => Err(Lack::Absent { path }.into()),
            Err(Unread::NotPlain) => Err(Lack::NotPlain { path }.into()),
            Err(Unread::TooLarge) => Err(Contradiction::TooLarge { path, limit }.into()),
            Err(Unread::Failed(cause)) => {
                return Err(VerifyError(format!("cannot read {path}: {cause}")));
            }
        })
    }

    pub fn parse<T: Document>(&self) -> Result<T, Finding> {
        T::parse(&self.bytes).map_err(|cause| {
            let path = self.path.clone();
            if let ParseError::UnknownVersion { .. } = cause {
                return Lack::UnknownVersion { path, cause }.into();
            }
            let damage = Damage::of(&self.bytes, |bytes| T::parse(bytes).is_ok());
            Contradiction::Unparsable { path, cause, damage }.into()
        })
    }

    /// `named_by` is the document that gives the digest.
    pub fn must_be(&self, named: Digest, named_by: &'static str) -> Result<(), Finding> {
        require(self.digest == named, || {
            let damage = Damage::of(&self.bytes, |bytes| Digest::of(bytes) == named);
            let (path, found) = (self.path.clone(), self.digest);
            Contradiction::OtherFile { path, named_by, named, found, damage }
        })
    }
}
