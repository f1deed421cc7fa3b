//! The checker against stand-ins that share no code with it, and against real proofs.

mod beacon;
mod bitgraph;
mod ceiling;
mod damage;
mod interop;
mod local;
mod merkle;
mod round_trips;
mod trust;

use exam_format::{BinderTerms, Digest, Document as _, Request};
use exam_proof::{BindingFlaw, BitgraphFlaw, ProofChecker, ProofFinding, Trust, Unverified};
use serde_json::Value;

/// 2027-01-01T00:00:00Z
const NOW_MS: i64 = 1_798_761_600_000;
const REQUEST: Digest = Digest([1; 32]);
const SHEET: Digest = Digest([2; 32]);

fn trusting(files: &[&[u8]]) -> Trust {
    let mut trust = Trust::built_in();
    for file in files {
        trust.add(file).unwrap();
    }
    trust
}

fn checker(file: &[u8]) -> ProofChecker {
    ProofChecker::new(trusting(&[file]))
}

fn stranger() -> ProofChecker {
    ProofChecker::new(Trust::built_in())
}

fn request(binder: BinderTerms) -> Request {
    Request {
        version: Request::VERSION.into(),
        sitting_id: "00".repeat(16),
        bank_digest: Digest([0; 32]),
        marking: "marking/1".into(),
        binder,
        panel: Vec::new(),
        proctor: None,
    }
}

fn edited(file: &[u8], edit: impl FnOnce(&mut Value)) -> Vec<u8> {
    let mut value = serde_json::from_slice(file).unwrap();
    edit(&mut value);
    exam_format::json::canonical(&value)
}

/// Changes one number, boolean, or character near the end of a string, and keeps its form.
fn nudged(file: &[u8], pointer: &str) -> Vec<u8> {
    edited(file, |root| match root.pointer_mut(pointer).expect(pointer) {
        Value::Bool(flag) => *flag = !*flag,
        Value::String(text) => {
            let at = text.len().saturating_sub(5);
            text.replace_range(at..=at, if text.as_bytes()[at] == b'1' { "3" } else { "1" });
        }
        number => *number = (number.as_u64().expect(pointer) + 1).into(),
    })
}

/// Asserts a finding: a variant of [`ProofFinding`] with a pattern for its cause, and any guard.
macro_rules! assert_found {
    ($result:expr, $group:ident($cause:pat) $(if $guard:expr)? $(,)?) => {
        match $result {
            Err(crate::ProofFinding::$group($cause)) $(if $guard)? => {}
            other => panic!("expected {}, and got {:?}", stringify!($cause), other.map(drop)),
        }
    };
}
use assert_found;

#[test]
fn the_built_in_vectors_pass() {
    let vectors = exam_proof::vectors();
    assert!(vectors.len() >= 10);
    assert_eq!(vectors.into_iter().filter(|(_, passed)| !passed).collect::<Vec<_>>(), []);
}

#[test]
fn a_file_that_is_no_proof_is_wrong_and_a_newer_one_is_unknown() {
    let examine = |file: &[u8]| stranger().examine(file, None);
    assert_found!(examine(b""), Binding(BindingFlaw::NotJson(_)));
    assert_found!(examine(b"[]"), Binding(BindingFlaw::NoVersion));
    assert_found!(examine(&[b'['; 100_000]), Binding(BindingFlaw::NotJson(_)));
    assert_found!(examine(&vec![b' '; 2 << 20]), Binding(BindingFlaw::TooLong));
    assert_found!(examine(br#"{"version":"bitgraph/1"}"#), Bitgraph(BitgraphFlaw::UnattestedAnd(also)) if *also == BitgraphFlaw::OtherHash);
    assert_found!(examine(br#"{"version":"bitgraph/2"}"#), Unknown(Unverified::ProofFormat(found)) if found == "bitgraph/2");
}
