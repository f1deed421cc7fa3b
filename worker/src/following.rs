//! Keeps the worker's tasks in step with what the coordinators announce.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use exam_messages::{Announcement, Assignment, Destination, Edition, MemberId, WorkInHand};
use exam_transport::Announcements;
use tokio::task::JoinSet;
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::runtime::joined;
use crate::sitting::ServedSitting;
use crate::worker::Worker;
use crate::{giving_up, tasks};

/// Dropping a guard halts its work, which still stores its replies in flight.
struct FollowedSitting {
    sitting: Arc<ServedSitting>,
    edition: Edition,
    destinations: BTreeMap<String, Destination>,
    /// A model that has stopped stays here, so that it is not started again.
    models: HashMap<MemberId, DropGuard>,
    giving_up: Option<DropGuard>,
}

pub async fn follow(worker: &Arc<Worker>, stop: CancellationToken) {
    let mut running = JoinSet::new();
    let follow = async {
        let mut sittings = HashMap::<_, FollowedSitting>::new();
        let mut announcements = Announcements::follow(&worker.queue).await;
        loop {
            let announcement = tokio::select! {
                announcement = announcements.next() => announcement,
                Some(ended) = running.join_next() => {
                    joined(ended);
                    continue;
                }
            };
            let (id, edition) = (announcement.sitting.clone(), announcement.edition);
            let known =
                sittings.remove(&id).filter(|known| known.edition.generation == edition.generation);
            if !announcement.is_over {
                let mut followed = known.unwrap_or_else(|| FollowedSitting {
                    sitting: Arc::new(ServedSitting::new(worker.clone(), announcement.clone())),
                    edition,
                    destinations: worker.destinations(&announcement),
                    models: HashMap::new(),
                    giving_up: None,
                });
                followed.obey(announcement, &mut running);
                sittings.insert(id, followed);
            }
            // At once, so that a coordinator knows of this worker before it can have a call in flight.
            worker.calls.obey(sittings.iter().map(|(id, it)| (id.clone(), it.work())).collect());
            worker.calls.tell(&worker.queue).await;
        }
    };
    stop.run_until_cancelled(follow).await;
    worker.calls.obey(BTreeMap::new());
    while let Some(ended) = running.join_next().await {
        joined(ended);
    }
}

impl Worker {
    fn destinations(&self, announcement: &Announcement) -> BTreeMap<String, Destination> {
        let asked = announcement.assignments.iter().filter(|it| it.asking && it.proctor.is_none());
        let providers: BTreeSet<_> = asked.map(|it| &it.model.provider).collect();
        let named = |it: &String| Some((it.clone(), self.endpoints.destination(it)?));
        providers.into_iter().filter_map(named).collect()
    }
}

impl FollowedSitting {
    fn work(&self) -> WorkInHand {
        let (obeys, destinations) = (Some(self.edition), self.destinations.clone());
        WorkInHand { obeys, destinations, ..WorkInHand::default() }
    }

    fn obey(&mut self, announcement: Announcement, running: &mut JoinSet<()>) {
        self.edition = announcement.edition;
        if announcement.is_giving_up && self.giving_up.is_none() {
            let halt = CancellationToken::new();
            running.spawn(giving_up::run(self.sitting.clone(), halt.clone()));
            self.giving_up = Some(halt.drop_guard());
        }
        let mut before = std::mem::take(&mut self.models);
        let keep_or_start = |assignment: Assignment| {
            let member = assignment.member;
            let start = || {
                let halt = CancellationToken::new();
                running.spawn(tasks::run(self.sitting.clone(), assignment, halt.clone()));
                halt.drop_guard()
            };
            (member, before.remove(&member).unwrap_or_else(start))
        };
        let asking = announcement.assignments.into_iter().filter(|assignment| assignment.asking);
        self.models = asking.map(keep_or_start).collect();
    }
}
