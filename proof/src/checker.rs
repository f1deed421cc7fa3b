//! Checks a proof of any binder: alone, as the A of a request, or as the B after an A.

use std::sync::Arc;

use exam_format::{BinderKind, BinderTerms, Digest, Document, Request, limits};
use quick_cache::sync::Cache;
use serde_json::Value;

use crate::beacon::{Stamp, StampSigner};
use crate::binding::require;
use crate::x509::Paths;
use crate::{
    Binding, BindingPosition, Ceiling, ExaminedProof, ProofFinding, Trust, beacon, bitgraph, json,
    local,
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
        require!(
            named == found,
            "the request names the {named} binder, and the proof is the {found} binder's"
        );
        match (&request.binder, &examined.binding.position) {
            (BinderTerms::Bitgraph, _) => {}
            (BinderTerms::Local { public_key }, BindingPosition::Local { key, follows: None }) => {
                require!(
                    public_key == key,
                    "the proof is not signed with the key that the request names"
                );
            }
            (
                BinderTerms::Beacon { chain_hash, round, .. },
                BindingPosition::Round { chain_hash: found_chain, round: found },
            ) => {
                require!(
                    chain_hash == found_chain,
                    "the proof's drand chain is not the one that the request names"
                );
                require!(
                    round == found,
                    "the request names drand round {round}, and the proof has round {found}"
                );
            }
            _ => {
                return Err(ProofFinding::Wrong(
                    "the request's proof has the form of a sheet's".into(),
                ));
            }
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
            "A is the {} binder's, and B is the {} binder's",
            a.kind(),
            proof.kind()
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
                require!(a == b, "A and B are signed with different keys");
            }
            (BindingPosition::Bitgraph(first), BindingPosition::Bitgraph(second)) => {
                b.unknown = b.unknown.or(bitgraph::compare_epochs(first, second)?);
            }
            (_, position) => {
                require!(
                    *position == BindingPosition::Stamp,
                    "the sheet's proof has the form of a request's"
                )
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
            _ => Err(ProofFinding::Unknown("only a BitGraph proof has a ceiling".into())),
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

fn check_binds(binding: &Binding, digest: Digest) -> Result<(), ProofFinding> {
    let check = if binding.kind() == BinderKind::Bitgraph { " (check 11)" } else { "" };
    require!(
        binding.digest == digest,
        "the proof binds other bytes: their digest is {}, and the file's is {digest}{check}",
        binding.digest
    );
    Ok(())
}

enum AnyProof {
    Local(local::LocalProof),
    Bitgraph(bitgraph::BitgraphProof),
    Beacon(Box<beacon::BeaconProof>),
}

impl AnyProof {
    fn parse(file: &[u8]) -> Result<Self, ProofFinding> {
        let most = limits::SMALL_FILE_BYTES;
        require!(file.len() <= most, "the proof is longer than {most} bytes");
        let value: Value = json::parse(file).map_err(|problem| {
            ProofFinding::Wrong(format!("the proof cannot be parsed: {problem}"))
        })?;
        match value["version"].as_str() {
            Some(local::LocalProof::VERSION | beacon::BeaconProof::VERSION) if !file.starts_with(b"{\"") => {
                Err(ProofFinding::Wrong("the proof is not in canonical form: it was reformatted or saved with a byte order mark".into()))
            }
            Some(local::LocalProof::VERSION) => Ok(Self::Local(local::LocalProof::parse(file)?)),
            Some(beacon::BeaconProof::VERSION) => Ok(Self::Beacon(beacon::BeaconProof::parse(file)?.into())),
            Some(bitgraph::VERSION) => Ok(Self::Bitgraph(bitgraph::BitgraphProof(value))),
            Some(other) => Err(ProofFinding::Unknown(format!(
                "the proof is in the format {:?}, which this release does not read",
                json::brief(other)
            ))),
            None => Err(ProofFinding::Wrong("the proof cannot be parsed: it has no version".into())),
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
