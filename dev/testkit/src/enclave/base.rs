//! Ceilings and hourly publications, in invented Base blocks.

use alloy_primitives::hex::encode_prefixed as hex;
use alloy_primitives::{U256, keccak256};
use alloy_rlp::{Header, encode};
use alloy_trie::proof::ProofRetainer;
use alloy_trie::{HashBuilder, Nibbles};
use base64::prelude::{BASE64_STANDARD, Engine as _};
use exam_format::Digest;
use exam_format::merkle::{leaf, node, root};
use k256::ecdsa::SigningKey;
use serde_json::{Value, json};

use super::pki::random;
use super::record::{chain_hash, proof_hash};

const CHAIN_ID: u64 = 8453;
const GENESIS_SECONDS: u64 = 1_686_789_347;
const TRANSACTION_INDEX: u64 = 2;

#[derive(Debug, Clone, Copy)]
pub struct Block {
    pub number: u64,
    pub seconds: u64,
}

impl Block {
    /// The first that Base's schedule puts after an instant.
    pub fn after(ms: i64) -> Self {
        let number = (ms as u64 / 1000 - GENESIS_SECONDS) / 2 + 1;
        Self { number, seconds: GENESIS_SECONDS + 2 * number }
    }
}

pub struct Writer(SigningKey);

impl Writer {
    pub fn generate() -> Self {
        Self(SigningKey::from_slice(&random::<32>()).unwrap())
    }

    pub(super) fn address(&self) -> [u8; 20] {
        keccak256(&self.0.verifying_key().to_sec1_point(false).as_bytes()[1..])[12..]
            .try_into()
            .unwrap()
    }

    /// A `bitgraph-ceiling/1`, which is pending if there is no block.
    pub fn ceiling(&self, proof: &Value, block: Option<Block>) -> Value {
        let (root, path) = third_of_five(proof_hash(proof));
        let count = counter(proof).to_be_bytes();
        let payload = [&b"BGC1"[..], &root.0, &[0; 32], &count, &count].concat();
        let anchor = block.map(|block| {
            let mut anchor = self.write(&payload, block, "blockHeader");
            anchor["payload"] = hex(&payload).into();
            anchor
        });
        json!({
            "version": "bitgraph-ceiling/1",
            "proofHash": proof_hash(proof),
            "leafIndex": 2,
            "leafCount": 5,
            "merklePath": path.map(|hash| hex(hash.0)),
            "root": hex(root.0),
            "anchor": anchor,
            "status": if block.is_some() { "included" } else { "pending" },
            "floor": null,
            "settlement": null,
        })
    }

    /// A `bitgraph-publication/1`. `edit` sees the calldata before it is signed.
    pub fn publication(
        &self,
        proof: &Value,
        block: Block,
        edit: impl FnOnce(&mut Vec<u8>),
    ) -> Value {
        let (root, path) = third_of_five(chain_hash(proof));
        let epoch: Digest = proof["commit"]["epochId"].as_str().unwrap().parse().unwrap();
        let (first, last) =
            (counter(proof).saturating_sub(4).to_be_bytes(), (counter(proof) + 4).to_be_bytes());
        let mut calldata =
            [&b"BGH1\0"[..], &epoch.0, &first, &last, &5u32.to_be_bytes(), &root.0, &[0; 32]]
                .concat();
        edit(&mut calldata);
        let mut write = self.write(&calldata, block, "headerRlp");
        write["chain"] = "base".into();
        json!({
            "format": "bitgraph-publication/1",
            "epochId": epoch,
            "counter": proof["commit"]["counter"],
            "chainHashB64": chain_hash(proof),
            "leafIndex": 2,
            "path": BASE64_STANDARD.encode(path.map(|hash| hash.0).concat()),
            "calldata": hex(&calldata),
            "write": write,
            "floor": null,
        })
    }

    fn write(&self, data: &[u8], block: Block, header_member: &str) -> Value {
        let transaction = self.transaction(data);
        let key = |index: u64| Nibbles::unpack(encode(index));
        let mut trie = HashBuilder::default()
            .with_proof_retainer(ProofRetainer::new(vec![key(TRANSACTION_INDEX)]));
        // In the order of their keys, where 0 is encoded as 0x80.
        for index in [1, 2, 3, 0] {
            trie.add_leaf(
                key(index),
                if index == TRANSACTION_INDEX { &transaction } else { &[0x7e; 60] },
            );
        }
        let mut header = vec![encode([0u8; 32]); 21];
        (header[4], header[8], header[11]) =
            (encode(trie.root()), encode(block.number), encode(block.seconds));
        let header = list(&header);
        let nodes = trie.take_proof_nodes().into_nodes_sorted();
        json!({
            "chainId": CHAIN_ID,
            "writer": hex(self.address()),
            "txHash": hex(keccak256(&transaction)),
            "rawTx": hex(&transaction),
            "blockNumber": block.number,
            "blockHash": hex(keccak256(&header)),
            "blockTimestamp": block.seconds,
            header_member: hex(&header),
            "txIndex": TRANSACTION_INDEX,
            "txInclusionProof": nodes.iter().map(|(_, node)| hex(node)).collect::<Vec<_>>(),
        })
    }

    fn transaction(&self, data: &[u8]) -> Vec<u8> {
        let typed = |fields: &[Vec<u8>]| [vec![2], list(fields)].concat();
        let mut fields = [CHAIN_ID, 7, 1_000_000, 11_000_000, 27_000].map(encode).to_vec();
        fields.extend([encode(self.address()), encode(0u8), encode(data), list(&[])]);
        let (signature, recovery) = self.0.sign_prehash_recoverable(&keccak256(typed(&fields))[..]);
        fields.push(encode(recovery.to_byte()));
        fields.extend(
            signature.to_bytes().chunks(32).map(|scalar| encode(U256::from_be_slice(scalar))),
        );
        typed(&fields)
    }
}

fn counter(proof: &Value) -> u64 {
    proof["commit"]["counter"].as_str().unwrap().parse().unwrap()
}

/// The root of a tree of five leaves with this hash in the middle, and its path.
fn third_of_five(hash: Digest) -> (Digest, [Digest; 3]) {
    let leaves = [[0; 32], [1; 32], hash.0, [3; 32], [4; 32]].map(|hash| leaf(&hash));
    (root(&leaves), [leaves[3], node(&leaves[0], &leaves[1]), leaves[4]])
}

fn list(items: &[Vec<u8>]) -> Vec<u8> {
    let (mut encoded, items) = (Vec::new(), items.concat());
    Header { list: true, payload_length: items.len() }.encode(&mut encoded);
    [encoded, items].concat()
}
