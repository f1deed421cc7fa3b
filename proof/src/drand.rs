//! A drand chain of the scheme `bls-unchained-g1-rfc9380`.

use blst::BLST_ERROR;
use blst::min_sig::{PublicKey, Signature};
use exam_format::Digest;
use serde::{Deserialize, Serialize};
use std::num::NonZeroU32;

use crate::BeaconFlaw;
use crate::finding::{Result, require};

const DOMAIN: &[u8] = b"BLS_SIG_BLS12381G1_XMD:SHA-256_SSWU_RO_NUL_";

/// The aliases let a trust file hold a relay's `/v2/beacons/NAME/info` as it comes.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Chain {
    #[serde(alias = "beacon_id")]
    pub id: String,
    #[serde(alias = "public_key", with = "fixed_hex")]
    public_key: [u8; 96],
    #[serde(alias = "genesis_seed", with = "fixed_hex")]
    genesis_seed: [u8; 32],
    /// Seconds since 1970.
    #[serde(alias = "genesis_time")]
    genesis_time: u32,
    /// Seconds.
    period: NonZeroU32,
}

/// A round as a relay gives it. Its `randomness` is never read.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Round {
    pub round: u64,
    #[serde(with = "fixed_hex")]
    pub signature: [u8; 48],
}

impl Chain {
    pub fn quicknet() -> Self {
        serde_json::from_str(include_str!("quicknet.json")).expect("a test pins its hash")
    }

    /// In hex.
    pub fn hash(&self) -> String {
        let period = self.period.get().to_be_bytes();
        let genesis = i64::from(self.genesis_time).to_be_bytes();
        let parts =
            [&period[..], &genesis, &self.public_key, &self.genesis_seed, self.id.as_bytes()];
        Digest::of_parts(&parts).to_hex()
    }

    /// When a round is due. There is no round 0.
    pub fn time_ms(&self, round: u64) -> Option<i64> {
        let elapsed = round.checked_sub(1)?.checked_mul(self.period.get().into())?;
        let seconds = elapsed.checked_add(self.genesis_time.into())?.try_into().ok()?;
        Some(jiff::Timestamp::from_second(seconds).ok()?.as_millisecond())
    }

    /// The first round that is due at or after an instant.
    pub fn first_round_from(&self, ms: i64) -> u64 {
        let elapsed = u64::try_from(ms - 1000 * i64::from(self.genesis_time)).unwrap_or(0);
        elapsed.div_ceil(1000 * u64::from(self.period.get())) + 1
    }

    /// Gives the round's randomness and time.
    pub fn verify(&self, round: &Round) -> Result<(Digest, i64)> {
        let number = round.round;
        let time_ms = self.time_ms(number).ok_or(BeaconFlaw::NoSuchRound(number))?;
        let message = Digest::of(number.to_be_bytes());
        let verify = || {
            // Both refuse the point at infinity and points outside the subgroup.
            let key = PublicKey::key_validate(&self.public_key)?;
            let signature = Signature::sig_validate(&round.signature, true)?;
            Ok::<_, BLST_ERROR>(signature.verify(false, &message.0, DOMAIN, &[], &key, false))
        };
        require!(verify() == Ok(BLST_ERROR::BLST_SUCCESS), BeaconFlaw::BadRoundSignature(number));
        Ok((Digest::of(round.signature), time_ms))
    }
}

mod fixed_hex {
    use serde::{Deserialize as _, Deserializer, Serializer, de::Error as _};

    pub fn serialize<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&hex::encode(bytes))
    }

    pub fn deserialize<'de, D: Deserializer<'de>, const N: usize>(
        deserializer: D,
    ) -> Result<[u8; N], D::Error> {
        let mut bytes = [0; N];
        hex::decode_to_slice(String::deserialize(deserializer)?, &mut bytes)
            .map_err(|_| D::Error::custom(format_args!("expected {N} bytes in hex")))?;
        Ok(bytes)
    }
}
