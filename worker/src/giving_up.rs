//! Records, on the operator's word, that questions got no reply. It needs no key and makes no call.

use std::collections::HashMap;
use std::sync::Arc;

use exam_format::Reply;
use exam_messages::queues::TaskQueue;
use exam_messages::{Assignment, GiveUpTask, QuestionId, RoleEvent, StopCause, WorkerLack};
use exam_transport::Delivery;
use futures::StreamExt;
use tokio_util::sync::CancellationToken;

use crate::provider::Answered;
use crate::provider::protocol::Seat;
use crate::sitting::ServedSitting;

const AT_ONCE: u16 = 64;

pub async fn run(sitting: Arc<ServedSitting>, halt: CancellationToken) {
    let (announcement, halt) = (&sitting.announcement, &halt);
    if halt.run_until_cancelled(sitting.rules()).await.is_none() {
        return;
    }
    let assignments: HashMap<_, _> =
        announcement.assignments.iter().map(|it| (it.member, it)).collect();
    let tasks =
        sitting.worker.queue.consume(&TaskQueue::GiveUp.name(&announcement.sitting), AT_ONCE).await;
    let settle = async |delivery: Delivery<GiveUpTask>| {
        let reply = delivery.message.give_up;
        let Some(assignment) = assignments.get(&reply.member) else { return };
        match halt.run_until_cancelled(give_up(&sitting, assignment, &delivery)).await {
            Some(Ok(())) => sitting.hand_to_graders(reply).await,
            Some(Err(cause)) => sitting.report(RoleEvent::Stopped(reply.member, cause)).await,
            None => return delivery.hand_back().await,
        }
        delivery.ack().await;
    };
    tasks.until(halt).for_each_concurrent(None, settle).await;
}

/// A stored reply stays, and one in flight is waited for.
async fn give_up(
    sitting: &ServedSitting,
    assignment: &Assignment,
    delivery: &Delivery<GiveUpTask>,
) -> Result<(), StopCause> {
    let (worker, reply) = (&sitting.worker, delivery.message.give_up);
    let prompt = sitting.prompt(&assignment.folder, reply.question).await?;
    let request = sitting.rules().await.request_body(&assignment.model, &prompt.text);
    let in_hand = worker.calls.take_in_hand(&sitting.announcement.sitting, reply).await;
    in_hand.hold().await;
    in_hand.begin_call(true);
    let Answered { reply, receipt, room: _room, .. } =
        collect(sitting, assignment, reply.question, &request).await?;
    let (path, file) =
        (prompt.raw_path(assignment), prompt.raw_file(assignment, request, reply, receipt, 0));
    worker.storing(|| worker.store.create(&path, file.clone())).await.map(drop)
}

/// A reply that a proctor has cannot be given up: its closing would count it.
async fn collect(
    sitting: &ServedSitting,
    Assignment { model, pace, proctor, .. }: &Assignment,
    question: QuestionId,
    request: &str,
) -> Result<Answered, StopCause> {
    let mut collected = None;
    if let Some(digest) = proctor.and_then(|at| at.sitting) {
        let lacking = || StopCause::Proctor(WorkerLack::Proctor.to_string());
        let proctor = sitting.worker.endpoints.proctor.as_ref().ok_or_else(lacking)?;
        let seat = Seat { sitting: digest, label: model.label.clone() };
        let asked = proctor.collect(seat, question, request, pace.patience).await;
        collected = asked.map_err(|fault| StopCause::Proctor(fault.advice))?;
    }
    Ok(collected.unwrap_or_else(|| Answered::without_usage(Reply::GivenUp)))
}
