//! Binding with the operator's own key.

use exam_format::{BinderTerms, Digest, Document as _};
use exam_proof::local::{LocalProof, LocalStatement, ProofRole};
use exam_proof::{Binding, BindingPosition, ProofChecker};

use crate::error::Result;
use crate::key::random;
use crate::waiting::now_ms;
use crate::{BindError, Bound, LocalKey};

pub(crate) struct LocalClient {
    pub(crate) key: LocalKey,
    pub(crate) checker: ProofChecker,
}

// The operator need not have asked to trust their own key, so proofs are only examined.
impl LocalClient {
    pub(crate) fn bind_request(&self, terms: &BinderTerms, digest: Digest) -> Result<Bound> {
        if let BinderTerms::Local { public_key } = *terms {
            self.require_own(public_key)?;
        }
        let proof = self.sign(digest, now_ms(), ProofRole::Request { nonce: Digest(random()) });
        Ok(Bound { binding: self.checker.examine_nonce(terms, digest, &proof)?.binding, proof })
    }

    pub(crate) fn bind_sheet(&self, a: &Binding, digest: Digest) -> Result<Bound> {
        if let BindingPosition::Local { key, .. } = a.position {
            self.require_own(key)?;
        }
        // A clock that was set back must not date B before A.
        let time_ms = now_ms().max(a.time_ms);
        let proof = self.sign(digest, time_ms, ProofRole::Sheet { follows: a.proof_hash });
        Ok(Bound { binding: self.checker.examine_b(a, digest, &proof)?.binding, proof })
    }

    fn require_own(&self, named: Digest) -> Result<()> {
        if named == self.key.public_key() { Ok(()) } else { Err(BindError::OtherKey(named)) }
    }

    fn sign(&self, digest: Digest, time_ms: i64, role: ProofRole) -> Vec<u8> {
        LocalProof::sign(LocalStatement { digest, time_ms, role }, &self.key.signing_key())
            .to_bytes()
    }
}
