//! The grader role: marks stored replies for whichever coordinators are on the queue.

mod marking;
mod sitting;
#[cfg(test)]
mod tests;

use std::collections::HashMap;

use exam_messages::SittingId;
use exam_transport::Announcements;
use tokio_util::sync::{CancellationToken, DropGuard};
use tokio_util::task::TaskTracker;

pub use self::sitting::Grader;

/// Serves every sitting that is announced. On `stop`, finishes the marks that it has begun.
pub async fn serve(grader: Grader, stop: CancellationToken) {
    marking::register_metrics();
    let mut announcements = Announcements::follow(&grader.queue).await;
    let mut generations = HashMap::<SittingId, (u32, DropGuard)>::new();
    let tasks = TaskTracker::new();
    while let Some(announcement) = stop.run_until_cancelled(announcements.next()).await {
        let (sitting, generation) = (&announcement.sitting, announcement.edition.generation);
        let Some(paper) = announcement.paper.filter(|_| !announcement.is_over) else {
            generations.remove(sitting);
            continue;
        };
        if generations.get(sitting).is_none_or(|(known, _)| *known != generation) {
            let leave = stop.child_token();
            generations.insert(sitting.clone(), (generation, leave.clone().drop_guard()));
            tasks.spawn(grader.clone().grade(announcement, paper, leave));
        }
    }
    tasks.close();
    tasks.wait().await;
}
