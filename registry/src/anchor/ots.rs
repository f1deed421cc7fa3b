//! OpenTimestamps proofs: a tree of operations that leads from a digest to attestations.

use exam_format::Digest;
use serde::Serialize;

const MAGIC: &[u8] = b"\0OpenTimestamps\0\0Proof\0\xbf\x89\xe2\xe8\x84\xe8\x92\x94";
const VERSION: u8 = 1;
const MORE: u8 = 0xff;
const ATTESTATION: u8 = 0x00;
const PENDING: [u8; 8] = [0x83, 0xdf, 0xe3, 0x0d, 0x2e, 0xf9, 0x0c, 0x8e];
const BITCOIN: [u8; 8] = [0x05, 0x88, 0x96, 0x0d, 0x73, 0xd7, 0x19, 0x01];

const SHA1: u8 = 0x02;
const RIPEMD160: u8 = 0x03;
const SHA256: u8 = 0x08;
const KECCAK256: u8 = 0x67;
const APPEND: u8 = 0xf0;
const PREPEND: u8 = 0xf1;
const REVERSE: u8 = 0xf2;
const HEX: u8 = 0xf3;

// The reference client's limits.
const MESSAGE_BYTES: usize = 4096;
const PAYLOAD_BYTES: usize = 8192;
const DEPTH: usize = 256;
/// Real proofs have a few hundred. Each keeps a message, so this bounds the memory.
const MOST_ITEMS: usize = 10_000;

type Result<T> = std::result::Result<T, OtsFlaw>;

/// Why a `.ots` file proves nothing.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum OtsFlaw {
    #[error("it is not an OpenTimestamps proof")]
    NotAProof,
    #[error("it is not a version 1 proof of a SHA-256 digest")]
    OtherVersion,
    #[error("it is cut short")]
    CutShort,
    #[error("it is beyond the format's limits")]
    TooLarge,
    #[error("it has bytes after its end")]
    TrailingBytes,
    #[error("it has an unknown operation")]
    UnknownOperation(u8),
    #[error("it stamps another file")]
    OtherFile { stamped: Digest, file: Digest },
}

/// A `.ots` file about a SHA-256 digest.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct OtsProof {
    pub digest: Digest,
    root: OtsNode,
}

#[derive(Debug, Clone, PartialEq, Eq)]
struct OtsNode {
    message: Vec<u8>,
    items: Vec<OtsStep>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
enum OtsStep {
    Attestation { tag: [u8; 8], payload: Vec<u8> },
    Operation { tag: u8, argument: Option<Vec<u8>>, result: OtsNode },
}

/// A calendar's promise, which proves nothing.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Promise {
    pub calendar: String,
    pub message: Vec<u8>,
}

/// The claim that a Bitcoin block has this Merkle root. Only Bitcoin can confirm it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct BitcoinBlock {
    pub height: u64,
    /// In hex, in the byte order that block explorers show.
    pub merkle_root: String,
}

impl OtsProof {
    pub fn is_one(file: &[u8]) -> bool {
        file.starts_with(MAGIC)
    }

    /// A stamp that no calendar has answered yet. A calendar is sent the digest itself: a
    /// checkpoint is public, so there is nothing for a nonce to hide.
    pub(super) fn new(digest: Digest) -> Self {
        Self { digest, root: OtsNode { message: digest.0.into(), items: Vec::new() } }
    }

    pub fn parse(file: &[u8]) -> Result<Self> {
        let mut input = OtsParser::new(file.strip_prefix(MAGIC).ok_or(OtsFlaw::NotAProof)?);
        if input.array()? != [VERSION, SHA256] {
            return Err(OtsFlaw::OtherVersion);
        }
        let digest = Digest(input.array()?);
        Ok(Self { digest, root: input.whole_node(&digest.0)? })
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut file = [MAGIC, &[VERSION, SHA256], &self.digest.0].concat();
        self.root.write(&mut file);
        file
    }

    /// Adds a calendar's answer about a message, if that leaves a valid proof.
    pub(super) fn graft(&mut self, message: &[u8], answer: &[u8]) -> Result<()> {
        let mut grown = self.clone();
        grown.root.graft(&OtsParser::new(answer).whole_node(message)?);
        *self = Self::parse(&grown.to_bytes())?;
        Ok(())
    }

    pub fn promises(&self) -> Vec<Promise> {
        self.attestations(PENDING, |message, mut payload| {
            let calendar = String::from_utf8(payload.bytes(PAYLOAD_BYTES).ok()?).ok()?;
            Some(Promise { calendar, message: message.into() })
        })
    }

    /// The earliest block that the proof names.
    pub fn block(&self) -> Option<BitcoinBlock> {
        let blocks = self.attestations(BITCOIN, |message, mut payload| {
            let mut root: [u8; 32] = message.try_into().ok()?;
            root.reverse();
            Some(BitcoinBlock { height: payload.number().ok()?, merkle_root: hex::encode(root) })
        });
        blocks.into_iter().min()
    }

    fn attestations<T>(
        &self,
        kind: [u8; 8],
        read: impl Fn(&[u8], OtsParser) -> Option<T>,
    ) -> Vec<T> {
        let (mut found, mut nodes) = (Vec::new(), vec![&self.root]);
        while let Some(node) = nodes.pop() {
            for item in &node.items {
                match item {
                    OtsStep::Attestation { tag, payload } if *tag == kind => {
                        found.extend(read(&node.message, OtsParser::new(payload)));
                    }
                    OtsStep::Attestation { .. } => {}
                    OtsStep::Operation { result, .. } => nodes.push(result),
                }
            }
        }
        found
    }
}

impl OtsNode {
    fn graft(&mut self, branch: &Self) {
        if self.message == branch.message {
            let new: Vec<_> =
                branch.items.iter().filter(|it| !self.items.contains(it)).cloned().collect();
            return self.items.extend(new);
        }
        for item in &mut self.items {
            if let OtsStep::Operation { result, .. } = item {
                result.graft(branch);
            }
        }
    }

    fn write(&self, file: &mut Vec<u8>) {
        for (place, item) in self.items.iter().enumerate() {
            file.extend((place + 1 < self.items.len()).then_some(MORE));
            match item {
                OtsStep::Attestation { tag, payload } => {
                    file.push(ATTESTATION);
                    file.extend(tag);
                    write_bytes(file, payload);
                }
                OtsStep::Operation { tag, argument, result } => {
                    file.push(*tag);
                    argument.iter().for_each(|argument| write_bytes(file, argument));
                    result.write(file);
                }
            }
        }
    }
}

fn write_bytes(file: &mut Vec<u8>, bytes: &[u8]) {
    let mut length = bytes.len();
    while length >= 0x80 {
        file.push(length as u8 | 0x80);
        length >>= 7;
    }
    file.push(length as u8);
    file.extend(bytes);
}

struct OtsParser<'a> {
    rest: &'a [u8],
    items: usize,
}

impl<'a> OtsParser<'a> {
    fn new(rest: &'a [u8]) -> Self {
        Self { rest, items: 0 }
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (array, rest) = self.rest.split_first_chunk().ok_or(OtsFlaw::CutShort)?;
        self.rest = rest;
        Ok(*array)
    }

    fn number(&mut self) -> Result<u64> {
        let mut number = 0;
        for shift in (0..63).step_by(7) {
            let [byte] = self.array()?;
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(number);
            }
        }
        Err(OtsFlaw::TooLarge)
    }

    fn bytes(&mut self, most: usize) -> Result<Vec<u8>> {
        let length = usize::try_from(self.number()?).ok().filter(|it| *it <= most);
        let length = length.ok_or(OtsFlaw::TooLarge)?;
        Ok(self.rest.split_off(..length).ok_or(OtsFlaw::CutShort)?.into())
    }

    fn whole_node(mut self, message: &[u8]) -> Result<OtsNode> {
        let node = self.node(message.into(), 0)?;
        if self.rest.is_empty() { Ok(node) } else { Err(OtsFlaw::TrailingBytes) }
    }

    fn node(&mut self, message: Vec<u8>, depth: usize) -> Result<OtsNode> {
        let mut items = Vec::new();
        loop {
            self.items += 1;
            if depth >= DEPTH || message.len() > MESSAGE_BYTES || self.items > MOST_ITEMS {
                return Err(OtsFlaw::TooLarge);
            }
            let [first] = self.array()?;
            let [tag] = if first == MORE { self.array()? } else { [first] };
            items.push(if tag == ATTESTATION {
                OtsStep::Attestation { tag: self.array()?, payload: self.bytes(PAYLOAD_BYTES)? }
            } else {
                let argument = matches!(tag, APPEND | PREPEND)
                    .then(|| self.bytes(MESSAGE_BYTES))
                    .transpose()?;
                let result = apply(tag, argument.as_deref().unwrap_or_default(), &message)?;
                OtsStep::Operation { tag, argument, result: self.node(result, depth + 1)? }
            });
            if first != MORE {
                return Ok(OtsNode { message, items });
            }
        }
    }
}

fn apply(operation: u8, argument: &[u8], message: &[u8]) -> Result<Vec<u8>> {
    use aws_lc_rs::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};
    use ripemd::{Digest as _, Ripemd160};

    Ok(match operation {
        APPEND => [message, argument].concat(),
        PREPEND => [argument, message].concat(),
        REVERSE => message.iter().rev().copied().collect(),
        HEX => hex::encode(message).into(),
        SHA1 => digest(&SHA1_FOR_LEGACY_USE_ONLY, message).as_ref().into(),
        RIPEMD160 => Ripemd160::digest(message).to_vec(),
        SHA256 => Digest::of(message).0.into(),
        KECCAK256 => sha3::Keccak256::digest(message).to_vec(),
        _ => return Err(OtsFlaw::UnknownOperation(operation)),
    })
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::sample::select;

    use super::*;

    /// A chain of operations from a message to an attestation.
    fn chain(message: Vec<u8>, operations: &[(u8, Vec<u8>)], end: OtsStep) -> OtsNode {
        let Some(((tag, argument), rest)) = operations.split_first() else {
            return OtsNode { message, items: vec![end] };
        };
        let result = chain(apply(*tag, argument, &message).unwrap(), rest, end);
        let argument = matches!(*tag, APPEND | PREPEND).then(|| argument.clone());
        OtsNode { message, items: vec![OtsStep::Operation { tag: *tag, argument, result }] }
    }

    fn answer() -> impl Strategy<Value = (Vec<(u8, Vec<u8>)>, OtsStep)> {
        // Past 127 bytes a length takes a second byte.
        let bytes = || vec(any::<u8>(), 0..200);
        let tags = select(&[SHA1, RIPEMD160, SHA256, KECCAK256, APPEND, PREPEND, REVERSE, HEX]);
        let end = (any::<[u8; 8]>(), bytes());
        (
            vec((tags, bytes()), 0..5),
            end.prop_map(|(tag, payload)| OtsStep::Attestation { tag, payload }),
        )
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_stamp_survives_its_round_trip(digest in any::<[u8; 32]>(), answers in vec(answer(), 1..4)) {
            let mut stamp = OtsProof::new(Digest(digest));
            for (operations, end) in answers {
                stamp.root.graft(&chain(digest.into(), &operations, end));
            }
            let file = stamp.to_bytes();
            assert_eq!(OtsProof::parse(&file), Ok(stamp));
            assert_eq!(OtsProof::parse(&file[..file.len() - 1]), Err(OtsFlaw::CutShort));
        }
    }

    #[test]
    fn keccak_is_ethereums_and_not_sha3() {
        let empty = "c5d2460186f7233c927e7db2dcc703c0e500b653ca82273b7bfad8045d85a470";
        assert_eq!(hex::encode(apply(KECCAK256, &[], &[]).unwrap()), empty);
    }
}
