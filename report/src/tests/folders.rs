//! Real folders that end as a test says, and their verifications.

use std::sync::{Arc, LazyLock};

use ed25519_dalek::SigningKey;
use exam_bank::{Bank, BankSpec, Paper, Papers, PartSource};
use exam_fixtures::{Draft, Files, Local, Notary, Sitting};
use exam_format::{Api, Digest, Document, Model, Outcome, Price, Raw, Reply, Settings, layout};
use exam_proof::ProofChecker;
use exam_proof::local::{LocalProof, LocalStatement, ProofRole};
use exam_rules::Marker;
use exam_verifier::{Detail, Verification, Verifier};
use serde_json::json;

const OPERATOR: Local = Local(1);
pub const DAY_MS: i64 = 86_400_000;

/// One model's night. The nights of one number on one bank share their paper.
#[derive(Clone)]
pub struct ModelNight {
    pub model: Model,
    pub night: i64,
    pub nonce: Digest,
    outcomes: Vec<Outcome>,
    pub bank: Arc<Bank>,
    /// The labels of the rest of the panel.
    pub others: Vec<String>,
    pub version: Option<String>,
    /// What each reply says before its answer.
    pub preamble: String,
    /// How many replies report that they used a token.
    pub metered: u32,
    /// What is stored for the questions that end as errors.
    pub failure: Reply,
    pub price: Option<Price>,
}

pub fn sums(k: u32, level: u8) -> Arc<Bank> {
    let parts = vec![PartSource::BuiltIn("arith".into()).into()];
    Bank::compose(&BankSpec { questions: Some(k), level, parts, ..BankSpec::default() })
        .unwrap()
        .into()
}

/// A hand-written set of these prompts, which all have one answer.
pub fn set(prompts: impl IntoIterator<Item = String>, kind: &str, answer: &str) -> Arc<Bank> {
    set_of(prompts.into_iter().map(|it| json!({"prompt": it, "kind": kind, "answer": answer})))
}

pub fn set_of(rows: impl Iterator<Item = serde_json::Value>) -> Arc<Bank> {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("set.jsonl");
    std::fs::write(&path, rows.map(|row| format!("{row}\n")).collect::<String>()).unwrap();
    let parts = vec![PartSource::Path(path).into()];
    Bank::compose(&BankSpec { parts, ..BankSpec::default() }).unwrap().into()
}

fn model(label: &str) -> Model {
    let (provider, api, settings) = ("lab".into(), Api::OpenaiChat, Settings::default());
    Model { label: label.into(), provider, api, id: label.into(), settings }
}

/// Its questions end as the runs say.
pub fn sheet(label: &str, night: i64, runs: &[(Outcome, usize)]) -> ModelNight {
    let outcomes: Vec<_> = runs.iter().flat_map(|&(it, count)| vec![it; count]).collect();
    ModelNight {
        model: model(label),
        night,
        nonce: Digest::of(night.to_string()),
        bank: sums(outcomes.len() as u32, 1),
        outcomes,
        others: Vec::new(),
        version: None,
        preamble: String::new(),
        metered: 0,
        failure: Reply::GivenUp,
        price: None,
    }
}

/// Each question of this bank's paper ends as `end` says.
pub fn sheet_on(
    bank: &Arc<Bank>,
    label: &str,
    night: i64,
    end: impl Fn(&Paper, u32) -> Outcome,
) -> ModelNight {
    let blank = ModelNight { bank: bank.clone(), ..sheet(label, night, &[(Outcome::Wrong, 1)]) };
    let paper = blank.open().paper;
    ModelNight { outcomes: (1..=paper.k()).map(|id| end(&paper, id)).collect(), ..blank }
}

pub fn verify(files: &Files) -> Verification {
    static VERIFIER: LazyLock<Verifier> = LazyLock::new(|| {
        Verifier::new(ProofChecker::new(OPERATOR.trust()), Papers::new(), Marker::new())
    });
    VERIFIER.verify(files, Detail::Texts).unwrap()
}

impl ModelNight {
    pub fn verified(&self) -> Verification {
        let found = verify(&self.files());
        assert_eq!(found.finding(), None);
        found
    }

    pub fn files(&self) -> Files {
        let sitting = self.open();
        let raws: Vec<_> = (1..=sitting.k).map(|id| self.raw(&sitting, id)).collect();
        let answers = raws.iter().map(|raw| sitting.answer(&self.model, raw)).collect();
        let (model, reported_version) = (self.model.clone(), self.version.clone());
        let mut files = sitting.seal(&OPERATOR, Draft { model, raws, answers, reported_version });
        files.extend(self.price.map(|it| (layout::PRICE.into(), serde_json::to_vec(&it).unwrap())));
        files
    }

    fn open(&self) -> Sitting {
        let panel = [self.model.clone()].into_iter().chain(self.others.iter().map(|it| model(it)));
        let name = self.night.to_string();
        let request = Sitting::request(&name, &OPERATOR, &self.bank, panel.collect());
        let statement = LocalStatement {
            digest: Digest::of(request.to_bytes()),
            time_ms: self.night * DAY_MS,
            role: ProofRole::Request { nonce: self.nonce },
        };
        let a = LocalProof::sign(statement, &SigningKey::from_bytes(&[OPERATOR.0; 32]));
        Sitting::under(request, a.to_bytes(), &self.bank)
    }

    fn raw(&self, sitting: &Sitting, id: u32) -> Raw {
        let outcome = self.outcomes[id as usize - 1];
        let right = sitting.paper.question(id).unwrap().key.display();
        let slip = if outcome == Outcome::Correct { "" } else { "1" };
        let answer = format!("\nANSWER: {right}{slip}");
        let answer = if outcome == Outcome::Unanswered { "" } else { &answer };
        let message = json!({"content": format!("{}{answer}", self.preamble)});
        let end = match outcome {
            Outcome::Refused => "content_filter",
            Outcome::Truncated => "length",
            _ => "stop",
        };
        let body = json!({
            "model": self.version,
            "choices": [{"index": 0, "message": message, "finish_reason": end}],
            "usage": {"completion_tokens": u32::from(id <= self.metered)},
        });
        let reply = if outcome == Outcome::Error {
            self.failure.clone()
        } else {
            Reply::Body(body.to_string())
        };
        Raw { reply, ..sitting.raw(&self.model, id, "") }
    }
}
