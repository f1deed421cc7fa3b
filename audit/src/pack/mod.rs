//! A finished sitting as one `.tar.gz`, which lies where the sitting did.
//!
//! The sitting's opening record decides between the two. While it is there the loose files are
//! whole, and count. It is the first to be deleted and the last to be unpacked, and without it the
//! pack counts.

mod contents;
mod loose;
mod opener;
mod packing;

use std::borrow::Cow;
use std::path::Path;

use bytes::Bytes;
use exam_format::layout::{FOLDER_SUFFIX, OPENING, PACK_SUFFIX};
use exam_transport::{Store, StoreError};

pub use self::contents::PackContents;
pub use self::loose::Removal;
pub(crate) use self::opener::Opener;
pub use self::packing::PackError;
use crate::find::is_url;
use crate::finder::is_folder_name;
use crate::remote::ARCHIVE_BYTES;

/// Where a sitting's pack is, or would be.
#[derive(Clone)]
pub struct Pack {
    /// The directory that holds it.
    store: Store,
    /// The last part of the sitting's name.
    sitting: String,
}

impl Pack {
    pub fn of(store: &Store, name: &str) -> Self {
        let (parent, sitting) = name.rsplit_once('/').unwrap_or(("", name));
        Self { store: store.within(parent), sitting: sitting.into() }
    }

    /// From the path or the address of the file.
    pub fn at(place: &str) -> Option<Self> {
        let (directory, file) = place.split_at(place.rfind('/').map_or(0, |slash| slash + 1));
        let sitting = file.strip_suffix(PACK_SUFFIX).filter(|_| Self::is_name(file))?;
        Some(Self::of(&Store::open(directory).ok()?, sitting))
    }

    /// No sitting's name starts with a dot, as macOS's files of attributes do.
    pub(crate) fn is_name(file: &str) -> bool {
        file.ends_with(PACK_SUFFIX) && !file.starts_with('.')
    }

    fn file(&self) -> String {
        format!("{}{PACK_SUFFIX}", self.sitting)
    }

    pub fn locate(&self) -> String {
        self.store.locate(&self.file())
    }

    pub async fn size(&self) -> Result<Option<u64>, StoreError> {
        Ok(self.store.version(&self.file()).await?.map(|it| it.size))
    }

    /// Whether it exists, and counts in place of any loose files.
    pub async fn counts(&self) -> Result<bool, StoreError> {
        Ok(self.store.exists(&self.file()).await? && !self.is_loose().await?)
    }

    async fn is_loose(&self) -> Result<bool, StoreError> {
        let [panel, single] =
            ["", FOLDER_SUFFIX].map(|it| format!("{}{it}/{OPENING}", self.sitting));
        Ok(self.store.exists(&panel).await? || self.store.exists(&single).await?)
    }

    async fn read(&self) -> Result<Option<Bytes>, StoreError> {
        self.store.get_at_most(&self.file(), ARCHIVE_BYTES).await
    }
}

/// What a pack, or a folder in one, was called before it was packed.
pub fn as_if_loose(name: &str) -> Cow<'_, str> {
    let Some((sitting, within)) = split(name) else { return name.into() };
    let sitting = sitting.strip_suffix(PACK_SUFFIX).unwrap_or(sitting);
    let parent = &sitting[..sitting.rfind('/').map_or(0, |slash| slash + 1)];
    within.strip_prefix('/').map_or(sitting.into(), |within| [parent, within].concat().into())
}

/// The name of the pack, and the rest with its slash.
pub(crate) fn split(name: &str) -> Option<(&str, &str)> {
    let (pack, within) = name.split_at(name.rfind(PACK_SUFFIX)? + PACK_SUFFIX.len());
    (within.is_empty() || within.starts_with('/')).then_some((pack, within))
}

/// The pack and the folder in it, for a place such as `n.sitting.tar.gz/n/m.exam`.
pub(crate) fn folder_at(place: &str) -> Option<(&str, &str)> {
    let (pack, within) = split(place.trim_end_matches('/'))?;
    (is_url(pack) || Path::new(pack).is_file()).then_some((pack, within.strip_prefix('/')?))
}

/// Whether a place names one folder of a pack.
pub fn is_in_pack(place: &str) -> bool {
    folder_at(place).is_some()
}

/// The name that a panel's folder has in its sitting's pack, if that pack counts.
async fn as_packed(folder: &str) -> Option<String> {
    let (sitting, folder) = folder.rsplit_once('/').filter(|it| is_folder_name(it.1))?;
    let file = format!("{sitting}{PACK_SUFFIX}");
    let pack = Pack::at(&file)?;
    pack.counts().await.ok()?.then(|| format!("{file}/{}/{folder}", pack.sitting))
}

/// Lets a packed sitting, or a folder of it, be named as it was before. A folder that is there is only ever itself.
pub async fn with_packs(places: &[String]) -> Vec<String> {
    let mut all = Vec::new();
    for place in places {
        let name = place.trim_end_matches('/');
        let file = format!("{}{PACK_SUFFIX}", name.strip_suffix(FOLDER_SUFFIX).unwrap_or(name));
        // The search reports a place that cannot be read.
        let counts = async |pack: Pack| pack.counts().await.unwrap_or(false);
        let is_packed = match Pack::at(&file) {
            Some(pack) => counts(pack).await,
            None => false,
        };
        match (is_packed, is_packed && has_files(place).await) {
            (true, false) => all.push(file),
            (true, true) if !is_folder_name(name) => all.extend([file, place.clone()]),
            _ => match as_packed(name).await {
                Some(packed) if !has_files(place).await => all.push(packed),
                _ => all.push(place.clone()),
            },
        }
    }
    all
}

async fn has_files(place: &str) -> bool {
    let Ok(store) = Store::open(place) else { return false };
    match store.list_both("").await {
        Ok((files, directories)) => !(files.is_empty() && directories.is_empty()),
        Err(_) => store.exists(exam_format::layout::REQUEST).await.unwrap_or(false),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_packed_folder_has_the_name_that_it_had_loose() {
        for (packed, loose) in [
            ("n/1.sitting.tar.gz/1/m.exam", "n/1/m.exam"),
            ("1.sitting.tar.gz/1.exam", "1.exam"),
            ("s3://b/1.sitting.tar.gz", "s3://b/1"),
            ("1.sitting.tar.gz.old/m.exam", "1.sitting.tar.gz.old/m.exam"),
        ] {
            assert_eq!(as_if_loose(packed), loose);
        }
    }
}
