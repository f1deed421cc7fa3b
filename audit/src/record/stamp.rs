//! What a listing shows of a folder or a pack.

use exam_format::layout;
use exam_transport::{FileVersion, Store};
use exam_verifier::limit_of;
use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

use crate::finder::MARKS;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Stamp {
    pub whole: Listing,
    /// A folder's sheet, or the pack itself.
    pub main_file: Listing,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Listing {
    /// The hash of the names and sizes, which a copy keeps.
    pub sizes: [u8; 32],
    /// That of the times of writing, or of the tags in a bucket.
    pub tags: [u8; 32],
}

impl Stamp {
    /// `None` if it cannot be listed, or if it holds another folder, which a search must find.
    pub async fn of(store: &Store, path: &str) -> Option<Self> {
        if path.ends_with(layout::PACK_SUFFIX) {
            let pack = Listing::of_file(store, path).await?;
            return Some(Self { whole: pack, main_file: pack });
        }
        let files = store.versions(path).await.ok()?;
        let (evidence, rest): (Vec<_>, Vec<_>) =
            files.iter().partition(|it| limit_of(&it.0).is_some());
        if rest.iter().any(|(file, _)| MARKS.iter().any(|mark| file.ends_with(mark))) {
            return None;
        }
        let (_, sheet) = evidence.iter().find(|(file, _)| file == layout::SHEET)?;
        let whole = Listing::of(evidence.iter().map(|(file, version)| (file.as_str(), version)));
        Some(Self { whole, main_file: Listing::of([("", sheet)]) })
    }
}

impl Listing {
    pub async fn of_file(store: &Store, path: &str) -> Option<Self> {
        Some(Self::of([("", &store.version(path).await.ok()??)]))
    }

    fn of<'a>(files: impl IntoIterator<Item = (&'a str, &'a FileVersion)>) -> Self {
        let (mut sizes, mut tags) = (Sha256::new(), Sha256::new());
        for (file, version) in files {
            sizes.update([file.as_bytes(), &[0], &version.size.to_be_bytes()].concat());
            tags.update([version.tag.as_bytes(), &[0]].concat());
        }
        Self { sizes: sizes.finalize().into(), tags: tags.finalize().into() }
    }
}
