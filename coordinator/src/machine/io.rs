//! What goes into the machine, and what comes out.

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use exam_format::{Answer, Usage};
use exam_messages::queues::TaskQueue;
use exam_messages::{
    AskTask, BillFile, Destination, MemberId, QuestionId, RoleEvent, StopCause, WorkInHand,
    WorkerId,
};
use exam_plan::PanelMember;
use exam_transport::Depth;

#[derive(Debug, Clone, Copy, Default)]
pub struct Now {
    /// Since the command began. The deadline and every wait go by this clock, which never steps.
    pub elapsed: Duration,
    /// Since 1970. Only the end of an epoch goes by this one.
    pub wall_ms: i64,
}

/// What holds for a whole run.
#[derive(Debug, Clone, Default)]
pub struct RunTerms {
    pub k: u32,
    pub longest_prompt: u64,
    pub seals: bool,
    pub deadline: Option<Duration>,
    pub epoch_end_ms: Option<i64>,
    pub budget: Option<f64>,
    /// By the check before A, and by the models that are sealed already.
    pub spent: f64,
    pub generation: u32,
    /// See [`Queue::reaction_time`](exam_transport::Queue::reaction_time).
    pub reaction_time: Duration,
    /// Workers may still be asking for an earlier run.
    pub resumes: bool,
    /// A call then outlives the wait for it, and its reply can be collected at no cost.
    pub is_proctored: bool,
}

/// A model that is not sealed yet.
#[derive(Debug, Clone)]
pub struct OpenMember {
    pub id: MemberId,
    pub member: PanelMember,
    /// Why this run cannot ask it anything.
    pub obstacle: Option<StopCause>,
    /// What the dearest of its calls in the check before A cost.
    pub dearest_check: f64,
}

/// What the store has of one model.
#[derive(Debug, Clone)]
pub struct Listing {
    /// The questions that have a raw file.
    pub stored: HashSet<QuestionId>,
    pub bills: BTreeMap<QuestionId, BillFile>,
}

/// The answer to an action comes before any other event.
#[derive(Debug, Clone)]
pub enum Event {
    /// The first event, and then several a second.
    Tick,
    Role(RoleEvent),
    /// A worker's status. `None` once it has nothing to do with this sitting.
    Worker(WorkerId, Option<WorkInHand>),
    Inspected(Vec<(TaskQueue, Depth)>),
    Listed(MemberId, Listing),
    /// Unlike the other answers, this one comes in its own time.
    Sealed(MemberId, Result<(), StopCause>),
}

#[derive(Debug, Clone)]
pub enum Action {
    Ask(MemberId, Vec<AskTask>),
    Grade(MemberId, Vec<QuestionId>),
    GiveUp(MemberId, Vec<QuestionId>),
    /// Withdraw the model's tasks, and announce that as this revision.
    StopAsking(MemberId, u32),
    Inspect(Vec<TaskQueue>),
    List(MemberId),
    /// Store these as the bills that belong to no question.
    KeepBills(MemberId, BillFile),
    Seal(MemberId, Marks),
    LeaveOpen(MemberId, StopCause),
    /// Record that the models still open can never be sealed.
    Expire,
    Tell(ProgressEvent),
}

/// What a sitting tells its operator as it goes.
#[derive(Debug, Clone, PartialEq)]
pub enum ProgressEvent {
    Note(String),
    /// A worker in a fleet sends this provider's prompts there.
    Destination(String, Destination),
    Marked(MemberId, u32),
    /// For one model, or for the whole sitting.
    Waiting(Option<MemberId>, StopCause),
    /// So many calls must end before the model's fate is settled.
    Draining(MemberId, StopCause, u32),
    GivingUp(MemberId, StopCause),
    Sealed(MemberId),
    Stopped(MemberId, StopCause),
}

/// A mark for every question.
#[derive(Debug, Clone, Default)]
pub struct Marks {
    pub answers: Vec<Answer>,
    pub usage: Usage,
    /// The replies that do not say what they used.
    pub unmetered: u32,
    /// The first reply that names its model.
    pub first_named: Option<u32>,
}
