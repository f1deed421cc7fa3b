mod caches;
mod cheats;
mod claims;
mod links;
mod spec;
mod strangers;
mod tampering;

use std::sync::LazyLock;

use exam_bank::Papers;
use exam_fixtures::{Files, Local, Notary, Sitting, bank, model};
use exam_proof::{ProofChecker, Trust};
use exam_rules::Marker;
use exam_verifier::{Detail, Disagreed, Verdict, Verification, Verifier};

const OPERATOR: Local = Local(1);
const K: u32 = 5;

static SITTING: LazyLock<Sitting> = LazyLock::new(|| {
    Sitting::open("test", &OPERATOR, &bank(K), vec![model("first"), model("second")])
});

/// It scores 4 of 5.
fn honest() -> Files {
    SITTING.folder(&OPERATOR, 1)
}

fn verifier(trust: Trust) -> Verifier {
    Verifier::new(ProofChecker::new(trust), Papers::new(), Marker::new())
}

fn verify(folder: &Files) -> Verification {
    static VERIFIER: LazyLock<Verifier> = LazyLock::new(|| verifier(OPERATOR.trust()));
    VERIFIER.verify(folder, Detail::Texts).unwrap()
}

#[track_caller]
fn is_refused(found: Verification, verdict: Verdict, disagreed: Option<Disagreed>, words: &str) {
    assert_eq!((found.verdict, found.disagreed), (verdict, disagreed), "{:#?}", found.checks);
    assert!(
        found.reason.as_ref().unwrap().contains(words),
        "{words:?} is not in {:?}",
        found.reason
    );
    assert_eq!(found.accepted, None);
}

#[track_caller]
fn is_rejected(folder: &Files, disagreed: Disagreed, words: &str) {
    is_refused(verify(folder), Verdict::Reject, Some(disagreed), words);
}

#[track_caller]
fn has_no_evidence(folder: &Files, words: &str) {
    is_refused(verify(folder), Verdict::NoEvidence, None, words);
}
