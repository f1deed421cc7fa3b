//! What one append, one proof and a whole verification cost as a log grows.

use std::ops::Range;
use std::process::Command;

use exam_bench::{desk, median, table, time};
use exam_binder::LocalKey;
use exam_format::{Api, BinderTerms, Digest, Document, Model, Outcomes, Request, Settings};
use exam_registry::Log;
use exam_testkit::cli::Desk;
use exam_transport::Store;
use futures::future::try_join_all;

const SIZES: [u32; 3] = [1_000, 10_000, 100_000];
const MODELS: [&str; 3] = ["large", "medium", "small"];
/// A declaration, A, and a sheet for each model.
const ENTRIES_PER_SITTING: u32 = 5;
const SITTINGS_AT_ONCE: usize = 200;
const RUNS: usize = 9;
const K: u32 = 20;

fn main() {
    // A child's peak memory counts its parent's, so the logs are built in another process.
    if let [top, first, end] = &std::env::args().skip(1).collect::<Vec<_>>()[..] {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        return runtime.block_on(fill(top, first.parse().unwrap()..end.parse().unwrap()));
    }
    let desk = desk();
    desk.write("rows.jsonl", "{\"prompt\":\"one\"}\n{\"prompt\":\"two\"}\n");
    let models: String = (0..SIZES.len() * RUNS).map(|model| format!(" --model {model}")).collect();
    time(&mut command(&desk, &format!("registry register rows.jsonl --suite first{models}")));

    let mut rows = Vec::new();
    let mut sittings = 0;
    for (step, size) in SIZES.into_iter().enumerate() {
        let range = [sittings, size / ENTRIES_PER_SITTING].map(|number| number.to_string());
        time(Command::new(std::env::current_exe().unwrap()).arg(desk.path("")).args(range));
        sittings = size / ENTRIES_PER_SITTING;

        let cost = |arguments: &dyn Fn(usize) -> String| {
            median(RUNS, |run| time(&mut command(&desk, &arguments(run))))
        };
        // The result belongs to the log's first entry, which a scan would be slowest to find.
        let append = cost(&|run| {
            format!("registry submit rows.jsonl --suite first --model {}", step * RUNS + run)
        });
        let prove = cost(&|run| format!("registry prove --entry {}", run * size as usize / RUNS));
        let verify = cost(&|_| "registry verify".into());
        let list = cost(&|_| "registry list --json".into());
        let cells = [append, prove, verify, list]
            .map(|it| format!("{:.1} ms, {:.0} MB", it.cpu_s * 1e3, it.peak_mb));
        rows.push([&[size.to_string()], &cells[..]].concat());
    }
    println!("CPU time and peak memory of a whole process, median of {RUNS}.\n");
    table(&["entries", "append", "prove", "verify", "list"], rows);
}

fn command(desk: &Desk, arguments: &str) -> Command {
    let mut command = desk.command(arguments);
    command.env("EXAM_HOME", desk.path("home"));
    command
}

async fn fill(top: &str, sittings: Range<u32>) {
    let key = LocalKey::load_or_create(format!("{top}/home")).unwrap();
    let log = Log::open(Store::open(top).unwrap(), key.signing_key());
    for numbers in sittings.collect::<Vec<_>>().chunks(SITTINGS_AT_ONCE) {
        try_join_all(numbers.iter().map(|number| sit(&log, *number))).await.unwrap();
    }
}

async fn sit(log: &Log, number: u32) -> Result<(), exam_registry::Error> {
    let model = |label: &str| Model {
        label: label.into(),
        provider: "lab".into(),
        api: Api::OpenaiChat,
        id: format!("model-{label}"),
        settings: Settings::default(),
    };
    let request = Request {
        version: Request::VERSION.into(),
        sitting_id: format!("{number:032x}"),
        bank_digest: Digest::of("bank"),
        marking: exam_grader::VERSION.into(),
        binder: BinderTerms::Bitgraph,
        panel: MODELS.map(model).into(),
    };
    let digest = Digest::of(request.to_bytes());
    let proof = |name: &str| Digest::of_parts(&[&digest.0, name.as_bytes()]);
    log.declare(&format!("nightly/{number}"), &request, digest, K).await?;
    log.opened(digest, proof("a")).await?;
    for label in MODELS {
        let outcomes = Outcomes { correct: K, ..Outcomes::default() };
        log.sealed(digest, label, proof(label), proof("b"), outcomes).await?;
    }
    Ok(())
}
