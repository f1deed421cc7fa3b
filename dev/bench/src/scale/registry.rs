//! The commands that read and extend the log.

use std::process::Command;
use std::sync::Arc;

use exam_binder::LocalKey;
use exam_format::{Api, BinderTerms, Digest, Document, Model, Outcomes, Request, Settings};
use exam_registry::Log;
use exam_testkit::calendar;
use exam_transport::Store;
use futures::future::try_join_all;
use serde_json::json;

use super::growth::{Growth, Workload};
use super::inputs::{TRUST, fresh, site};
use crate::meter::Cost;
use crate::site::{Site, block_on, sitting};

const MODELS: [&str; 3] = ["large", "medium", "small"];
/// A declaration, A, and a sheet for each model.
const ENTRIES_PER_SITTING: u32 = 5;
const SITTINGS_AT_ONCE: usize = 200;
const K: u32 = 20;

pub fn rows(growth: &Growth) {
    let log = Workload::new(1_000, "entries", log_of);
    growth.row("registry verify", &log, |site, _| site.time(&format!("registry verify {TRUST}")));
    growth.row("registry list", &log, |site, _| site.time("registry list"));
    growth.row("witness, a first look", &log, |site, _| {
        site.time(&format!("witness . --state {}", fresh()))
    });

    let prove = |entries| format!("registry prove --entry {}", fastrand::u32(..entries));
    growth.steady("registry prove --entry", &log, |site, entries| site.time(&prove(entries)));
    growth.steady("registry prove --since", &log, |site, _| {
        site.time("registry prove --since early")
    });
    growth.steady("registry verify, a proof", &log, |site, entries| {
        site.cli.write("entry.proof", site.cli.run(&prove(entries)).exits(0).stdout);
        site.time(&format!("registry verify entry.proof {TRUST}"))
    });
    // It promises, and never attests.
    let calendar = calendar::serve(Arc::new(404.into()));
    growth.steady("registry anchor", &log, |site, _| {
        // Only a log that has grown is stamped again.
        submit(site, 2);
        site.time(&format!("registry anchor --calendar {}", calendar.url()))
    });
    growth.steady("registry register, on a long log", &log, |site, _| submit(site, 2)[0]);
    growth.steady("registry submit, on a long log", &log, |site, _| submit(site, 2)[1]);
    growth.steady("run, on a long log", &log, |site, _| {
        site.time(&format!("run {}", sitting(&fresh(), 1, K)))
    });

    let results = Workload::new(10_000, "rows", |_| site());
    growth.rows(["registry register", "registry submit"], &results, submit);
}

/// Registers a suite of new prompts, and submits its results.
fn submit(site: &Site, rows: u32) -> [Cost; 2] {
    let row = |_| format!("{}\n", json!({ "prompt": fresh(), "correct": fastrand::bool() }));
    site.cli.write("rows.jsonl", (0..rows).map(row).collect::<String>());
    let suite = fresh();
    ["register", "submit"]
        .map(|step| site.time(&format!("registry {step} rows.jsonl --suite {suite} --model m")))
}

/// The entries are written through the library, since that many sittings would take minutes.
/// `early` is the checkpoint from before them.
fn log_of(entries: u32) -> Site {
    let site = site();
    submit(&site, 2);
    site.cli.write("early", site.cli.read("exam-registry/checkpoint"));
    let key = LocalKey::load_or_create(home(&site.command(""))).unwrap();
    let numbers: Vec<_> = (0..entries / ENTRIES_PER_SITTING).collect();
    block_on(async {
        let store = Store::open(site.cli.path("").to_str().unwrap()).unwrap();
        let log = Log::open(store, key.signing_key());
        for numbers in numbers.chunks(SITTINGS_AT_ONCE) {
            try_join_all(numbers.iter().map(|number| sit(&log, *number))).await.unwrap();
        }
    });
    site
}

fn home(command: &Command) -> &std::ffi::OsStr {
    command.get_envs().find(|(name, _)| *name == "EXAM_HOME").unwrap().1.unwrap()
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
        marking: exam_rules::Rules::newest().name().into(),
        binder: BinderTerms::Bitgraph,
        panel: MODELS.map(model).into(),
        proctor: None,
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
