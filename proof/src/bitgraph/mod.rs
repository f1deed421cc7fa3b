//! BitGraph's proofs. A failure names its check, as SPEC.md numbers them.

mod attestation;
mod base;
pub(crate) mod ceiling;
mod record;

use std::fmt::Display;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine as _};
use exam_format::Digest;

use crate::binding::{facts, require};
use crate::trust::images;
use crate::x509::{self, Paths};
use crate::{
    Binding, BindingPosition, EpochPosition, ExaminedProof, ProofFinding, Trust, iso_time,
};
use attestation::Attestation;
pub(crate) use record::BitgraphProof;

pub(crate) const VERSION: &str = "bitgraph/1";

/// A digest as BitGraph's addresses spell it.
pub fn url_safe(digest: Digest) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(digest.0)
}

fn failed(check: u8, problem: impl Display) -> ProofFinding {
    ProofFinding::Wrong(format!("{problem} (check {check})"))
}

pub(crate) fn examine(
    proof: &BitgraphProof,
    trust: &Trust,
    paths: &Paths,
) -> Result<ExaminedProof, ProofFinding> {
    let body = proof.signed_body();
    let attestation = attestation_of(proof, &body)?;
    let root = attestation.verify(paths)?;
    let Attestation { time_ms, pcr0, user_data, .. } = &attestation;
    require!(
        proof.text("/environment/measurement").eq_ignore_ascii_case(pcr0),
        "the proof's measurement is not the attested PCR0 (check 6)"
    );
    require!(
        *user_data == body.hash.0,
        "the attestation's user_data is not the hash of the signed body: the proof was changed or signed again (check 7)"
    );

    let root_name = x509::parse(root).map(|root| x509::name(&root)).unwrap_or_default();
    let image = ImageStanding::of(pcr0, *time_ms, trust);
    let unknown = if trust.enclave_roots.iter().any(|trusted| trusted == root) {
        image.unknown
    } else {
        Some(format!(
            "the attestation's root, {root_name:?}, is not trusted; --trust can add it (check 4)"
        ))
    };

    if image.is_current && pcr0 != images::V12 {
        body.check_plain()?;
    }
    proof.check_signatures(&body)?;
    // An image that we do not know may write forms that we do not know, which is no contradiction.
    let excuse = |finding: ProofFinding| match image.is_current {
        true => finding,
        false => ProofFinding::Unknown(unknown.clone().unwrap_or(finding.to_string())),
    };
    let unknown = match proof.check_exam_form().map_err(excuse) {
        Ok(()) => unknown.clone(),
        Err(ProofFinding::Unknown(reason)) => Some(reason),
        Err(wrong) => return Err(wrong),
    };
    let (digest, nonce, position) = proof.read().map_err(excuse)?;

    let (time, counter) = (iso_time(*time_ms), position.counter);
    let page = format!(
        "https://bitgraph.ing/proof/{}?counter={counter}&epoch={}",
        url_safe(digest),
        url_safe(position.epoch)
    );
    let binding = Binding {
        proof_hash: body.proof_hash,
        digest,
        nonce,
        time_ms: *time_ms,
        moment: format!("BitGraph #{counter} ({time})"),
        trusts: format!(
            "the AWS Nitro attestation root {root_name:?} and the enclave image {}",
            image.name
        ),
        facts: facts([
            ("record", format!("BitGraph #{counter}")),
            ("counts", format!("nonce {}, digest {counter}", position.slot_counter)),
            ("attested time", time),
            ("epoch", position.epoch.to_string()),
            ("image", image.name),
            ("PCR0", pcr0.clone()),
            ("root", root_name),
            ("page", page),
        ]),
        position: BindingPosition::Bitgraph(position),
    };
    Ok(ExaminedProof { binding, unknown })
}

fn attestation_of(proof: &BitgraphProof, body: &record::Body) -> Result<Attestation, ProofFinding> {
    let report = "/environment/attestation/reportB64";
    if proof.text("/environment/attestation/format") != "aws-nitro" || !proof.has(report) {
        let absent = "the proof has no AWS Nitro attestation";
        return Err(match proof.check_signatures(body) {
            Ok(()) => ProofFinding::Unknown(format!("{absent} (check 1)")),
            Err(also) => ProofFinding::Wrong(format!("{absent} (check 1), and {also}")),
        });
    }
    Attestation::decode(proof.text(report))
        .map_err(|problem| failed(1, format!("the attestation cannot be read: {problem}")))
}

/// Check 8.
struct ImageStanding {
    name: String,
    /// It is on the list, and binds only in the exam's form.
    is_current: bool,
    unknown: Option<String>,
}

impl ImageStanding {
    fn of(pcr0: &str, time_ms: i64, trust: &Trust) -> Self {
        let mut listed = trust.enclave_images.iter().filter(|image| image.pcr0 == pcr0);
        let (first, earlier) = (listed.clone().next(), images::earlier(pcr0));
        let name =
            first.map(|image| image.name.as_str()).or(earlier).unwrap_or("unknown").to_owned();
        let problem = match (first, earlier) {
            _ if listed.any(|image| image.is_accepted_at(time_ms)) => None,
            (Some(_), _) => {
                Some(format!("the enclave image {name} had been retired by the attested time"))
            }
            (None, Some(_)) => Some(format!(
                "the enclave image {name} is older than v12, the first that is accepted"
            )),
            (None, None) => Some(format!(
                "the enclave image {pcr0} is not known; a newer release or --trust can add it"
            )),
        };
        let unknown = problem.map(|problem| format!("{problem} (check 8)"));
        Self { name, is_current: first.is_some() && earlier.is_none(), unknown }
    }
}

/// Reads B as it stands, before anything in it is checked.
pub(crate) fn check_follows(b: &BitgraphProof, a: &EpochPosition) -> Result<(), ProofFinding> {
    let same_epoch =
        b.text("/commit/epochId") == a.epoch.to_string() && b.text("/commit/chainId") == a.chain;
    match b.count("/commit/counter") {
        Some(counter) if same_epoch && counter <= a.counter => Err(ProofFinding::Order(format!(
            "B (BitGraph #{counter}) was not bound after A (BitGraph #{})",
            a.counter
        ))),
        _ => Ok(()),
    }
}

/// Why a B that is sound in itself cannot be ordered after A, if it cannot.
pub(crate) fn compare_epochs(
    a: &EpochPosition,
    b: &EpochPosition,
) -> Result<Option<String>, ProofFinding> {
    if !a.shares_epoch(b) {
        return Ok(Some("A and B lie in different epochs, whose counts cannot be compared".into()));
    }
    require!(a.key == b.key, "A and B name one epoch but have different keys");
    Ok(None)
}
