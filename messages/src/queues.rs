//! A sitting's queues. Only its coordinator declares and deletes them.

use crate::cause::Role;
use crate::ids::{MemberId, SittingId};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum TaskQueue {
    /// [`AskTask`](crate::AskTask)s for one model, so that no model waits behind another.
    Ask(MemberId),
    /// Questions to be stored as having no reply. It exists once there are any.
    GiveUp,
    /// Questions whose stored reply awaits its mark.
    Grade,
}

impl TaskQueue {
    pub fn name(self, sitting: &SittingId) -> String {
        match self {
            Self::Ask(member) => format!("exam.ask.{sitting}.{member}"),
            Self::GiveUp => format!("exam.give-up.{sitting}"),
            Self::Grade => format!("exam.grade.{sitting}"),
        }
    }

    pub fn served_by(self) -> Role {
        if self == Self::Grade { Role::Grader } else { Role::Worker }
    }
}

/// [`RoleEvent`](crate::RoleEvent)s for the coordinator.
pub fn reports(sitting: &SittingId) -> String {
    format!("exam.reports.{sitting}")
}

/// Tasks that were delivered too often.
pub fn dead(sitting: &SittingId) -> String {
    format!("exam.dead.{sitting}")
}
