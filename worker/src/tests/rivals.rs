//! Several live tasks for one question, as a broker's restart leaves them.

use exam_transport::Subscription;

use super::*;

/// The test's own stand-in for a second worker.
struct Rival {
    status: WorkerStatus,
    statuses: Subscription<WorkerStatus>,
}

impl Rival {
    async fn start(rig: &Rig, id: u64) -> Self {
        let sittings = [(SittingId("s".into()), WorkInHand::default())].into();
        let status = WorkerStatus { worker: WorkerId(id), serial: 0, heard: [].into(), sittings };
        let mut rival = Self { status, statuses: rig.queue.subscribe(WORKER_STATUSES).await };
        rival.claim(rig, []).await;
        rival
    }

    async fn claim<const N: usize>(&mut self, rig: &Rig, questions: [u32; N]) {
        let claims = [(MemberId(0), questions.map(QuestionId).into())].into();
        self.status.sittings.values_mut().next().unwrap().claims = claims;
        self.status.serial += 1;
        rig.queue.broadcast(WORKER_STATUSES, &self.status).await;
    }

    /// Waits for a status of the worker that names the first question, or that does not.
    async fn hear(&mut self, names_it: bool) {
        loop {
            let WorkerStatus { worker, serial, sittings, .. } = self.statuses.next().await;
            let names = sittings.values().any(|work| work.names(reply(0, 1)));
            if worker != self.status.worker && names == names_it {
                self.status.heard.insert(worker, serial);
                return;
            }
        }
    }
}

async fn open_with_no_task(rig: &Rig, k: u32, limits: Limits) -> Open {
    let mut open = rig.open("s", k, vec![assignment(0, "m", limits)], |it| it.is_over = true).await;
    rig.queue.delete(&ask_queue("s", 0)).await.unwrap();
    rig.queue.declare(&ask_queue("s", 0), None).await.unwrap();
    open.announcement.is_over = false;
    rig.queue.broadcast(ANNOUNCEMENTS, &open.announcement).await;
    open
}

async fn repeat(rig: &Rig, questions: impl IntoIterator<Item = u32>) {
    let tasks: Vec<_> = questions.into_iter().map(|id| AskTask::Ask(reply(0, id), 0)).collect();
    rig.queue.publish(&ask_queue("s", 0), &tasks).await.unwrap();
}

/// Each worker has room for 8 tasks, so each takes one of every pair in the same instant.
#[tokio::test]
async fn two_workers_that_take_the_same_questions_at_once_pay_once() {
    let rig = Rig::start(slowly(MOMENT)).await;
    start_worker(&rig.provider, &rig.queue, &rig.store, &rig.stop).await;
    let mut open = open_with_no_task(&rig, 8, at_once(4)).await;
    while rig.queue.depth(&ask_queue("s", 0)).await.unwrap().unwrap().consumers < 2 {
        sleep(MOMENT).await;
    }
    repeat(&rig, (1..=8).chain(1..=8)).await;
    open.replies(16).await;
    assert_eq!(rig.provider.stats().calls, 8);
}

#[tokio::test]
async fn a_claim_waits_for_its_answer_and_the_higher_id_gives_way() {
    for (rival_id, keeps_its_claim) in [(0, false), (u64::MAX, true)] {
        let rig = Rig::start(slowly(MOMENT)).await;
        let mut rival = Rival::start(&rig, rival_id).await;
        let mut open = open_with_no_task(&rig, 1, at_once(4)).await;
        repeat(&rig, [1]).await;
        rival.hear(true).await;
        rival.claim(&rig, [1]).await;
        rival.hear(keeps_its_claim).await;

        rig.store.put("m-0.exam/raw/q01.json", "the rival's reply".into()).await.unwrap();
        rival.claim(&rig, []).await;
        if !keeps_its_claim {
            rival.hear(true).await;
            rival.claim(&rig, []).await;
        }
        open.replies(1).await;
        assert_eq!(rig.provider.stats().calls, 0);
    }
}

#[tokio::test]
async fn a_first_delivery_that_waits_for_its_turn_answers_a_claim() {
    let rig = Rig::start(Script::answering(|_| Answer::Silence)).await;
    let _open = open_with_no_task(&rig, 2, at_once(1)).await;
    let first = |id| AskTask::AskOnce { reply: reply(0, id), generation: 0, resumes: false };
    rig.queue.publish(&ask_queue("s", 0), &[2, 1].map(first)).await.unwrap();
    until(|| rig.provider.stats().calls == 1).await;
    let mut rival = Rival::start(&rig, 0).await;
    rival.hear(false).await;
    rival.claim(&rig, [1]).await;
    timeout(LONG, rival.hear(true)).await.unwrap();
}
