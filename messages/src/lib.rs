//! What the roles say to each other. A message only points at work: the store holds what lasts.

use std::time::Duration;

use exam_format::{Answer, Digest, Model, Usage};
use serde::{Deserialize, Serialize};

/// Coordinators repeat an [`Announcement`] here, so that workers and graders find their queues.
pub const ANNOUNCEMENTS: &str = "exam.notices";
/// A worker or grader that has just started says `()` here, to get the announcements at once.
pub const HELLOS: &str = "exam.hellos";
pub const ANNOUNCE_EVERY: Duration = Duration::from_secs(2);

/// A sitting's queues. Only its coordinator declares and deletes them.
pub mod queues {
    /// [`AskTask`](super::AskTask)s for one model, so that no model waits behind another.
    pub fn ask(sitting: &str, lane: u32) -> String {
        format!("exam.ask.{sitting}.{lane}")
    }

    /// [`GradeTask`](super::GradeTask)s.
    pub fn grade(sitting: &str) -> String {
        format!("exam.grade.{sitting}")
    }

    /// [`RoleReport`](super::RoleReport)s for the coordinator.
    pub fn reports(sitting: &str) -> String {
        format!("exam.reports.{sitting}")
    }

    /// Ask and grade tasks that were delivered too often.
    pub fn dead(sitting: &str) -> String {
        format!("exam.dead.{sitting}")
    }
}

/// The present state of an open sitting. Each announcement replaces the last one of its sitting.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Announcement {
    pub sitting: String,
    /// New whenever the coordinator has made the queues anew, so that a role starts afresh.
    pub generation: u64,
    pub name: String,
    /// A file that the coordinator has stored. A role that lacks it has been given another store.
    /// Absent when the roles share the coordinator's process.
    pub record: Option<String>,
    pub marking: String,
    /// Absent until A is stored.
    pub paper: Option<PaperRef>,
    /// No call starts after this instant, in milliseconds since 1970.
    pub ask_until_ms: Option<i64>,
    /// The models with work left. With none, the sitting is over.
    pub lanes: Vec<Assignment>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct PaperRef {
    pub digest: Digest,
    pub nonce: Digest,
}

/// One model's part of a sitting.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Assignment {
    /// The model's place in the panel.
    pub index: u32,
    pub model: Model,
    /// The model's `.exam` folder within the store.
    pub folder: String,
    /// False once nothing more may be asked: replies in flight are still stored and graded.
    pub asking: bool,
    pub pace: Pace,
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

/// Limits for the whole fleet. What is absent is found from the provider.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    pub concurrency: Option<u32>,
    pub rpm: Option<u32>,
    pub tpm: Option<u32>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum AskTask {
    /// Try the key and the model id, as cheaply as the API allows.
    Check {
        lane: u32,
    },
    Ask {
        lane: u32,
        id: u32,
    },
}

/// A raw file is stored and waits for its mark.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct GradeTask {
    pub lane: u32,
    pub id: u32,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RoleReport {
    pub lane: u32,
    pub news: RoleEvent,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum RoleEvent {
    /// The check found nothing wrong, or could not tell and says why.
    Checked {
        warning: Option<String>,
    },
    /// The model is in an outage that is being waited out.
    Waiting {
        cause: String,
    },
    /// The model cannot go on. The cause says what to do, and holds no key.
    Stopped {
        cause: String,
    },
    Marked {
        answer: Answer,
        usage: Usage,
        reported_version: Option<String>,
    },
    /// A stored reply could not be marked, through no fault of the model's.
    Unmarkable {
        cause: String,
    },
    /// The raw file is absent, or a power cut left it torn.
    Torn {
        id: u32,
    },
}
