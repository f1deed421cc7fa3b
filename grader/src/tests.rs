use exam_bank::Papers;
use exam_format::Digest;
use exam_messages::queues::{self, TaskQueue};
use exam_messages::*;
use exam_rules::Marker;
use exam_transport::{Queue, Store};

use super::*;
use crate::marking::contained;

fn reply(question: u32) -> ReplyId {
    ReplyId { member: MemberId(0), question: QuestionId(question) }
}

#[test]
fn a_panic_costs_only_its_own_task() {
    let mark =
        |id| if id == 2 { panic!("a fault in the marker") } else { Ok(RoleEvent::Torn(reply(id))) };
    let events = [1, 2, 3].map(|id| contained(reply(id), || mark(id)));
    let lost = RoleEvent::Unmarked(reply(2), StopCause::MarkerPanicked(QuestionId(2)));
    assert_eq!(events, [RoleEvent::Torn(reply(1)), lost, RoleEvent::Torn(reply(3))]);
}

#[tokio::test]
async fn a_grader_that_lacks_the_rules_says_so_and_takes_nothing() {
    let (queue, directory) = (Queue::in_process(), tempfile::tempdir().unwrap());
    let store = Store::open(directory.path().to_str().unwrap()).unwrap();
    store.put("record", "".into()).await.unwrap();
    let sitting = SittingId("s".into());
    let (tasks, reports) = (TaskQueue::Grade.name(&sitting), queues::reports(&sitting));
    for name in [&tasks, &reports] {
        queue.declare(name, None).await.unwrap();
    }
    queue.publish(&tasks, &[GradeTask { grade: reply(1) }]).await.unwrap();
    let mut hellos = queue.subscribe::<()>(HELLOS).await;
    let grader =
        Grader { queue: queue.clone(), store, papers: Papers::new(), marker: Marker::new() };
    tokio::spawn(serve(grader, CancellationToken::new()));
    hellos.next().await;
    let announcement = Announcement {
        sitting,
        edition: Edition::default(),
        name: "n".into(),
        record: "record".into(),
        marking: "marking/99".into(),
        paper: Some(PaperRef { digest: Digest::of(""), nonce: Digest::of("") }),
        assignments: Vec::new(),
        is_giving_up: false,
        is_over: false,
    };
    queue.broadcast(ANNOUNCEMENTS, &announcement).await;
    let said = queue.consume::<RoleEvent>(&reports, 1).await.next().await.unwrap();
    let cause = StopCause::UnknownRules { role: Role::Grader, marking: announcement.marking };
    assert_eq!(said.message, RoleEvent::Waiting(None, cause));
    let depth = queue.depth(&tasks).await.unwrap().unwrap();
    assert_eq!((depth.ready, depth.consumers), (1, 0));
}
