//! What a proctor writes. It signs only the closing, whose root covers every receipt, so a folder
//! of any size costs its reader one signature.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::json::{self, document};
use crate::{Digest, Model, Reply, merkle};

/// In a request: who is to make the calls of every model but the controls.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ProctorTerms {
    #[serde(rename = "publicKeyB64")]
    pub public_key: Digest,
    /// By provider. One that the proctor calls at an address of its own has no entry.
    pub hosts: BTreeMap<String, String>,
}

impl ProctorTerms {
    pub fn host(&self, model: &Model) -> Option<&str> {
        self.hosts.get(&model.provider).map(String::as_str)
    }
}

/// In a raw file: the proctor's record of that exchange. Members are declared in canonical order.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Receipt {
    /// Of the request's body.
    #[serde(rename = "bodyDigestB64")]
    pub body_digest: Digest,
    /// How often the question was sent.
    pub calls: u32,
    pub id: u32,
    /// The calls among them in which the model may have written, and that left no reply.
    pub lost: u32,
    pub received_ms: i64,
    #[serde(rename = "replyDigestB64")]
    pub reply_digest: Digest,
    /// When the last call began, by the proctor's clock.
    pub sent_ms: i64,
}

impl Receipt {
    pub fn digest_of(reply: &Reply) -> Digest {
        match reply {
            Reply::Body(body) => Digest::of_parts(&[b"body:", body.as_bytes()]),
            other => Digest::of(json::canonical(other)),
        }
    }

    pub fn is_for(&self, id: u32, request: &str, reply: &Reply) -> bool {
        (self.id, self.body_digest, self.reply_digest)
            == (id, Digest::of(request), Self::digest_of(reply))
    }

    /// A question's leaf in the closing's tree. One with no reply has no receipt.
    pub fn leaf(receipt: Option<&Self>) -> Digest {
        merkle::leaf(&receipt.map(json::presorted).unwrap_or_default())
    }
}

/// The root over a paper's leaves, which are given in order and not kept.
#[derive(Debug, Default)]
pub struct ReceiptTree {
    /// The roots of the whole subtrees, the largest first.
    peaks: Vec<Digest>,
    leaves: u32,
}

impl ReceiptTree {
    pub fn push(&mut self, leaf: Digest) {
        let joined = self.peaks.drain(self.peaks.len() - self.leaves.trailing_ones() as usize..);
        let peak = joined.rfold(leaf, |right, left| merkle::node(&left, &right));
        self.peaks.push(peak);
        self.leaves += 1;
    }

    pub fn leaves(&self) -> u32 {
        self.leaves
    }

    pub fn root(&self) -> Digest {
        let peaks = self.peaks.iter().copied().rev();
        peaks.reduce(|right, left| merkle::node(&left, &right)).unwrap_or(merkle::root(&[]))
    }
}

/// `answers/closing.json`: the proctor's last word on one model of one sitting.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Closing {
    pub version: String,
    #[serde(rename = "requestDigestB64")]
    pub request_digest: Digest,
    pub a_proof_hash: Digest,
    pub label: String,
    pub k: u32,
    /// How many questions have a receipt.
    pub answered: u32,
    #[serde(rename = "receiptsRootB64")]
    pub receipts_root: Digest,
    /// As in a receipt, over all the questions, those with no reply too.
    pub calls: u32,
    pub lost: u32,
    /// How often this provider's model had begun this bank there, in other sittings or under other
    /// labels, by the time of closing.
    pub earlier: u32,
    pub time_ms: i64,
    #[serde(rename = "signatureB64", skip_serializing_if = "Option::is_none")]
    pub signature: Option<String>,
}

document!(Closing, canonical, "exam.closing/1" => _);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_root_is_that_of_the_whole_tree_at_every_size() {
        let (mut tree, mut leaves) = (ReceiptTree::default(), Vec::new());
        for byte in 0..70 {
            assert_eq!(tree.root(), merkle::root(&leaves));
            leaves.push(merkle::leaf(&[byte]));
            tree.push(merkle::leaf(&[byte]));
        }
    }
}
