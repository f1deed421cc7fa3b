//! One file of evidence: reading it, and saying why it is of no use.

use std::io::{self, Read};

use exam_format::{Digest, Document, ParseError};

use crate::finding::require;
use crate::{Contradiction, Damage, Finding, Folder, Lack, Unread, VerifyError};

pub(crate) struct EvidenceFile {
    pub path: String,
    pub bytes: Vec<u8>,
    pub digest: Digest,
}

/// A paper or a sheet that is longer than this is scanned, and not read whole.
pub(crate) const LONG_BYTES: usize = 2 << 20;

/// The outer error is the machine's, and the inner one is the folder's.
pub(crate) type OrFinding<T> = Result<Result<T, Finding>, VerifyError>;

impl EvidenceFile {
    pub fn read(folder: &dyn Folder, path: &str, limit: usize) -> OrFinding<Self> {
        Self::from_read(path, limit, folder.read(path, limit))
    }

    pub fn from_read(path: &str, limit: usize, read: Result<Vec<u8>, Unread>) -> OrFinding<Self> {
        let file = |bytes| Self { path: path.into(), digest: Digest::of(&bytes), bytes };
        judge(path, limit, read.map(file))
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

/// What `go_through` makes of a file, which is never held whole.
pub(crate) fn scan<T>(
    folder: &dyn Folder,
    path: &str,
    limit: usize,
    go_through: impl Fn(&mut dyn Read) -> io::Result<T>,
) -> OrFinding<T> {
    let mut made = Err(Unread::Absent);
    let scanned = folder.scan(path, limit, &mut |file| {
        // An archive can lie about a file's size.
        let mut file = file.take(limit as u64 + 1);
        let found = go_through(&mut file)?;
        made = if file.limit() == 0 { Err(Unread::TooLarge) } else { Ok(found) };
        Ok(())
    });
    judge(path, limit, scanned.and(made))
}

fn judge<T>(path: &str, limit: usize, read: Result<T, Unread>) -> OrFinding<T> {
    Ok(match read {
        Ok(file) => Ok(file),
        Err(Unread::Absent) => Err(Lack::Absent { path: path.into() }.into()),
        Err(Unread::NotPlain) => Err(Lack::NotPlain { path: path.into() }.into()),
        Err(Unread::TooLarge) => Err(Contradiction::TooLarge { path: path.into(), limit }.into()),
        Err(Unread::Failed(cause)) => {
            return Err(VerifyError(format!("cannot read {path}: {cause}")));
        }
    })
}
