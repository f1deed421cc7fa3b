//! A file's content of any length: in memory while it is short, and else on a disk.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, IntoInnerError, Read, Write};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use bytes::Bytes;

/// The most that is held in memory. It is also a part of an upload, which S3 wants above 5 MiB.
pub(crate) const PIECE_BYTES: u64 = 8 << 20;
const BUFFER_BYTES: usize = 64 << 10;

#[derive(Clone)]
pub enum Blob {
    Held(Bytes),
    /// With its length.
    OnDisk(Arc<File>, u64),
}

impl Blob {
    pub fn size(&self) -> u64 {
        match self {
            Self::Held(bytes) => bytes.len() as u64,
            Self::OnDisk(_, size) => *size,
        }
    }

    pub fn slice(&self, Range { start, end }: Range<u64>) -> io::Result<Bytes> {
        match self {
            Self::Held(bytes) => Ok(bytes.slice(start as usize..end as usize)),
            Self::OnDisk(file, _) => {
                let mut bytes = vec![0; (end - start) as usize];
                file.read_exact_at(&mut bytes, start).map(|()| bytes.into())
            }
        }
    }

    pub fn pieces(&self, bytes: u64) -> impl Iterator<Item = io::Result<Bytes>> {
        let starts = (0..self.size()).step_by(bytes as usize);
        starts.map(move |start| self.slice(start..self.size().min(start + bytes)))
    }

    pub fn reader(&self) -> Box<dyn BufRead + '_> {
        match self {
            Self::Held(bytes) => Box::new(&bytes[..]),
            Self::OnDisk(file, size) => {
                Box::new(BufReader::with_capacity(BUFFER_BYTES, FileAt(file, 0).take(*size)))
            }
        }
    }
}

impl<T: Into<Bytes>> From<T> for Blob {
    fn from(bytes: T) -> Self {
        Self::Held(bytes.into())
    }
}

/// It has a position of its own, since the file is shared.
struct FileAt<'a>(&'a File, u64);

impl Read for FileAt<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read_at(buffer, self.1).inspect(|count| self.1 += *count as u64)
    }
}

/// Moves to an unnamed temporary file once it is long. With nowhere to put one, it stays in memory.
#[derive(Default)]
pub struct BlobWriter {
    held: Vec<u8>,
    file: Option<BufWriter<File>>,
    size: u64,
}

impl BlobWriter {
    pub fn size(&self) -> u64 {
        self.size
    }

    pub fn finish(self) -> io::Result<Blob> {
        let Some(file) = self.file else { return Ok(self.held.into()) };
        Ok(Blob::OnDisk(file.into_inner().map_err(IntoInnerError::into_error)?.into(), self.size))
    }
}

impl Write for BlobWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let size = self.size + bytes.len() as u64;
        if (self.size..size).contains(&PIECE_BYTES)
            && let Ok(file) = tempfile::tempfile()
        {
            let file = self.file.insert(BufWriter::with_capacity(BUFFER_BYTES, file));
            file.write_all(&std::mem::take(&mut self.held)).map_err(in_temporary_file)?;
        }
        match &mut self.file {
            Some(file) => file.write_all(bytes).map_err(in_temporary_file)?,
            None => self.held.extend_from_slice(bytes),
        }
        self.size = size;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn in_temporary_file(error: io::Error) -> io::Error {
    let place = std::env::temp_dir();
    io::Error::other(format!("{error}, for a file in {}: set TMPDIR elsewhere", place.display()))
}
