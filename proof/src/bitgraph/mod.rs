//! BitGraph's proofs. A failure names its check, as SPEC.md numbers them.

mod attestation;
pub(crate) mod base;
pub(crate) mod ceiling;
mod record;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine as _};
use exam_format::Digest;

use crate::binding::facts;
use crate::finding::{Result, require};
use crate::json::brief;
use crate::trust::images;
use crate::x509::{self, Paths};
use crate::{
    Binding, BindingPosition, BitgraphFlaw, EpochPosition, ExaminedProof, Misorder, ProofFinding,
    Trust, Unverified, iso_time,
};
use attestation::Attestation;
pub(crate) use record::BitgraphProof;

pub(crate) const VERSION: &str = "bitgraph/1";

/// A digest as BitGraph's addresses spell it.
pub fn url_safe(digest: Digest) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(digest.0)
}

/// When the enclave gave out the nonce.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Slot {
    /// Only with the digest bound, as a sitting needs.
    Atomic,
    /// At any time before that.
    Held,
}

pub(crate) fn examine(
    proof: &BitgraphProof,
    slot: Slot,
    trust: &Trust,
    paths: &Paths,
) -> Result<ExaminedProof> {
    let body = proof.signed_body();
    let attestation = attestation_of(proof, &body)?;
    let root = attestation.verify(paths)?;
    let Attestation { time_ms, pcr0, user_data, .. } = &attestation;
    let (stated, attested) = (proof.text("/environment/measurement"), pcr0.clone());
    let is_attested = stated.eq_ignore_ascii_case(pcr0);
    require!(is_attested, BitgraphFlaw::OtherMeasurement { stated: brief(stated), attested });
    require!(*user_data == body.hash.0, BitgraphFlaw::ChangedBody);

    let root_name = x509::parse(root).map(|root| x509::name(&root)).unwrap_or_default();
    let (image, is_current, unknown) = judge_image(pcr0, *time_ms, trust);
    let is_rooted = trust.enclave_roots.iter().any(|trusted| trusted == root);
    let unknown =
        if is_rooted { unknown } else { Some(Unverified::EnclaveRoot(root_name.clone())) };

    if is_current && pcr0 != images::V12 && slot == Slot::Atomic {
        require!(body.is_plain(), BitgraphFlaw::NotPlain);
    }
    proof.check_signatures(&body)?;
    // An image that we do not know may write forms that we do not know, which is no contradiction.
    let excuse = |flaw: BitgraphFlaw| match is_current {
        true => ProofFinding::from(flaw),
        false => unknown.clone().unwrap_or(Unverified::EarlyForm(flaw)).into(),
    };
    let unknown = match proof.check_exam_form(slot).map_err(excuse) {
        Ok(()) => unknown.clone(),
        Err(ProofFinding::Unknown(cause)) => Some(cause),
        Err(wrong) => return Err(wrong),
    };
    let (digest, nonce, position) = proof.read().map_err(excuse)?;

    let (time, counter) = (iso_time(*time_ms), position.counter);
    let (name, epoch) = (url_safe(digest), url_safe(position.epoch));
    let page = format!("https://bitgraph.ing/proof/{name}?counter={counter}&epoch={epoch}");
    let binding = Binding {
        proof_hash: body.proof_hash,
        digest,
        nonce,
        time_ms: *time_ms,
        moment: format!("BitGraph #{counter} ({time})"),
        trusts: format!(
            "the AWS Nitro attestation root {root_name:?} and the enclave image {image}"
        ),
        facts: facts([
            ("record", format!("BitGraph #{counter}")),
            ("counts", format!("nonce {}, digest {counter}", position.slot_counter)),
            ("attested time", time),
            ("epoch", position.epoch.to_string()),
            ("image", image),
            ("PCR0", pcr0.clone()),
            ("root", root_name),
            ("page", page),
        ]),
        position: BindingPosition::Bitgraph(position),
    };
    Ok(ExaminedProof { binding, unknown })
}

fn attestation_of(proof: &BitgraphProof, body: &record::Body) -> Result<Attestation> {
    let report = "/environment/attestation/reportB64";
    if proof.text("/environment/attestation/format") != "aws-nitro" || !proof.has(report) {
        proof.check_signatures(body).map_err(|also| BitgraphFlaw::UnattestedAnd(also.into()))?;
        return Err(Unverified::Unattested.into());
    }
    Ok(Attestation::decode(proof.text(report)).map_err(BitgraphFlaw::from)?)
}

/// Check 8. Gives the image's name; whether it is on the list and binds only in the exam's form; and
/// why it is not trusted.
fn judge_image(pcr0: &str, time_ms: i64, trust: &Trust) -> (String, bool, Option<Unverified>) {
    let mut listed = trust.enclave_images.iter().filter(|image| image.pcr0 == pcr0);
    let (first, earlier) = (listed.clone().next(), images::earlier(pcr0));
    let name = first.map(|image| image.name.as_str()).or(earlier).unwrap_or("unknown").to_owned();
    let unknown = match (first, earlier) {
        _ if listed.any(|image| image.is_accepted_at(time_ms)) => None,
        (Some(_), _) => Some(Unverified::RetiredImage(name.clone())),
        (None, Some(_)) => Some(Unverified::EarlyImage(name.clone())),
        (None, None) => Some(Unverified::Image { pcr0: pcr0.into() }),
    };
    (name, first.is_some() && earlier.is_none(), unknown)
}

/// Reads B as it stands, before anything in it is checked.
pub(crate) fn check_follows(b: &BitgraphProof, a: &EpochPosition) -> Result<()> {
    let same_epoch =
        b.text("/commit/epochId") == a.epoch.to_string() && b.text("/commit/chainId") == a.chain;
    let early = b.count("/commit/counter").filter(|&counter| same_epoch && counter <= a.counter);
    early.map_or(Ok(()), |b| Err(Misorder::CountedBefore { a: a.counter, b }.into()))
}
