//! Checks a proof of any binder: alone, as the A of a request, or as the B after an A.

use std::sync::Arc;

use exam_format::{BinderKind, BinderTerms, Digest, Document, Request, limits};
use quick_cache::sync::Cache;
use serde_json::Value;

use crate::beacon::{Stamp, StampSigner};
use crate::finding::require;
use crate::x509::Paths;
use crate::{
    BeaconFlaw, Binding, BindingFlaw, BindingPosition, Ceiling, ExaminedProof, ProofFinding, Trust,
    Unverified, beacon, bitgraph, json, local,
};

/// The folders of a panel share their A. An entry takes about a kilobyte.
const REMEMBERED_PROOFS: usize = 1024;

#[derive(Clone)]
pub struct ProofChecker(Arc<CheckerState>);

struct CheckerState {
    trust: Trust,
    paths: Paths,
    /// By the digest of the proof's bytes.
    proofs: Option<Cache<Digest, ExaminedProof>>,
}

impl ProofChecker {
    /// Remembers, within a bound, the work that proofs share.
    pub fn new(trust: Trust) -> Self {
        Self(Arc::new(CheckerState {
            trust,
            paths: Paths::new(true),
            proofs: Some(Cache::new(REMEMBERED_PROOFS)),
        }))
    }

    pub fn uncached(trust: Trust) -> Self {
        Self(Arc::new(CheckerState { trust, paths: Paths::new(false), proofs: None }))
    }

    pub fn trust(&self) -> &Trust {
        &self.0.trust
    }

    pub fn check_a(
        &self,
        request: &Request,
        request_digest: Digest,
        proof: &[u8],
    ) -> Result<Binding, ProofFinding> {
        self.examine_a(request, request_digest, proof)?.trusted()
    }

    pub fn check_b(
        &self,
        a: &Binding,
        sheet_digest: Digest,
        proof: &[u8],
    ) -> Result<Binding, ProofFinding> {
        self.examine_b(a, sheet_digest, proof)?.trusted()
    }

    /// A proof on its own, which must bind `digest` if one is given.
    pub fn examine(
        &self,
        proof: &[u8],
        digest: Option<Digest>,
    ) -> Result<ExaminedProof, ProofFinding> {
        let examine = || self.examine_parsed(&AnyProof::parse(proof)?);
        let examined = match &self.0.proofs {
            Some(cache) => cache.get_or_insert_with(&Digest::of(proof), examine)?,
            None => examine()?,
        };
        digest.map_or(Ok(()), |digest| check_binds(&examined.binding, digest))?;
        Ok(examined)
    }

    pub fn examine_a(
        &self,
        request: &Request,
        request_digest: Digest,
        proof: &[u8],
    ) -> Result<ExaminedProof, ProofFinding> {
        let examined = self.examine(proof, Some(request_digest))?;
        let (named, found) = (request.binder.kind(), examined.binding.kind());
        require!(named == found, BindingFlaw::OtherBinder { named, found });
        match (&request.binder, &examined.binding.position) {
            (BinderTerms::Bitgraph, _) => {}
            (BinderTerms::Local { public_key }, BindingPosition::Local { key, follows: None }) => {
                require!(
                    public_key == key,
                    BindingFlaw::OtherKey { named: *public_key, found: *key }
                );
            }
            (
                BinderTerms::Beacon { chain_hash, round, .. },
                BindingPosition::Round { chain_hash: found_chain, round: found },
            ) => {
                require!(
                    chain_hash == found_chain,
                    BeaconFlaw::OtherChain {
                        named: chain_hash.clone(),
                        found: found_chain.clone()
                    }
                );
                require!(round == found, BeaconFlaw::OtherRound { named: *round, found: *found });
            }
            _ => return Err(BindingFlaw::SheetProofAsA.into()),
        }
        Ok(examined)
    }

    /// The order is checked before any signature.
    pub fn examine_b(
        &self,
        a: &Binding,
        sheet_digest: Digest,
        proof: &[u8],
    ) -> Result<ExaminedProof, ProofFinding> {
        let proof = AnyProof::parse(proof)?;
        require!(
            proof.kind() == a.kind(),
            BindingFlaw::MixedBinders { a: a.kind(), b: proof.kind() }
        );
        match (&proof, &a.position) {
            (AnyProof::Local(b), _) => b.check_follows(a)?,
            (AnyProof::Beacon(b), _) => b.check_follows(a)?,
            (AnyProof::Bitgraph(b), BindingPosition::Bitgraph(a)) => bitgraph::check_follows(b, a)?,
            (AnyProof::Bitgraph(_), _) => unreachable!("the binders are the same"),
        }
        let mut b = self.examine_parsed(&proof)?;
        check_binds(&b.binding, sheet_digest)?;
        match (&a.position, &b.binding.position) {
            (BindingPosition::Local { key: a, .. }, BindingPosition::Local { key: b, .. }) => {
                require!(a == b, BindingFlaw::MixedKeys { a: *a, b: *b });
            }
            (BindingPosition::Bitgraph(first), BindingPosition::Bitgraph(second)) => {
                b.unknown = b.unknown.or(bitgraph::compare_epochs(first, second)?);
            }
            (_, position) => {
                require!(*position == BindingPosition::Stamp, BindingFlaw::RequestProofAsB);
            }
        }
        Ok(b)
    }

    /// A ceiling or an hourly publication. [`ProofFinding::Unknown`] means that it stays unchecked.
    pub fn check_ceiling(&self, proof: &Binding, file: &[u8]) -> Result<Ceiling, ProofFinding> {
        match &proof.position {
            BindingPosition::Bitgraph(position) => {
                bitgraph::ceiling::check(proof, position, file, self.trust())
            }
            _ => Err(Unverified::NotBitgraph.into()),
        }
    }

    /// An RFC 3161 token on its own, whatever it stamps.
    pub fn examine_stamp(&self, stamp: &Stamp) -> Result<StampSigner, ProofFinding> {
        beacon::signer::verify(stamp, &self.0.trust, &self.0.paths)
    }

    fn examine_parsed(&self, proof: &AnyProof) -> Result<ExaminedProof, ProofFinding> {
        let CheckerState { trust, paths, .. } = &*self.0;
        match proof {
            AnyProof::Local(proof) => proof.examine(trust),
            AnyProof::Bitgraph(proof) => bitgraph::examine(proof, trust, paths),
            AnyProof::Beacon(proof) => proof.examine(trust, paths),
        }
    }
}

fn check_binds(binding: &Binding, file: Digest) -> Result<(), ProofFinding> {
    let (binder, bound) = (binding.kind(), binding.digest);
    require!(bound == file, BindingFlaw::OtherBytes { binder, bound, file });
    Ok(())
}

enum AnyProof {
    Local(local::LocalProof),
    Bitgraph(bitgraph::BitgraphProof),
    Beacon(Box<beacon::BeaconProof>),
}

impl AnyProof {
    fn parse(file: &[u8]) -> Result<Self, ProofFinding> {
        require!(file.len() <= limits::SMALL_FILE_BYTES, BindingFlaw::TooLong);
        let value: Value = json::parse(file).map_err(BindingFlaw::NotJson)?;
        match value["version"].as_str() {
            Some(local::LocalProof::VERSION | beacon::BeaconProof::VERSION)
                if !file.starts_with(b"{\"") =>
            {
                Err(BindingFlaw::Reformatted.into())
            }
            Some(local::LocalProof::VERSION) => {
                Ok(Self::Local(local::LocalProof::parse(file).map_err(BindingFlaw::Misshapen)?))
            }
            Some(beacon::BeaconProof::VERSION) => Ok(Self::Beacon(
                beacon::BeaconProof::parse(file).map_err(BindingFlaw::Misshapen)?.into(),
            )),
            Some(bitgraph::VERSION) => Ok(Self::Bitgraph(bitgraph::BitgraphProof(value))),
            Some(other) => Err(Unverified::ProofFormat(json::brief(other)).into()),
            None => Err(BindingFlaw::NoVersion.into()),
        }
    }

    fn kind(&self) -> BinderKind {
        match self {
            Self::Local(_) => BinderKind::Local,
            Self::Bitgraph(_) => BinderKind::Bitgraph,
            Self::Beacon(_) => BinderKind::Beacon,
        }
    }
}
