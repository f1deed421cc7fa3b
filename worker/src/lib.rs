//! The worker role: takes tasks from the queue, asks models, and stores their replies.
//!
//! `following` starts the `tasks` of each `model` of each `sitting`. A `question` waits for its turn
//! in `pace`, is sent by `provider`, and after a failure rests as `outage` says.

mod bills;
mod calls;
mod following;
mod giving_up;
mod metrics;
mod model;
mod outage;
mod pace;
mod paper;
mod provider;
mod question;
mod runtime;
mod sitting;
mod tasks;
#[cfg(test)]
mod tests;
mod witnesses;
mod worker;

use std::sync::Arc;

use exam_transport::{Queue, Store};
use tokio_util::sync::CancellationToken;

pub use self::metrics::calls_in_flight;
use self::pace::Fleet;
pub use self::provider::{
    Allowance, Answered, CallFailure, Connections, Endpoints, ModelClient, ProctorClient, protocol,
};
pub use self::witnesses::{Witnesses, trial_prompt};
use self::worker::Worker;

/// Serves every sitting that is announced on the queue. After `stop` it starts no call, stores the
/// replies in flight, hands the other tasks back and returns. Dropping the future abandons them.
///
/// What goes wrong belongs to one model, and is reported to its coordinator.
pub async fn serve(queue: Queue, store: Store, endpoints: Endpoints, stop: CancellationToken) {
    let worker = Arc::new(Worker::new(queue, store, endpoints, stop.clone()));
    let mut fleet = Fleet::new();
    let statuses = worker.queue.subscribe(exam_messages::WORKER_STATUSES).await;
    tokio::select! {
        () = following::follow(&worker, stop) => {}
        () = fleet.share(&worker.pacer, &worker.queue) => {}
        () = worker.calls.exchange(&worker.queue, statuses) => {}
    }
    fleet.leave(&worker.queue).await;
    worker.calls.tell(&worker.queue).await;
}
