//! A zip has an index, so each file is inflated only when it is read.

use std::collections::BTreeMap;
use std::io::{self, Read};

use exam_verifier::{Folder, Unread};
use zip::ZipArchive;

use super::{Reader, split};
use crate::find::{Finder, Source};

struct Zipped {
    archive: ZipArchive<Reader>,
    /// Of this folder's entries.
    indices: Vec<usize>,
    /// By path. Made as the folder is first read, since an archive can hold a million files.
    paths: std::sync::OnceLock<BTreeMap<String, usize>>,
}

pub(super) fn find(reader: Reader, finder: &Finder) -> io::Result<()> {
    let archive = ZipArchive::new(reader)?;
    if archive.has_duplicate_names() {
        return Err(io::Error::other("two of its files have the same name"));
    }
    let mut folders = BTreeMap::<String, Vec<usize>>::new();
    for (index, name) in archive.file_names().enumerate() {
        if let Some((folder, _)) = split(&name?) {
            folders.entry(folder).or_default().push(index);
        }
    }
    for (name, indices) in folders {
        let folder = Zipped { archive: archive.clone(), indices, paths: Default::default() };
        finder.folder(&name, Source::Ready(Box::new(folder)));
    }
    Ok(())
}

impl Folder for Zipped {
    fn read(&self, path: &str, limit: usize) -> Result<Vec<u8>, Unread> {
        let entry =
            |&index: &usize| Some((split(&self.archive.name_for_index(index)?.ok()?)?.1, index));
        let paths = self.paths.get_or_init(|| self.indices.iter().filter_map(entry).collect());
        let index = *paths.get(path).ok_or(Unread::Absent)?;
        let mut archive = self.archive.clone();
        let file = archive.by_index(index).map_err(|error| Unread::Failed(error.to_string()))?;
        if !file.is_file() {
            return Err(Unread::NotPlain);
        }
        if file.size() > limit as u64 {
            return Err(Unread::TooLarge);
        }
        // The stated size can lie.
        let mut bytes = Vec::with_capacity(file.size() as usize);
        let read = file.take(limit as u64 + 1).read_to_end(&mut bytes);
        match read {
            Ok(size) if size > limit => Err(Unread::TooLarge),
            Ok(_) => Ok(bytes),
            Err(error) => Err(Unread::Failed(error.to_string())),
        }
    }
}
