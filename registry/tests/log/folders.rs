use exam_proof::local::{LocalProof, LocalStatement, ProofRole};
use exam_proof::log::{Logged, RecomputedFolder, check_folder};
use exam_proof::{Binding, LogFlaw, ProofChecker, ProofFinding, Unverified};
use exam_registry::Witness;

use super::*;

/// Only the proof hash and the time matter here.
fn a_at(time_ms: i64) -> Binding {
    let statement = LocalStatement {
        digest: Digest::of(""),
        time_ms: 0,
        role: ProofRole::Request { nonce: Digest::of("") },
    };
    let proof = LocalProof::sign(statement, &key(OPERATOR));
    let mut a =
        ProofChecker::new(Trust::built_in()).examine(&proof.to_bytes(), None).unwrap().binding;
    (a.proof_hash, a.time_ms) = (Digest::of("a"), time_ms);
    a
}

fn folder<'a>(request: &'a Request, a: &'a Binding) -> RecomputedFolder<'a> {
    RecomputedFolder {
        request,
        request_digest: digest(request),
        k: K,
        a,
        label: "m",
        sheet_digest: Digest::of("m"),
        b_proof_hash: Digest::of("b"),
        outcomes: OUTCOMES,
    }
}

/// The proofs of a sitting whose declaration this witness saw before anything was bound.
async fn witnessed_proofs(request: &Request, witness: u8) -> Vec<u8> {
    let (place, state) = (TestStore::with(&["before"]).await, TestStore::new());
    let mut witness = Witness::open(state.store(), key(witness)).await.unwrap();
    place.log().declare(&request.sitting_id, request, digest(request), K).await.unwrap();
    witness.look(&place.store(), true).await.unwrap();
    sit(&place.log(), request, &["m"]).await;
    witness.look(&place.store(), true).await.unwrap();
    place.log().folder_proofs(digest(request), "m").await.unwrap()
}

#[tokio::test]
async fn proofs_are_unchecked_under_an_unknown_key_and_wrong_for_another_folder() {
    let (request, a) = (request(1, &["m", "n"]), a_at(0));
    let file = witnessed_proofs(&request, WITNESS).await;
    let trust = trusting(OPERATOR, WITNESS);
    assert_eq!(check_folder(&trust, &file, &folder(&request, &a)).unwrap().entries, [1, 2, 3]);

    let unknown =
        |trust: &Trust, file: &[u8]| match check_folder(trust, file, &folder(&request, &a)) {
            Err(ProofFinding::Unknown(cause)) => cause,
            other => panic!("{other:?}"),
        };
    let newer = String::from_utf8_lossy(&file).replace("log-proofs/1", "log-proofs/2");
    assert!(matches!(unknown(&trusting(2, WITNESS), &file), Unverified::LogKey { .. }));
    assert!(matches!(unknown(&trust, newer.as_bytes()), Unverified::LogProofsVersion(_)));
    assert_eq!(unknown(&trust, b"text"), Unverified::LogProofsFormat);

    let (other, smaller) = (Digest::of("other"), super::request(1, &["m"]));
    let honest = || folder(&request, &a);
    let (other_request, other_sheet) =
        (LogFlaw::OtherRequest { entry: 1 }, LogFlaw::OtherSheet { entry: 3 });
    let outcomes = Outcomes { correct: 16, wrong: 4, ..OUTCOMES };
    for (changed, flaw) in [
        (RecomputedFolder { k: 21, ..honest() }, &other_request),
        (RecomputedFolder { label: "n", ..honest() }, &other_sheet),
        (RecomputedFolder { sheet_digest: other, ..honest() }, &other_sheet),
        (RecomputedFolder { b_proof_hash: other, ..honest() }, &other_sheet),
        (RecomputedFolder { outcomes, ..honest() }, &other_sheet),
        // The panel is left out of the file, so only the entry's proof can miss it.
        (RecomputedFolder { request: &smaller, ..honest() }, &LogFlaw::BrokenProof { entry: 1 }),
    ] {
        assert_eq!(check_folder(&trust, &file, &changed), Err(flaw.clone().into()));
    }
    let renamed = String::from_utf8_lossy(&file).replace(r#""name":"0"#, r#""name":"1"#);
    let found = check_folder(&trust, renamed.as_bytes(), &honest());
    assert_eq!(found, Err(LogFlaw::BrokenProof { entry: 1 }.into()));
}

#[tokio::test]
async fn one_possible_paper_needs_a_beacon_and_a_trusted_outsider_before_the_round() {
    let check = |file: &[u8], request: &Request, witness, round_ms| -> Logged {
        check_folder(&trusting(OPERATOR, witness), file, &folder(request, &a_at(round_ms))).unwrap()
    };
    let file = witnessed_proofs(&beacon(1), WITNESS).await;
    let seen = check(&file, &beacon(1), WITNESS, 0).witnessed.unwrap();
    assert_eq!(seen.size, 2, "the first cosignature is the one that counts");
    assert!(check(&file, &beacon(1), WITNESS, seen.time_ms + 1000).only_paper.is_some());
    assert_eq!(check(&file, &beacon(1), WITNESS, seen.time_ms + 999).only_paper, None);
    assert_eq!(check(&file, &beacon(1), 7, i64::MAX).only_paper, None);

    let own = witnessed_proofs(&beacon(1), OPERATOR).await;
    assert_eq!(check(&own, &beacon(1), OPERATOR, i64::MAX).only_paper, None);
    let attested = request(1, &["m"]);
    let file = witnessed_proofs(&attested, WITNESS).await;
    assert_eq!(check(&file, &attested, WITNESS, i64::MAX).only_paper, None);
}
