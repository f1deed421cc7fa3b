//! Stand-ins for a drand relay and a time authority. They share no code with the checker.

mod authority;
mod openssl;
mod relay;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use exam_format::json::canonical;
use serde_json::{Value, json};

pub use authority::Authority;
pub use openssl::OpensslAuthority;
pub use relay::Relay;

pub fn trust_file(relay: &Relay, roots: &[String]) -> Vec<u8> {
    let file = json!({ "version": "exam.trust/1", "drandChains": [relay.chain()], "timestampRoots": roots });
    serde_json::to_vec_pretty(&file).unwrap()
}

/// `signature` is the round's in an honest proof.
pub fn proof_a(token: &[u8], relay: &Relay, round: u64, signature: &str) -> Vec<u8> {
    let mut proof = stamped(token);
    proof["drand"] = json!({ "chain": relay.chain(), "round": round, "signature": signature });
    canonical(&proof)
}

pub fn proof_b(token: &[u8]) -> Vec<u8> {
    canonical(&stamped(token))
}

fn stamped(token: &[u8]) -> Value {
    json!({ "version": "exam.beacon-proof/1", "stampB64": BASE64_STANDARD.encode(token) })
}
