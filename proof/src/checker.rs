//! Checks a proof of any binder: alone, as the A of a request, or as the B after an A.

use std::sync::Arc;

use exam_format::{BinderKind, BinderTerms, Digest, Document, Request, limits};
use quick_cache::sync::Cache;
use serde_json::Value;

use crate::BindingPosition::{Bitgraph, Local, Round};
use crate::beacon::{BeaconProof, Stamp, StampSigner};
use crate::bitgraph::Slot;
use crate::finding::{Result, require};
use crate::local::LocalProof;
use crate::log::{self, Declarations, Logged, RecomputedFolder};
use crate::trust::images;
use crate::x509::Paths;
use crate::{
    BeaconFlaw, Binding, BindingFlaw, BindingPosition, BitgraphFlaw, Ceiling, ExaminedProof, Trust,
    Unverified, beacon, bitgraph, json,
};

/// The folders of a panel share their A. An entry takes about a kilobyte.
const REMEMBERED_PROOFS: usize = 1024;
const REMEMBERED_DECLARATIONS: usize = 16;

#[derive(Clone)]
pub struct ProofChecker(Arc<CheckerState>);

struct CheckerState {
    trust: Trust,
    slot: Slot,
    paths: Paths,
    /// By the digest of the proof's bytes.
    proofs: Option<Cache<Digest, ExaminedProof>>,
    declarations: Option<Declarations>,
}

impl ProofChecker {
    /// Remembers, within a bound, the work that proofs share.
    pub fn new(trust: Trust) -> Self {
        let proofs = Some(Cache::new(REMEMBERED_PROOFS));
        let (paths, declarations) = (Paths::new(true), Some(Cache::new(REMEMBERED_DECLARATIONS)));
        Self(Arc::new(CheckerState { trust, slot: Slot::Atomic, paths, proofs, declarations }))
    }

    pub fn uncached(trust: Trust) -> Self {
        let paths = Paths::new(false);
        Self(Arc::new(CheckerState {
            trust,
            slot: Slot::Atomic,
            paths,
            proofs: None,
            declarations: None,
        }))
    }

    /// Another checker, which also accepts BitGraph's earlier images and a nonce that was given out
    /// before anything was bound. Its proofs do not show that a file was fixed before their nonce.
    pub fn for_held_slots(&self) -> Self {
        let mut trust = self.0.trust.clone();
        trust.enclave_images.extend(images::all_earlier());
        let paths = Paths::new(true);
        Self(Arc::new(CheckerState {
            trust,
            slot: Slot::Held,
            paths,
            proofs: None,
            declarations: None,
        }))
    }

    pub fn trust(&self) -> &Trust {
        &self.0.trust
    }

    pub fn check_a(&self, request: &Request, digest: Digest, proof: &[u8]) -> Result<Binding> {
        self.examine_a(request, digest, proof)?.trusted()
    }

    pub fn check_b(&self, a: &Binding, digest: Digest, proof: &[u8]) -> Result<Binding> {
        self.examine_b(a, digest, proof)?.trusted()
    }

    /// As [`log::check_folder`].
    pub fn check_log_proofs(&self, file: &[u8], folder: &RecomputedFolder) -> Result<Logged> {
        log::check_remembering(self.trust(), file, folder, self.0.declarations.as_ref())
    }

    /// A proof on its own, which must bind `digest` if one is given.
    pub fn examine(&self, proof: &[u8], digest: Option<Digest>) -> Result<ExaminedProof> {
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
        digest: Digest,
        proof: &[u8],
    ) -> Result<ExaminedProof> {
        self.examine_nonce(&request.binder, digest, proof)
    }

    /// A proof of A's form, over any file that names these terms.
    pub fn examine_nonce(
        &self,
        terms: &BinderTerms,
        digest: Digest,
        proof: &[u8],
    ) -> Result<ExaminedProof> {
        let examined = self.examine(proof, Some(digest))?;
        let (named, found) = (terms.kind(), examined.binding.kind());
        require!(named == found, BindingFlaw::OtherBinder { named, found });
        match (terms.clone(), examined.binding.position.clone()) {
            (BinderTerms::Bitgraph, _) => {}
            (BinderTerms::Local { public_key: named }, Local { key: found, follows: None }) => {
                require!(named == found, BindingFlaw::OtherKey { named, found });
            }
            (
                BinderTerms::Beacon { chain_hash: named, round: due, .. },
                Round { chain_hash: found, round },
            ) => {
                require!(named == found, BeaconFlaw::OtherChain { named, found });
                require!(due == round, BeaconFlaw::OtherRound { named: due, found: round });
            }
            _ => return Err(BindingFlaw::SheetProofAsA.into()),
        }
        Ok(examined)
    }

    /// The order is checked before any signature.
    pub fn examine_b(&self, a: &Binding, digest: Digest, proof: &[u8]) -> Result<ExaminedProof> {
        let proof = AnyProof::parse(proof)?;
        require!(
            proof.kind() == a.kind(),
            BindingFlaw::MixedBinders { a: a.kind(), b: proof.kind() }
        );
        match (&proof, &a.position) {
            (AnyProof::Local(b), _) => b.check_follows(a)?,
            (AnyProof::Beacon(b), _) => b.check_follows(a)?,
            (AnyProof::Bitgraph(b), Bitgraph(a)) => bitgraph::check_follows(b, a)?,
            (AnyProof::Bitgraph(_), _) => unreachable!("the binders are the same"),
        }
        let mut b = self.examine_parsed(&proof)?;
        check_binds(&b.binding, digest)?;
        match (&a.position, &b.binding.position) {
            (Local { key: a, .. }, Local { key: b, .. }) => {
                require!(a == b, BindingFlaw::MixedKeys { a: *a, b: *b });
            }
            (Bitgraph(a), Bitgraph(later)) if !a.shares_epoch(later) => {
                b.unknown.get_or_insert(Unverified::MixedEpochs { a: a.epoch, b: later.epoch });
            }
            (Bitgraph(a), Bitgraph(b)) => {
                require!(a.key == b.key, BitgraphFlaw::MixedKeys { a: a.key, b: b.key });
            }
            (_, BindingPosition::Stamp) => {}
            _ => return Err(BindingFlaw::RequestProofAsB.into()),
        }
        Ok(b)
    }

    /// A ceiling or an hourly publication. [`crate::ProofFinding::Unknown`] means that it stays unchecked.
    pub fn check_ceiling(&self, proof: &Binding, file: &[u8]) -> Result<Ceiling> {
        let Bitgraph(position) = &proof.position else {
            return Err(Unverified::NotBitgraph.into());
        };
        bitgraph::ceiling::check(proof, position, file, self.trust())
    }

    /// An RFC 3161 token on its own, whatever it stamps.
    pub fn examine_stamp(&self, stamp: &Stamp) -> Result<StampSigner> {
        beacon::signer::verify(stamp, &self.0.trust, &self.0.paths)
    }

    fn examine_parsed(&self, proof: &AnyProof) -> Result<ExaminedProof> {
        let CheckerState { trust, slot, paths, .. } = &*self.0;
        match proof {
            AnyProof::Local(proof) => proof.examine(trust),
            AnyProof::Bitgraph(proof) => bitgraph::examine(proof, *slot, trust, paths),
            AnyProof::Beacon(proof) => proof.examine(trust, paths),
        }
    }
}

fn check_binds(binding: &Binding, file: Digest) -> Result<()> {
    let (binder, bound) = (binding.kind(), binding.digest);
    require!(bound == file, BindingFlaw::OtherBytes { binder, bound, file });
    Ok(())
}

enum AnyProof {
    Local(LocalProof),
    Bitgraph(bitgraph::BitgraphProof),
    Beacon(Box<BeaconProof>),
}

impl AnyProof {
    fn parse(file: &[u8]) -> Result<Self> {
        require!(file.len() <= limits::SMALL_FILE_BYTES, BindingFlaw::TooLong);
        let value: Value = json::parse(file).map_err(BindingFlaw::NotJson)?;
        let version = value["version"].as_str().ok_or(BindingFlaw::NoVersion)?;
        let is_ours = [LocalProof::VERSION, BeaconProof::VERSION].contains(&version);
        require!(!is_ours || file.starts_with(b"{\""), BindingFlaw::Reformatted);
        let misshapen = BindingFlaw::Misshapen;
        Ok(match version {
            LocalProof::VERSION => Self::Local(LocalProof::parse(file).map_err(misshapen)?),
            BeaconProof::VERSION => {
                Self::Beacon(BeaconProof::parse(file).map_err(misshapen)?.into())
            }
            bitgraph::VERSION => Self::Bitgraph(bitgraph::BitgraphProof(value)),
            other => return Err(Unverified::ProofFormat(json::brief(other)).into()),
        })
    }

    fn kind(&self) -> BinderKind {
        match self {
            Self::Local(_) => BinderKind::Local,
            Self::Bitgraph(_) => BinderKind::Bitgraph,
            Self::Beacon(_) => BinderKind::Beacon,
        }
    }
}
