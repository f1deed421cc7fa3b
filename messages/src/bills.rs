//! The calls that left no stored reply. A budget must count them, and a question may have only so many.

use exam_format::Usage;
use serde::{Deserialize, Serialize};

use crate::cause::ProviderFault;
use crate::ids::QuestionId;
use crate::tasks::ReplyId;

/// One such call. If its usage is not known, it counts as the dearest call possible.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Bill {
    /// The trivial prompt that shows whether a model works.
    Trial(Option<Usage>),
    Failed(Option<Usage>),
    /// The question was rejected, and the model then answered another prompt of its size.
    Rejected(Option<Usage>),
    /// Its worker ended while it was in flight.
    Lost,
    /// The wait for a proctor ended, and its call may have gone on.
    Awaited,
    /// What such a call cost, once the proctor has said that it left no reply.
    Uncollected(Option<Usage>),
}

impl Bill {
    pub fn usage(self) -> Option<Usage> {
        match self {
            Self::Trial(usage) | Self::Failed(usage) | Self::Rejected(usage) => usage,
            Self::Uncollected(usage) => usage,
            Self::Lost | Self::Awaited => None,
        }
    }

    pub fn is_trial(self) -> bool {
        matches!(self, Self::Trial(_))
    }

    /// With a proctor, such a bill is for no call of its own. A reply or a later bill takes its place.
    pub fn is_wait(self) -> bool {
        matches!(self, Self::Lost | Self::Awaited)
    }

    /// Whether it is for a question, and may have cost something.
    pub fn is_waste(self) -> bool {
        !self.is_trial() && self.usage() != Some(Usage::default())
    }

    /// Whether it uses up one of the question's tries. Free rejections have a limit of their own.
    pub fn is_try(self) -> bool {
        !matches!(self, Self::Trial(_) | Self::Uncollected(_))
            && self != Self::Rejected(Some(Usage::default()))
    }
}

/// One question's bills, as a worker keeps them in the store. They are only ever added to.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct BillFile {
    pub bills: Vec<Bill>,
    /// Set before a call, and cleared after it.
    pub is_calling: bool,
}

impl BillFile {
    pub fn name(question: QuestionId) -> String {
        format!("{question}.json")
    }

    pub fn question(name: &str) -> Option<QuestionId> {
        name.strip_suffix(".json")?.parse().ok().map(QuestionId)
    }

    /// For a reader who knows that no call for the question is in flight.
    pub fn into_settled(mut self) -> Vec<Bill> {
        self.bills.extend(self.is_calling.then_some(Bill::Lost));
        self.bills
    }
}

/// A question has more bills than its task counted. A worker asks it again only for a new task.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct NewBills {
    pub reply: ReplyId,
    /// The earlier ones too, so that hearing this twice counts nothing twice.
    pub bills: Vec<Bill>,
    /// The question has its raw file after all.
    pub is_stored: bool,
    pub last_fault: Option<ProviderFault>,
}
