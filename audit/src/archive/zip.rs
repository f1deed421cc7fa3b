//! A zip has an index, so each file is inflated only when it is read.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::sync::Arc;

use exam_verifier::{Folder, Scanner, Unread, limit_of};
use zip::ZipArchive;

use super::limits::Limits;
use super::names::{Census, split};
use super::reader::ArchiveReader;
use crate::finder::{Finder, FolderSource};

struct Zipped {
    archive: ZipArchive<ArchiveReader>,
    /// Each file's path and its number in the archive, sorted.
    files: Vec<(Box<str>, usize)>,
    limits: Arc<Limits>,
}

pub(super) fn find(reader: ArchiveReader, limits: Limits, finder: &Finder) -> io::Result<()> {
    let limits = Arc::new(limits);
    let archive = ZipArchive::new(reader)?;
    if archive.has_duplicate_names() {
        return Err(io::Error::other("two of its files have the same name"));
    }
    let mut folders = BTreeMap::<String, Vec<(Box<str>, usize)>>::new();
    let mut census = Census::default();
    for (index, name) in archive.file_names_raw().enumerate() {
        limits.check_entry(index, name)?;
        if let Some((folder, path)) = split(&String::from_utf8_lossy(name)) {
            census.add(&folder, &path, &limits, finder)?;
            let files = folders.entry(folder).or_default();
            files.extend(limit_of(&path).map(|_| (Box::from(path), index)));
        }
    }
    for (name, mut files) in folders {
        if census.is_folder(&name) {
            files.sort();
            let folder = Zipped { archive: archive.clone(), files, limits: limits.clone() };
            finder.folder(&name, FolderSource::Ready(Box::new(folder)));
        }
    }
    Ok(())
}

impl Folder for Zipped {
    fn read(&self, path: &str, limit: usize) -> Result<Vec<u8>, Unread> {
        let mut bytes = Vec::new();
        self.scan(path, limit, &mut |file| file.read_to_end(&mut bytes).map(drop))?;
        Ok(bytes)
    }

    fn scan(&self, path: &str, limit: usize, scanner: Scanner) -> Result<(), Unread> {
        let found = self.files.binary_search_by_key(&path, |(path, _)| path);
        let (_, index) = self.files[found.map_err(|_| Unread::Absent)?];
        let mut archive = self.archive.clone();
        let file = archive.by_index(index).map_err(|error| Unread::Failed(error.to_string()))?;
        if !file.is_file() {
            return Err(Unread::NotPlain);
        }
        if file.size() > limit as u64 {
            return Err(Unread::TooLarge);
        }
        let stated = file.size();
        self.limits.unpack(stated)?;
        let mut file = file.take(stated + 1);
        scanner(&mut file)?;
        match file.limit() {
            0 => Err(Unread::Failed("it is longer than the archive says".into())),
            _ => Ok(()),
        }
    }
}
