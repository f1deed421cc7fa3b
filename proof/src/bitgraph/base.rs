//! A transaction on Base and the block header that holds it: ceiling checks 6 to 10.

use alloy_rlp::{Decodable, Header, PayloadView};
use k256::ecdsa::{RecoveryId, Signature, VerifyingKey};
use serde::Deserialize;
use sha3::{Digest as _, Keccak256};

use crate::finding::require;
use crate::{Ceiling, CeilingFlaw};

const CHAIN_ID: u64 = 8453;
/// Block `n` is stamped this many seconds, plus `2n`, after 1970.
const GENESIS_SECONDS: u128 = 1_686_789_347;
const DYNAMIC_FEE: u8 = 2;

#[derive(Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Hex(pub(super) Vec<u8>);

impl TryFrom<String> for Hex {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let lower = text.to_ascii_lowercase();
        let digits = lower.strip_prefix("0x").unwrap_or(&lower);
        hex::decode(digits).map(Self).map_err(|_| "a value is not hex")
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Write {
    chain_id: u64,
    tx_hash: Hex,
    raw_tx: Hex,
    block_number: u64,
    block_hash: Hex,
    block_timestamp: u64,
    #[serde(alias = "headerRlp")]
    block_header: Hex,
    tx_index: u64,
    tx_inclusion_proof: Vec<Hex>,
}

impl Write {
    /// Leaves it to the caller to judge the writer.
    pub(super) fn check(&self, data: &[u8]) -> Result<Ceiling, CeilingFlaw> {
        let raw = &self.raw_tx.0;
        let transaction = Transaction::decode(raw).ok_or(CeilingFlaw::BadTransaction)?;
        require!(transaction.to == transaction.sender, CeilingFlaw::NotToItself);
        let is_on_base = transaction.chain_id == CHAIN_ID && self.chain_id == CHAIN_ID;
        require!(is_on_base, CeilingFlaw::NotOnBase);
        require!(transaction.data == data, CeilingFlaw::OtherData);
        require!(keccak256(raw)[..] == self.tx_hash.0, CeilingFlaw::OtherTransactionHash);

        let header = list(&self.block_header.0).unwrap_or_default();
        let is_header = keccak256(&self.block_header.0)[..] == self.block_hash.0;
        require!(is_header && header.len() >= 15, CeilingFlaw::OtherBlockHash);
        let (block, seconds) = (self.block_number, self.block_timestamp);
        let stated = exact(header[8]).zip(exact(header[11]));
        require!(stated == Some((block, seconds)), CeilingFlaw::OtherNumberOrTime);
        let included = find(header[4], &alloy_rlp::encode(self.tx_index), &self.tx_inclusion_proof);
        require!(included == Some(raw), CeilingFlaw::NotInBlock);
        let is_on_schedule = 2 * u128::from(block) + GENESIS_SECONDS == u128::from(seconds);
        let time_ms = i64::try_from(1000 * u128::from(seconds)).ok().filter(|_| is_on_schedule);
        let time_ms = time_ms.ok_or(CeilingFlaw::OffSchedule { block, seconds })?;
        let prefixed = |bytes: &[u8]| format!("0x{}", hex::encode(bytes));
        Ok(Ceiling {
            block_number: self.block_number,
            block_hash: prefixed(&self.block_hash.0),
            transaction_hash: prefixed(&self.tx_hash.0),
            writer: prefixed(&transaction.sender),
            time_ms,
        })
    }
}

/// What a header of Base or Ethereum says of its own block.
pub struct BlockHeader {
    /// In lower case, after `0x`.
    pub hash: String,
    pub number: u64,
    pub seconds: u64,
}

impl BlockHeader {
    /// From its RLP, in hex.
    pub fn decode(text: &str) -> Option<Self> {
        let Hex(encoded) = text.to_owned().try_into().ok()?;
        let fields = list(&encoded)?;
        let hash = format!("0x{}", hex::encode(keccak256(&encoded)));
        Some(Self { hash, number: exact(fields.get(8)?)?, seconds: exact(fields.get(11)?)? })
    }
}

struct Transaction<'a> {
    chain_id: u64,
    sender: [u8; 20],
    to: [u8; 20],
    data: &'a [u8],
}

impl<'a> Transaction<'a> {
    fn decode(raw: &'a [u8]) -> Option<Self> {
        let fields = list(raw.strip_prefix(&[DYNAMIC_FEE])?)?;
        let [chain_id, nonce, tip, fee, gas, to, value, data, access, parity, r, s] = fields[..]
        else {
            return None;
        };
        for integer in [nonce, tip, fee, gas, value] {
            word(integer)?;
        }
        list(access)?;

        let unsigned = fields[..9].concat();
        let mut signed = vec![DYNAMIC_FEE];
        Header { list: true, payload_length: unsigned.len() }.encode(&mut signed);
        signed.extend(unsigned);
        let signature = Signature::from_scalars(word(r)?, word(s)?)
            .ok()
            .filter(|found| *found == found.normalize_s())?;
        let recovery = RecoveryId::from_byte(exact(parity).filter(|parity: &u8| *parity <= 1)?)?;
        let key = VerifyingKey::recover_from_prehash(&keccak256(signed)[..], &signature, recovery)
            .ok()?;
        let sender = keccak256(&key.to_sec1_point(false).as_bytes()[1..])[12..].try_into().ok()?;
        Some(Self { chain_id: exact(chain_id)?, sender, to: exact(to)?, data: string(data)? })
    }
}

/// The value at `key` in a Merkle-Patricia trie, given the encoded reference to its root.
///
/// `alloy_trie::proof::verify_proof` panics on a path of more than 64 nibbles, which a file can hold.
fn find<'a>(mut reference: &'a [u8], key: &[u8], nodes: &'a [Hex]) -> Option<&'a [u8]> {
    string(reference)?;
    let key = nibbles(key);
    let (mut rest, mut nodes) = (key.as_slice(), nodes.iter());
    let value = loop {
        let node = match string(reference) {
            Some(hash) => &nodes.next().filter(|node| keccak256(&node.0)[..] == *hash)?.0,
            None => reference,
        };
        let items = list(node)?;
        match (items.len(), rest.split_first()) {
            (17, None) => break items[16],
            (17, Some((&nibble, after))) => (reference, rest) = (items[usize::from(nibble)], after),
            (2, _) => {
                let path = nibbles(string(items[0])?);
                let ([flag @ (0 | 2), 0, path @ ..] | [flag @ (1 | 3), path @ ..]) =
                    path.as_slice()
                else {
                    return None;
                };
                (reference, rest) = (items[1], rest.strip_prefix(path)?);
                match (*flag >= 2, rest.is_empty()) {
                    (true, true) => break reference,
                    (false, _) if !path.is_empty() => {}
                    _ => return None,
                }
            }
            _ => return None,
        }
    };
    string(value)
}

fn nibbles(bytes: &[u8]) -> Vec<u8> {
    bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]).collect()
}

/// The encoded items of a list that nothing trails.
fn list(mut encoded: &[u8]) -> Option<Vec<&[u8]>> {
    match Header::decode_raw(&mut encoded) {
        Ok(PayloadView::List(items)) if encoded.is_empty() => Some(items),
        _ => None,
    }
}

fn string(mut item: &[u8]) -> Option<&[u8]> {
    Header::decode_bytes(&mut item, false).ok()
}

/// An integer of up to 256 bits with no leading zero, big-endian.
fn word(item: &[u8]) -> Option<[u8; 32]> {
    let digits = string(item).filter(|digits| !digits.starts_with(&[0]))?;
    let mut word = [0; 32];
    word[32_usize.checked_sub(digits.len())?..].copy_from_slice(digits);
    Some(word)
}

fn keccak256(bytes: impl AsRef<[u8]>) -> [u8; 32] {
    Keccak256::digest(bytes).into()
}

fn exact<T: Decodable>(item: &[u8]) -> Option<T> {
    alloy_rlp::decode_exact(item).ok()
}

#[cfg(test)]
mod tests {
    use alloy_rlp::Bytes;
    use alloy_trie::proof::ProofRetainer;
    use alloy_trie::{HashBuilder, Nibbles};

    use super::*;

    /// Short values give inline nodes, and keys with a shared beginning give extensions.
    #[test]
    fn the_walk_agrees_with_an_independent_trie() {
        for (indexes, value_bytes) in
            [(0..1u64, 90), (0..300, 90), (0..300, 1), (4096..4099, 90), (4096..4099, 1)]
        {
            let mut leaves: Vec<_> = indexes
                .map(|index| (alloy_rlp::encode(index), vec![index as u8; value_bytes]))
                .collect();
            leaves.sort();
            let targets = leaves.iter().map(|(key, _)| Nibbles::unpack(key)).collect();
            let mut trie = HashBuilder::default().with_proof_retainer(ProofRetainer::new(targets));
            for (key, value) in &leaves {
                trie.add_leaf(Nibbles::unpack(key), value);
            }
            let (root, retained) = (alloy_rlp::encode(trie.root()), trie.take_proof_nodes());
            for (key, value) in &leaves {
                let on_path = retained.matching_nodes_sorted(&Nibbles::unpack(key)).into_iter();
                let hashed = on_path.filter(|(path, node)| path.is_empty() || node.len() >= 32);
                let nodes: Vec<_> = hashed.map(|(_, node)| Hex(node.to_vec())).collect();
                assert_eq!(find(&root, key, &nodes), Some(&value[..]));
                assert_eq!(find(&root, key, &nodes[..nodes.len() - 1]), None);
                assert_eq!(find(&root, &alloy_rlp::encode(9999u64), &nodes), None);
            }
        }
    }

    #[test]
    fn an_integer_has_one_spelling_and_at_most_256_bits() {
        let read = |digits: &[u8]| word(&alloy_rlp::encode(digits));
        assert_eq!(read(&[]), Some([0; 32]));
        assert_eq!(read(&[1, 0]).unwrap()[29..], [0, 1, 0]);
        assert_eq!(read(&[255; 32]), Some([255; 32]));
        assert_eq!([read(&[0]), read(&[0, 1]), read(&[1; 33]), word(&[0x81, 1])], [None; 4]);
    }

    #[test]
    fn a_malformed_path_finds_nothing() {
        let walk = |path: &[u8]| {
            let node =
                alloy_rlp::encode(vec![Bytes::copy_from_slice(path), Bytes::from_static(b"value")]);
            find(&alloy_rlp::encode(keccak256(&node)), &[0x80], &[Hex(node)]).is_some()
        };
        assert!(walk(&[0x20, 0x80]));
        for path in [&[0x21, 0x80][..], &[0x40, 0x80], &[0x38], &[0x00, 0x80], &[], &[0x20; 40]] {
            assert!(!walk(path), "{path:?}");
        }
    }
}
