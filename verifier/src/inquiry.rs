use exam_proof::ProofChecker;

use crate::checklist::Checklist;
use crate::file::{EvidenceFile, OrFinding};
use crate::work::Work;
use crate::{Detail, Folder};

/// One folder being verified. Each step is a method, in the file that is named for it.
pub(crate) struct Inquiry<'a> {
    pub checker: &'a ProofChecker,
    pub folder: &'a dyn Folder,
    pub detail: Detail,
    pub work: &'a Work,
    pub checklist: Checklist,
}

impl Inquiry<'_> {
    pub fn read(&self, path: &str, limit: usize) -> OrFinding<EvidenceFile> {
        EvidenceFile::read(self.folder, path, limit)
    }
}
