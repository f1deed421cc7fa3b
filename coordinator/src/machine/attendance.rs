//! Notices task queues that nobody serves.

use std::collections::BTreeMap;
use std::time::Duration;

use exam_messages::StopCause;
use exam_messages::queues::TaskQueue;
use exam_transport::Depth;

pub const INSPECT_EVERY: Duration = Duration::from_secs(3);
/// A role that is running finds a new queue well within this time.
const UNATTENDED: Duration = Duration::from_secs(5);

/// Since when each queue has had no consumer.
#[derive(Default)]
pub struct Attendance {
    since: BTreeMap<TaskQueue, Duration>,
    told: Vec<StopCause>,
}

impl Attendance {
    /// Gives what is news to the operator. A queue that is left out counts as served.
    pub fn observe(&mut self, now: Duration, depths: &[(TaskQueue, Depth)]) -> Vec<StopCause> {
        let unattended = depths.iter().filter(|(_, depth)| depth.consumers == 0);
        let first_seen = now.saturating_sub(INSPECT_EVERY);
        self.since = unattended
            .map(|(queue, _)| (*queue, *self.since.get(queue).unwrap_or(&first_seen)))
            .collect();
        let mut causes: Vec<_> =
            self.since.keys().filter_map(|&queue| self.lapse(queue, now, UNATTENDED)).collect();
        causes.dedup();
        let news = causes.iter().filter(|cause| !self.told.contains(cause)).cloned().collect();
        self.told = causes;
        news
    }

    /// The cause of stopping, if nobody has served the queue for `patience`.
    pub fn lapse(&self, queue: TaskQueue, now: Duration, patience: Duration) -> Option<StopCause> {
        let waited = now - *self.since.get(&queue)?;
        (waited >= patience.max(UNATTENDED)).then_some(StopCause::Unattended(queue.served_by()))
    }
}
