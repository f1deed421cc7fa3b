//! A drand chain with a test key and a round every second.

use blst::min_sig::SecretKey;
use exam_format::Digest;
use serde_json::{Value, json};

use crate::enclave::pki::random;
use crate::http::{Server, reply};

const ID: &str = "testnet";
const GENESIS_SECONDS: i64 = 1_700_000_000;
const SEED: [u8; 32] = [7; 32];

#[derive(Clone)]
pub struct Relay(SecretKey);

impl Relay {
    pub fn generate() -> Self {
        Self(SecretKey::key_gen(&random::<32>(), &[]).unwrap())
    }

    /// As a trust file and a proof hold it.
    pub fn chain(&self) -> Value {
        json!({
            "id": ID,
            "publicKey": hex::encode(self.0.sk_to_pk().compress()),
            "genesisSeed": hex::encode(SEED),
            "genesisTime": GENESIS_SECONDS,
            "period": 1,
        })
    }

    pub fn chain_hash(&self) -> String {
        let key = self.0.sk_to_pk().compress();
        Digest::of_parts(&[
            &1u32.to_be_bytes(),
            &GENESIS_SECONDS.to_be_bytes(),
            &key,
            &SEED,
            ID.as_bytes(),
        ])
        .to_hex()
    }

    pub fn time_ms(&self, round: u64) -> i64 {
        1000 * (GENESIS_SECONDS + round as i64 - 1)
    }

    /// The latest round that is due at an instant.
    pub fn round_at(&self, ms: i64) -> u64 {
        (ms / 1000 - GENESIS_SECONDS + 1) as u64
    }

    /// In hex. A direct call does not wait for the round.
    pub fn signature(&self, round: u64) -> String {
        let message = Digest::of(round.to_be_bytes());
        hex::encode(
            self.0.sign(&message.0, b"BLS_SIG_BLS12381G1_XMD:SHA-256_SSWU_RO_NUL_", &[]).compress(),
        )
    }

    /// Its address goes in `--binder-url relay=URL`.
    pub fn serve(&self) -> Server {
        let (relay, rounds) = (self.clone(), format!("/{}/public/", self.chain_hash()));
        Server::start(move |request| {
            let round =
                request.uri().path().strip_prefix(&rounds).and_then(|number| number.parse().ok());
            std::future::ready(match round {
                Some(round) if relay.time_ms(round) > jiff::Timestamp::now().as_millisecond() => {
                    reply(425, "Requested future beacon")
                }
                Some(round) => reply(
                    200,
                    json!({ "round": round, "signature": relay.signature(round) }).to_string(),
                ),
                None => reply(404, "no such chain"),
            })
        })
    }
}
