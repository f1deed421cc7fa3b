//! Holds bodies as they arrive, so that many long ones at once cannot fill the memory.

use std::fs::File;
use std::io::{self, Read, Seek, Write};

use tokio::sync::{Semaphore, SemaphorePermit};

/// What a body may hold in memory while it is being received.
const TAIL_BYTES: usize = 64 << 10;
/// What the longer bodies may hold together once they are whole. One may pass it, alone.
const ROOM_BYTES: usize = 16 << 20;
static ROOM: Semaphore = Semaphore::const_new(ROOM_BYTES);

/// A body's start in a temporary file if it is long, and the rest in memory.
#[derive(Default)]
pub struct Spool {
    file: Option<File>,
    tail: Vec<u8>,
    length: usize,
}

impl Spool {
    pub fn length(&self) -> usize {
        self.length
    }

    pub fn push(&mut self, chunk: &[u8]) -> io::Result<()> {
        if self.length <= TAIL_BYTES && self.length + chunk.len() > TAIL_BYTES {
            // With no directory to write in, a reply is still worth its memory.
            self.file = tempfile::tempfile().ok();
        }
        self.length += chunk.len();
        match &mut self.file {
            Some(file) if self.tail.len() + chunk.len() > TAIL_BYTES => {
                file.write_all(&std::mem::take(&mut self.tail)).and(file.write_all(chunk))
            }
            _ => self.tail.write_all(chunk),
        }
    }

    /// The permit is to be kept for as long as the text is.
    pub async fn into_text(self) -> io::Result<(String, Option<SemaphorePermit<'static>>)> {
        let (mut whole, mut room) = (self.tail, None);
        if let Some(mut file) = self.file {
            room = ROOM.acquire_many(self.length.min(ROOM_BYTES) as u32).await.ok();
            file.rewind()?;
            let tail = std::mem::replace(&mut whole, Vec::with_capacity(self.length));
            file.chain(&*tail).read_to_end(&mut whole)?;
        }
        let text = String::from_utf8(whole)
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned());
        Ok((text, room))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_body_comes_back_whole_however_it_was_cut() {
        let body: String = (0..50_000).map(|number| format!("{number}é")).collect();
        for size in [1000, TAIL_BYTES - 1, TAIL_BYTES, TAIL_BYTES + 1, body.len()] {
            let mut spool = Spool::default();
            for chunk in body.as_bytes().chunks(size) {
                spool.push(chunk).unwrap();
                assert!(spool.tail.len() <= TAIL_BYTES);
            }
            assert!(spool.into_text().await.unwrap().0 == body, "in chunks of {size}");
        }
    }
}
