use base64::prelude::{BASE64_STANDARD, Engine as _};
use exam_format::BinderTerms;
use exam_proof::{
    AttestationFlaw, Binding, BindingFlaw, BitgraphFlaw, ExaminedProof, Misorder, NonceRecordFlaw,
    ProofChecker, ProofFinding, Unverified,
};
use exam_testkit::enclave::{Document, Enclave, resign};
use rcgen::{BasicConstraints, CertificateParams, IsCa, KeyUsagePurpose};
use serde_json::{Value, json};

use crate::{
    NOW_MS, REQUEST, SHEET, assert_found, checker, edited, nudged, request, stranger, trusting,
};

const V8: &str = "eccfc1c78006f4b74f929c992785575c908a0f60eca08ff638cd6c0842f993f182ebb002457b8ef3e732a6a10805c72b";
const V12: &str = "cf1ca497e1c3f678cce99ec2215f3991c72fd1b54f083a1f58563e88f5fe742e5190c7ebaf27f3aa98622605687e27c9";
const HOUR_MS: i64 = 3_600_000;

pub fn enclave() -> (Enclave, ProofChecker) {
    let enclave = Enclave::new();
    enclave.set_clock(NOW_MS);
    let checker = checker(&enclave.trust_file());
    (enclave, checker)
}

pub fn trusted(checker: &ProofChecker, proof: &[u8]) -> Result<Binding, ProofFinding> {
    checker.examine(proof, None).and_then(ExaminedProof::trusted)
}

pub fn member<'a>(document: &'a mut Document, name: &str) -> &'a mut ciborium::Value {
    &mut document.iter_mut().find(|(key, _)| key.as_text() == Some(name)).unwrap().1
}

fn remove(object: &mut Value, name: &str) {
    object.as_object_mut().unwrap().remove(name).unwrap();
}

/// Every field of an honest proof, changed alone, is refused by the check that guards it.
pub fn assert_each_field_is_guarded(checker: &ProofChecker, proof: &[u8]) {
    let commit = [
        "nonceB64",
        "counter",
        "slotCounter",
        "slotHashB64",
        "epochId",
        "atomic",
        "prevB64",
        "chainId",
    ];
    let others = [
        "/environment/enforcement",
        "/artifact/hashAlg",
        "/artifact/digestB64",
        "/signer/publicKeyB64",
    ];
    let nudging = |field: &str| checker.examine(&nudged(proof, field), None);
    for field in
        commit.map(|name| format!("/commit/{name}")).into_iter().chain(others.map(String::from))
    {
        assert_found!(nudging(&field), Bitgraph(BitgraphFlaw::ChangedBody));
    }
    for name in ["nonceB64", "counter", "epochId", "publicKeyB64", "chainId", "signatureB64"] {
        assert_found!(
            nudging(&format!("/slotAllocation/{name}")),
            Bitgraph(BitgraphFlaw::NonceRecord(NonceRecordFlaw::BadSignature))
        );
    }
    for (field, flaw) in [
        ("/slotAllocation/version", NonceRecordFlaw::OtherVersion.into()),
        (
            "/environment/attestation/format",
            BitgraphFlaw::UnattestedAnd(BitgraphFlaw::BadSignature.into()),
        ),
        ("/environment/attestation/reportB64", BitgraphFlaw::BadAttestationSignature),
        ("/signer/signatureB64", BitgraphFlaw::BadSignature),
    ] {
        assert_eq!(nudging(field), Err(flaw.into()), "{field}");
    }
    assert_found!(
        nudging("/environment/measurement"),
        Bitgraph(BitgraphFlaw::OtherMeasurement { .. })
    );
    let with = |edit: fn(&mut Value)| checker.examine(&edited(proof, edit), None);
    assert_found!(
        with(|proof| proof["commit"]["added"] = json!("x")),
        Bitgraph(BitgraphFlaw::ChangedBody)
    );
    assert_found!(with(|proof| proof["policy"] = json!({})), Bitgraph(BitgraphFlaw::ChangedBody));
    assert_found!(
        with(|proof| remove(proof, "slotAllocation")),
        Bitgraph(BitgraphFlaw::NoNonceRecord)
    );
    assert_found!(
        with(|proof| proof["agency"] = json!({})),
        Bitgraph(BitgraphFlaw::ForbiddenMember("/agency"))
    );
    assert_found!(checker.examine(&resign(proof), None), Bitgraph(BitgraphFlaw::ChangedBody));
    assert_found!(
        checker.examine(proof, Some(SHEET)),
        Binding(BindingFlaw::OtherBytes { file: SHEET, .. })
    );

    let with_report = |edit: fn(&mut Vec<u8>)| {
        let changed = edited(proof, |proof| {
            let text = &mut proof["environment"]["attestation"]["reportB64"];
            let mut report = BASE64_STANDARD.decode(text.as_str().unwrap()).unwrap();
            edit(&mut report);
            *text = BASE64_STANDARD.encode(report).into();
        });
        checker.examine(&changed, None)
    };
    assert_found!(
        with_report(Vec::clear),
        Bitgraph(BitgraphFlaw::Attestation(AttestationFlaw::NotCbor))
    );
    assert_found!(
        with_report(|report| report.push(0)),
        Bitgraph(BitgraphFlaw::Attestation(AttestationFlaw::TrailingBytes))
    );
    assert_found!(
        with_report(|report| report.insert(0, 0xd2)),
        Bitgraph(BitgraphFlaw::Attestation(AttestationFlaw::NotCose))
    );
    assert_found!(
        with_report(|report| report[5] = 0x23),
        Bitgraph(BitgraphFlaw::Attestation(AttestationFlaw::NotEs384))
    );

    let repeated = [br#"{"version":"bitgraph/1","#, &proof[1..]].concat();
    assert_found!(checker.examine(&repeated, None), Binding(BindingFlaw::NotJson(_)));
    let unsigned =
        edited(proof, |proof| (proof["proofHash"], proof["metadata"]) = (json!("x"), json!([1])));
    assert_eq!(checker.examine(&unsigned, None).unwrap(), checker.examine(proof, None).unwrap());
}

#[test]
fn a_changed_field_is_wrong_whether_or_not_the_root_is_trusted() {
    let (enclave, checker) = enclave();
    let [first, second] = [(); 2].map(|()| enclave.bind(REQUEST));
    assert_eq!(trusted(&checker, &first).unwrap().time_ms, NOW_MS);
    assert_found!(trusted(&stranger(), &first), Unknown(Unverified::EnclaveRoot(_)));
    assert_each_field_is_guarded(&checker, &second);
    let image_only = edited(&enclave.trust_file(), |file| remove(file, "enclaveRoots"));
    assert_each_field_is_guarded(&crate::checker(&image_only), &second);
}

#[test]
fn a_root_that_only_shares_a_name_is_not_trusted() {
    assert_found!(
        trusted(&enclave().1, &enclave().0.bind(REQUEST)),
        Unknown(Unverified::EnclaveRoot(_))
    );
}

#[test]
fn an_attested_proof_of_the_wrong_form_is_wrong() {
    let (enclave, checker) = enclave();
    let with =
        |edit: fn(&mut Value)| checker.examine(&enclave.bind_edited(REQUEST, edit, |_| ()), None);
    assert_found!(
        with(|proof| proof["commit"]["time"] = json!(5)),
        Bitgraph(BitgraphFlaw::NotPlain)
    );
    assert_found!(
        with(|proof| proof["commit"]["note"] = json!("é")),
        Bitgraph(BitgraphFlaw::NotPlain)
    );
    assert_found!(
        with(|proof| proof["artifact"]["hashAlg"] = json!("sha1")),
        Bitgraph(BitgraphFlaw::OtherHash)
    );
    assert_found!(
        with(|proof| proof["slotAllocation"]["nonceB64"] = json!(SHEET)),
        Bitgraph(BitgraphFlaw::NonceRecord(NonceRecordFlaw::Differs { member: "nonceB64", .. }))
    );
    assert_found!(
        with(|proof| proof["slotAllocation"]["epochId"] = json!(SHEET)),
        Bitgraph(BitgraphFlaw::NonceRecord(NonceRecordFlaw::Differs { member: "epochId", .. }))
    );
    assert_found!(
        with(|proof| proof["slotAllocation"]["counter"] = json!("900")),
        Bitgraph(BitgraphFlaw::NonceRecord(NonceRecordFlaw::Differs { member: "counter", .. }))
    );
    assert_found!(
        with(|proof| proof["commit"]["counter"] = json!("0900")),
        Bitgraph(BitgraphFlaw::NonceRecord(NonceRecordFlaw::NotEarlier))
    );
    assert_found!(
        with(|proof| proof["commit"]["counter"] = json!("900")),
        Bitgraph(BitgraphFlaw::CountsApart)
    );
    assert_found!(
        with(|proof| proof["commit"]["atomic"] = json!(false)),
        Bitgraph(BitgraphFlaw::AtomicNotTrue)
    );
    assert_found!(
        with(|proof| remove(&mut proof["commit"], "atomic")),
        Bitgraph(BitgraphFlaw::NotAtomic)
    );
    assert_found!(
        with(|proof| proof["environment"]["enforcement"] = json!("stub")),
        Bitgraph(BitgraphFlaw::NotMeasured)
    );
    assert_found!(
        with(|proof| proof["commit"]["chainId"] = json!("other")),
        Bitgraph(BitgraphFlaw::MixedChains)
    );
    assert_found!(
        with(|proof| proof["attribution"] = json!({ "name": "x" })),
        Bitgraph(BitgraphFlaw::ForbiddenMember("/attribution"))
    );
    let short_nonce = |proof: &mut Value| {
        (proof["commit"]["nonceB64"], proof["slotAllocation"]["nonceB64"]) =
            (json!("AAAA"), json!("AAAA"));
    };
    assert_found!(with(short_nonce), Bitgraph(BitgraphFlaw::NotADigest("/commit/nonceB64")));
    assert_found!(
        with(|proof| remove(&mut proof["environment"], "attestation")),
        Unknown(Unverified::Unattested)
    );
}

#[test]
fn a_signed_document_with_a_broken_chain_is_wrong() {
    let (enclave, checker) = enclave();
    let with = |edit: fn(&mut Document)| {
        checker.examine(&enclave.bind_edited(REQUEST, |_| (), edit), None)
    };
    fn bundle(document: &mut Document) -> &mut Vec<ciborium::Value> {
        member(document, "cabundle").as_array_mut().unwrap()
    }
    assert_found!(
        with(|document| document.push(document[2].clone())),
        Bitgraph(BitgraphFlaw::Attestation(AttestationFlaw::RepeatedKey))
    );
    assert_found!(with(|document| bundle(document).clear()), Bitgraph(BitgraphFlaw::NoChain));
    assert_found!(
        with(|document| bundle(document).swap(1, 2)),
        Bitgraph(BitgraphFlaw::BrokenChain(_))
    );
    assert_found!(
        with(|document| drop(bundle(document).remove(2))),
        Bitgraph(BitgraphFlaw::BrokenChain(_))
    );
    assert_found!(
        with(|document| bundle(document).extend_from_within(..)),
        Bitgraph(BitgraphFlaw::ChainTooLong { issuers: 8 })
    );
    let forge = |document: &mut Document| {
        *bundle(document)[2].as_bytes_mut().unwrap().last_mut().unwrap() ^= 1
    };
    assert_found!(with(forge), Bitgraph(BitgraphFlaw::BrokenChain(_)));
    // A chain that starts below the root is sound in itself, and its first certificate is no root of ours.
    assert_found!(
        with(|document| drop(bundle(document).remove(0))).unwrap().trusted(),
        Unknown(Unverified::EnclaveRoot(_))
    );

    let with_tier = |tier: &str, edit: fn(&mut CertificateParams)| {
        enclave.renew_chain(|name, params| {
            if name == tier {
                edit(params)
            }
        });
        checker.examine(&enclave.bind(REQUEST), None)
    };
    assert_found!(
        with_tier("zonal", |params| params.is_ca = IsCa::ExplicitNoCa),
        Bitgraph(BitgraphFlaw::IssuerMayNotSign)
    );
    assert_found!(
        with_tier("zonal", |params| params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0))), Bitgraph(BitgraphFlaw::BrokenChain(cause)) if cause == "PathLenConstraintViolated"
    );
    assert_found!(
        with_tier("instance", |params| params.key_usages = vec![KeyUsagePurpose::CrlSign]),
        Bitgraph(BitgraphFlaw::IssuerMayNotSign)
    );
    assert_found!(
        with_tier("leaf", |params| params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained)), Bitgraph(BitgraphFlaw::BrokenChain(cause)) if cause == "CaUsedAsEndEntity"
    );
}

#[test]
fn a_remembered_chain_is_still_judged_at_each_documents_own_millisecond() {
    let (enclave, cached) = enclave();
    let uncached = ProofChecker::uncached(trusting(&[&enclave.trust_file()]));
    let (from, until) = (NOW_MS - 3000, NOW_MS - 3000 + 3 * HOUR_MS);
    for (time_ms, is_valid) in
        [(from, true), (from - 1, false), (until, true), (until + 1, false), (from, true)]
    {
        let proof = enclave.bind_edited(
            REQUEST,
            |_| (),
            |document| *member(document, "timestamp") = time_ms.into(),
        );
        let found = trusted(&cached, &proof);
        assert_eq!(
            [trusted(&cached, &proof), trusted(&uncached, &proof)],
            [found.clone(), found.clone()]
        );
        if is_valid {
            assert_eq!(found.unwrap().time_ms, time_ms);
        } else {
            assert_found!(found, Bitgraph(BitgraphFlaw::LapsedCertificate { time_ms: at, .. }) if at == time_ms);
        }
    }
}

#[test]
fn an_image_is_accepted_only_while_it_is_listed() {
    let (enclave, checker) = enclave();
    let bind_in = |pcr0: &str, time: &str| {
        enclave.set_image(hex::decode(pcr0).unwrap().try_into().unwrap());
        enclave.set_clock(time.parse::<jiff::Timestamp>().unwrap().as_millisecond());
        enclave.bind(REQUEST)
    };
    assert!(trusted(&checker, &bind_in(V12, "2026-10-26T23:59:59.999Z")).is_ok());
    assert_found!(
        trusted(&checker, &bind_in(V12, "2026-10-27T00:00:00Z")), Unknown(Unverified::RetiredImage(name)) if name == "v12"
    );

    let new = "ab".repeat(48);
    let proof = bind_in(&new, "2027-01-01T00:00:00Z");
    assert_found!(trusted(&checker, &proof), Unknown(Unverified::Image { pcr0 }) if pcr0 == new);
    assert_found!(
        trusted(&checker, &nudged(&proof, "/signer/signatureB64")),
        Bitgraph(BitgraphFlaw::BadSignature)
    );
    let added = json!({ "enclaveImages": [{ "name": "v14", "pcr0": new, "acceptedThrough": "2027-01-01" }] });
    assert!(
        trusted(
            &ProofChecker::new(trusting(&[&enclave.trust_file(), added.to_string().as_bytes()])),
            &proof
        )
        .is_ok()
    );

    bind_in(V8, "2026-09-08T00:00:00Z");
    let two_step = |proof: &mut Value| {
        remove(&mut proof["commit"], "atomic");
        (proof["commit"]["counter"], proof["commit"]["time"]) = (json!("900"), json!(5));
        proof["attribution"] = json!({ "name": "bitgraph-fuse/1" });
    };
    let old =
        checker.examine(&enclave.bind_edited(REQUEST, two_step, |_| ()), Some(REQUEST)).unwrap();
    assert_found!(old.trusted(), Unknown(Unverified::EarlyImage(name)) if name == "v8");
}

#[test]
fn b_must_have_a_later_count_in_the_epoch_of_a() {
    let (enclave, checker) = enclave();
    let bind_sheet = || enclave.bind(SHEET);
    // Counts 8, 10 and 12, whose order as text is another.
    let [.., early] = [(); 4].map(|()| bind_sheet());
    let proof_a = enclave.bind(REQUEST);
    let a = checker.check_a(&request(BinderTerms::Bitgraph), REQUEST, &proof_a).unwrap();
    let late = bind_sheet();
    assert!(checker.check_b(&a, SHEET, &late).is_ok());
    assert_found!(
        checker.check_b(&a, SHEET, &early),
        Order(Misorder::CountedBefore { a: 10, b: 8 })
    );
    assert_found!(
        checker.check_b(&a, SHEET, &resign(&early)),
        Order(Misorder::CountedBefore { a: 10, b: 8 })
    );
    assert_found!(
        checker.check_b(&a, REQUEST, &proof_a),
        Order(Misorder::CountedBefore { a: 10, b: 10 })
    );
    assert_found!(checker.check_b(&a, SHEET, &resign(&late)), Bitgraph(BitgraphFlaw::ChangedBody));

    enclave.restart();
    let next_epoch = bind_sheet();
    assert_found!(checker.check_b(&a, SHEET, &next_epoch), Unknown(Unverified::MixedEpochs { .. }));
    assert_found!(
        checker.check_b(&a, REQUEST, &next_epoch),
        Binding(BindingFlaw::OtherBytes { bound: SHEET, file: REQUEST, .. })
    );
    let epoch = serde_json::from_slice::<Value>(&proof_a).unwrap()["commit"]["epochId"].clone();
    let borrow_epoch = |proof: &mut Value| {
        (proof["commit"]["counter"], proof["commit"]["slotCounter"]) = (json!("100"), json!("99"));
        proof["slotAllocation"]["counter"] = json!("99");
        (proof["commit"]["epochId"], proof["slotAllocation"]["epochId"]) = (epoch.clone(), epoch);
    };
    assert_found!(
        checker.check_b(&a, SHEET, &enclave.bind_edited(SHEET, borrow_epoch, |_| ())),
        Bitgraph(BitgraphFlaw::MixedKeys { .. })
    );
}
