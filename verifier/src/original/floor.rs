//! The block that the enclave had seen when it gave out a held nonce, and the header beside a proof.

use exam_format::limits;
use exam_proof::{BlockHeader, decode_text, iso_time};
use serde_json::Value;

use crate::file::EvidenceFile;
use crate::finding::require;
use crate::inquiry::Inquiry;
use crate::{Contradiction, VerifyError};

struct Chain {
    name: &'static str,
    /// The member of a proof's `commit`.
    signed_as: &'static str,
    /// Beside the proof.
    header_file: &'static str,
    header_member: &'static str,
}

const CHAINS: [Chain; 2] = [
    Chain {
        name: "Base",
        signed_as: "slotFloor",
        header_file: "base-floor/floor-header.json",
        header_member: "header",
    },
    Chain {
        name: "Ethereum",
        signed_as: "slotAnchor",
        header_file: "ethereum-anchors/anchor-before-witness.json",
        header_member: "headerRlpHex",
    },
];

pub struct Floor {
    chain: Chain,
    number: u64,
    hash: String,
    seconds: Option<u64>,
}

/// Null unless the file is JSON.
pub fn members(file: Option<&EvidenceFile>) -> Value {
    file.and_then(|it| serde_json::from_str(&decode_text(&it.bytes)).ok()).unwrap_or_default()
}

impl Floor {
    pub fn signed_in(proof: &Value) -> Option<Self> {
        CHAINS.into_iter().find_map(|chain| {
            let it = &proof["commit"][chain.signed_as];
            let (number, hash) = (&it["blockNumber"], it["blockHash"].as_str()?);
            // A proof spells some counts as text, and no real anchor was at hand to compare with.
            let number = number.as_u64().or_else(|| number.as_str()?.parse().ok())?;
            let is_hash = hash.len() == 66 && hash.bytes().all(|it| it.is_ascii_alphanumeric());
            let (hash, seconds) = (hash.to_ascii_lowercase(), it["blockTimestamp"].as_u64());
            is_hash.then_some(Self { chain, number, hash, seconds })
        })
    }

    /// A time that is later than the proof's is withheld.
    pub fn described(&self, proof_ms: i64) -> String {
        let seconds = self.seconds.and_then(|it| u32::try_from(it).ok());
        let ms = seconds.map(|it| i64::from(it) * 1000).filter(|ms| *ms <= proof_ms);
        let time = ms.map(|ms| format!("{}, ", iso_time(ms))).unwrap_or_default();
        format!("{} block {} ({time}hash {})", self.chain.name, self.number, self.hash)
    }

    /// The claim rests on the signed block alone, so a header may be absent, but not wrong.
    pub fn check_header(&self, inquiry: &mut Inquiry, directory: &str) -> Result<(), VerifyError> {
        let path = format!("{directory}/{}", self.chain.header_file);
        let file = inquiry.read(&path, limits::SMALL_FILE_BYTES)?;
        match (members(file.as_ref().ok())[self.chain.header_member].as_str(), file) {
            (Some(header), _) => {
                let is_signed = BlockHeader::decode(header).is_some_and(|it| {
                    (&it.hash, it.number) == (&self.hash, self.number)
                        && self.seconds.is_none_or(|signed| signed == it.seconds)
                });
                let detail =
                    format!("the header is that of {} block {}", self.chain.name, self.number);
                let checked = require(is_signed, || Contradiction::OtherFloor { path });
                inquiry.checklist.record("floor", checked.map(|()| detail));
            }
            (None, Ok(_)) => {
                inquiry.checklist.unchecked("floor", format!("{path} holds no header"))
            }
            (None, Err(unread)) => inquiry.checklist.unchecked("floor", unread.to_string()),
        }
        Ok(())
    }
}
