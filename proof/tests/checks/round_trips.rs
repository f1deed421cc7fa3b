//! What is written is read back as it was.

use std::fmt::{Debug, Display};
use std::str::FromStr;
use std::sync::LazyLock;

use ed25519_dalek::SigningKey;
use exam_format::json::canonical;
use exam_format::{BinderTerms, Digest, Document, Outcomes, ParseError};
use exam_proof::log::*;
use exam_proof::{TrustFile, beacon, local};
use exam_testkit::beacon::{Authority, Relay, proof_a, proof_b, trust_file};
use exam_testkit::enclave::Enclave;
use proptest::collection::{btree_map, vec};
use proptest::option;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, from_value, json};

use crate::{NOW_MS, checker, trusting};

/// Canonical JSON has no larger integer.
const SAFE: u64 = 1 << 53;

fn text() -> impl Strategy<Value = String> + Clone {
    "(?s)(.|[\\x00-\\x7f]){0,8}"
}

fn digest() -> impl Strategy<Value = Digest> + Clone {
    any::<[u8; 32]>().prop_map(Digest)
}

fn key() -> impl Strategy<Value = SigningKey> {
    digest().prop_map(|seed| SigningKey::from_bytes(&seed.0))
}

fn event() -> impl Strategy<Value = LogEvent> {
    let plan = (digest(), any::<u32>(), digest(), text())
        .prop_map(|(bank, k, request, sitting_id)| SittingTerms { bank, k, request, sitting_id });
    let suite = (any::<u32>(), text(), digest(), text())
        .prop_map(|(k, name, prompts, run)| Suite { k, name, prompts, run });
    let binder = prop_oneof![
        Just(BinderTerms::Bitgraph),
        digest().prop_map(|public_key| BinderTerms::Local { public_key }),
        (text(), 0..SAFE, any::<u32>()).prop_map(|(chain_hash, round, attempt)| {
            BinderTerms::Beacon { chain_hash, round, attempt }
        }),
    ];
    let panel =
        vec((text(), text()).prop_map(|(label, model)| DeclaredModel { label, model }), 0..3);
    let outcomes =
        any::<[u32; 6]>().prop_map(|[correct, wrong, unanswered, truncated, refused, error]| {
            Outcomes { correct, wrong, unanswered, truncated, refused, error }
        });
    // Canonical JSON sorts by UTF-16, where these two ranges change places.
    let metrics = btree_map("[a\u{e000}-\u{ffff}\u{10000}-\u{10fff}]{1,2}", text(), 0..4);
    prop_oneof![
        (binder, text(), text(), panel, plan.clone()).prop_map(
            |(binder, marking, name, panel, plan)| {
                LogEvent::Declared(Declared { binder, marking, name, panel: panel.into(), plan })
            }
        ),
        (digest(), plan.clone()).prop_map(|(a, plan)| LogEvent::Opened(Opened { a, plan })),
        (digest(), text(), outcomes, plan, digest()).prop_map(
            |(b, label, outcomes, plan, sheet)| {
                LogEvent::Sealed(Sealed { b, label, outcomes, plan, sheet })
            }
        ),
        (vec(text(), 0..3), text(), suite.clone()).prop_map(|(models, scorer, suite)| {
            LogEvent::Registered(Registered { models, scorer, suite })
        }),
        (any::<(u32, Option<u32>)>(), metrics, text(), digest(), suite).prop_map(
            |((answers, correct), metrics, model, results, suite)| {
                LogEvent::Submitted(Submitted { answers, correct, metrics, model, results, suite })
            }
        ),
    ]
}

fn entry() -> impl Strategy<Value = LogEntry> {
    (event(), digest(), 0..SAFE, 0..SAFE as i64).prop_map(|(event, prev, seq, time_ms)| LogEntry {
        event,
        prev,
        seq,
        time_ms,
    })
}

fn checkpoint() -> impl Strategy<Value = Checkpoint> {
    let cosigners = vec((key(), any::<u64>()), 0..3);
    (key(), any::<u64>(), digest(), cosigners).prop_map(|(log, size, root, cosigners)| {
        let signed = Checkpoint::sign(&log, size, root);
        cosigners.iter().fold(signed, |note, (witness, time_s)| note.cosign(witness, *time_s))
    })
}

fn inclusion() -> impl Strategy<Value = Inclusion> {
    (option::of(vec(any::<u8>(), 0..40)), any::<u64>(), vec(digest(), 0..4), checkpoint())
        .prop_map(|(extra, index, path, checkpoint)| Inclusion { extra, index, path, checkpoint })
}

#[track_caller]
fn as_document<T: Document + PartialEq + Debug>(document: T) {
    let bytes = document.to_bytes();
    assert_eq!(bytes, canonical(&document));
    assert_eq!(T::parse(&bytes), Ok(document));
    assert_eq!(T::parse(&[&bytes[..], b"\n"].concat()), Err(ParseError::NotCanonical));
}

#[track_caller]
fn as_text<T: Display + FromStr<Err = &'static str> + PartialEq + Debug>(value: T) {
    let text = value.to_string();
    assert_eq!(text.parse(), Ok(value));
    assert!(format!("{text}\n").parse::<T>().is_err());
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(32) })]

    #[test]
    fn a_local_proof(key in key(), digest in digest(), other in digest(), time_ms in 0..SAFE as i64) {
        for role in [local::ProofRole::Request { nonce: other }, local::ProofRole::Sheet { follows: other }] {
            let proof = local::LocalProof::sign(local::LocalStatement { digest, time_ms, role }, &key);
            let trust = TrustFile { local_keys: vec![proof.public_key], ..TrustFile::default() };
            let read = checker(&trust.to_bytes()).examine(&proof.to_bytes(), Some(digest));
            assert_eq!(read.unwrap().trusted().unwrap().time_ms, time_ms);
            as_document(proof);
        }
    }

    #[test]
    fn a_beacon_proof(digest in digest(), later_ms in 0..1_000_000_000_i64) {
        static HOSTS: LazyLock<(Relay, Authority)> = LazyLock::new(|| (Relay::generate(), Authority::generate()));
        let (relay, authority) = &*HOSTS;
        let token = authority.stamp(digest, NOW_MS + later_ms);
        let number = relay.round_at(NOW_MS + later_ms + 60_000);
        let (stamp, signature) = (beacon::Stamp::from_token(token.clone()).unwrap(), relay.signature(number));
        let round = from_value(json!({"round": number, "signature": signature})).unwrap();
        let a = beacon::BeaconProof::a(&stamp, from_value(relay.chain()).unwrap(), round);
        let checker = checker(&trust_file(relay, &[authority.root()]));
        for (ours, theirs) in [(a, proof_a(&token, relay, number, &signature)), (beacon::BeaconProof::b(&stamp), proof_b(&token))] {
            assert_eq!(ours.to_bytes(), theirs);
            checker.examine(&theirs, Some(digest)).unwrap().trusted().unwrap();
            as_document(ours);
        }
    }

    /// The service writes these, in a spelling of its choice.
    #[test]
    fn a_bitgraph_proof_and_its_ceiling(digest in digest()) {
        static ENCLAVE: LazyLock<Enclave> = LazyLock::new(Enclave::new);
        let proof = ENCLAVE.bind(digest);
        let files = [ENCLAVE.ceiling(&proof), proof];
        let checker = checker(&ENCLAVE.trust_file());
        let read = |[ceiling, proof]: &[Vec<u8>; 2]| {
            let b = checker.examine(proof, Some(digest)).unwrap().trusted().unwrap();
            (checker.check_ceiling(&b, ceiling).unwrap(), b)
        };
        let spaced = files.each_ref().map(|it| format!("{:#}", serde_json::from_slice::<Value>(it).unwrap()).into());
        assert_eq!(read(&files), read(&spaced));
    }

    #[test]
    fn a_trust_file_and_its_keys(local_keys in vec(digest(), 0..3), keys in vec(key(), 0..3)) {
        let (log_keys, witness_keys) = keys.iter().map(|key| own_keys(&key.verifying_key())).unzip();
        let version = Some(TrustFile::VERSION.into());
        let file = TrustFile { version, local_keys, log_keys, witness_keys, ..TrustFile::default() };
        assert_eq!(serde_json::from_slice::<TrustFile>(&file.to_bytes()).unwrap(), file);
        let trust = trusting(&[&file.to_bytes()]);
        for role in [KeyRole::Log, KeyRole::Witness] {
            let own = Vec::from_iter(keys.iter().map(|key| VerifierKey::own(role, key.verifying_key())));
            assert_eq!(Vec::from_iter(trust.verifier_keys(role)), own);
            own.into_iter().for_each(as_text);
        }
    }

    #[test]
    fn log_entries(entries in vec(entry(), 8)) {
        for entry in entries {
            let bytes = entry.to_bytes();
            assert_eq!(str::from_utf8(&bytes), str::from_utf8(&canonical(&entry)));
            assert_eq!(LogEntry::later_name(&bytes), None);
            assert_eq!(LogEntry::parse(&bytes), Ok(entry));
        }
    }

    #[test]
    fn checkpoints_and_the_proofs_that_hold_them(old in checkpoint(), proof in inclusion()) {
        let read: Checkpoint = old.to_string().parse().unwrap();
        assert!(read.is_signed_by(&VerifierKey::of_origin(old.origin()).unwrap()));
        as_text(old.clone());
        as_text(proof.clone());
        as_text(Consistency { old, path: proof.path, new: proof.checkpoint });
    }

    #[test]
    fn a_folders_log_proofs(entries in [entry(), entry(), entry()], proofs in vec(inclusion(), 0..3)) {
        as_document(FolderProofs::new(entries, &proofs));
    }
}
