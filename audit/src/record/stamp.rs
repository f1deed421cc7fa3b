//! What a listing shows of a folder or a pack.

use exam_format::{Digest, layout};
use exam_transport::Store;
use exam_verifier::limit_of;
use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

use crate::finder::MARKS;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Stamp {
    /// Of the names and sizes of the evidence, which a copy keeps.
    pub sizes: Digest,
    /// Of its times of writing, or its tags in a bucket.
    pub tags: Digest,
}

impl Stamp {
    /// `None` if it cannot be listed, or if it holds another folder, which a search must find.
    pub async fn of(store: &Store, path: &str) -> Option<Self> {
        let files = match path.ends_with(layout::PACK_SUFFIX) {
            true => vec![(String::new(), store.version(path).await.ok()??)],
            false => store.versions(path).await.ok()?,
        };
        let (mut sizes, mut tags) = (Sha256::new(), Sha256::new());
        for (file, version) in &files {
            if file.is_empty() || limit_of(file).is_some() {
                sizes.update([file.as_bytes(), &[0], &version.size.to_be_bytes()].concat());
                tags.update([version.tag.as_bytes(), &[0]].concat());
            } else if MARKS.iter().any(|mark| file.ends_with(mark)) {
                return None;
            }
        }
        let [sizes, tags] = [sizes, tags].map(|hash| Digest(hash.finalize().into()));
        Some(Self { sizes, tags })
    }
}
