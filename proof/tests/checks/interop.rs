//! Real proofs, rounds and tokens, from the folder that EXAM_INTEROP names.

use exam_format::Digest;
use exam_proof::beacon::{Chain, Round, Stamp};
use exam_proof::{BeaconFlaw, BindingPosition, CeilingFlaw, Misorder, ProofChecker, Unverified};
use serde_json::{Value, json};

use crate::bitgraph::trusted;
use crate::{assert_found, bitgraph, ceiling, checker, nudged, stranger};

fn read(path: &str) -> Vec<u8> {
    let folder =
        std::env::var("EXAM_INTEROP").expect("EXAM_INTEROP names the folder of outside test data");
    std::fs::read(format!("{folder}/{path}")).expect(path)
}

fn read_json(path: &str) -> Value {
    serde_json::from_slice(&read(path)).unwrap()
}

#[test]
#[ignore = "needs EXAM_INTEROP"]
fn real_bitgraph_proofs_give_their_expected_values_and_guard_each_field() {
    let expected = read_json("bitgraph/expected.json");
    let cases = expected["proofs"].as_array().unwrap();
    assert_eq!(cases.len(), 3);
    for case in cases {
        let file =
            |member: &str| case[member].as_str().map(|name| read(&format!("bitgraph/{name}")));
        let proof = file("proof").unwrap();
        let binding = stranger()
            .examine(&proof, file("artifact").map(Digest::of))
            .unwrap()
            .trusted()
            .unwrap();
        let BindingPosition::Bitgraph(position) = &binding.position else { panic!() };
        let fact = |name: &str| binding.facts.iter().find(|fact| fact.0 == name).unwrap().1.clone();
        let found = json!({
            "image": fact("image"), "pcr0": fact("PCR0"), "attestedAt": fact("attested time"),
            "epochId": position.epoch, "chainId": position.chain, "chainHashB64": position.chain_hash,
            "slotCounter": position.slot_counter.to_string(), "counter": position.counter.to_string(),
            "nonceB64": binding.nonce, "digestB64": binding.digest,
            "proofHashB64": binding.proof_hash, "attestedAtMs": binding.time_ms,
        });
        for (name, value) in found.as_object().unwrap() {
            assert_eq!(*value, case["values"][name], "{name}");
        }
        bitgraph::assert_each_field_is_guarded(&stranger(), &proof);
    }
}

#[test]
#[ignore = "needs EXAM_INTEROP"]
fn real_bitgraph_proofs_are_ordered_only_within_their_epoch() {
    let proofs = ["302", "304", "v12-14"].map(|name| read(&format!("bitgraph/proof-{name}.json")));
    let bindings = proofs.each_ref().map(|proof| trusted(&stranger(), proof).unwrap());
    let follows =
        |a: usize, b: usize| stranger().check_b(&bindings[a], bindings[b].digest, &proofs[b]);
    assert!(follows(0, 1).is_ok());
    assert_found!(follows(1, 0), Order(Misorder::CountedBefore { a: 304, b: 302 }));
    assert_found!(follows(2, 0), Unknown(Unverified::MixedEpochs { .. }));
}

#[test]
#[ignore = "needs EXAM_INTEROP"]
fn the_real_ceiling_gives_its_expected_values_and_guards_each_field() {
    let (checker, file) = (stranger(), read("bitgraph/ceiling-304.json"));
    let binding =
        |name: &str| trusted(&checker, &read(&format!("bitgraph/proof-{name}.json"))).unwrap();
    let found = checker.check_ceiling(&binding("304"), &file).unwrap();
    let expected = &read_json("bitgraph/expected.json")["proofs"][1]["values"]["ceiling"];
    assert_eq!(
        json!([
            found.writer,
            found.transaction_hash,
            found.block_number,
            found.block_hash,
            found.time_ms / 1000
        ]),
        json!(
            ["writer", "txHash", "blockNumber", "blockHash", "blockTimestamp"]
                .map(|name| &expected[name])
        )
    );
    ceiling::assert_each_field_is_guarded(&checker, &binding("304"), &file);
    for other in ["302", "v12-14"] {
        assert_found!(
            checker.check_ceiling(&binding(other), &file),
            Ceiling(CeilingFlaw::OtherProof { .. })
        );
    }
}

#[test]
#[ignore = "needs EXAM_INTEROP"]
fn real_drand_rounds_verify_and_fail_when_altered() {
    let chain = Chain::quicknet();
    assert_eq!(
        serde_json::from_value::<Chain>(read_json("beacon/drand/info-v2.json")).unwrap(),
        chain
    );
    assert_eq!(chain.hash(), read_json("beacon/drand/info-v1.json")["hash"]);
    for (number, seconds) in
        [(123, 1_692_803_733), (1000, 1_692_806_364), (34_239_049, 1_795_520_511)]
    {
        let path = format!("beacon/drand/round-{number}.json");
        let (randomness, time_ms) =
            chain.verify(&serde_json::from_value::<Round>(read_json(&path)).unwrap()).unwrap();
        assert_eq!(
            (json!(randomness.to_hex()), time_ms),
            (read_json(&path)["randomness"].clone(), seconds * 1000)
        );
        assert_eq!(
            [time_ms - 2999, time_ms, time_ms + 1].map(|ms| chain.first_round_from(ms)),
            [number, number, number + 1]
        );
        for field in ["/round", "/signature"] {
            assert_found!(
                stranger().explain(&nudged(&read(&path), field), None),
                Beacon(BeaconFlaw::BadRoundSignature(_))
            );
        }
    }
}

#[test]
#[ignore = "needs EXAM_INTEROP"]
fn real_time_stamps_verify_as_of_their_own_time_and_fail_when_altered() {
    let file = |name: &str| read(&format!("beacon/rfc3161/{name}"));
    let identrust =
        json!({ "timestampRoots": [String::from_utf8(file("identrust-root.pem")).unwrap()] });
    let cases: [(&str, &str, i64, i64, ProofChecker); 3] = [
        ("sigstore.tsr", "sigstore-data.bin", 1_764_787_002, 1000, stranger()),
        ("freetsa.tsr", "test.txt", 1_712_640_579, 2000, stranger()),
        (
            "identrust.tsr",
            "hello.txt",
            1_741_683_128,
            2000,
            checker(identrust.to_string().as_bytes()),
        ),
    ];
    for (name, data, seconds, accuracy_ms, checker) in cases {
        let (reply, data) = (file(name), file(data));
        let found = checker.explain(&reply, Some(&data)).unwrap();
        assert_eq!((found.unknown, found.time_ms), (None, seconds * 1000), "{name}");
        assert_eq!(Stamp::from_reply(&reply).unwrap().accuracy_ms(), accuracy_ms);
        assert_found!(checker.explain(&reply, Some(b"other")), Beacon(BeaconFlaw::OtherBytes));

        let time =
            jiff::Timestamp::from_second(seconds).unwrap().strftime("%Y%m%d%H%M%SZ").to_string();
        let minute = 11 + reply.windows(15).position(|window| window == time.as_bytes()).unwrap();
        for (at, flaw) in
            [(minute, BeaconFlaw::ChangedContent), (reply.len() - 1, BeaconFlaw::BadStampSignature)]
        {
            let mut altered = reply.clone();
            altered[at] ^= 1;
            assert_eq!(checker.explain(&altered, Some(&data)), Err(flaw.into()));
        }
    }
    assert_eq!(
        Stamp::from_reply(&file("identrust.tsr")).unwrap().nonce,
        Some(0x75c3_b321_4ac3_9fbb)
    );
    let untrusted = stranger().explain(&file("identrust.tsr"), None).unwrap().unknown;
    assert!(matches!(untrusted, Some(Unverified::TimeAuthority(_))), "{untrusted:?}");
}
