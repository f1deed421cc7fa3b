//! The log through its library: appends, breaks, proofs, the witness and stamps.

mod appends;
mod breaks;
mod folders;
mod interop;
mod snapshots;
mod witness;

use std::fs;
use std::path::PathBuf;

use ed25519_dalek::SigningKey;
use exam_format::{Api, BinderTerms, Digest, Document, Model, Outcomes, Request, Settings};
use exam_proof::log::{LogEvent, Registered, Suite, own_keys};
use exam_proof::{Trust, TrustFile};
use exam_registry::{Break, Log, LogReader, Registry};
use exam_transport::Store;
use futures::future::try_join_all;
use tempfile::TempDir;

const K: u32 = 20;
const OUTCOMES: Outcomes =
    Outcomes { correct: 15, wrong: 5, unanswered: 0, truncated: 0, refused: 0, error: 0 };
const OPERATOR: u8 = 1;
const WITNESS: u8 = 9;

fn key(seed: u8) -> SigningKey {
    SigningKey::from_bytes(&[seed; 32])
}

fn trusting(log: u8, witness: u8) -> Trust {
    let file = TrustFile {
        log_keys: vec![own_keys(&key(log).verifying_key()).0],
        witness_keys: vec![own_keys(&key(witness).verifying_key()).1],
        ..TrustFile::default()
    };
    let mut trust = Trust::built_in();
    trust.add(&file.to_bytes()).unwrap();
    trust
}

fn request(sitting: u32, labels: &[&str]) -> Request {
    let model = |label: &&str| Model {
        label: (*label).into(),
        provider: "lab".into(),
        api: Api::OpenaiChat,
        id: (*label).into(),
        settings: Settings::default(),
    };
    Request {
        version: "exam.request/1".into(),
        sitting_id: format!("{sitting:032x}"),
        bank_digest: Digest::of("bank"),
        marking: "marking/1".into(),
        binder: BinderTerms::Bitgraph,
        panel: labels.iter().map(model).collect(),
        proctor: None,
    }
}

fn beacon(attempt: u32) -> Request {
    let binder =
        BinderTerms::Beacon { chain_hash: "00".repeat(32), round: attempt.into(), attempt };
    Request { binder, ..request(1, &["m"]) }
}

fn digest(request: &Request) -> Digest {
    Digest::of(request.to_bytes())
}

fn registered(name: impl ToString) -> LogEvent {
    let name = name.to_string();
    let suite = Suite { k: 3, prompts: Digest::of(&name), name, run: "1".into() };
    LogEvent::Registered(Registered { models: vec!["m".into()], scorer: String::new(), suite })
}

/// Declares, opens, and seals these models.
async fn sit(log: &Log, request: &Request, labels: &[&str]) {
    let digest = digest(request);
    log.declare(&request.sitting_id, request, digest, K).await.unwrap();
    log.opened(digest, Digest::of("a")).await.unwrap();
    let seals =
        labels.iter().map(|it| log.sealed(digest, it, Digest::of(it), Digest::of("b"), OUTCOMES));
    try_join_all(seals).await.unwrap();
}

struct TestStore(TempDir);

impl TestStore {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// With a commit for each name.
    async fn with(names: &[&str]) -> Self {
        let place = Self::new();
        place.append(names).await;
        place
    }

    async fn append(&self, names: &[&str]) {
        for name in names {
            self.log().append(registered(name)).await.unwrap();
        }
    }

    async fn fill(&self, entries: std::ops::Range<u32>) {
        let log = self.log();
        try_join_all(entries.map(|number| log.append(registered(number)))).await.unwrap();
    }

    fn store(&self) -> Store {
        Store::open(self.0.path().to_str().unwrap()).unwrap()
    }

    fn log(&self) -> Log {
        Log::open(self.store(), key(OPERATOR))
    }

    fn file(&self, name: &str) -> PathBuf {
        self.0.path().join("exam-registry").join(name)
    }

    fn commit(&self, start: u64) -> PathBuf {
        self.file(&format!("commits/{start:012}.jsonl"))
    }

    fn clear(&self) {
        fs::remove_dir_all(self.file("")).unwrap();
    }

    async fn reader(&self) -> LogReader {
        LogReader::open_all(&self.store()).await.unwrap().remove(0)
    }

    async fn read(&self) -> Registry {
        Registry::read(&self.store(), &trusting(OPERATOR, WITNESS), &[]).await.unwrap()
    }

    async fn breaks(&self) -> Vec<Break> {
        self.read().await.logs[0].problems.iter().map(|problem| problem.defect.kind()).collect()
    }

    async fn intact_entries(&self) -> u64 {
        let registry = self.read().await;
        assert_eq!(registry.problems(), [""; 0]);
        registry.logs[0].entries
    }
}
