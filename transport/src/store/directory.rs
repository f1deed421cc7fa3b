//! A store in a directory. Reads and writes go to the page cache on the caller's thread, since
//! handing one to another thread costs more than doing it.

use std::fs::{self, File, Permissions, TryLockError};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

use rustix::fs::{Mode, OFlags};
use tempfile::{NamedTempFile, TempPath};
use walkdir::{DirEntry, WalkDir};

use super::backend::{EntryKind, Fetched, SCRATCH_PREFIX};
use crate::{Blob, Lock};

/// Before the umask, as for any new file.
const ORDINARY: u32 = 0o666;

pub fn get(path: &Path, limit: usize) -> io::Result<Fetched> {
    open(path, limit, |file, size| {
        let mut content = Vec::new();
        content.try_reserve_exact(size as usize)?;
        file.take(size).read_to_end(&mut content)?;
        Ok(content.into())
    })
}

/// `take` is given the file and its size.
pub fn open<T>(
    path: &Path,
    limit: usize,
    take: impl FnOnce(File, u64) -> io::Result<T>,
) -> io::Result<Fetched<T>> {
    // Without NONBLOCK, opening a named pipe waits for a writer.
    let flags = OFlags::RDONLY | OFlags::CLOEXEC | OFlags::NONBLOCK;
    let opened = rustix::fs::open(path, flags, Mode::empty()).map_err(io::Error::from);
    let Some(file) = unless_absent(opened.map(File::from).map(Some))? else {
        return Ok(Fetched::Nothing);
    };
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Ok(Fetched::Nothing);
    }
    if metadata.len() > limit as u64 {
        return Ok(Fetched::TooLarge);
    }
    take(file, metadata.len()).map(Fetched::File)
}

pub fn exists(path: &Path) -> io::Result<bool> {
    unless_absent(fs::metadata(path).map(|metadata| metadata.is_file()))
}

pub fn delete(path: &Path) -> io::Result<()> {
    unless_absent(fs::remove_file(path))
}

/// What a new file holds.
pub struct NewFile {
    pub bytes: Blob,
    /// On the disk before it has a name.
    pub durable: bool,
}

impl NewFile {
    fn fill(&self, file: &mut File) -> io::Result<()> {
        self.bytes.pieces(1 << 20).try_for_each(|piece| file.write_all(&piece?))?;
        if self.durable { file.sync_all() } else { Ok(()) }
    }
}

/// The file gets its name only once it is whole.
pub fn create(path: &Path, content: &NewFile) -> io::Result<bool> {
    #[cfg(target_os = "linux")]
    if let Ok(created) = in_parent(path, |parent| create_unnamed(parent, path, content)) {
        return Ok(created);
    }
    in_parent(path, |parent| create_by_renaming(parent, path, content))
}

pub fn put(path: &Path, content: &NewFile) -> io::Result<()> {
    // A first write needs no scratch file, which a kill could leave behind.
    if !exists(path)? && create(path, content)? {
        return Ok(());
    }
    in_parent(path, |parent| Ok(scratch(parent, content)?.persist(path).map(drop)?))
}

/// An unnamed file vanishes with its process, so `kill -9` leaves nothing behind.
#[cfg(target_os = "linux")]
fn create_unnamed(parent: &Path, path: &Path, content: &NewFile) -> io::Result<bool> {
    use std::os::fd::AsRawFd;

    use rustix::fs::{AtFlags, CWD};

    let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
    let mut file = File::from(rustix::fs::open(parent, flags, Mode::from_raw_mode(ORDINARY))?);
    content.fill(&mut file)?;
    let unnamed = format!("/proc/self/fd/{}", file.as_raw_fd());
    match rustix::fs::linkat(CWD, unnamed, CWD, path, AtFlags::SYMLINK_FOLLOW) {
        Ok(()) => Ok(true),
        Err(rustix::io::Errno::EXIST) => Ok(false),
        Err(error) => Err(error.into()),
    }
}

pub fn create_by_renaming(parent: &Path, path: &Path, content: &NewFile) -> io::Result<bool> {
    match scratch(parent, content)?.persist_noclobber(path) {
        Ok(_) => Ok(true),
        Err(failed) if failed.error.kind() == ErrorKind::AlreadyExists => Ok(false),
        Err(failed) => rename_under_lock(parent, failed.file, path),
    }
}

/// For file systems with neither hard links nor a rename that refuses to replace.
pub fn rename_under_lock(parent: &Path, file: NamedTempFile, path: &Path) -> io::Result<bool> {
    let turn = File::open(parent)?;
    turn.lock()?;
    if fs::exists(path)? {
        return Ok(false);
    }
    file.persist(path)?;
    Ok(true)
}

pub fn scratch(parent: &Path, content: &NewFile) -> io::Result<NamedTempFile> {
    let ordinary = Permissions::from_mode(ORDINARY);
    let mut file = tempfile::Builder::new()
        .prefix(SCRATCH_PREFIX)
        .permissions(ordinary)
        .tempfile_in(parent)?;
    content.fill(file.as_file_mut())?;
    Ok(file)
}

/// Makes the parent directory only when a write finds it missing.
fn in_parent<T>(path: &Path, write: impl Fn(&Path) -> io::Result<T>) -> io::Result<T> {
    let parent = path.parent().ok_or(ErrorKind::IsADirectory)?;
    match write(parent) {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            fs::create_dir_all(parent).and_then(|()| write(parent))
        }
        written => written,
    }
}

pub fn list(directory: &Path) -> io::Result<Vec<(EntryKind, String)>> {
    let named = |entry: DirEntry| Some((kind(&entry)?, entry.file_name().to_str()?.to_owned()));
    entries(directory, 1).filter_map(|entry| entry.map(named).transpose()).collect()
}

/// Each file's path from `directory`, and its size.
pub fn walk(directory: &Path) -> impl Iterator<Item = io::Result<(String, u64)>> + Send + use<> {
    let top = directory.to_owned();
    let describe = move |entry: io::Result<DirEntry>| {
        let Some(entry) = Some(entry?).filter(|entry| kind(entry) == Some(EntryKind::File)) else {
            return Ok(None);
        };
        let below = entry.path().strip_prefix(&top).map_err(io::Error::other)?;
        let path = below.to_string_lossy().into_owned();
        unless_absent(fs::metadata(entry.path()).map(|metadata| Some((path, metadata.len()))))
    };
    entries(directory, usize::MAX).map(describe).filter_map(Result::transpose)
}

fn entries(directory: &Path, depth: usize) -> impl Iterator<Item = io::Result<DirEntry>> + use<> {
    WalkDir::new(directory)
        .min_depth(1)
        .max_depth(depth)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(|entry| entry.file_name().to_str().is_some())
        .filter(|entry| {
            !entry.as_ref().is_err_and(|error| error.io_error().is_some_and(is_absence))
        })
        .map(|entry| Ok(entry?))
}

/// A link to a file counts as the file. A link to a directory is left out: it could form a loop, or
/// have a sitting counted twice.
fn kind(entry: &DirEntry) -> Option<EntryKind> {
    let file_type = entry.file_type();
    if file_type.is_dir() {
        return Some(EntryKind::Directory);
    }
    (file_type.is_file() || file_type.is_symlink() && entry.path().is_file())
        .then_some(EntryKind::File)
}

/// Makes a file or a whole tree durable, whoever wrote it.
pub fn sync(path: &Path) -> io::Result<()> {
    let Some(top) = unless_absent(File::open(path).map(Some))? else { return Ok(()) };
    #[cfg(target_os = "linux")]
    if top.metadata()?.is_dir() {
        return Ok(rustix::fs::syncfs(&top)?);
    }
    sync_each(path, &top)
}

pub fn sync_each(path: &Path, top: &File) -> io::Result<()> {
    for entry in entries(path, usize::MAX) {
        let entry = entry?;
        if kind(&entry).is_some() {
            unless_absent(File::open(entry.path()).and_then(|file| Ok(rustix::fs::fsync(file)?)))?;
        }
    }
    // The directories above hold its name. Some are not ours to open, and then we did not make them.
    for directory in path.ancestors().skip(1).filter_map(|directory| File::open(directory).ok()) {
        let _ = rustix::fs::fsync(directory);
    }
    // On macOS only this call empties the drive's cache, and it is slow, so it is made once.
    top.sync_all()
}

/// Locks a file that exists only while it is locked, or after its holder was killed.
pub fn try_lock(path: &Path) -> io::Result<Option<Lock>> {
    const READ_ONLY: [ErrorKind; 2] = [ErrorKind::PermissionDenied, ErrorKind::ReadOnlyFilesystem];
    loop {
        let file = match in_parent(path, |_| File::options().append(true).create(true).open(path)) {
            Ok(file) => file,
            // Nobody can disturb a directory that cannot be written.
            Err(error) if READ_ONLY.contains(&error.kind()) => return Ok(Some(Lock::new(()))),
            Err(error) => return Err(error),
        };
        // A file system without locks grants them all, as a bucket does.
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            return Ok(None);
        }
        // The last holder may have removed the file since it was opened.
        if unless_absent(file.metadata().map(|metadata| metadata.nlink() > 0))? {
            let held = NamedTempFile::from_parts(file, TempPath::try_from_path(path)?);
            return Ok(Some(Lock::new(held)));
        }
    }
}

fn is_absence(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

pub fn unless_absent<T: Default>(result: io::Result<T>) -> io::Result<T> {
    result.or_else(|error| if is_absence(&error) { Ok(T::default()) } else { Err(error) })
}
