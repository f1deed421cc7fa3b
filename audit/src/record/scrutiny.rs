//! Which entries of the record may stand for their folders.

use std::collections::BTreeSet;
use std::sync::Arc;

use exam_format::{Digest, layout, limits};
use exam_transport::Store;
use futures::{StreamExt, future, stream};

use super::AT_ONCE;
use super::file::{Entry, RecordedFolder};
use super::stamp::{Listing, Stamp};

/// A sample lists loose folders until they have this many replies between them.
const SAMPLED_REPLIES: u64 = 10_000;
/// A copy of a store has new times and the same sizes. Of such folders, a sample verifies so many
/// replies again, and lets the rest stand.
const REWRITTEN_REPLIES: u64 = 1_000;

#[derive(Clone, Copy, PartialEq)]
pub enum Scrutiny {
    /// Every folder is listed, and any change counts. The newest sittings are verified all the same.
    Whole { afresh: usize },
    /// The cost hardly grows with the history: every pack and a random few of the loose folders are
    /// listed, and in a directory every sheet too.
    Sample,
}

/// What becomes of an entry.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Standing {
    Stands,
    /// Nothing speaks against it, but its folder is to be verified.
    Unused,
    Stale,
}

impl Scrutiny {
    /// The folders that are earlier than `since_ms` count for nothing, so they are not listed.
    pub(super) async fn judge(
        self,
        store: &Store,
        mut entries: Vec<Arc<Entry>>,
        since_ms: Option<i64>,
    ) -> Vec<(Arc<Entry>, Standing)> {
        fastrand::shuffle(&mut entries);
        let (mut to_list, mut to_verify) = match self {
            Self::Whole { .. } => (u64::MAX, u64::MAX),
            Self::Sample => (SAMPLED_REPLIES, REWRITTEN_REPLIES),
        };
        let look = |entry: Arc<Entry>| {
            let is_listed = entry.path.ends_with(layout::PACK_SUFFIX)
                || Some(entry.opened_ms()) >= since_ms && spend(&mut to_list, &entry);
            async move { (self.look(store, &entry, is_listed).await, entry) }
        };
        let weigh = |(seen, entry): (Option<[Listing; 2]>, Arc<Entry>)| {
            let stands = seen.is_some_and(|[then, now]| {
                now.sizes == then.sizes && (now.tags == then.tags || !spend(&mut to_verify, &entry))
            });
            future::ready((entry, if stands { Standing::Stands } else { Standing::Stale }))
        };
        let looks = stream::iter(entries).map(look).buffered(AT_ONCE);
        let mut judged: Vec<_> = looks.then(weigh).collect().await;

        let Self::Whole { afresh } = self else { return judged };
        let standing = || judged.iter().filter(|(_, it)| *it == Standing::Stands);
        let times = BTreeSet::from_iter(standing().map(|(entry, _)| entry.opened_ms()));
        let newest = Vec::from_iter(times.into_iter().rev().take(afresh));
        for (entry, standing) in &mut judged {
            let is_wanted =
                newest.contains(&entry.opened_ms()) && Some(entry.opened_ms()) >= since_ms;
            if *standing == Standing::Stands && is_wanted {
                *standing = Standing::Unused;
            }
        }
        judged
    }

    /// What a listing showed then and shows now, or `None` if the entry is plainly stale.
    async fn look(self, store: &Store, entry: &Entry, is_listed: bool) -> Option<[Listing; 2]> {
        let Stamp { whole, main_file } = entry.stamp;
        let sheet = format!("{}/{}", entry.path, layout::SHEET);
        if !is_listed {
            // In a bucket that would take a request for each folder.
            return match store.directory() {
                Some(_) => Some([main_file, Listing::of_file(store, &sheet).await?]),
                None => Some([main_file; 2]),
            };
        }
        if let (Self::Sample, [folder]) = (self, &entry.folders[..])
            && folder.within.is_empty()
            && !has_its_sheet(store, &sheet, folder).await
        {
            return None;
        }
        Some([whole, Stamp::of(store, &entry.path).await?.whole])
    }
}

/// False once nothing is left. The last entry may overdraw, so that the largest has its turn too.
fn spend(left: &mut u64, entry: &Entry) -> bool {
    let had_some = *left > 0;
    *left = left.saturating_sub(entry.replies());
    had_some
}

async fn has_its_sheet(store: &Store, path: &str, folder: &RecordedFolder) -> bool {
    let sheet = store.get_at_most(path, limits::sheet_bytes(folder.k)).await;
    matches!(sheet, Ok(Some(sheet)) if Digest::of(&sheet) == folder.sheet)
}
