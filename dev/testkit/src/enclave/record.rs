//! The hashes and Ed25519 signatures of a `bitgraph/1` proof.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use ed25519_dalek::{Signer as _, SigningKey};
use exam_format::Digest;
use exam_format::json::canonical;
use serde_json::{Value, json};

use super::pki::random;

fn signed_body(proof: &Value) -> Vec<u8> {
    let environment = &proof["environment"];
    let mut body = json!({
        "version": proof["version"],
        "artifact": proof["artifact"],
        "commit": proof["commit"],
        "publicKeyB64": proof["signer"]["publicKeyB64"],
        "enforcement": environment["enforcement"],
        "measurement": environment["measurement"],
        "attestationFormat": environment["attestation"]["format"],
        "attribution": proof["attribution"],
    });
    body.as_object_mut().unwrap().retain(|_, value| !value.is_null());
    canonical(&body)
}

pub(super) fn proof_hash(proof: &Value) -> Digest {
    Digest::of(signed_body(proof))
}

pub(super) fn chain_hash(proof: &Value) -> Digest {
    let mut proof = proof.clone();
    proof.as_object_mut().unwrap().remove("proofHash");
    Digest::of(canonical(&proof))
}

pub(super) fn sign(proof: &mut Value, key: &SigningKey) {
    let public_key = json!(Digest(key.verifying_key().to_bytes()));
    let signature = |body: &[u8]| json!(BASE64_STANDARD.encode(key.sign(body).to_bytes()));
    if let Some(record) = proof.get_mut("slotAllocation") {
        record["publicKeyB64"] = public_key.clone();
        record.as_object_mut().unwrap().remove("signatureB64");
        let body = canonical(record);
        record["signatureB64"] = signature(&body);
        proof["commit"]["slotHashB64"] = json!(Digest::of(body));
    }
    proof["signer"] = json!({ "publicKeyB64": public_key });
    proof["signer"]["signatureB64"] = signature(&signed_body(proof));
    proof["proofHash"] = json!(proof_hash(proof));
}

/// The proof with both signatures made by another key, and its attestation left as it was.
pub fn resign(proof: &[u8]) -> Vec<u8> {
    let mut proof = serde_json::from_slice(proof).unwrap();
    sign(&mut proof, &SigningKey::from_bytes(&random()));
    canonical(&proof)
}
