//! The shell around the machine: it feeds in events and carries out actions, and decides nothing.

use std::sync::{Arc, LazyLock};

use anyhow::Result;
use exam_binder::BindError;
use exam_messages::{Announcement, BillFile, MemberId, PaperRef, QuestionId, StopCause};
use exam_transport::open_files;
use futures::{StreamExt, TryStreamExt, stream};
use prometheus::{IntGaugeVec, register_int_gauge_vec};
use tokio::sync::Semaphore;
use tokio::task::JoinSet;

use crate::coordinator::Coordinator;
use crate::dispatch::{self, Outbox};
use crate::machine::{
    Action, Event, Listing, Machine, Marks, OpenMember, ProgressEvent, RunTerms, is_excusable,
};
use crate::status::stored_replies;
use crate::stored::OpenSitting;

const ACTIONS_AT_ONCE: usize = 32;

static BACKLOG: LazyLock<IntGaugeVec> = LazyLock::new(|| {
    let help = "Questions of an open model that have no mark yet.";
    register_int_gauge_vec!("exam_backlog_questions", help, &["model"]).expect("registered once")
});

static SEALS: LazyLock<Semaphore> = LazyLock::new(|| Semaphore::new(open_files::seals()));

struct Shell<'a> {
    coordinator: &'a Arc<Coordinator>,
    opened: &'a Arc<OpenSitting>,
    outbox: &'a Outbox,
    machine: Machine,
    seals: JoinSet<Result<Event>>,
}

/// Sees the open models through. `spent` is what the check and the sealed ones cost.
pub async fn drive(
    coordinator: &Arc<Coordinator>,
    opened: &Arc<OpenSitting>,
    open: Vec<OpenMember>,
    spent: f64,
    resumes: bool,
) -> Result<()> {
    let Coordinator { resolved, paths, step, queue, binder, .. } = &**coordinator;
    let members = open.iter().map(|open| (open.id, open.obstacle.is_none()));
    let announcement = Announcement {
        marking: opened.stored.rules.name().into(),
        paper: Some(PaperRef { digest: opened.paper_digest, nonce: opened.a.nonce }),
        ..coordinator.announcement(opened.stored.sitting_id(), paths.opening(), members)
    };
    let terms = RunTerms {
        k: resolved.k(),
        longest_prompt: opened.longest_prompt,
        seals: step.seals(),
        deadline: resolved.deadline,
        epoch_end_ms: binder.epoch_end_ms(opened.a.time_ms),
        budget: resolved.budget,
        spent,
        generation: announcement.edition.generation,
        reaction_time: queue.reaction_time(),
        resumes,
        is_proctored: opened.stored.request.proctor.is_some(),
    };
    // Before the store is listed: a reply stored after that is announced in these queues.
    let (outbox, mut inbox) = dispatch::open(queue, announcement).await?;
    open.iter().for_each(|open| tell(coordinator, ProgressEvent::Marked(open.id, 0)));
    let machine = Machine::new(coordinator.now(), terms, open);
    let mut shell = Shell { coordinator, opened, outbox: &outbox, machine, seals: JoinSet::new() };
    while shell.machine.needs_queues() {
        let event = tokio::select! {
            biased;
            Some(sealed) = shell.seals.join_next() => sealed??,
            event = inbox.next() => event?,
        };
        coordinator.tell_destinations(&event);
        shell.handle(event).await?;
    }
    drop(inbox);
    shell.machine.budget().summary().into_iter().for_each(|summary| coordinator.note(summary));

    // A broker takes a while over deleting queues, and the last seals need none of them.
    let last_seals = async {
        while let Some(sealed) = shell.seals.join_next().await {
            shell.handle(sealed??).await?;
        }
        Ok(())
    };
    let (closed, sealed) = tokio::join!(outbox.close(), last_seals);
    sealed.and(closed)
}

impl Shell<'_> {
    /// Goes on until every action is done and its answer is handled too.
    async fn handle(&mut self, event: Event) -> Result<()> {
        let (coordinator, outbox) = (&**self.coordinator, self.outbox);
        let mut events = vec![event];
        while !events.is_empty() {
            let (now, mut slow) = (coordinator.now(), Vec::new());
            for action in events.into_iter().flat_map(|event| self.machine.step(now, event)) {
                match action {
                    Action::Tell(event) => tell(coordinator, event),
                    Action::Seal(member, marks) => {
                        let (coordinator, opened) = (self.coordinator.clone(), self.opened.clone());
                        self.seals.spawn(seal(coordinator, opened, member, marks));
                    }
                    action => slow.push(action),
                }
            }
            let answers = stream::iter(slow).map(|action| perform(coordinator, outbox, action));
            let answers: Vec<_> = answers.buffered(ACTIONS_AT_ONCE).try_collect().await?;
            events = answers.into_iter().flatten().collect();
        }
        Ok(())
    }
}

async fn perform(
    coordinator: &Coordinator,
    outbox: &Outbox,
    action: Action,
) -> Result<Option<Event>> {
    let Coordinator { store, paths, resolved, .. } = coordinator;
    let label = |member| &coordinator.member(member).model.label;
    match action {
        Action::Ask(member, tasks) => outbox.ask(member, &tasks).await?,
        Action::Grade(member, questions) => outbox.grade(member, questions).await?,
        Action::GiveUp(member, questions) => outbox.give_up(member, questions).await?,
        Action::StopAsking(member, revision) => outbox.stop_asking(member, revision).await?,
        Action::Inspect(watched) => {
            return Ok(Some(Event::Inspected(outbox.inspect(watched).await?)));
        }
        Action::List(member) => {
            let bills = coordinator.read_bills(label(member)).await?;
            let stored = stored_replies(store, &paths.folder(label(member)), resolved.k()).await?;
            coordinator.progressed();
            return Ok(Some(Event::Listed(member, Listing { stored, bills })));
        }
        Action::KeepBills(member, file) => {
            let name = BillFile::name(QuestionId::NONE);
            let path = format!("{}/{name}", paths.bills(label(member)));
            store.put(&path, serde_json::to_vec(&file)?.into()).await?;
        }
        Action::LeaveOpen(member, cause) => {
            if is_excusable(&cause) {
                coordinator.state.excusable.get_or_init(|| member);
            }
            let words = cause.to_string();
            coordinator.tell(ProgressEvent::Stopped(member, cause));
            store.put(&paths.cause(label(member)), words.into()).await?;
        }
        Action::Expire => coordinator.expire().await?,
        Action::Tell(_) | Action::Seal(..) => unreachable!("the shell does not wait for these"),
    }
    Ok(None)
}

fn tell(coordinator: &Coordinator, event: ProgressEvent) {
    if let ProgressEvent::Marked(member, marked) = event {
        let backlog = BACKLOG.with_label_values(&[&coordinator.member(member).model.label]);
        backlog.set((coordinator.resolved.k() - marked).into());
    }
    coordinator.tell(event);
}

/// A binder that fails leaves one model open; any other failure ends the run.
async fn seal(
    coordinator: Arc<Coordinator>,
    opened: Arc<OpenSitting>,
    member: MemberId,
    marks: Marks,
) -> Result<Event> {
    let _room = SEALS.acquire().await?;
    let sealed = coordinator.seal(&opened, &coordinator.member(member).model, marks).await;
    let result = match sealed.map_err(anyhow::Error::downcast) {
        Ok(()) => Ok(()),
        Err(Ok(BindError::EpochEnded)) => Err(StopCause::EpochEnded),
        Err(Ok(error)) => Err(StopCause::Binder(error.to_string())),
        Err(Err(error)) => return Err(error),
    };
    Ok(Event::Sealed(member, result))
}
