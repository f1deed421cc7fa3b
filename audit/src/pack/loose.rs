//! The loose files beside a pack: which of them it stands for, and their removal.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use exam_format::Digest;
use exam_format::layout::{self, FOLDER_SUFFIX, OPENING};
use exam_transport::{Store, StoreError};
use exam_verifier::limit_of;
use futures::{StreamExt, TryStreamExt, stream};

use super::packing::READS_AT_ONCE;
use super::{Pack, PackContents};

const DELETES_AT_ONCE: usize = 64;
/// How every page of a sitting begins.
const PAGE_START: &str = r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
"#;

pub struct Removal {
    pub removed: usize,
    /// The files and folders that have the name of something packed, and other contents.
    pub kept: Vec<String>,
}

impl Pack {
    /// Deletes the loose files whose bytes the pack holds, and the pages that a run wrote of them.
    pub async fn remove_loose(&self, contents: &PackContents) -> Result<Removal, StoreError> {
        let root = &contents.root;
        let paths = self.files(root).await?;
        let compare =
            async |path| Ok::<_, StoreError>((path, self.is_spare(contents, path).await?));
        let compared = stream::iter(paths.iter().map(String::as_str)).map(compare);
        let compared: Vec<_> = compared.buffered(READS_AT_ONCE).try_collect().await?;

        // A folder with other evidence stays whole, as it needs the files that it shares with ours.
        let unpacked = compared.iter().filter(|(_, is_spare)| *is_spare != Some(true));
        let others: HashSet<_> = unpacked
            .filter_map(|(path, _)| in_folder(path))
            .filter_map(|(folder, file)| evidence_limit(file).map(|_| folder))
            .collect();
        let (mut spare, mut kept) = (Vec::new(), Vec::new());
        for (path, is_spare) in compared {
            match (is_spare, in_folder(path).filter(|(folder, _)| others.contains(folder))) {
                (None, _) => {}
                (Some(_), Some((folder, _))) => kept.push(self.store.locate(folder)),
                (Some(false), None) => kept.push(self.store.locate(path)),
                (Some(true), None) => spare.push(path),
            }
        }
        kept.sort();
        kept.dedup();

        let opening = format!("{root}/{OPENING}");
        if spare.contains(&opening.as_str()) {
            self.store.delete(&opening).await?;
        }
        self.store.sync(root).await?;
        let deletions = stream::iter(&spare).map(|path| self.store.delete(path));
        deletions.buffer_unordered(DELETES_AT_ONCE).try_collect::<()>().await?;
        if let Some(top) = self.store.directory() {
            remove_empty(&top.join(root));
        }
        Ok(Removal { removed: spare.len(), kept })
    }

    /// Whether the pack stands for a file. `None` if it knows of none by that name.
    async fn is_spare(
        &self,
        contents: &PackContents,
        path: &str,
    ) -> Result<Option<bool>, StoreError> {
        let packed = contents.files.get(path);
        let request = path.strip_suffix(layout::REPORT).map(|it| [it, layout::REQUEST].concat());
        let is_packed_page = is_page(&contents.root, path)
            && request.is_none_or(|request| contents.files.contains_key(&request));
        if packed.is_none() && !is_packed_page {
            return Ok(None);
        }
        Ok(self.store.get(path).await?.map(|bytes| match packed {
            Some(packed) => Digest::of(&bytes) == *packed,
            None => bytes.starts_with(PAGE_START.as_bytes()),
        }))
    }
}

/// Whether all the evidence in a loose folder is in the packed one, which has these digests.
pub(super) async fn is_left_over(folder: &Store, packed: &HashMap<String, Digest>) -> bool {
    let mut files = folder.walk("");
    while let Some(file) = files.next().await {
        let Ok((path, _)) = file else { return false };
        let Some(limit) = evidence_limit(&path) else { continue };
        match folder.get_at_most(&path, limit).await {
            Ok(Some(bytes)) if packed.get(&path) == Some(&Digest::of(&bytes)) => {}
            _ => return false,
        }
    }
    true
}

/// `None` for a file of a folder that has no bearing on its verdict.
fn evidence_limit(file: &str) -> Option<usize> {
    limit_of(file).filter(|_| ![layout::GRADE, layout::VERDICT, layout::README].contains(&file))
}

/// The folder that a path lies in, and the path within that.
fn in_folder(path: &str) -> Option<(&str, &str)> {
    let end = path.rfind(&format!("{FOLDER_SUFFIX}/"))? + FOLDER_SUFFIX.len();
    Some((&path[..end], &path[end + 1..]))
}

/// Whether a run writes a page under this name.
pub(super) fn is_page(root: &str, path: &str) -> bool {
    let is_number =
        |page: &str| page.strip_suffix(".html").is_some_and(|it| it.parse::<u32>().is_ok());
    match (root.ends_with(FOLDER_SUFFIX), &Vec::from_iter(path[root.len() + 1..].split('/'))[..]) {
        (true, [layout::REPORT]) | (false, [layout::INDEX]) => true,
        (false, [folder, layout::REPORT]) => folder.ends_with(FOLDER_SUFFIX),
        (false, ["questions", page]) => is_number(page),
        _ => false,
    }
}

fn remove_empty(top: &Path) {
    let entries = walkdir::WalkDir::new(top).contents_first(true).into_iter().flatten();
    for directory in entries.filter(|entry| entry.file_type().is_dir()) {
        // One that holds somebody's own files stays.
        let _ = std::fs::remove_dir(directory.path());
    }
}
