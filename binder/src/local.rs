//! Binding with the operator's own key.

use exam_format::{BinderTerms, Digest, Document as _, Request};
use exam_proof::local::{LocalProof, LocalStatement, ProofRole};
use exam_proof::{Binding, BindingPosition, ProofChecker};

use crate::key::random;
use crate::{BindError, Bound, LocalKey, now_ms};

pub(crate) struct LocalClient {
    pub(crate) key: LocalKey,
    pub(crate) checker: ProofChecker,
}

// The operator need not have asked to trust their own key, so proofs are only examined.
impl LocalClient {
    pub(crate) fn terms(&self) -> BinderTerms {
        BinderTerms::Local { public_key: self.key.public_key() }
    }

    pub(crate) fn bind_request(
        &self,
        request: &Request,
        digest: Digest,
    ) -> Result<Bound, BindError> {
        if let BinderTerms::Local { public_key } = request.binder {
            self.require_own(public_key)?;
        }
        let proof = self.sign(LocalStatement {
            digest,
            time_ms: now_ms(),
            role: ProofRole::Request { nonce: Digest(random()) },
        });
        Ok(Bound { binding: self.checker.examine_a(request, digest, &proof)?.binding, proof })
    }

    pub(crate) fn bind_sheet(&self, a: &Binding, digest: Digest) -> Result<Bound, BindError> {
        if let BindingPosition::Local { key, .. } = a.position {
            self.require_own(key)?;
        }
        // A clock that was set back must not date B before A.
        let time_ms = now_ms().max(a.time_ms);
        let proof = self.sign(LocalStatement {
            digest,
            time_ms,
            role: ProofRole::Sheet { follows: a.proof_hash },
        });
        Ok(Bound { binding: self.checker.examine_b(a, digest, &proof)?.binding, proof })
    }

    fn require_own(&self, named: Digest) -> Result<(), BindError> {
        if named == self.key.public_key() { Ok(()) } else { Err(BindError::OtherKey(named)) }
    }

    fn sign(&self, statement: LocalStatement) -> Vec<u8> {
        LocalProof::sign(statement, &self.key.signing_key()).to_bytes()
    }
}
