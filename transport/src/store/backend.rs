//! What the three backends have in common.

use bytes::Bytes;

/// Names the files that are no part of a store's content. Listings leave them out.
pub const SCRATCH_PREFIX: &str = ".exam-scratch-";

pub enum Fetched<T = Bytes> {
    File(T),
    Nothing,
    TooLarge,
}

#[derive(Clone, Copy, PartialEq)]
pub enum EntryKind {
    File,
    Directory,
}

pub fn parts(path: &str) -> impl Iterator<Item = &str> {
    path.split('/').filter(|part| !matches!(*part, "" | "."))
}
