//! Which entries of the record may stand for their folders.

use std::collections::BTreeSet;
use std::sync::Arc;

use exam_format::{Digest, layout};
use exam_transport::Store;
use futures::{StreamExt, future, stream};

use super::AT_ONCE;
use super::file::Entry;
use super::stamp::Stamp;

/// A sample lists loose folders until they have this many replies between them.
const SAMPLED_REPLIES: u64 = 20_000;
/// A copy of a store has new times and the same sizes. Of such folders, a sample verifies so many
/// replies again, and lets the rest stand.
const REWRITTEN_REPLIES: u64 = 1_000;

#[derive(Clone, Copy, PartialEq)]
pub enum Scrutiny {
    /// Every folder is listed, and any change counts. The newest sittings are verified all the same.
    Whole { afresh: usize },
    /// The cost hardly grows with the history: every pack and a random few of the loose folders are
    /// listed, and in a directory every sheet is read.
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
            let is_pack = entry.path.ends_with(layout::PACK_SUFFIX);
            let is_listed =
                is_pack || Some(entry.opened_ms()) >= since_ms && spend(&mut to_list, &entry);
            async move {
                let stamp = match is_listed {
                    true => Stamp::of(store, &entry.path).await,
                    false => Some(entry.stamp),
                };
                let is_whole = is_pack || stamp == Some(entry.stamp) && is_listed;
                let has_its_sheet = is_whole || has_its_sheet(store, &entry).await;
                (stamp.filter(|_| has_its_sheet), entry)
            }
        };
        let weigh = |(stamp, entry): (Option<Stamp>, Arc<Entry>)| {
            let stands = stamp.is_some_and(|now| {
                now.sizes == entry.stamp.sizes
                    && (now.tags == entry.stamp.tags || !spend(&mut to_verify, &entry))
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
}

/// False once nothing is left. The last entry may overdraw, so that the largest has its turn too.
fn spend(left: &mut u64, entry: &Entry) -> bool {
    let had_some = *left > 0;
    *left = left.saturating_sub(entry.replies());
    had_some
}

/// In a bucket that would take a request for each folder, so there the log alone holds it to its sheet.
async fn has_its_sheet(store: &Store, entry: &Entry) -> bool {
    let (Some(_), [folder]) = (store.directory(), &entry.folders[..]) else { return true };
    let path = format!("{}/{}", entry.path, layout::SHEET);
    let sheet = store.get_at_most(&path, exam_format::limits::sheet_bytes(folder.k)).await;
    matches!(sheet, Ok(Some(sheet)) if Digest::of(&sheet) == folder.sheet)
}
