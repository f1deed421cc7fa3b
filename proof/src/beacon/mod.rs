//! The `beacon` binder's proofs. A is a time stamp on the request with the drand round that the
//! request names, and B is a time stamp on the sheet.

mod algorithms;
mod asn1;
pub(crate) mod signer;
mod stamp;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use exam_format::{Digest, Document};
use serde::{Deserialize, Serialize};

pub use crate::drand::{Chain, Round};
pub use crate::time::DEFAULT_ACCURACY_MS;
pub use signer::StampSigner;
pub use stamp::{MARGIN_MS, Stamp};

use crate::binding::{Facts, facts};
use crate::finding::{Result, require};
use crate::json::brief;
use crate::x509::Paths;
use crate::{
    BeaconFlaw, Binding, BindingPosition, ExaminedProof, Misorder, Trust, Unverified, iso_time,
};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct BeaconProof {
    version: String,
    #[serde(rename = "stampB64")]
    stamp: String,
    /// Only in A.
    #[serde(skip_serializing_if = "Option::is_none")]
    drand: Option<Drand>,
}

/// The chain is carried so that a forgery shows even to a reader who does not know the chain. It
/// is never trusted for being here.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
struct Drand {
    chain: Chain,
    #[serde(flatten)]
    round: Round,
}

impl Document for BeaconProof {
    const VERSION: &'static str = "exam.beacon-proof/1";

    fn version(&self) -> &str {
        &self.version
    }
}

impl BeaconProof {
    pub fn a(stamp: &Stamp, chain: Chain, round: Round) -> Self {
        Self { drand: Some(Drand { chain, round }), ..Self::b(stamp) }
    }

    pub fn b(stamp: &Stamp) -> Self {
        let stamp = BASE64_STANDARD.encode(&stamp.token);
        Self { version: Self::VERSION.into(), stamp, drand: None }
    }

    fn stamp(&self) -> Result<Stamp> {
        let token = BASE64_STANDARD.decode(&self.stamp);
        Stamp::from_token(token.map_err(|_| BeaconFlaw::NotBase64)?)
    }

    pub(crate) fn examine(&self, trust: &Trust, paths: &Paths) -> Result<ExaminedProof> {
        let stamp = self.stamp()?;
        let digest = stamp.digest().ok_or(BeaconFlaw::NotSha256)?;
        let authority = signer::verify(&stamp, trust, paths)?;
        let binding = Binding {
            proof_hash: derive("exam.beacon-b/1", &[stamp.identity]),
            digest,
            nonce: Digest([0; 32]),
            time_ms: stamp.time_ms,
            moment: format!("a time stamp of {:?} ({})", authority.name, iso_time(stamp.time_ms)),
            trusts: format!("the time authority {:?}", authority.name),
            facts: stamp_facts(&stamp, &authority),
            position: BindingPosition::Stamp,
        };
        let unknown = authority.root.err();
        let Some(Drand { chain, round }) = &self.drand else {
            return Ok(ExaminedProof { binding, unknown });
        };

        let (randomness, time_ms) = chain.verify(round)?;
        let (name, round, chain_hash) = (brief(&chain.id), round.round, chain.hash());
        let moment = format!("drand {name} round {round} ({})", iso_time(time_ms));
        let (is_in_time, stamp) = (stamp.is_in_time_for(time_ms), stamp.interval());
        require!(is_in_time, Misorder::RequestStampedLate { stamp, round: moment });
        let is_known = trust.drand_chains().contains(chain);
        let unknown = unknown.or((!is_known).then(|| Unverified::DrandChain(chain_hash.clone())));
        let binding = Binding {
            proof_hash: derive("exam.beacon-a/1", &[randomness, digest]),
            digest,
            nonce: derive("exam.beacon-nonce/1", &[randomness, digest]),
            time_ms,
            moment,
            trusts: format!("a threshold of the members of drand {name}, and {}", binding.trusts),
            facts: [round_facts(chain, round, randomness, time_ms), binding.facts].concat(),
            position: BindingPosition::Round { chain_hash, round },
        };
        Ok(ExaminedProof { binding, unknown })
    }

    /// Reads B as it stands, before its signature is checked.
    pub(crate) fn check_follows(&self, a: &Binding) -> Result<()> {
        let stamp = self.stamp()?;
        let may_follow = stamp.time_ms + stamp.accuracy_ms() >= a.time_ms;
        let (stamp, a) = (stamp.interval(), a.moment.clone());
        require!(may_follow, Misorder::SheetStampedEarly { stamp, a });
        Ok(())
    }
}

pub(crate) fn round_facts(chain: &Chain, round: u64, randomness: Digest, time_ms: i64) -> Facts {
    facts([
        ("round", round.to_string()),
        ("round time", iso_time(time_ms)),
        ("drand chain", format!("{} {}", brief(&chain.id), chain.hash())),
        ("randomness", randomness.to_hex()),
    ])
}

pub(crate) fn stamp_facts(stamp: &Stamp, authority: &StampSigner) -> Facts {
    facts([
        ("stamp time", stamp.interval().to_string()),
        ("time authority", authority.name.clone()),
        ("root", authority.root.clone().unwrap_or("not trusted".into())),
    ])
}

fn derive(label: &str, parts: &[Digest]) -> Digest {
    let parts: Vec<u8> = parts.iter().flat_map(|part| part.0).collect();
    Digest::of_parts(&[label.as_bytes(), &[0], &parts])
}
