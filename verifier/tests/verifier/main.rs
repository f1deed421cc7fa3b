mod caches;
mod cheats;
mod claims;
mod links;
mod long;
mod original;
mod private;
mod proctored;
mod recorded;
mod spec;
mod strangers;
mod tampering;

use std::sync::LazyLock;

use exam_bank::Papers;
use exam_fixtures::{Files, Local, Notary, Sitting, bank, model};
use exam_proof::{ProofChecker, Trust};
use exam_rules::Marker;
use exam_verifier::{
    Accepted, Contradiction, Detail, Disagreed, Finding, Lack, Verdict, Verification, Verifier,
};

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
fn accepted(found: &Verification) -> Accepted {
    assert_eq!((found.verdict(), found.finding()), (Verdict::Accept, None), "{:#?}", found.checks);
    found.accepted().unwrap().clone()
}

/// What the folder is rejected for.
#[track_caller]
fn contradiction(found: &Verification, disagreed: Disagreed) -> Contradiction {
    let (verdict, part, score) = (found.verdict(), found.disagreed(), found.accepted());
    assert_eq!(
        (verdict, part, score),
        (Verdict::Reject, Some(disagreed), None),
        "{:#?}",
        found.checks
    );
    let Some(Finding::Contradiction(it)) = found.finding() else { panic!("{found:#?}") };
    it.clone()
}

/// What the folder has no evidence for want of.
#[track_caller]
fn lack(found: &Verification) -> Lack {
    let (verdict, part, score) = (found.verdict(), found.disagreed(), found.accepted());
    assert_eq!((verdict, part, score), (Verdict::NoEvidence, None, None), "{:#?}", found.checks);
    let Some(Finding::Lack(it)) = found.finding() else { panic!("{found:#?}") };
    it.clone()
}

#[track_caller]
fn is_rejected(folder: &Files, disagreed: Disagreed, expected: Contradiction) {
    assert_eq!(contradiction(&verify(folder), disagreed), expected);
}
