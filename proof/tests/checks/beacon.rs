use exam_format::{BinderTerms, Digest};
use exam_proof::{
    BeaconFlaw, Binding, BindingFlaw, Misorder, ProofChecker, ProofFinding, Unverified,
};
use exam_testkit::beacon::{Authority, Relay, proof_a, proof_b, trust_file};
use rcgen::{CertificateParams, date_time_ymd};

use crate::{NOW_MS, REQUEST, SHEET, assert_found, checker, nudged, request, stranger};

/// Its round is due at `NOW_MS`.
struct BeaconSitting {
    relay: Relay,
    authority: Authority,
    round: u64,
    checker: ProofChecker,
}

impl BeaconSitting {
    fn new(authority: Authority) -> Self {
        let relay = Relay::generate();
        let checker = checker(&trust_file(&relay, &[authority.root()]));
        Self { round: relay.round_at(NOW_MS), relay, authority, checker }
    }

    fn proof(&self, early_ms: i64, round: u64, signed_round: u64) -> Vec<u8> {
        proof_a(
            &self.authority.stamp(REQUEST, NOW_MS - early_ms),
            &self.relay,
            round,
            &self.relay.signature(signed_round),
        )
    }

    fn check(&self, proof: &[u8]) -> Result<Binding, ProofFinding> {
        let terms = BinderTerms::Beacon {
            chain_hash: self.relay.chain_hash(),
            round: self.round,
            attempt: 1,
        };
        self.checker.check_a(&request(terms), REQUEST, proof)
    }

    fn a(&self, early_ms: i64) -> Result<Binding, ProofFinding> {
        self.check(&self.proof(early_ms, self.round, self.round))
    }
}

#[test]
fn the_nonce_and_identity_come_from_the_round_and_the_request_alone() {
    let sitting = BeaconSitting::new(Authority::generate());
    let (a, restamped) = (sitting.a(5000).unwrap(), sitting.a(9000).unwrap());
    let randomness = Digest::of(hex::decode(sitting.relay.signature(sitting.round)).unwrap());
    assert_eq!(a.nonce, Digest::of_parts(&[b"exam.beacon-nonce/1\0", &randomness.0, &REQUEST.0]));
    assert_eq!(a.proof_hash, Digest::of_parts(&[b"exam.beacon-a/1\0", &randomness.0, &REQUEST.0]));
    assert_eq!(
        (restamped.nonce, restamped.proof_hash, restamped.time_ms),
        (a.nonce, a.proof_hash, NOW_MS)
    );
    assert_eq!(a.moment, format!("drand testnet round {} (2027-01-01T00:00:00Z)", sitting.round));
    assert!(a.trusts.contains("drand testnet") && a.trusts.contains("exam test time authority"));
}

#[test]
fn a_stamp_must_precede_the_round_by_more_than_its_accuracy_and_the_margin() {
    let mut sitting = BeaconSitting::new(Authority::generate());
    for (accuracy_ms, needed_ms) in [(Some(0), 1000), (Some(1250), 2250), (None, 3000)] {
        sitting.authority.accuracy_ms = accuracy_ms;
        assert!(sitting.a(needed_ms + 1).is_ok());
        assert_found!(sitting.a(needed_ms), Order(Misorder::RequestStampedLate { stamp, .. }) if stamp.time_ms == NOW_MS - needed_ms);
    }
}

#[test]
fn b_is_refused_only_if_it_is_surely_before_the_round() {
    let sitting = BeaconSitting::new(Authority::generate());
    let a = sitting.a(5000).unwrap();
    let check = |digest, time_ms| {
        sitting.checker.check_b(&a, SHEET, &proof_b(&sitting.authority.stamp(digest, time_ms)))
    };
    assert!(check(SHEET, NOW_MS - 100).is_ok());
    assert!(check(SHEET, NOW_MS + 30 * 86_400_000).is_ok());
    assert_found!(check(SHEET, NOW_MS - 101), Order(Misorder::SheetStampedEarly { stamp, .. }) if stamp.time_ms == NOW_MS - 101);
    assert_found!(
        check(REQUEST, NOW_MS),
        Binding(BindingFlaw::OtherBytes { bound: REQUEST, file: SHEET, .. })
    );

    let forged = |time_ms| nudged(&proof_b(&sitting.authority.stamp(SHEET, time_ms)), "/stampB64");
    assert_found!(
        sitting.checker.check_b(&a, SHEET, &forged(NOW_MS)),
        Beacon(BeaconFlaw::BadStampSignature)
    );
    assert_found!(
        sitting.checker.check_b(&a, SHEET, &forged(NOW_MS - 101)),
        Order(Misorder::SheetStampedEarly { .. })
    );
}

#[test]
fn another_round_or_a_forged_one_is_wrong_to_any_reader() {
    let mut sitting = BeaconSitting::new(Authority::generate());
    let (round, other) = (sitting.round, Relay::generate());
    let token = sitting.authority.stamp(REQUEST, NOW_MS - 5000);
    for checker in [sitting.checker.clone(), stranger()] {
        sitting.checker = checker;
        let signed =
            |relay, signature: &str| sitting.check(&proof_a(&token, relay, round, signature));
        assert_found!(
            sitting.check(&sitting.proof(5000, round + 1, round + 1)), Beacon(BeaconFlaw::OtherRound { named, found }) if (named, found) == (round, round + 1)
        );
        assert_found!(
            sitting.check(&sitting.proof(5000, round, round + 1)), Beacon(BeaconFlaw::BadRoundSignature(found)) if found == round
        );
        assert_found!(
            sitting.check(&sitting.proof(5000, 0, 0)),
            Beacon(BeaconFlaw::NoSuchRound(0))
        );
        assert_found!(
            signed(&sitting.relay, &other.signature(round)),
            Beacon(BeaconFlaw::BadRoundSignature(_))
        );
        assert_found!(
            signed(&sitting.relay, &format!("c0{}", "00".repeat(47))),
            Beacon(BeaconFlaw::BadRoundSignature(_))
        );
        assert_found!(signed(&other, &other.signature(round)), Beacon(BeaconFlaw::OtherChain { found, .. }) if found == other.chain_hash());
        assert_found!(sitting.check(&proof_b(&token)), Binding(BindingFlaw::SheetProofAsA));
    }
}

#[test]
fn an_unknown_root_or_chain_is_no_evidence() {
    let mut sitting = BeaconSitting::new(Authority::generate());
    sitting.checker = checker(&trust_file(&sitting.relay, &[Authority::generate().root()]));
    assert_found!(sitting.a(5000), Unknown(Unverified::TimeAuthority(_)));
    sitting.checker = checker(&trust_file(&Relay::generate(), &[sitting.authority.root()]));
    assert_found!(sitting.a(5000), Unknown(Unverified::DrandChain(hash)) if hash == sitting.relay.chain_hash());
}

#[test]
fn the_signer_must_be_a_time_authority_as_of_the_stamp() {
    let with =
        |edit: fn(&mut CertificateParams)| BeaconSitting::new(Authority::with_signer(edit)).a(5000);
    assert_found!(
        with(|signer| signer.custom_extensions.clear()),
        Beacon(BeaconFlaw::NotATimeAuthority)
    );
    assert_found!(
        with(|signer| signer.custom_extensions[0].set_criticality(false)),
        Beacon(BeaconFlaw::NotATimeAuthority)
    );
    assert_found!(
        with(|signer| signer.not_after = date_time_ymd(2026, 12, 31)),
        Beacon(BeaconFlaw::LapsedCertificate { .. })
    );
    assert_found!(
        with(|signer| signer.not_before = date_time_ymd(2027, 1, 1)), Beacon(BeaconFlaw::LapsedCertificate { time_ms }) if time_ms == NOW_MS - 5000
    );
    assert!(with(|signer| signer.not_after = date_time_ymd(2027, 1, 1)).is_ok());
}

#[test]
fn no_byte_of_a_token_can_be_changed() {
    let sitting = BeaconSitting::new(Authority::generate());
    let token = sitting.authority.stamp(SHEET, NOW_MS);
    let accepts = |token: &[u8]| {
        sitting.checker.explain(token, None).is_ok_and(|found| found.unknown.is_none())
    };
    assert!(accepts(&token));
    for at in 0..token.len() {
        let mut changed = token.clone();
        changed[at] ^= 0x04;
        assert!(!accepts(&changed), "byte {at}");
    }
}
