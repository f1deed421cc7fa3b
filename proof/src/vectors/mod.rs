//! Known answers for `exam selftest`. The files beside this one were made by the stand-ins, and
//! their roots are trusted nowhere but here.

use exam_format::{Digest, Document as _};

use crate::beacon::{Chain, Round};
use crate::local::{LocalProof, LocalStatement, ProofRole};
use crate::{ProofChecker, ProofFinding, Trust, TrustFile, Verdict};

const BITGRAPH: &str = include_str!("bitgraph.json");
const CEILING: &str = include_str!("ceiling.json");
const BEACON: &str = include_str!("beacon.json");
const TEST_ROOTS: &str =
    concat!(include_str!("enclave-trust.json"), include_str!("beacon-trust.json"));

const QUICKNET_HASH: &str = "52db9ba70e0cc0f6eaf7803dd07447a1f5477735fd3f661792ba94600c84e971";
const ROUND_1000: &str = "b44679b9a59af2ec876b1a6b1ad52ea9b1615fc3982b19576350f93447cb1125e342b73a8dd2bacbe47e4b6b63ed5e39";
const RANDOMNESS_1000: &str = "fe290beca10872ef2fb164d2aa4442de4566183ec51c56ff3cd603d930e54fdd";
const LOCAL_HASH: &str = "ywUlSuyYSZciXqaxQT6MJUAXj+FugZknVb7x1bcAI18=";
const BEACON_NONCE: &str = "8o6qunB7Ji2rSyNcg1eHwFue8+FnMkDNRZ2ofy0YrLg=";

/// Runs the checkers on built-in vectors, and gives each one's name and whether it passed.
pub fn vectors() -> Vec<(&'static str, bool)> {
    let digest = Digest::of("abc");
    let role = ProofRole::Request { nonce: Digest([2; 32]) };
    let statement = LocalStatement { digest, time_ms: 1_798_761_600_000, role };
    let local = LocalProof::sign(statement, &ed25519_dalek::SigningKey::from_bytes(&[1; 32]));
    let mut trust = Trust::built_in();
    let key_file =
        TrustFile { local_keys: vec![local.public_key], ..TrustFile::default() }.to_bytes();
    let is_read = trust.add(TEST_ROOTS.as_bytes()).and_then(|()| trust.add(&key_file)).is_ok();
    let local = String::from_utf8_lossy(&local.to_bytes()).into_owned();

    let (checker, stranger) =
        (ProofChecker::uncached(trust), ProofChecker::uncached(Trust::built_in()));
    let check = |proof: &str| checker.examine(proof.as_bytes(), Some(digest))?.trusted();
    let is_unknown = |proof: &str| {
        stranger.examine(proof.as_bytes(), None).is_ok_and(|found| found.unknown.is_some())
    };
    let ceiling = |file: &str| checker.check_ceiling(&check(BITGRAPH)?, file.as_bytes());
    let quicknet = |round| {
        let signature =
            hex::decode(ROUND_1000).ok().and_then(|bytes| bytes.try_into().ok()).unwrap_or([0; 48]);
        Chain::quicknet().verify(&Round { round, signature })
    };
    let has_hash = check(&local).is_ok_and(|it| it.proof_hash.to_string() == LOCAL_HASH);
    let has_nonce = check(BEACON).is_ok_and(|it| it.nonce.to_string() == BEACON_NONCE);
    let has_randomness = quicknet(1000).is_ok_and(|(it, _)| it.to_hex() == RANDOMNESS_1000);
    let other_time = check(&local.replace("1798761", "1798760"));
    let other_count = check(&BITGRAPH.replace(r#""2""#, r#""4""#));
    let other_index = ceiling(&CEILING.replace(r#""txIndex":2"#, r#""txIndex":1"#));
    let other_bytes = checker.examine(BEACON.as_bytes(), Some(Digest::of("")));
    let are_unknown = [&local, BITGRAPH, BEACON].into_iter().all(is_unknown);
    vec![
        ("trust files are read", is_read),
        ("a local proof verifies", has_hash),
        ("a local proof with another time is refused", is_wrong(other_time)),
        ("an attested proof verifies", check(BITGRAPH).is_ok()),
        ("an attested proof with another count is refused", is_wrong(other_count)),
        ("a Base ceiling verifies", ceiling(CEILING).is_ok()),
        ("a ceiling at another index is refused", is_wrong(other_index)),
        ("drand quicknet's key has its published hash", Chain::quicknet().hash() == QUICKNET_HASH),
        ("quicknet's round 1000 verifies", has_randomness),
        ("its signature is refused for round 1001", is_wrong(quicknet(1001))),
        ("a beacon proof verifies", has_nonce),
        ("a beacon proof of other bytes is refused", is_wrong(other_bytes)),
        ("test keys and roots are not trusted unasked", are_unknown),
    ]
}

fn is_wrong<T>(result: Result<T, ProofFinding>) -> bool {
    result.is_err_and(|finding| finding.verdict() == Verdict::Reject)
}
