//! The role as a coordinator meets it: tasks in, raw files and reports out.

mod rivals;

use std::collections::BTreeMap;
use std::time::Duration;

use exam_format::{
    Api, Digest, Document, Model, PaperDoc, PaperQuestion, Raw, Reply, Settings, layout,
};
use exam_messages::queues::{self, TaskQueue};
use exam_messages::*;
use exam_plan::Endpoint;
use exam_testkit::provider::{Answer, Provider, Script};
use exam_transport::Consumer;
use tempfile::TempDir;
use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};

use super::*;

const LONG: Duration = Duration::from_secs(120);
const MOMENT: Duration = Duration::from_millis(20);

/// A worker whose endpoint `lab` is the provider.
struct Rig {
    provider: Provider,
    queue: Queue,
    store: Store,
    stop: CancellationToken,
    serving: JoinHandle<()>,
    directory: TempDir,
}

struct Open {
    announcement: Announcement,
    graded: Consumer<GradeTask>,
    reports: Consumer<RoleEvent>,
}

fn assignment(index: u32, id: &str, limits: Limits) -> Assignment {
    let (label, settings) = (format!("{id}-{index}"), Settings::default());
    Assignment {
        member: MemberId(index),
        folder: format!("{label}.exam"),
        model: Model {
            label,
            provider: "lab".into(),
            api: Api::OpenaiChat,
            id: id.into(),
            settings,
        },
        bills: format!("bills/{index}"),
        notes_every_call: false,
        asking: true,
        proctor: None,
        pace: Pace { model: limits, endpoint: Limits::default(), timeout: LONG, patience: LONG },
    }
}

fn reply(member: u32, question: u32) -> ReplyId {
    ReplyId { member: MemberId(member), question: QuestionId(question) }
}

fn ask_queue(sitting: &str, member: u32) -> String {
    TaskQueue::Ask(MemberId(member)).name(&SittingId(sitting.into()))
}

fn at_once(concurrency: u32) -> Limits {
    Limits { concurrency: Some(concurrency), ..Limits::default() }
}

fn slowly(latency: Duration) -> Script {
    Script { latency, ..Script::saying("ANSWER: 1") }
}

async fn until(done: impl Fn() -> bool) {
    let wait = async {
        while !done() {
            sleep(MOMENT).await;
        }
    };
    timeout(LONG, wait).await.unwrap();
}

async fn start_worker(
    provider: &Provider,
    queue: &Queue,
    store: &Store,
    stop: &CancellationToken,
) -> JoinHandle<()> {
    let lab = Endpoint { url: Some(provider.url().into()), ..Endpoint::default() };
    let endpoints =
        Endpoints::new([("lab".into(), lab)].into()).unwrap().with_variables(BTreeMap::new());
    let mut hellos = queue.subscribe::<()>(HELLOS).await;
    let serving = tokio::spawn(serve(queue.clone(), store.clone(), endpoints, stop.clone()));
    hellos.next().await;
    serving
}

impl Rig {
    async fn start(script: Script) -> Self {
        let (provider, queue, directory) =
            (Provider::start(script), Queue::in_process(), TempDir::new().unwrap());
        let store = Store::open(directory.path().to_str().unwrap()).unwrap();
        let stop = CancellationToken::new();
        let serving = start_worker(&provider, &queue, &store, &stop).await;
        Self { provider, queue, store, stop, serving, directory }
    }

    /// Question `id` reads `Q{id}`.
    async fn open(
        &self,
        sitting: &str,
        k: u32,
        assignments: Vec<Assignment>,
        change: impl FnOnce(&mut Announcement),
    ) -> Open {
        let (id, nonce) = (&SittingId(sitting.into()), Digest::of(sitting));
        self.store.put("record", "".into()).await.unwrap();
        let questions = (1..=k).map(|id| PaperQuestion {
            family: "f".into(),
            id,
            prompt: format!("Q{id}").into(),
        });
        let paper = PaperDoc {
            bank_digest: nonce,
            k,
            nonce,
            questions: questions.collect(),
            salt: None,
            version: PaperDoc::EARLIER[0].into(),
        };
        for name in [TaskQueue::Grade.name(id), queues::reports(id)] {
            self.queue.declare(&name, None).await.unwrap();
        }
        for Assignment { member, folder, .. } in &assignments {
            self.store
                .put(&format!("{folder}/{}", layout::PAPER), paper.to_bytes().into())
                .await
                .unwrap();
            self.queue.declare(&TaskQueue::Ask(*member).name(id), None).await.unwrap();
            self.publish(sitting, member.0, k).await;
        }
        let mut announcement = Announcement {
            sitting: id.clone(),
            edition: Edition::default(),
            name: sitting.into(),
            record: "record".into(),
            marking: "marking/1".into(),
            paper: Some(PaperRef { digest: Digest::of(paper.to_bytes()), nonce }),
            is_giving_up: false,
            is_over: false,
            assignments,
        };
        change(&mut announcement);
        self.queue.broadcast(ANNOUNCEMENTS, &announcement).await;
        let graded = self.queue.consume(&TaskQueue::Grade.name(id), 1).await;
        Open { announcement, graded, reports: self.queue.consume(&queues::reports(id), 1).await }
    }

    async fn publish(&self, sitting: &str, member: u32, k: u32) {
        let first =
            |id| AskTask::AskOnce { reply: reply(member, id), generation: 0, resumes: false };
        let tasks: Vec<_> = (1..=k).map(first).collect();
        self.queue.publish(&ask_queue(sitting, member), &tasks).await.unwrap();
    }

    async fn stored(&self, assignment: &Assignment) -> u64 {
        self.store.list(&format!("{}/raw", assignment.folder)).await.unwrap().len() as u64
    }
}

impl Open {
    async fn replies(&mut self, count: usize) -> Vec<GradeTask> {
        let mut tasks = Vec::new();
        while tasks.len() < count {
            let delivery = timeout(LONG, self.graded.next()).await.unwrap().unwrap();
            tasks.push(delivery.message);
            delivery.ack().await;
        }
        tasks
    }

    async fn news(&mut self) -> RoleEvent {
        let delivery = timeout(LONG, self.reports.next()).await.unwrap().unwrap();
        let news = delivery.message.clone();
        delivery.ack().await;
        news
    }

    async fn stop_cause(&mut self) -> StopCause {
        loop {
            if let RoleEvent::Stopped(_, cause) = self.news().await {
                return cause;
            }
        }
    }
}

#[tokio::test]
async fn repeated_tasks_pay_once() {
    let rig = Rig::start(slowly(MOMENT)).await;
    let mut open = rig.open("s", 10, vec![assignment(0, "m", at_once(32))], |_| {}).await;
    rig.publish("s", 0, 10).await;
    open.replies(20).await;
    rig.publish("s", 0, 10).await;
    open.replies(10).await;
    assert_eq!(rig.provider.stats().calls, 10);
    let raw = Raw::parse(&rig.store.get("m-0.exam/raw/q07.json").await.unwrap().unwrap()).unwrap();
    assert_eq!(
        raw.request,
        exam_rules::Rules::newest().request_body(&open.announcement.assignments[0].model, "Q7")
    );
    assert!(matches!(raw.reply, Reply::Body(body) if body.contains("ANSWER: 1")));
}

#[tokio::test]
async fn stopping_stores_the_calls_in_flight_and_hands_back_the_rest() {
    let mut rig = Rig::start(slowly(10 * MOMENT)).await;
    let open = rig.open("s", 500, vec![assignment(0, "m", at_once(4))], |_| {}).await;
    until(|| rig.provider.stats().calls >= 4).await;
    rig.stop.cancel();
    (&mut rig.serving).await.unwrap();
    let paid = rig.provider.stats().paid;
    assert_eq!(rig.stored(&open.announcement.assignments[0]).await, paid);
    let left = rig.queue.depth(&ask_queue("s", 0)).await.unwrap().unwrap().ready;
    assert!(left > 0 && u64::from(left) + paid == 500, "{left} left, {paid} paid");
}

#[tokio::test]
async fn two_sittings_of_one_model_share_the_stricter_limit() {
    let rig = Rig::start(slowly(MOMENT)).await;
    let mut strict = rig.open("a", 20, vec![assignment(0, "m", at_once(3))], |_| {}).await;
    let mut loose = rig.open("b", 20, vec![assignment(1, "m", at_once(9))], |_| {}).await;
    strict.replies(20).await;
    loose.replies(20).await;
    assert!(rig.provider.stats().peak_in_flight <= 3);
}

#[tokio::test]
async fn an_endpoint_s_limit_covers_its_models_and_a_throttled_one_delays_no_other() {
    let rig = Rig::start(slowly(MOMENT)).await;
    let throttled = Limits { rpm: Some(1), ..Limits::default() };
    let mut assignments = vec![
        assignment(0, "slow", throttled),
        assignment(1, "a", at_once(8)),
        assignment(2, "b", at_once(8)),
    ];
    assignments.iter_mut().for_each(|assignment| assignment.pace.endpoint = at_once(2));
    let replies = rig.open("s", 20, assignments, |_| {}).await.replies(41).await;
    assert!(replies.iter().filter(|task| task.grade.member == MemberId(0)).count() <= 2);
    assert!(rig.provider.stats().peak_in_flight <= 2);
}

#[tokio::test]
async fn questions_that_always_fail_do_not_hold_up_the_rest() {
    // More of them, at the front, than the assignment prefetches.
    let failing = |prompt: &str| prompt[1..].parse::<u32>().unwrap() <= 10;
    let answer = move |prompt: &str| {
        if failing(prompt) { Answer::Error(500) } else { Answer::Text("1".into()) }
    };
    let rig = Rig::start(Script::answering(move |call| answer(&call.prompt))).await;
    let replies =
        rig.open("s", 40, vec![assignment(0, "m", at_once(1))], |_| {}).await.replies(30).await;
    assert!(replies.iter().all(|task| task.grade.question > QuestionId(10)));
}

#[tokio::test]
async fn patience_waits_for_a_long_call_in_flight() {
    let answer = |prompt: &str, repeat| match (prompt, repeat) {
        ("Q1", _) => Answer::After(Duration::from_secs(1), Box::new(Answer::Text("1".into()))),
        (_, 0) => Answer::After(5 * MOMENT, Box::new(Answer::Error(500))),
        _ => Answer::Text("1".into()),
    };
    let rig = Rig::start(Script::answering(move |call| answer(&call.prompt, call.repeat))).await;
    let mut impatient = assignment(0, "m", at_once(2));
    impatient.pace.patience = MOMENT;
    rig.open("s", 2, vec![impatient], |_| {}).await.replies(2).await;
}

#[tokio::test]
async fn a_store_that_is_mended_within_the_patience_loses_no_reply() {
    let rig = Rig::start(slowly(MOMENT)).await;
    std::fs::create_dir(rig.directory.path().join("m-0.exam")).unwrap();
    let raw = rig.directory.path().join("m-0.exam/raw");
    // A link to nowhere lets a look succeed and a write fail.
    std::os::unix::fs::symlink("nowhere", &raw).unwrap();
    let mut open = rig.open("s", 20, vec![assignment(0, "m", at_once(2))], |_| {}).await;
    let news = open.news().await;
    assert!(matches!(&news, RoleEvent::Waiting(_, StopCause::StoreFailing { .. })), "{news:?}");
    assert!(rig.provider.stats().paid <= 2, "nothing more is paid for meanwhile");
    std::fs::remove_file(raw).unwrap();
    open.replies(20).await;
    assert_eq!(rig.provider.stats().paid, 20);
}

#[tokio::test]
async fn a_store_that_stays_unwritable_stops_the_lane_with_the_cause() {
    let rig = Rig::start(slowly(MOMENT)).await;
    std::fs::create_dir(rig.directory.path().join("m-0.exam")).unwrap();
    std::os::unix::fs::symlink("nowhere", rig.directory.path().join("m-0.exam/raw")).unwrap();
    let impatient =
        |announcement: &mut Announcement| announcement.assignments[0].pace.patience = MOMENT;
    let mut open = rig.open("s", 20, vec![assignment(0, "m", at_once(2))], impatient).await;
    let cause = open.stop_cause().await;
    assert!(
        matches!(&cause, StopCause::Store { role: Role::Worker, problem } if problem.contains("m-0.exam/raw/q")),
        "{cause}"
    );
    assert!(rig.provider.stats().paid <= 2);
}

#[tokio::test]
async fn a_worker_with_another_store_says_so_and_takes_nothing() {
    let rig = Rig::start(slowly(MOMENT)).await;
    let elsewhere = |announcement: &mut Announcement| announcement.record = "record.json".into();
    let mut open = rig.open("s", 3, vec![assignment(0, "m", at_once(2))], elsewhere).await;
    assert!(matches!(
        open.news().await,
        RoleEvent::Waiting(None, StopCause::OtherStore { role: Role::Worker, .. })
    ));
    assert_eq!(rig.provider.stats().calls, 0);
}

#[tokio::test]
async fn a_task_cannot_name_an_endpoint_that_the_worker_lacks() {
    let rig = Rig::start(slowly(MOMENT)).await;
    let mut foreign = assignment(0, "m", at_once(2));
    foreign.model.provider = rig.provider.url().into();
    let cause = rig.open("s", 3, vec![foreign], |_| {}).await.stop_cause().await;
    assert_eq!(cause, WorkerLack::Endpoint(rig.provider.url().into()).into());
    assert_eq!(rig.provider.stats().calls, 0);
}

#[tokio::test]
async fn metrics_count_calls_tokens_and_retries() {
    let first_fails =
        |number| if number == 0 { Answer::Error(503) } else { Answer::Text("12345678".into()) };
    let rig = Rig::start(Script::answering(move |call| first_fails(call.number))).await;
    let paced = Limits { rpm: Some(240), ..Limits::default() };
    rig.open("s", 5, vec![assignment(0, "counted", paced)], |_| {}).await.replies(5).await;
    let text = prometheus::TextEncoder::new().encode_to_string(&prometheus::gather()).unwrap();
    for series in [
        r#"exam_call_duration_seconds_count{model="counted-0"} 5"#,
        r#"exam_tokens_total{kind="output",model="counted-0"} 10"#,
        r#"exam_retries_total{cause="failed",model="counted-0"} 1"#,
        r#"exam_calls_in_flight{model="counted-0"} 0"#,
        r#"exam_throttled_seconds_total{model="counted-0"} "#,
    ] {
        assert!(text.contains(series), "{series} is not in:\n{text}");
    }
}

#[tokio::test]
async fn a_worker_that_lacks_the_rules_says_so_and_takes_nothing() {
    let rig = Rig::start(slowly(MOMENT)).await;
    let later = |announcement: &mut Announcement| announcement.marking = "marking/99".into();
    let mut open = rig.open("s", 3, vec![assignment(0, "m", at_once(2))], later).await;
    let cause = StopCause::UnknownRules { role: Role::Worker, marking: "marking/99".into() };
    assert_eq!(open.news().await, RoleEvent::Waiting(None, cause));
    let depth = rig.queue.depth(&ask_queue("s", 0)).await.unwrap().unwrap();
    assert_eq!((depth.ready, depth.consumers, rig.provider.stats().calls), (3, 0, 0));
}

#[tokio::test]
async fn a_question_that_was_billed_in_vain_waits_for_a_task_that_has_counted_the_bill() {
    let answer = |repeat| if repeat == 0 { Answer::Broken } else { Answer::Text("1".into()) };
    let rig = Rig::start(Script::answering(move |call| answer(call.repeat))).await;
    let budgeted = Assignment { notes_every_call: true, ..assignment(0, "m", at_once(2)) };
    let mut open = rig.open("s", 1, vec![budgeted], |_| {}).await;
    for _ in 0..2 {
        let RoleEvent::Billed(news) = open.news().await else { panic!("there is no bill") };
        assert_eq!((news.bills, rig.provider.stats().calls), (vec![Bill::Failed(None)], 1));
        rig.queue.publish(&ask_queue("s", 0), &[AskTask::Ask(reply(0, 1), 0)]).await.unwrap();
    }
    rig.queue.publish(&ask_queue("s", 0), &[AskTask::Ask(reply(0, 1), 1)]).await.unwrap();
    open.replies(1).await;
    assert_eq!(rig.provider.stats().calls, 2);
}

#[tokio::test]
async fn a_call_that_ended_with_its_worker_is_billed_by_the_next() {
    let rig = Rig::start(slowly(MOMENT)).await;
    let left = serde_json::to_vec(&BillFile { bills: Vec::new(), is_calling: true }).unwrap();
    rig.store.put("bills/0/2.json", left.into()).await.unwrap();
    let budgeted = Assignment { notes_every_call: true, ..assignment(0, "m", at_once(2)) };
    let mut open = rig.open("s", 3, vec![budgeted], |_| {}).await;
    let RoleEvent::Billed(news) = open.news().await else { panic!("there is no bill") };
    assert_eq!((news.reply, news.bills), (reply(0, 2), vec![Bill::Lost]));
    open.replies(2).await;
    assert_eq!(rig.provider.stats().calls, 2);
    assert_eq!(rig.store.list("bills/0").await.unwrap(), ["2.json"]);
}

#[tokio::test]
async fn a_worker_that_is_stopped_notes_its_calls_in_flight_for_a_later_budget() {
    let rig = Rig::start(Script::answering(|_| Answer::Silence)).await;
    let _open = rig.open("s", 1, vec![assignment(0, "m", at_once(2))], |_| {}).await;
    until(|| rig.provider.stats().calls == 1).await;
    rig.stop.cancel();
    until(|| rig.directory.path().join("bills/0/1.json").exists()).await;
    let file = rig.store.get("bills/0/1.json").await.unwrap().unwrap();
    assert_eq!(serde_json::from_slice::<BillFile>(&file).unwrap().into_settled(), [Bill::Lost]);
}

#[tokio::test]
async fn a_long_call_is_noted_where_no_other_process_would_count_it() {
    let rig = Rig::start(Script::answering(|_| Answer::Silence)).await;
    let _open = rig.open("s", 1, vec![assignment(0, "m", at_once(2))], |_| {}).await;
    until(|| rig.directory.path().join("bills/0/1.json").exists()).await;
}

#[tokio::test]
async fn a_check_that_ended_with_its_worker_is_billed_and_not_repeated_unbidden() {
    let rig = Rig::start(slowly(MOMENT)).await;
    let name = ask_queue("s", 0);
    rig.queue.declare(&name, None).await.unwrap();
    let check = AskTask::Check { member: MemberId(0), may_lower_limit: false };
    rig.queue.publish(&name, &[check]).await.unwrap();
    drop(rig.queue.consume::<AskTask>(&name, 1).await.next().await);
    let mut open = rig.open("s", 0, vec![assignment(0, "m", at_once(2))], |_| {}).await;
    let RoleEvent::Checked(_, report) = open.news().await else { panic!("there is no report") };
    assert_eq!((report.met_outage, report.bills), (true, vec![Bill::Trial(None)]));
    assert_eq!(rig.provider.stats().trials, 0);
}

#[tokio::test]
async fn a_reply_that_a_trivial_prompt_gets_too_stops_the_model_and_is_not_stored() {
    for trouble in [Answer::Refusal, Answer::Text("Your account is out of credit.".into())] {
        let answer = move |number| match number {
            0..5 => Answer::Text("ANSWER: 1".into()),
            _ => trouble.clone(),
        };
        let rig = Rig::start(Script::answering(move |it| answer(it.number)).with_trials()).await;
        let mut open = rig.open("s", 20, vec![assignment(0, "m", at_once(3))], |_| {}).await;
        let cause = open.stop_cause().await;
        assert!(matches!(&cause, StopCause::Provider(it) if it.kind == FailureKind::Declined));
        rig.stop.cancel();
        rig.serving.await.unwrap();
        assert_eq!(rig.store.list("m-0.exam/raw").await.unwrap().len(), 5);
        assert_eq!(rig.provider.stats().trials, 1);
    }
}

#[tokio::test]
async fn refusals_stand_while_a_trivial_prompt_is_answered() {
    let rig = Rig::start(Script::answering(|_| Answer::Refusal)).await;
    rig.open("s", 10, vec![assignment(0, "m", at_once(1))], |_| {}).await.replies(10).await;
    assert_eq!(rig.provider.stats().calls, 10);
}

#[tokio::test]
async fn questions_share_a_trial_that_met_an_outage() {
    let busy = Answer::Exactly(503, vec![("retry-after", "60".into())], String::new());
    let script = Script::answering(move |call| match call.is_trial() {
        true => busy.clone(),
        false => Answer::Error(400),
    });
    let rig = Rig::start(script.with_trials()).await;
    let _open = rig.open("s", 16, vec![assignment(0, "m", at_once(16))], |_| {}).await;
    until(|| rig.provider.stats().calls > 16).await;
    sleep(10 * MOMENT).await;
    assert_eq!(rig.provider.stats().trials, 1);
}
