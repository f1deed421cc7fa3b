//! A file on its own, outside any folder: a proof, or one of the two pieces of a beacon proof.

use exam_format::{Digest, Document as _, Request, json::version_of};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::beacon::{self, Chain, Round, Stamp};
use crate::finding::{Result, require};
use crate::{BeaconFlaw, Binding, ExaminedProof, ProofChecker, Unverified, json};

/// The first byte of a time stamp, and of no JSON object.
const DER_SEQUENCE: u8 = 0x30;

/// What a file shows, when nothing in it is wrong.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Explanation {
    /// What the file is.
    pub subject: String,
    pub time_ms: i64,
    pub facts: Vec<(String, String)>,
    pub trusts: String,
    /// False for a drand round, of which no artifact can be checked.
    pub binds_a_file: bool,
    /// Absent for a bare time stamp or drand round.
    pub binding: Option<Binding>,
    /// Why it is no evidence.
    pub unknown: Option<Unverified>,
}

impl ProofChecker {
    /// Reads a proof, an RFC 3161 reply or token in DER, or a drand round as a relay gives it.
    pub fn explain(&self, file: &[u8], artifact: Option<&[u8]>) -> Result<Explanation> {
        if file.first() == Some(&DER_SEQUENCE) {
            return self.explain_stamp(file, artifact);
        }
        if let (Ok(round), None) = (json::parse::<Relayed>(file), version_of(file)) {
            require!(artifact.is_none(), BeaconFlaw::RoundWithArtifact);
            return self.explain_round(&round);
        }
        // BitGraph replies to a commit with an array of one proof.
        let reply = serde_json::from_slice::<[&RawValue; 1]>(file);
        let file = reply.map_or(file, |[proof]| proof.get().as_bytes());
        let digest = artifact.map(Digest::of);
        let ExaminedProof { binding, unknown } =
            match artifact.and_then(|bytes| Request::parse(bytes).ok()).zip(digest) {
                Some((request, digest)) => self.examine_a(&request, digest, file)?,
                None => self.examine(file, digest)?,
            };
        Ok(Explanation {
            subject: format!("a proof of the {} binder", binding.kind()),
            time_ms: binding.time_ms,
            facts: binding.facts.clone(),
            trusts: binding.trusts.clone(),
            binds_a_file: true,
            binding: Some(binding),
            unknown,
        })
    }

    fn explain_stamp(&self, file: &[u8], artifact: Option<&[u8]>) -> Result<Explanation> {
        let stamp = Stamp::from_token_or_reply(file)?;
        require!(artifact.is_none_or(|bytes| stamp.stamps(bytes)), BeaconFlaw::OtherBytes);
        let authority = self.examine_stamp(&stamp)?;
        Ok(Explanation {
            subject: "an RFC 3161 time stamp".into(),
            time_ms: stamp.time_ms,
            facts: beacon::stamp_facts(&stamp, &authority),
            trusts: format!("the time authority {:?}", authority.name),
            binds_a_file: true,
            binding: None,
            unknown: authority.root.err(),
        })
    }

    /// A round does not name its chain, so each trusted one is tried, and quicknet first.
    fn explain_round(&self, relayed: &Relayed) -> Result<Explanation> {
        let (round, chains) = (&relayed.round, self.trust().drand_chains());
        let signed = chains.iter().find(|chain| chain.verify(round).is_ok());
        let chain = signed.cloned().unwrap_or_else(Chain::quicknet);
        let (randomness, time_ms) = chain.verify(round)?;
        let is_right = |said: &String| said.eq_ignore_ascii_case(&randomness.to_hex());
        require!(relayed.randomness.iter().all(is_right), BeaconFlaw::OtherRandomness);
        let name = json::brief(&chain.id);
        Ok(Explanation {
            subject: format!("a round of drand {name}"),
            time_ms,
            facts: beacon::round_facts(&chain, round.round, randomness, time_ms),
            trusts: format!("a threshold of the members of drand {name}"),
            binds_a_file: false,
            binding: None,
            unknown: None,
        })
    }
}

#[derive(Deserialize)]
struct Relayed {
    #[serde(flatten)]
    round: Round,
    randomness: Option<String>,
}
