use std::sync::Arc;

use exam_format::{Digest, Document, Request};

use crate::binding::require;
use crate::{Binding, Ceiling, Examined, Finding, Trust, local};

#[derive(Clone)]
pub struct Checker(Arc<Trust>);

impl Checker {
    pub fn new(trust: Trust) -> Self {
        Self(Arc::new(trust))
    }

    pub fn uncached(trust: Trust) -> Self {
        Self::new(trust)
    }

    pub fn trust(&self) -> &Trust {
        &self.0
    }

    pub fn check_a(
        &self,
        request: &Request,
        request_digest: Digest,
        proof: &[u8],
    ) -> Result<Binding, Finding> {
        self.examine_a(request, request_digest, proof)?.trusted()
    }

    pub fn check_b(
        &self,
        a: &Binding,
        sheet_digest: Digest,
        proof: &[u8],
    ) -> Result<Binding, Finding> {
        self.examine_b(a, sheet_digest, proof)?.trusted()
    }

    pub fn examine_a(
        &self,
        _: &Request,
        request_digest: Digest,
        proof: &[u8],
    ) -> Result<Examined, Finding> {
        self.examine(proof, Some(request_digest))
    }

    pub fn examine_b(
        &self,
        a: &Binding,
        sheet_digest: Digest,
        proof: &[u8],
    ) -> Result<Examined, Finding> {
        local::Proof::parse(proof)?.check_follows(a)?;
        self.examine(proof, Some(sheet_digest))
    }

    pub fn examine(&self, proof: &[u8], digest: Option<Digest>) -> Result<Examined, Finding> {
        let examined = local::Proof::parse(proof)?.examine(&self.0)?;
        require!(
            digest.is_none_or(|digest| digest == examined.binding.digest),
            "the proof binds other bytes"
        );
        Ok(examined)
    }

    pub fn check_ceiling(&self, _: &Binding, _: &[u8]) -> Result<Ceiling, Finding> {
        Err(Finding::Unknown("only a BitGraph proof has a ceiling".into()))
    }
}
