//! The `local` binder's proof: the operator's signature over a digest and a nonce.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use ed25519_dalek::{Signature, Signer as _, SigningKey, VerifyingKey};
use exam_format::{Digest, Document, json};
use serde::{Deserialize, Serialize};

use crate::binding::facts;
use crate::finding::{Result, require};
use crate::{
    Binding, BindingFlaw, BindingPosition, ExaminedProof, Misorder, Trust, Unverified, iso_time,
};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct LocalProof {
    pub version: String,
    pub statement: LocalStatement,
    #[serde(rename = "publicKeyB64")]
    pub public_key: Digest,
    #[serde(rename = "signatureB64", skip_serializing_if = "Option::is_none")]
    pub signature: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LocalStatement {
    #[serde(rename = "digestB64")]
    pub digest: Digest,
    pub time_ms: i64,
    #[serde(flatten)]
    pub role: ProofRole,
}

/// The role is signed, so neither proof can be replayed as the other.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "role", rename_all = "lowercase")]
pub enum ProofRole {
    Request {
        #[serde(rename = "nonceB64")]
        nonce: Digest,
    },
    Sheet {
        /// The proof hash of A.
        #[serde(rename = "followsB64")]
        follows: Digest,
    },
}

impl Document for LocalProof {
    const VERSION: &'static str = "exam.local-proof/1";

    fn version(&self) -> &str {
        &self.version
    }
}

impl LocalProof {
    pub fn sign(statement: LocalStatement, key: &SigningKey) -> Self {
        let public_key = Digest(key.verifying_key().to_bytes());
        let mut proof =
            Self { version: Self::VERSION.into(), statement, public_key, signature: None };
        proof.signature = Some(BASE64_STANDARD.encode(key.sign(&proof.signed_bytes()).to_bytes()));
        proof
    }

    /// These hold no line feed, so they are never a checkpoint, which the same key signs.
    fn signed_bytes(&self) -> Vec<u8> {
        json::canonical(&Self { signature: None, ..self.clone() })
    }

    pub(crate) fn examine(&self, trust: &Trust) -> Result<ExaminedProof> {
        let (signed, key) = (self.signed_bytes(), self.public_key);
        let signature = self.signature.as_deref().unwrap_or_default();
        require!(ed25519_signs(key, &signed, signature), BindingFlaw::BadLocalSignature);
        let LocalStatement { digest, time_ms, role } = self.statement;
        let (nonce, follows) = match role {
            ProofRole::Request { nonce } => (nonce, None),
            ProofRole::Sheet { follows } => (Digest([0; 32]), Some(follows)),
        };
        let time = iso_time(time_ms);
        let binding = Binding {
            proof_hash: Digest::of(signed),
            digest,
            nonce,
            time_ms,
            moment: format!("the operator's own signature ({time}, by the operator's clock)"),
            trusts: format!("the operator, who holds the key {key}"),
            facts: facts([("key", key.to_string()), ("declared time", time)]),
            position: BindingPosition::Local { key, follows },
        };
        let unknown = (!trust.local_keys.contains(&key)).then_some(Unverified::LocalKey(key));
        Ok(ExaminedProof { binding, unknown })
    }

    /// Reads B as it stands, before its signature is checked.
    pub(crate) fn check_follows(&self, a: &Binding) -> Result<()> {
        let follows_a = self.statement.role == (ProofRole::Sheet { follows: a.proof_hash });
        require!(follows_a, Misorder::FollowsAnother { a: a.proof_hash });
        let (a_ms, b_ms) = (a.time_ms, self.statement.time_ms);
        require!(b_ms >= a_ms, Misorder::DatedBefore { a_ms, b_ms });
        Ok(())
    }
}

pub(crate) fn ed25519_signs(key: Digest, message: &[u8], signature_b64: &str) -> bool {
    let signature = BASE64_STANDARD.decode(signature_b64).unwrap_or_default();
    let verify =
        |key: VerifyingKey| key.verify_strict(message, &Signature::from_slice(&signature)?);
    VerifyingKey::from_bytes(&key.0).and_then(verify).is_ok()
}
