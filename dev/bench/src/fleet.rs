//! Large panels through RabbitMQ and MinIO, beside what MinIO takes alone.

use std::time::Instant;

use bytes::Bytes;
use exam_testkit::services::{Minio, Rabbit, cpu_seconds};
use exam_transport::Store;
use futures::{StreamExt, TryStreamExt, stream};

use crate::meter::Cost;
use crate::setting::sized;
use crate::site::{Site, block_on, candidates, sitting};
use crate::table::{Filter, Table, figure};

/// Models and questions.
const PANELS: [(u32, u32); 2] = [(50, 1_000), (200, 2_000)];
const TARGET_CPU_MS: f64 = 0.6;
const TARGET_MB: f64 = 150.0;
const STORE_CALLS_AT_ONCE: usize = 64;
const STORE_SAMPLE: usize = 10_000;

pub fn run(filter: &Filter) {
    for (models, questions) in PANELS {
        if filter.wants(&format!("{models} models")) {
            sit(models, sized(questions));
        }
    }
}

fn sit(models: u32, questions: u32) {
    let total = (models * questions) as usize;
    let (rabbit, minio) = (Rabbit::start(), Minio::start());
    let site = Site::new(candidates()).with_queue(&rabbit.vhost().url).with_bucket(&minio);
    let others = || [minio.cpu_seconds(), rabbit.cpu_seconds(), cpu_seconds(std::process::id())];

    let sitting = sitting("scale", models, questions);
    let before = others();
    let [coordinator, worker, grader] = site.time_roles(&sitting);
    let after = others();
    // A finished sitting is only verified, and has its pages written.
    let closing = site.time(&format!("run {sitting}"));
    assert_eq!(site.provider.stats().calls, total as u64);

    let ours = [
        ("coordinator, with the closing verification", coordinator),
        ("worker", worker),
        ("grader", grader),
    ];
    let theirs = [("MinIO", 0), ("RabbitMQ", 1), ("the stand-in provider", 2)]
        .map(|(name, at)| (name, after[at] - before[at]));
    println!("{models} models on {questions} questions, in {:.1} s\n", coordinator.wall_s);
    print_costs(&ours, closing, &theirs, total);

    let all = ours.map(|(name, cost)| (name, cost.cpu_s)).into_iter().chain(theirs);
    let used: f64 = all.clone().map(|(_, cpu_s)| cpu_s).sum();
    let (largest, cpu_s) = all.max_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
    let cores = std::thread::available_parallelism().unwrap();
    println!(
        "All of this kept {:.1} of {cores} cores busy, and {largest} used {:.0}% of that.\n",
        used / coordinator.wall_s,
        100.0 * cpu_s / used
    );

    let store = Store::open_with(Minio::URL, &minio.env()).unwrap();
    let (writes, all_calls) = block_on(store_alone(&store, total.min(STORE_SAMPLE)));
    let table = Table::new(["", "questions a second"]);
    for (name, rate) in [
        ("the whole pipeline", total as f64 / coordinator.wall_s),
        ("the store alone, a question's calls: one create and two reads", all_calls),
        ("the store alone, creates only", writes),
    ] {
        table.row([name, &figure(rate)]);
    }
}

fn print_costs(ours: &[(&str, Cost)], closing: Cost, theirs: &[(&str, f64)], questions: usize) {
    let table = Table::new(["process", "CPU ms a question", "peak MB"]);
    let each = |cpu_s: f64| figure(1e3 * cpu_s / questions as f64);
    for (name, cost) in ours {
        table.row([name, &each(cost.cpu_s), &figure(cost.peak_mb)]);
    }
    let together: f64 = ours.iter().map(|(_, cost)| cost.cpu_s).sum();
    let largest = ours.iter().map(|(_, cost)| cost.peak_mb).fold(0.0, f64::max);
    table.row(["**ours together** (memory: the largest)", &each(together), &figure(largest)]);
    table.row(["the closing verification alone", &each(closing.cpu_s), &figure(closing.peak_mb)]);
    table.row(["**ours before it**", &each(together - closing.cpu_s), ""]);
    table.row(["target", &format!("under {TARGET_CPU_MS}"), &format!("under {TARGET_MB}")]);
    for (name, cpu_s) in theirs {
        table.row([name, &each(*cpu_s), ""]);
    }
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
