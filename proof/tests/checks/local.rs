use ed25519_dalek::SigningKey;
use exam_format::{BinderKind, BinderTerms, Digest, Document as _, Request};
use exam_proof::local::{LocalProof, LocalStatement, ProofRole};
use exam_proof::{Binding, BindingFlaw, Misorder, ProofChecker, TrustFile, Unverified};

use crate::{NOW_MS, REQUEST, SHEET, assert_found, checker, nudged, stranger};

fn public(seed: u8) -> Digest {
    Digest(SigningKey::from_bytes(&[seed; 32]).verifying_key().to_bytes())
}

fn sign(seed: u8, digest: Digest, time_ms: i64, role: ProofRole) -> Vec<u8> {
    LocalProof::sign(LocalStatement { digest, time_ms, role }, &SigningKey::from_bytes(&[seed; 32]))
        .to_bytes()
}

fn request() -> Request {
    crate::request(BinderTerms::Local { public_key: public(7) })
}

fn proof_a(seed: u8) -> Vec<u8> {
    sign(seed, REQUEST, NOW_MS, ProofRole::Request { nonce: Digest([3; 32]) })
}

fn opened() -> (ProofChecker, Binding) {
    let checker = checker(
        &TrustFile { local_keys: vec![public(7), public(8)], ..TrustFile::default() }.to_bytes(),
    );
    let a = checker.check_a(&request(), REQUEST, &proof_a(7)).unwrap();
    (checker, a)
}

#[test]
fn a_sitting_is_trusted_only_under_its_key() {
    let (checker, a) = opened();
    assert_eq!((a.nonce, a.time_ms), (Digest([3; 32]), NOW_MS));
    let b = sign(7, SHEET, NOW_MS, ProofRole::Sheet { follows: a.proof_hash });
    assert_eq!(checker.check_b(&a, SHEET, &b).unwrap().digest, SHEET);
    assert_found!(stranger().check_b(&a, SHEET, &b), Unknown(Unverified::LocalKey(key)) if key == public(7));
    assert_eq!(stranger().examine_a(&request(), REQUEST, &proof_a(7)).unwrap().binding, a);
}

#[test]
fn a_changed_proof_is_wrong_even_under_an_untrusted_key() {
    for field in [
        "/publicKeyB64",
        "/signatureB64",
        "/statement/digestB64",
        "/statement/nonceB64",
        "/statement/timeMs",
    ] {
        assert_found!(
            stranger().examine(&nudged(&proof_a(7), field), None),
            Binding(BindingFlaw::BadLocalSignature)
        );
    }
    assert_found!(
        stranger().check_a(&request(), SHEET, &proof_a(7)),
        Binding(BindingFlaw::OtherBytes { bound: REQUEST, file: SHEET, .. })
    );
    assert_found!(
        stranger().examine(&["\u{feff}".as_bytes(), &proof_a(7)].concat(), None),
        Binding(BindingFlaw::Reformatted)
    );
}

#[test]
fn neither_proof_can_stand_for_the_other() {
    let (checker, a) = opened();
    assert_found!(
        checker.check_b(&a, REQUEST, &proof_a(7)),
        Order(Misorder::FollowsAnother { .. })
    );
    let b = sign(7, REQUEST, NOW_MS, ProofRole::Sheet { follows: a.proof_hash });
    assert_found!(checker.check_a(&request(), REQUEST, &b), Binding(BindingFlaw::SheetProofAsA));
}

#[test]
fn order_is_checked_before_the_signature() {
    let (checker, a) = opened();
    let forged = |time_ms, follows| {
        nudged(&sign(7, SHEET, time_ms, ProofRole::Sheet { follows }), "/signatureB64")
    };
    assert_found!(
        checker.check_b(&a, SHEET, &forged(NOW_MS, SHEET)), Order(Misorder::FollowsAnother { a: named }) if named == a.proof_hash
    );
    assert_found!(
        checker.check_b(&a, SHEET, &forged(NOW_MS - 1, a.proof_hash)), Order(Misorder::DatedBefore { a_ms: NOW_MS, b_ms }) if b_ms == NOW_MS - 1
    );
}

#[test]
fn another_trusted_key_or_binder_cannot_take_over_a_sitting() {
    let (checker, a) = opened();
    assert_found!(
        checker.check_a(&request(), REQUEST, &proof_a(8)), Binding(BindingFlaw::OtherKey { named, found }) if (named, found) == (public(7), public(8))
    );
    let b = sign(8, SHEET, NOW_MS, ProofRole::Sheet { follows: a.proof_hash });
    assert_found!(checker.check_b(&a, SHEET, &b), Binding(BindingFlaw::MixedKeys { a, b }) if (a, b) == (public(7), public(8)));
    let attested = crate::request(BinderTerms::Bitgraph);
    assert_found!(
        checker.check_a(&attested, REQUEST, &proof_a(7)),
        Binding(BindingFlaw::OtherBinder { named: BinderKind::Bitgraph, found: BinderKind::Local })
    );
}
