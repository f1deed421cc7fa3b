//! What goes through a sitting's queues, each message at least once.

use exam_format::{Answer, Usage};
use serde::{Deserialize, Serialize};

use crate::bills::NewBills;
use crate::cause::StopCause;
use crate::check::CheckReport;
use crate::ids::{MemberId, QuestionId};

/// One question of one model.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ReplyId {
    pub member: MemberId,
    pub question: QuestionId,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum AskTask {
    /// Send a trivial prompt with the model's real settings.
    Check { member: MemberId, may_lower_limit: bool },
    /// A question with no bill counted. The coordinator sends this only once in a generation.
    AskOnce { reply: ReplyId, generation: u32, resumes: bool },
    /// With the number of the question's bills that the coordinator has counted.
    Ask(ReplyId, u32),
    /// As `Ask`, after deleting the raw file if it is torn.
    ReaskTorn(ReplyId, u32),
}

impl AskTask {
    /// The question, and how many of its bills are counted.
    pub fn question(self) -> Option<(ReplyId, u32)> {
        match self {
            Self::Check { .. } => None,
            Self::AskOnce { reply, .. } => Some((reply, 0)),
            Self::Ask(reply, counted) | Self::ReaskTorn(reply, counted) => Some((reply, counted)),
        }
    }
}

/// Store that this question got no reply, unless it has one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct GiveUpTask {
    pub give_up: ReplyId,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct GradeTask {
    pub grade: ReplyId,
}

/// What a worker or a grader tells the coordinator.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum RoleEvent {
    /// The check found nothing that stops the model.
    Checked(MemberId, CheckReport),
    Billed(NewBills),
    /// Trouble that is being waited out, for one model or for the whole sitting.
    Waiting(Option<MemberId>, StopCause),
    /// The model cannot go on.
    Stopped(MemberId, StopCause),
    Marked(MemberId, MarkedReply),
    /// This one reply gets no mark, through no fault of the model's.
    Unmarked(ReplyId, StopCause),
    /// The raw file is absent, or a power cut left it torn.
    Torn(ReplyId),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct MarkedReply {
    pub answer: Answer,
    pub usage: Usage,
    /// The name itself stays in the store, since it can be longer than a message may be.
    pub names_its_model: bool,
    /// The raw file holds no reply, only the operator's word that there was none.
    pub is_given_up: bool,
}
