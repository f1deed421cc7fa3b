//! Checks a proof of any binder: alone, as the A of a request, or as the B after an A.

use std::sync::Arc;

use exam_format::{BinderKind, BinderTerms, Digest, Document, Request, limits};
use quick_cache::sync::Cache;
use serde_json::Value;

use crate::beacon::{Authority, Stamp};
use crate::binding::require;
use crate::x509::Paths;
use crate::{Binding, Ceiling, Examined, Finding, Place, Trust, beacon, bitgraph, json, local};

/// The folders of a panel share their A. An entry takes about a kilobyte.
const REMEMBERED_PROOFS: usize = 1024;

#[derive(Clone)]
pub struct ProofChecker(Arc<Shared>);

struct Shared {
    trust: Trust,
    paths: Paths,
    /// By the digest of the proof's bytes.
    proofs: Option<Cache<Digest, Examined>>,
}

impl ProofChecker {
    /// Remembers, within a bound, the work that proofs share.
    pub fn new(trust: Trust) -> Self {
        Self(Arc::new(Shared {
            trust,
            paths: Paths::new(true),
            proofs: Some(Cache::new(REMEMBERED_PROOFS)),
        }))
    }

    pub fn uncached(trust: Trust) -> Self {
        Self(Arc::new(Shared { trust, paths: Paths::new(false), proofs: None }))
    }

    pub fn trust(&self) -> &Trust {
        &self.0.trust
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

    /// A proof on its own, which must bind `digest` if one is given.
    pub fn examine(&self, proof: &[u8], digest: Option<Digest>) -> Result<Examined, Finding> {
        let examine = || self.examine_parsed(&Proof::parse(proof)?);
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
    ) -> Result<Examined, Finding> {
        let examined = self.examine(proof, Some(request_digest))?;
        let (named, found) = (request.binder.kind(), examined.binding.kind());
        require!(
            named == found,
            "the request names the {named} binder, and the proof is the {found} binder's"
        );
        match (&request.binder, &examined.binding.place) {
            (BinderTerms::Bitgraph, _) => {}
            (BinderTerms::Local { public_key }, Place::Local { key, follows: None }) => {
                require!(
                    public_key == key,
                    "the proof is not signed with the key that the request names"
                );
            }
            (
                BinderTerms::Beacon { chain_hash, round, .. },
                Place::Round { chain_hash: found_chain, round: found },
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
                return Err(Finding::Wrong("the request's proof has the form of a sheet's".into()));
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
    ) -> Result<Examined, Finding> {
        let proof = Proof::parse(proof)?;
        require!(
            proof.kind() == a.kind(),
            "A is the {} binder's, and B is the {} binder's",
            a.kind(),
            proof.kind()
        );
        match (&proof, &a.place) {
            (Proof::Local(b), _) => b.check_follows(a)?,
            (Proof::Beacon(b), _) => b.check_follows(a)?,
            (Proof::Bitgraph(b), Place::Bitgraph(a)) => bitgraph::check_follows(b, a)?,
            (Proof::Bitgraph(_), _) => unreachable!("the binders are the same"),
        }
        let mut b = self.examine_parsed(&proof)?;
        check_binds(&b.binding, sheet_digest)?;
        match (&a.place, &b.binding.place) {
            (Place::Local { key: a, .. }, Place::Local { key: b, .. }) => {
                require!(a == b, "A and B are signed with different keys");
            }
            (Place::Bitgraph(first), Place::Bitgraph(second)) => {
                b.unknown = b.unknown.or(bitgraph::compare_epochs(first, second)?);
            }
            (_, place) => {
                require!(*place == Place::Stamp, "the sheet's proof has the form of a request's")
            }
        }
        Ok(b)
    }

    /// A ceiling or an hourly publication. [`Finding::Unknown`] means that it stays unchecked.
    pub fn check_ceiling(&self, proof: &Binding, file: &[u8]) -> Result<Ceiling, Finding> {
        match &proof.place {
            Place::Bitgraph(position) => {
                bitgraph::ceiling::check(proof, position, file, self.trust())
            }
            _ => Err(Finding::Unknown("only a BitGraph proof has a ceiling".into())),
        }
    }

    /// An RFC 3161 token on its own, whatever it stamps.
    pub fn examine_stamp(&self, stamp: &Stamp) -> Result<Authority, Finding> {
        beacon::signer::verify(stamp, &self.0.trust, &self.0.paths)
    }

    fn examine_parsed(&self, proof: &Proof) -> Result<Examined, Finding> {
        let Shared { trust, paths, .. } = &*self.0;
        match proof {
            Proof::Local(proof) => proof.examine(trust),
            Proof::Bitgraph(proof) => bitgraph::examine(proof, trust, paths),
            Proof::Beacon(proof) => proof.examine(trust, paths),
        }
    }
}

fn check_binds(binding: &Binding, digest: Digest) -> Result<(), Finding> {
    let check = if binding.kind() == BinderKind::Bitgraph { " (check 11)" } else { "" };
    require!(
        binding.digest == digest,
        "the proof binds other bytes: their digest is {}, and the file's is {digest}{check}",
        binding.digest
    );
    Ok(())
}

enum Proof {
    Local(local::Proof),
    Bitgraph(bitgraph::Proof),
    Beacon(Box<beacon::Proof>),
}

impl Proof {
    fn parse(file: &[u8]) -> Result<Self, Finding> {
        let most = limits::SMALL_FILE_BYTES;
        require!(file.len() <= most, "the proof is longer than {most} bytes");
        let value: Value = json::parse(file)
            .map_err(|problem| Finding::Wrong(format!("the proof cannot be parsed: {problem}")))?;
        match value["version"].as_str() {
            Some(local::Proof::VERSION | beacon::Proof::VERSION) if !file.starts_with(b"{\"") => {
                Err(Finding::Wrong("the proof is not in canonical form: it was reformatted or saved with a byte order mark".into()))
            }
            Some(local::Proof::VERSION) => Ok(Self::Local(local::Proof::parse(file)?)),
            Some(beacon::Proof::VERSION) => Ok(Self::Beacon(beacon::Proof::parse(file)?.into())),
            Some(bitgraph::VERSION) => Ok(Self::Bitgraph(bitgraph::Proof(value))),
            Some(other) => Err(Finding::Unknown(format!(
                "the proof is in the format {:?}, which this release does not read",
                json::brief(other)
            ))),
            None => Err(Finding::Wrong("the proof cannot be parsed: it has no version".into())),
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
