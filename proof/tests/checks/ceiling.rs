use alloy_primitives::U256;
use exam_format::json::canonical;
use exam_proof::{Binding, CeilingFlaw, ProofChecker, Unverified};
use exam_testkit::enclave::{Block, Writer};
use serde_json::{Value, json};

use crate::bitgraph::{enclave, trusted};
use crate::{NOW_MS, SHEET, assert_found, edited, nudged};

const WRITE_FIELDS: [(&str, CeilingFlaw); 9] = [
    ("chainId", CeilingFlaw::NotOnBase),
    ("txHash", CeilingFlaw::OtherTransactionHash),
    ("rawTx", CeilingFlaw::NotToItself),
    ("blockNumber", CeilingFlaw::OtherNumberOrTime),
    ("blockHash", CeilingFlaw::OtherBlockHash),
    ("blockTimestamp", CeilingFlaw::OtherNumberOrTime),
    ("txIndex", CeilingFlaw::NotInBlock),
    ("txInclusionProof/0", CeilingFlaw::NotInBlock),
    ("txInclusionProof/2", CeilingFlaw::NotInBlock),
];

fn assert_guarded(
    checker: &ProofChecker,
    proof: &Binding,
    file: &[u8],
    write: &str,
    own: &[(&str, CeilingFlaw)],
) {
    let in_write = WRITE_FIELDS.map(|(name, flaw)| (format!("/{write}/{name}"), flaw));
    let own = own.iter().map(|(field, flaw)| (field.to_string(), flaw.clone()));
    for (field, flaw) in in_write.into_iter().chain(own) {
        assert_eq!(
            checker.check_ceiling(proof, &nudged(file, &field)),
            Err(flaw.into()),
            "{field}"
        );
    }
}

/// Every field of an honest ceiling, changed alone, is refused by the check that guards it.
pub fn assert_each_field_is_guarded(checker: &ProofChecker, proof: &Binding, file: &[u8]) {
    let own = [
        ("/leafIndex", CeilingFlaw::BrokenPath),
        ("/root", CeilingFlaw::BrokenPath),
        ("/anchor/payload", CeilingFlaw::OtherData),
        ("/anchor/blockHeader", CeilingFlaw::OtherBlockHash),
    ];
    assert_guarded(checker, proof, file, "anchor", &own);
    assert_found!(
        checker.check_ceiling(proof, &nudged(file, "/proofHash")),
        Ceiling(CeilingFlaw::OtherProof { .. })
    );
    let with = |edit: &dyn Fn(&mut Value)| checker.check_ceiling(proof, &edited(file, edit));
    assert_found!(with(&|file| file["leafCount"] = json!(64)), Ceiling(CeilingFlaw::BrokenPath));
    assert_found!(
        with(&|file| file["anchor"]["payload"] = json!("0x00")),
        Ceiling(CeilingFlaw::OtherPayload)
    );
    assert_found!(
        with(&|file| file["anchor"]["rawTx"] = json!("0xzz")),
        Ceiling(CeilingFlaw::Unparsable(_))
    );
    assert_found!(
        with(&|file| file["anchor"]["rawTx"] = json!("0x02c0")),
        Ceiling(CeilingFlaw::BadTransaction)
    );
    assert_found!(
        with(&|file| file["anchor"]["rawTx"] = high_s(&file["anchor"]["rawTx"])),
        Ceiling(CeilingFlaw::BadTransaction)
    );
    assert_found!(with(&|file| file["anchor"] = json!(null)), Unknown(Unverified::PendingCeiling));
    assert_found!(
        with(&|file| file["version"] = json!("bitgraph-ceiling/2")),
        Unknown(Unverified::CeilingFormat)
    );
    assert_found!(checker.check_ceiling(proof, &file[..100]), Ceiling(CeilingFlaw::Unparsable(_)));
    let shout = |value: &mut Value| *value = value.as_str().unwrap().to_uppercase().into();
    let unread = with(&|file| {
        shout(&mut file["anchor"]["blockHash"]);
        (file["status"], file["anchor"]["writer"], file["settlement"]) =
            (json!("pending"), json!("x"), json!(1));
    });
    assert_eq!(unread.unwrap(), checker.check_ceiling(proof, file).unwrap());
}

/// The transaction with the other signature that recovers the same sender.
fn high_s(raw: &Value) -> Value {
    let raw = hex::decode(&raw.as_str().unwrap()[4..]).unwrap();
    let alloy_rlp::PayloadView::List(fields) =
        alloy_rlp::Header::decode_raw(&mut &raw[..]).unwrap()
    else {
        panic!()
    };
    let order: U256 =
        "0xfffffffffffffffffffffffffffffffebaaedce6af48a03bbfd25e8cd0364141".parse().unwrap();
    let (parity, s): (u8, U256) =
        (alloy_rlp::decode_exact(fields[9]).unwrap(), alloy_rlp::decode_exact(fields[11]).unwrap());
    let payload = [
        fields[..9].concat(),
        alloy_rlp::encode(1 - parity),
        fields[10].into(),
        alloy_rlp::encode(order - s),
    ]
    .concat();
    let mut header = vec![2];
    alloy_rlp::Header { list: true, payload_length: payload.len() }.encode(&mut header);
    format!("0x{}", hex::encode([header, payload].concat())).into()
}

#[test]
fn a_ceiling_covers_its_own_proof_and_no_other() {
    let (enclave, checker) = enclave();
    let proof = enclave.bind(SHEET);
    let (b, file) = (trusted(&checker, &proof).unwrap(), enclave.ceiling(&proof));
    assert_eq!(checker.check_ceiling(&b, &file).unwrap().block_number, Block::after(NOW_MS).number);
    assert_each_field_is_guarded(&checker, &b, &file);
    assert_found!(
        checker.check_ceiling(&b, &nudged(&file, "/merklePath/1")),
        Ceiling(CeilingFlaw::BrokenPath)
    );
    let other = trusted(&checker, &enclave.bind(SHEET)).unwrap();
    assert_found!(checker.check_ceiling(&other, &file), Ceiling(CeilingFlaw::OtherProof { named, proof }) if (named, proof) == (b.proof_hash, other.proof_hash));
}

#[test]
fn a_ceiling_from_an_unknown_writer_is_unchecked_unless_it_is_wrong() {
    let (enclave, checker) = enclave();
    let proof = enclave.bind(SHEET);
    let b = trusted(&checker, &proof).unwrap();
    let file = canonical(
        &Writer::generate()
            .ceiling(&serde_json::from_slice(&proof).unwrap(), Some(Block::after(NOW_MS))),
    );
    assert_found!(checker.check_ceiling(&b, &file), Unknown(Unverified::CeilingWriter(_)));
    assert_found!(
        checker.check_ceiling(&b, &nudged(&file, "/anchor/txIndex")),
        Ceiling(CeilingFlaw::NotInBlock)
    );
}

#[test]
fn a_block_must_fit_the_schedule_and_its_time_is_withheld_if_it_precedes_the_proof() {
    let (enclave, checker) = enclave();
    let block = Block::after(NOW_MS);
    let check = |attested_after_ms: i64, block: Block| {
        enclave.set_clock(block.seconds as i64 * 1000 + attested_after_ms);
        let proof = enclave.bind(SHEET);
        let file = enclave.write(&proof, |writer, proof, _| writer.ceiling(proof, Some(block)));
        checker.check_ceiling(&trusted(&checker, &proof).unwrap(), &file)
    };
    assert!(check(2000, block).is_ok());
    assert_found!(check(2001, block), Unknown(Unverified::EarlyBlock { block_ms, proof_ms }) if proof_ms - block_ms == 2001);
    assert_found!(check(0, Block { number: block.number + 1, ..block }), Ceiling(CeilingFlaw::OffSchedule { block: found, .. }) if found == block.number + 1);
}

#[test]
fn an_hourly_publication_covers_a_proof_by_its_chain_hash() {
    let (enclave, checker) = enclave();
    let proof = enclave.bind(SHEET);
    let b = trusted(&checker, &proof).unwrap();
    let publish = |edit: &dyn Fn(&mut Vec<u8>)| {
        enclave.write(&proof, |writer, proof, block| writer.publication(proof, block, edit))
    };
    let file = publish(&|_| ());
    assert!(checker.check_ceiling(&b, &file).is_ok());
    let own = [
        ("/epochId", CeilingFlaw::PublishesOtherProof),
        ("/counter", CeilingFlaw::PublishesOtherProof),
        ("/chainHashB64", CeilingFlaw::PublishesOtherProof),
        ("/leafIndex", CeilingFlaw::BrokenPublicationPath),
        ("/path", CeilingFlaw::BrokenPublicationPath),
        ("/calldata", CeilingFlaw::OtherData),
        ("/write/headerRlp", CeilingFlaw::OtherBlockHash),
    ];
    assert_guarded(&checker, &b, &file, "write", &own);

    let with = |edit: &dyn Fn(&mut Vec<u8>)| checker.check_ceiling(&b, &publish(edit));
    let exam_proof::BindingPosition::Bitgraph(position) = &b.position else { panic!() };
    let with_key = |key: [u8; 32]| {
        with(&|data| {
            data[4] = 1;
            data.extend(key);
        })
    };
    assert!(with_key(position.key.0).is_ok());
    assert_found!(with_key([0; 32]), Ceiling(CeilingFlaw::NotCovered));
    assert_found!(with(&|data| data[4] = 1), Ceiling(CeilingFlaw::BadCalldata));
    assert_found!(with(&|data| data[4] = 2), Ceiling(CeilingFlaw::BadCalldata));
    assert_found!(with(&|data| data[5] ^= 1), Ceiling(CeilingFlaw::NotCovered));
    assert_found!(with(&|data| data[44] = 3), Ceiling(CeilingFlaw::NotCovered));
    assert_found!(with(&|data| data[52] = 1), Ceiling(CeilingFlaw::NotCovered));
    assert_found!(with(&|data| data[57] ^= 1), Ceiling(CeilingFlaw::BrokenPublicationPath));
}
