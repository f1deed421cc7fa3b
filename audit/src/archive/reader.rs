//! An archive's bytes, in a file or in memory.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::Arc;

use bytes::Bytes;

#[derive(Clone)]
pub(crate) enum ArchiveSource {
    /// With its length.
    File(Arc<File>, u64),
    Bytes(Bytes),
}

impl ArchiveSource {
    pub fn open(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        let length = file.metadata()?.len();
        Ok(Self::File(file.into(), length))
    }

    pub fn length(&self) -> u64 {
        match self {
            Self::File(_, length) => *length,
            Self::Bytes(bytes) => bytes.len() as u64,
        }
    }
}

/// Each clone has its own position, so that every core can read at once.
#[derive(Clone)]
pub(super) struct ArchiveReader {
    pub content: ArchiveSource,
    pub position: u64,
}

impl ArchiveReader {
    pub fn is_gzip(&self) -> bool {
        let mut magic = [0; 2];
        self.clone().read_exact(&mut magic).is_ok() && magic == [0x1f, 0x8b]
    }
}

impl Read for ArchiveReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = match &self.content {
            ArchiveSource::File(file, _) => file.read_at(buffer, self.position)?,
            ArchiveSource::Bytes(bytes) => {
                bytes.get(self.position as usize..).unwrap_or_default().read(buffer)?
            }
        };
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for ArchiveReader {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(offset) => self.content.length().checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
