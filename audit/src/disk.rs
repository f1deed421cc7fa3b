//! Folders in a directory tree.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsFd, OwnedFd};
use std::path::Path;

use exam_format::layout;
use exam_verifier::{Folder, Scanner, Unread};
use rustix::fs::{Mode, OFlags, openat};
use rustix::io::Errno;
use walkdir::{DirEntry, WalkDir};

use crate::Pack;
use crate::archive::is_archive;
use crate::finder::{Finder, FolderSource, MARKS, is_folder_name, is_skipped};

/// Reads by descriptor and follows no link, so that nothing outside the folder can be reached.
pub(crate) struct OnDisk {
    root: OwnedFd,
    /// Opened once, since nearly every file is there.
    raw: Result<OwnedFd, Unread>,
}

impl OnDisk {
    pub fn open(path: &Path) -> io::Result<Self> {
        let flags = OFlags::DIRECTORY | OFlags::CLOEXEC;
        let root = rustix::fs::open(path, flags, Mode::empty())?;
        Ok(Self { raw: open_within(&root, layout::RAW_DIR, OFlags::DIRECTORY), root })
    }

    /// The file and its size.
    fn file(&self, path: &str, limit: usize) -> Result<(File, u64), Unread> {
        let file = File::from(match path.split_once('/') {
            Some((layout::RAW_DIR, name)) => {
                open_path(self.raw.as_ref().map_err(Clone::clone)?, name)
            }
            _ => open_path(&self.root, path),
        }?);
        let metadata = file.metadata()?;
        if !metadata.is_file() {
            return Err(Unread::NotPlain);
        }
        if metadata.len() > limit as u64 {
            return Err(Unread::TooLarge);
        }
        Ok((file, metadata.len()))
    }
}

impl Folder for OnDisk {
    fn read(&self, path: &str, limit: usize) -> Result<Vec<u8>, Unread> {
        let (mut file, size) = self.file(path, limit)?;
        let mut bytes = vec![0; size as usize];
        file.read_exact(&mut bytes)?;
        Ok(bytes)
    }

    fn scan(&self, path: &str, limit: usize, scanner: Scanner) -> Result<(), Unread> {
        Ok(scanner(&mut self.file(path, limit)?.0)?)
    }
}

fn open_path(directory: &OwnedFd, path: &str) -> Result<OwnedFd, Unread> {
    match path.split_once('/') {
        Some((first, rest)) => open_path(&open_within(directory, first, OFlags::DIRECTORY)?, rest),
        None => open_within(directory, path, OFlags::empty()),
    }
}

fn open_within(directory: impl AsFd, name: &str, flags: OFlags) -> Result<OwnedFd, Unread> {
    // Without NONBLOCK, opening a named pipe would wait for a writer.
    let flags = flags | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
    openat(directory, name, flags, Mode::empty()).map_err(|errno| match errno {
        Errno::NOENT => Unread::Absent,
        Errno::LOOP | Errno::NOTDIR | Errno::NXIO | Errno::OPNOTSUPP => Unread::NotPlain,
        other => Unread::Failed(other.to_string()),
    })
}

/// Whether a path is itself a folder, under whatever name. Unpacking `a.exam.zip` often gives
/// `a.exam/a.exam`, and then the outer one is only a wrapper.
pub fn is_folder(path: &Path) -> bool {
    let is_named =
        |path: &Path| path.file_name().is_some_and(|name| is_folder_name(&name.to_string_lossy()));
    let wraps = || {
        let mut within = WalkDir::new(path).min_depth(1).into_iter().flatten();
        within.any(|entry| entry.file_type().is_dir() && is_named(entry.path()))
    };
    let is_marked = || MARKS.iter().any(|mark| path.join(mark).symlink_metadata().is_ok());
    path.is_dir() && (is_marked() || (is_named(path) && !wraps()))
}

pub(crate) fn find(top: &Path, finder: &Finder) {
    if is_folder(top) {
        return finder.folder("", FolderSource::Disk(top.into()));
    }
    let relative = |path: &Path| path.strip_prefix(top).unwrap_or(path).display().to_string();
    // A pack comes before the files that it may stand for.
    let order = |a: &DirEntry, b: &DirEntry| {
        (!is_pack(a), a.file_name()).cmp(&(!is_pack(b), b.file_name()))
    };
    let mut walk = WalkDir::new(top).min_depth(1).sort_by(order).into_iter();
    while let Some(entry) = walk.next() {
        let entry = match entry {
            Ok(entry) => entry,
            Err(error) => {
                let cause = error.io_error().map_or_else(|| error.to_string(), |io| io.to_string());
                finder.failure(&relative(error.path().unwrap_or(top)), cause);
                continue;
            }
        };
        let name = entry.file_name().to_string_lossy();
        let kind = entry.file_type();
        if is_folder_name(&name) && kind.is_symlink() {
            let cause = "a symbolic link within a tree is not followed; name it as an argument";
            finder.folder(&relative(entry.path()), FolderSource::Failed(cause.into()));
        } else if kind.is_dir() {
            if is_skipped(&name) || is_part(&entry) {
                walk.skip_current_dir();
            } else if finder.is_recalled(&relative(entry.path())) {
                walk.skip_current_dir();
                finder.folder(&relative(entry.path()), FolderSource::Disk(entry.path().into()));
            } else if is_folder(entry.path()) {
                finder.folder(&relative(entry.path()), FolderSource::Disk(entry.path().into()));
            }
        } else if let Some(pack) =
            entry.path().to_str().filter(|_| is_pack(&entry)).and_then(Pack::at)
        {
            finder.pack(&relative(entry.path()), pack, true);
        } else if (is_archive(&name) || (kind.is_symlink() && entry.path().is_dir()))
            && !is_part(&entry)
        {
            finder.pass_over(&relative(entry.path()));
        }
    }
}

fn is_pack(entry: &DirEntry) -> bool {
    entry.file_type().is_file() && entry.file_name().to_str().is_some_and(Pack::is_name)
}

/// A directory of a folder's own, which need not be listed.
fn is_part(entry: &DirEntry) -> bool {
    let parts =
        ["request", "bank", "paper", layout::RAW_DIR, "answers", "registry", layout::OPENED_DIR];
    parts.iter().any(|part| entry.file_name() == *part)
        && entry.path().parent().is_some_and(is_folder)
}
