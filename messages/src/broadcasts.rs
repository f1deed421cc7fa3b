//! What is told to every role, and repeated, so that none of it needs to be delivered for sure.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use exam_format::{Digest, Model};
use serde::{Deserialize, Serialize};
use serde_with::{As, Same, VecSkipError};

use crate::ids::{MemberId, QuestionId, SittingId, WorkerId};
use crate::tasks::ReplyId;

/// Coordinators repeat an [`Announcement`] here, so that workers and graders find their queues.
pub const ANNOUNCEMENTS: &str = "exam.notices";
pub const ANNOUNCE_EVERY: Duration = Duration::from_secs(2);
/// A worker or grader that has just started says `()` here, to get the announcements at once.
pub const HELLOS: &str = "exam.hellos";
/// Workers repeat their [`WorkerStatus`] here.
pub const WORKER_STATUSES: &str = "exam.workers";

/// The present state of an open sitting. Each announcement replaces the last one of its sitting.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Announcement {
    pub sitting: SittingId,
    pub edition: Edition,
    pub name: String,
    /// A file that the coordinator has stored. A role that lacks it has been given another store.
    pub record: String,
    /// The name of the sitting's rules.
    pub marking: String,
    /// Absent until A is stored.
    pub paper: Option<PaperRef>,
    /// The open models. Those of later rules may be unreadable, and a role must still learn that it
    /// lacks those rules.
    #[serde(deserialize_with = "As::<VecSkipError<Same>>::deserialize")]
    pub assignments: Vec<Assignment>,
    /// The queue of questions to give up exists.
    pub is_giving_up: bool,
    pub is_over: bool,
}

/// Tells one announcement of a sitting from another.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Edition {
    /// New whenever the coordinator has made the queues anew, so that a role starts afresh.
    pub generation: u32,
    /// Grows whenever the asking of a model stops.
    pub revision: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct PaperRef {
    pub digest: Digest,
    pub nonce: Digest,
}

/// One model's part of a sitting.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Assignment {
    pub member: MemberId,
    pub model: Model,
    /// The model's `.exam` folder within the store.
    pub folder: String,
    /// Where its questions' [`BillFile`](crate::BillFile)s lie.
    pub bills: String,
    /// Whether even a question's first call is noted there before it is made.
    pub notes_every_call: bool,
    /// False once nothing more may be asked: replies in flight are still stored and graded.
    pub asking: bool,
    pub pace: Pace,
    /// Present if the model's calls must go through the worker's proctor.
    pub proctor: Option<AtProctor>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct AtProctor {
    /// The request's digest, by which a proctor knows the sitting. Absent until A is stored.
    pub sitting: Option<Digest>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pace {
    pub model: Limits,
    /// Shared by all models of the same provider.
    pub endpoint: Limits,
    /// For one reply.
    pub timeout: Duration,
    /// How long an outage is waited out.
    pub patience: Duration,
}

impl Pace {
    /// How long a role stays with its tasks while the store or the broker is away. A busy one can
    /// take half a minute without being away.
    pub fn role_patience(&self) -> Duration {
        self.patience.max(Duration::from_secs(30))
    }
}

/// Limits for the whole fleet. What is absent is found from the provider.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    pub concurrency: Option<u32>,
    pub rpm: Option<u32>,
    pub tpm: Option<u32>,
}

/// What a worker is in the middle of. The broker forgets that when it restarts, and so does a
/// coordinator. By it no other worker asks the same question, and no coordinator gives it up.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct WorkerStatus {
    pub worker: WorkerId,
    /// Counts this worker's statuses.
    pub serial: u64,
    /// The latest serial of each other worker. This status answers all that was claimed up to there.
    pub heard: BTreeMap<WorkerId, u64>,
    pub sittings: BTreeMap<SittingId, WorkInHand>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct WorkInHand {
    /// The announcement that the worker obeys. With none, it starts no call.
    pub obeys: Option<Edition>,
    /// The calls that have begun, and whose replies are not yet stored.
    pub calls: BTreeMap<MemberId, BTreeSet<QuestionId>>,
    /// How many of them the store knows nothing of.
    pub unnoted: BTreeMap<MemberId, u32>,
    /// Further questions that no other worker may ask.
    pub claims: BTreeMap<MemberId, BTreeSet<QuestionId>>,
    /// By provider. A status is the only message that may name a host, since no broker stores it.
    pub destinations: BTreeMap<String, Destination>,
}

impl WorkInHand {
    pub fn names(&self, ReplyId { member, question }: ReplyId) -> bool {
        let lists = [&self.calls, &self.claims].map(|list| list.get(&member));
        lists.into_iter().flatten().any(|questions| questions.contains(&question))
    }
}

/// Where a provider's prompts go.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Destination {
    pub for_terminal: String,
    /// A log is kept, so there a host of the user's is named only by the setting that gives it.
    pub for_log: String,
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_announcement_under_later_rules_still_names_them() {
        let later = json!({
            "sitting": "s", "edition": Edition::default(), "name": "n", "record": "r",
            "marking": "marking/9", "is_giving_up": false, "is_over": false, "new": 1,
            "assignments": [{ "member": 0, "model": { "api": "telepathy" } }],
        });
        let read: Announcement = serde_json::from_str(&later.to_string()).unwrap();
        assert_eq!((&*read.marking, read.is_over), ("marking/9", false));
    }
}
