//! What a stranger's archive may ask of its reader.

use std::io;
use std::sync::atomic::{AtomicU64, Ordering};

const NAME_BYTES: usize = 1 << 10;
/// A year of ten models on 200 questions a night has 830,000.
const ENTRIES: usize = 2_000_000;
/// The names that are held in memory: those of folders, and of files that links lead to.
const HELD_NAMES_BYTES: u64 = 16 << 20;
/// What holding a name costs besides its bytes.
const HELD_NAME_BYTES: u64 = 128;
/// An archive may unpack to this, and to so many times its size besides. Sittings shrink about
/// ten times, and zeros a thousand.
const UNPACKED: (u64, u64) = (64 << 20, 200);

pub(super) struct Limits {
    /// Absent if the user has lifted the limits.
    most_unpacked: Option<u64>,
    unpacked: AtomicU64,
    held_names: AtomicU64,
}

impl Limits {
    pub fn new(archive_bytes: u64, is_bounded: bool) -> Self {
        let most_unpacked = is_bounded.then(|| UNPACKED.0 + UNPACKED.1 * archive_bytes);
        Self { most_unpacked, unpacked: 0.into(), held_names: 0.into() }
    }

    /// Entries count from 0.
    pub fn check_entry(&self, number: usize, name: &[u8]) -> io::Result<()> {
        self.require(name.len() <= NAME_BYTES, || {
            format!("a name of more than {NAME_BYTES} bytes")
        })?;
        self.require(number < ENTRIES, || format!("more than {ENTRIES} entries"))
    }

    pub fn hold_name(&self, bytes: usize) -> io::Result<()> {
        let held = add(&self.held_names, bytes as u64 + HELD_NAME_BYTES);
        let most = HELD_NAMES_BYTES >> 20;
        self.require(held <= HELD_NAMES_BYTES, || format!("more than {most} MiB of folders' names"))
    }

    pub fn unpack(&self, bytes: u64) -> io::Result<()> {
        let is_within = add(&self.unpacked, bytes) <= self.most_unpacked.unwrap_or(u64::MAX);
        self.require(is_within, || {
            format!(
                "contents of more than {} MiB plus {} times its size",
                UNPACKED.0 >> 20,
                UNPACKED.1
            )
        })
    }

    fn require(&self, holds: bool, what: impl FnOnce() -> String) -> io::Result<()> {
        if holds || self.most_unpacked.is_none() {
            return Ok(());
        }
        let message = format!(
            "the archive has {}, so there is no verdict. --unbounded lifts this limit",
            what()
        );
        Err(io::Error::new(io::ErrorKind::QuotaExceeded, message))
    }
}

fn add(total: &AtomicU64, more: u64) -> u64 {
    total.fetch_add(more, Ordering::Relaxed).saturating_add(more)
}
