//! A tar can only be read from its start. A first pass notes where each folder ends; a second holds
//! a folder in memory from its first file to its last.

use std::collections::{BTreeMap, HashMap};
use std::io::{self, Read};
use std::sync::Arc;

use bytes::Bytes;
use exam_verifier::{Folder, Unread, limit_of};
use parking_lot::{Condvar, Mutex};
use tar::{Archive, Entry, EntryType};

use super::limits::Limits;
use super::names::{Census, split};
use super::{FolderDigests, digest_of};
use crate::finder::{Finder, FolderSource};

/// The most that is held of folders that are not yet whole.
const HELD_BYTES: u64 = 512 << 20;
/// Unpacking waits while whole folders of this weight wait for a core.
const WAITING_BYTES: u64 = 16 << 20;
/// What holding a file costs besides its bytes.
const ENTRY_BYTES: u64 = 128;
/// The tar reader holds a long name whole, so no more than this is read between two files.
const HEADER_BYTES: u64 = 1 << 20;

type TarFile = Result<Bytes, Unread>;

#[derive(Default)]
struct TarIndex {
    /// The number of each folder's last entry.
    ends: BTreeMap<String, usize>,
    /// For each file that hard links lead to, the number of the last of them.
    linked: HashMap<(String, String), usize>,
}

pub(super) fn find<R: Read>(open: impl Fn() -> (R, Limits), finder: &Finder) -> io::Result<()> {
    let (mut index, mut census) = (TarIndex::default(), Census::default());
    // Damage ends the search here, so that it cannot pass for absent or altered evidence.
    let (reader, limits) = open();
    each_entry(reader, &limits, |number, (folder, path), entry| {
        census.add(&folder, &path, &limits, finder)?;
        if let Some(target) = link_target(entry) {
            if !index.linked.contains_key(&target) {
                limits.hold_name(target.0.len() + target.1.len())?;
            }
            index.linked.insert(target, number);
        }
        index.ends.insert(folder, number);
        Ok(())
    })?;
    if let Some(only) = &finder.options.only {
        index.ends.retain(|folder, _| folder == only && census.is_folder(folder));
        if index.ends.is_empty() {
            finder.failure(only, "the pack holds no such folder");
        }
    }
    index.ends.retain(|folder, _| census.is_folder(folder) && finder.wants(folder));
    let (reader, limits) = open();
    unpack(reader, &limits, &index, finder)
}

pub(super) fn digests(reader: impl Read, limits: &Limits) -> io::Result<FolderDigests> {
    let mut folders = FolderDigests::new();
    each_entry(reader, limits, |_, (folder, path), entry| {
        if limit_of(&path).is_some() && entry.header().entry_type().is_file() {
            if !folders.contains_key(&folder) {
                limits.hold_name(folder.len())?;
            }
            folders.entry(folder).or_default().insert(path, digest_of(entry)?);
        }
        Ok(())
    })?;
    Ok(folders)
}

fn unpack(reader: impl Read, limits: &Limits, index: &TarIndex, finder: &Finder) -> io::Result<()> {
    let waiting = Arc::new(Backlog::default());
    let mut open = HashMap::<String, Unpacked>::new();
    let mut targets = HashMap::<(String, String), TarFile>::new();
    let mut held = 0;
    each_entry(reader, limits, |number, name, entry| {
        let (end, is_target) = (index.ends.get(&name.0), index.linked.contains_key(&name));
        let mut weight = 0;
        let limit = limit_of(&name.1).filter(|_| end.is_some() || is_target);
        let file = match (limit, link_target(entry)) {
            (None, _) => None,
            (Some(_), Some(target)) => {
                let file = targets.get(&target).cloned().unwrap_or(Err(Unread::NotPlain));
                limits.unpack(length(&file))?;
                if index.linked[&target] == number {
                    targets.remove(&target);
                    held -= length(&file);
                }
                Some(file)
            }
            (Some(limit), None) => {
                let file = read(entry, limit, HELD_BYTES.saturating_sub(held))?;
                weight = length(&file);
                if is_target {
                    held += weight;
                    targets.insert(name.clone(), file.clone());
                }
                Some(file)
            }
        };
        let Some(&end) = end else { return Ok(()) };
        let (folder_name, path) = name;
        let mut folder = open.remove(&folder_name).unwrap_or_default();
        if let Some(file) = file {
            folder.weight += weight + ENTRY_BYTES;
            held += weight + ENTRY_BYTES;
            folder.files.insert(path, file);
        }
        if number < end {
            open.insert(folder_name, folder);
        } else {
            held -= folder.weight;
            waiting.admit(folder.weight);
            folder.waiting = Some(waiting.clone());
            finder.send(&folder_name, FolderSource::Ready(Box::new(folder)));
        }
        Ok(())
    })
}

fn read(entry: &mut Entry<impl Read>, limit: usize, room: u64) -> io::Result<TarFile> {
    let size = entry.size();
    let kind = entry.header().entry_type();
    if !matches!(kind, EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse) {
        return Ok(Err(Unread::NotPlain));
    }
    if size > limit as u64 {
        return Ok(Err(Unread::TooLarge));
    }
    if size > room {
        let advice = "the folder is too large to verify from a tar: unpack it, or use a zip";
        return Ok(Err(Unread::Failed(advice.into())));
    }
    let mut bytes = vec![0; size as usize];
    entry.read_exact(&mut bytes)?;
    Ok(Ok(bytes.into()))
}

fn length(file: &TarFile) -> u64 {
    file.as_ref().map_or(0, |bytes| bytes.len() as u64)
}

/// A file that is stored once under several names, as identical papers often are.
fn link_target(entry: &Entry<impl Read>) -> Option<(String, String)> {
    let target = entry.link_name_bytes().filter(|_| entry.header().entry_type().is_hard_link())?;
    split(&String::from_utf8_lossy(&target))
}

/// Visits the entries that lie in a folder, with their numbers.
fn each_entry<R: Read>(
    reader: R,
    limits: &Limits,
    mut visit: impl FnMut(usize, (String, String), &mut Entry<Rationed<R>>) -> io::Result<()>,
) -> io::Result<()> {
    let ration = std::rc::Rc::new(std::cell::Cell::new(HEADER_BYTES));
    let mut archive = Archive::new(Rationed { reader, ration: ration.clone() });
    for (number, entry) in archive.entries()?.enumerate() {
        let mut entry = entry?;
        limits.check_entry(number, &entry.path_bytes())?;
        let headers = HEADER_BYTES.saturating_sub(ration.get());
        limits.unpack(entry.size().saturating_add(headers))?;
        // What lies in the tar: a sparse file states more than that.
        let stored = match entry.header().entry_type().is_gnu_sparse() {
            true => entry.header().entry_size()?,
            false => entry.size(),
        };
        ration.set(stored.saturating_add(HEADER_BYTES));
        let mut name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        if entry.header().entry_type().is_dir() {
            name.push('/');
        }
        if let Some(name) = split(&name) {
            visit(number, name, &mut entry)?;
        }
    }
    // A tar that is cut between two files shows it only by its missing end; a gzip by its checksum.
    let mut rest = archive.into_inner().reader;
    rest.read_exact(&mut [0; 512])?;
    io::copy(&mut rest.take(HEADER_BYTES), &mut io::sink()).map(drop)
}

struct Rationed<R> {
    reader: R,
    ration: std::rc::Rc<std::cell::Cell<u64>>,
}

impl<R: Read> Read for Rationed<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.reader.read(buffer)?;
        let left = self.ration.get().checked_sub(count as u64);
        self.ration.set(left.ok_or_else(|| io::Error::other("a header is too long"))?);
        Ok(count)
    }
}

/// The weight of the folders that have been handed on and not yet dropped.
#[derive(Default)]
struct Backlog {
    weight: Mutex<u64>,
    lightened: Condvar,
}

impl Backlog {
    fn admit(&self, weight: u64) {
        let mut total = self.weight.lock();
        self.lightened.wait_while(&mut total, |total| *total > WAITING_BYTES);
        *total += weight;
    }
}

#[derive(Default)]
struct Unpacked {
    files: HashMap<String, TarFile>,
    weight: u64,
    waiting: Option<Arc<Backlog>>,
}

impl Drop for Unpacked {
    fn drop(&mut self) {
        if let Some(waiting) = &self.waiting {
            *waiting.weight.lock() -= self.weight;
            waiting.lightened.notify_one();
        }
    }
}

impl Folder for Unpacked {
    fn read(&self, path: &str, limit: usize) -> Result<Vec<u8>, Unread> {
        let bytes = self.files.get(path).ok_or(Unread::Absent)?.clone()?;
        if bytes.len() > limit { Err(Unread::TooLarge) } else { Ok(bytes.to_vec()) }
    }
}
