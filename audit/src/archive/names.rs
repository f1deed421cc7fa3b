//! What the names of archives and of their entries say.

use std::collections::BTreeMap;
use std::io;

use exam_verifier::limit_of;

use super::limits::Limits;
use crate::finder::{Finder, MARKS, is_folder_name, is_skipped};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Packing {
    Zip,
    /// With or without gzip: a download is often unzipped on its way and keeps its name.
    Tar,
}

impl Packing {
    pub fn of(name: &str) -> Option<Self> {
        match name.to_ascii_lowercase().rsplit_once('.')? {
            (_, "zip") => Some(Self::Zip),
            (_, "tar" | "tgz") => Some(Self::Tar),
            (stem, ending) => (ending == "gz" && stem.ends_with(".tar")).then_some(Self::Tar),
        }
    }
}

/// macOS keeps a file's attributes under its name with `._` in front.
pub(crate) fn is_archive(file_name: &str) -> bool {
    Packing::of(file_name).is_some() && !file_name.starts_with("._")
}

/// An entry's name as the directory that may be its folder, and the path within that. The top of
/// the archive is "".
pub(super) fn split(name: &str) -> Option<(String, String)> {
    // Some tools on Windows write backslashes.
    let parts: Vec<_> = name.split(['/', '\\']).filter(|part| !["", "."].contains(part)).collect();
    let directories = if name.ends_with(['/', '\\']) { &parts[..] } else { parts.split_last()?.1 };
    if directories.iter().any(|part| is_skipped(part)) {
        return None;
    }
    let named = directories.iter().rposition(|part| is_folder_name(part)).map(|end| end + 1);
    let is_evidence = |start: &usize| limit_of(&parts[*start..].join("/")).is_some();
    let start = (parts.len().saturating_sub(EVIDENCE_DEPTH)..parts.len())
        .find(is_evidence)
        .or(named)
        .or_else(|| is_archive(parts.get(directories.len())?).then_some(0))?;
    Some((parts[..start].join("/"), parts[start..].join("/")))
}

/// No file of a folder has a path of more parts.
const EVIDENCE_DEPTH: usize = 4;

/// Tells which of an archive's directories are folders, by the same rule as on disk.
#[derive(Default)]
pub(super) struct Census {
    is_marked: BTreeMap<String, bool>,
}

impl Census {
    pub fn add(
        &mut self,
        directory: &str,
        path: &str,
        limits: &Limits,
        finder: &Finder,
    ) -> io::Result<()> {
        if directory.is_empty() && limit_of(path).is_none() {
            limits.hold_name(path.len())?;
            finder.pass_over(path);
        }
        if !self.is_marked.contains_key(directory) {
            limits.hold_name(directory.len())?;
        }
        *self.is_marked.entry(directory.into()).or_default() |= MARKS.contains(&path);
        Ok(())
    }

    pub fn is_folder(&self, directory: &str) -> bool {
        let wraps = || {
            let prefix = format!("{directory}/");
            let after = self.is_marked.range(prefix.clone()..).map(|(name, _)| name);
            after.take_while(|name| name.starts_with(&prefix)).any(|name| is_folder_name(name))
        };
        self.is_marked[directory] || (is_folder_name(directory) && !wraps())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_split_as_every_tool_writes_them() {
        let of = |folder: &str, path: &str| Some((folder.to_owned(), path.to_owned()));
        assert_eq!(split("./a/b.exam/raw/q01.json"), of("a/b.exam", "raw/q01.json"));
        assert_eq!(split(r"a\b.exam\run.json"), of("a/b.exam", "run.json"));
        assert_eq!(split("b.exam/"), of("b.exam", ""));
        assert_eq!(split("request/request.json"), of("", "request/request.json"));
        for stray in ["__MACOSX/b.exam/._run.json", "a/._b.exam", "a/index.html", ""] {
            assert_eq!(split(stray), None, "{stray}");
        }
    }
}
