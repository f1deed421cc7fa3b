//! 50 models on 1,000 questions through RabbitMQ and MinIO, beside what MinIO takes alone.
//!
//! `fleet MODELS QUESTIONS` runs another size.

use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::Instant;

use bytes::Bytes;
use exam_bench::{Cost, Timed, desk, table};
use exam_testkit::provider::{Answer, Call, Provider, Script};
use exam_testkit::services::{Minio, Rabbit, Signal, cpu_seconds, signal};
use exam_transport::Store;
use futures::{StreamExt, TryStreamExt, stream};

const TARGET_CPU_MS: f64 = 1.5;
const TARGET_MB: f64 = 150.0;
const STORE_CALLS_AT_ONCE: usize = 64;
const STORE_SAMPLE: usize = 10_000;

fn main() {
    if std::env::var_os("EXAM_SERVICES").is_none() {
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../scripts/test-services");
        let failure = Command::new(script).arg("run").args(std::env::args_os()).exec();
        panic!("{script}: {failure}");
    }
    let size =
        |place, default| std::env::args().nth(place).map_or(default, |text| text.parse().unwrap());
    let (models, questions): (usize, usize) = (size(1, 50), size(2, 1000));
    let total = models * questions;

    let (rabbit, minio, desk) = (Rabbit::start(), Minio::start(), desk());
    let provider = Provider::start(Script::answering(own_answer));
    let queue = rabbit.vhost().url;
    let panel: String =
        (0..models).map(|index| format!("[[models]]\nmodel = 'openai/m{index}'\n")).collect();
    desk.write("plan.toml", format!("name = 'scale'\nquestions = {questions}\n{panel}"));
    let start = |arguments: &str| {
        let mut command =
            desk.command(&format!("{arguments} --queue {queue} --store {}", Minio::URL));
        Timed::start(
            provider
                .serve(&mut command)
                .envs(minio.env())
                .stdout(Stdio::null())
                .stderr(Stdio::null()),
        )
    };
    let others = || [minio.cpu_seconds(), rabbit.cpu_seconds(), cpu_seconds(std::process::id())];

    let before = others();
    let roles = [start("worker"), start("grader")];
    let coordinator = start("run plan.toml --binder local").finish();
    let [worker, grader] = roles.map(|role| {
        signal(role.child.id(), Signal::TERM);
        role.finish()
    });
    let after = others();
    assert_eq!(
        [coordinator.code, worker.code, grader.code],
        [Some(0); 3],
        "every folder must be ACCEPT"
    );
    assert_eq!(provider.stats().calls, total as u64);

    let ours = [
        ("coordinator, with the closing verification", coordinator),
        ("worker", worker),
        ("grader", grader),
    ];
    let theirs: Vec<_> = ["MinIO", "RabbitMQ", "the stand-in provider"]
        .into_iter()
        .zip(0..)
        .map(|(name, at)| (name, after[at] - before[at]))
        .collect();
    println!("{models} models on {questions} questions, in {:.1} s\n", coordinator.wall_s);
    print_costs(&ours, &theirs, total);

    let store = Store::open_with(Minio::URL, &minio.env()).unwrap();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let (writes, all_calls) = runtime.block_on(store_alone(&store, total.min(STORE_SAMPLE)));
    let rates = [
        ("the whole pipeline", total as f64 / coordinator.wall_s),
        ("the store alone, a question's calls: one look, one create, two reads", all_calls),
        ("the store alone, creates only", writes),
    ];
    table(
        &["", "questions a second"],
        rates.map(|(name, rate)| vec![name.into(), format!("{rate:.0}")]),
    );

    let all: Vec<_> = ours.iter().map(|(name, cost)| (*name, cost.cpu_s)).chain(theirs).collect();
    let used: f64 = all.iter().map(|(_, cpu_s)| cpu_s).sum();
    let (largest, cpu_s) = all.iter().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
    let cores = std::thread::available_parallelism().unwrap();
    println!(
        "All of this kept {:.1} of {cores} cores busy, and {largest} used {:.0}% of that.",
        used / coordinator.wall_s,
        100.0 * cpu_s / used
    );
}

/// The right answer. Each model's code is its own, so that no cache spares the sandbox a run.
fn own_answer(call: &Call) -> Answer {
    let mut text = exam_control::solve(&call.prompt);
    if let Some(closing_fence) = text.rfind("```") {
        text.insert_str(closing_fence, &format!("var author = {:?};\n", call.model));
    }
    Answer::Text(text)
}

fn print_costs(ours: &[(&str, Cost)], theirs: &[(&str, f64)], questions: usize) {
    let each = |cpu_s: f64| format!("{:.3}", 1000.0 * cpu_s / questions as f64);
    let row = |name: &str, cpu_s, peak_mb: f64| {
        vec![name.to_owned(), each(cpu_s), format!("{peak_mb:.0}")]
    };
    let mut rows: Vec<_> =
        ours.iter().map(|(name, cost)| row(name, cost.cpu_s, cost.peak_mb)).collect();
    let largest = ours.iter().map(|(_, cost)| cost.peak_mb).fold(0.0, f64::max);
    rows.push(row(
        "**ours together** (memory: the largest)",
        ours.iter().map(|(_, cost)| cost.cpu_s).sum(),
        largest,
    ));
    rows.push(vec![
        "target".into(),
        format!("under {TARGET_CPU_MS}"),
        format!("under {TARGET_MB}"),
    ]);
    rows.extend(
        theirs.iter().map(|(name, cpu_s)| vec![(*name).into(), each(*cpu_s), String::new()]),
    );
    table(&["process", "CPU ms a question", "peak MB"], rows);
}

/// Questions a second with creates only, and with all the calls that a question causes.
async fn store_alone(store: &Store, count: usize) -> (f64, f64) {
    let folders = store.list_dirs("scale").await.unwrap();
    let folder = folders.iter().find(|name| name.ends_with(".exam")).unwrap();
    let replies = store
        .walk(&format!("scale/{folder}/raw"))
        .and_then(async |(path, _)| store.get(&path).await);
    let replies: Vec<Bytes> = replies.map(|reply| reply.unwrap().unwrap()).collect().await;
    let rate = async |whole: bool| {
        let question = async |index: usize| {
            let path = format!("alone-{whole}/{}/{index}", index / replies.len());
            assert!(!whole || !store.exists(&path).await.unwrap());
            assert!(store.create(&path, replies[index % replies.len()].clone()).await.unwrap());
            for _ in 0..if whole { 2 } else { 0 } {
                store.get(&path).await.unwrap().unwrap();
            }
        };
        let started = Instant::now();
        stream::iter(0..count).for_each_concurrent(STORE_CALLS_AT_ONCE, question).await;
        count as f64 / started.elapsed().as_secs_f64()
    };
    (rate(false).await, rate(true).await)
}
