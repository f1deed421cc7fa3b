//! `registry/proofs.json`: that a folder's request, A and sheet are in a log.

use std::fmt;
use std::sync::Arc;

use exam_format::{BinderKind, Digest, Document, Outcomes, ParseError, Request, merkle};
use quick_cache::sync::Cache;
use serde::{Deserialize, Serialize};

use super::{
    Checkpoint, Cosigned, Declared, Inclusion, LogEntry, LogEvent, Opened, Sealed, SittingTerms,
};
use crate::finding::{Result, require};
use crate::{Binding, LogFlaw, Trust, Unverified, iso_time};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FolderProofs {
    /// The declaration, A and the sheet. The declaration's panel is left empty: it can be long,
    /// and the folder's request has it.
    pub entries: [LogEntry; 3],
    /// First one for each entry, under one checkpoint. Any others are under cosigned checkpoints.
    pub proofs: Vec<String>,
    pub version: String,
}

impl Document for FolderProofs {
    const VERSION: &'static str = "exam.log-proofs/1";

    fn version(&self) -> &str {
        &self.version
    }

    fn to_bytes(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("it has string keys")
    }
}

impl FolderProofs {
    /// Bounds the signatures that a stranger's folder can have checked.
    pub const MOST_PROOFS: usize = 67;

    pub fn new(mut entries: [LogEntry; 3], proofs: &[Inclusion]) -> Self {
        if let LogEvent::Declared(declared) = &mut entries[0].event {
            declared.panel = Arc::default();
        }
        let proofs = proofs.iter().take(Self::MOST_PROOFS).map(Inclusion::to_string).collect();
        Self { entries, proofs, version: Self::VERSION.into() }
    }
}

/// What the verifier has recomputed from the rest of the folder.
pub struct RecomputedFolder<'a> {
    pub request: &'a Request,
    pub request_digest: Digest,
    pub k: u32,
    pub a: &'a Binding,
    pub label: &'a str,
    pub sheet_digest: Digest,
    pub b_proof_hash: Digest,
    pub outcomes: Outcomes,
}

/// What a folder's log proofs show.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Logged {
    pub origin: String,
    /// Where the declaration, A and the sheet stand in the log.
    pub entries: [u64; 3],
    /// The earliest cosignature of a trusted witness that covers the declaration.
    pub witnessed: Option<Cosigned>,
    /// The claim, if that cosignature came before the request's beacon round.
    pub only_paper: Option<String>,
}

impl fmt::Display for Logged {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (origin, [declared, opened, sealed]) = (&self.origin, self.entries);
        let entries = format!("entries {declared}, {opened} and {sealed} of {origin}");
        write!(f, "the request, A and the sheet are {entries}; ")?;
        match &self.witnessed {
            Some(Cosigned { witness, time_ms, .. }) => {
                write!(f, "{witness} saw the request there at {}", iso_time(*time_ms))
            }
            None => f.write_str("no trusted witness has cosigned them"),
        }
    }
}

/// The leaf hashes of declarations, with their terms. One holds the whole panel, and is the same in
/// each of the panel's folders.
pub(crate) type Declarations = Cache<Digest, (Digest, SittingTerms)>;

/// [`crate::ProofFinding::Unknown`] leaves the proofs unchecked. Any other finding contradicts the folder.
pub fn check_folder(trust: &Trust, file: &[u8], folder: &RecomputedFolder) -> Result<Logged> {
    check_remembering(trust, file, folder, None)
}

pub(crate) fn check_remembering(
    trust: &Trust,
    file: &[u8],
    folder: &RecomputedFolder,
    known: Option<&Declarations>,
) -> Result<Logged> {
    let FolderProofs { entries, proofs, .. } = parse(file)?;
    let parse = |proof: &String| proof.parse().map_err(LogFlaw::Malformed);
    let proofs: Vec<Inclusion> = proofs.iter().map(parse).collect::<Result<_, _>>()?;
    let counts = entries.len()..=FolderProofs::MOST_PROOFS;
    require!(counts.contains(&proofs.len()), LogFlaw::ProofCount(proofs.len()));
    let head = &proofs[0].checkpoint;
    let log = head.trusted_signer(trust)?;

    let leaves = leaves(&entries, folder, known)?;
    let places = entries.each_ref().map(|entry| entry.seq);
    require!(places.is_sorted(), LogFlaw::OutOfOrder { entries: places });
    let is_in_place = |(it, seq): (&Inclusion, u64)| it.index == seq && it.checkpoint == *head;
    require!(proofs.iter().zip(places).all(is_in_place), LogFlaw::MisplacedProofs);

    let holds = |proof: &Inclusion| {
        places
            .iter()
            .zip(&leaves)
            .any(|(seq, leaf)| *seq == proof.index && proof.holds_for_leaf(*leaf))
    };
    let signed = |checkpoint: &Checkpoint| checkpoint == head || checkpoint.is_signed_by(&log);
    let mut cosigned = Vec::new();
    for proof in &proofs {
        let is_sound = holds(proof) && signed(&proof.checkpoint);
        require!(is_sound, LogFlaw::BrokenProof { entry: proof.index });
        if proof.index == places[0] {
            cosigned.extend(proof.checkpoint.cosigners(trust, &log)?);
        }
    }
    let witnessed = cosigned.into_iter().min_by_key(|cosigned| cosigned.time_ms);
    let only_paper = witnessed.as_ref().and_then(|cosigned| only_paper(cosigned, folder));
    Ok(Logged { origin: log.name().into(), entries: places, witnessed, only_paper })
}

fn parse(file: &[u8]) -> Result<FolderProofs> {
    FolderProofs::parse(file).map_err(|error| match error {
        ParseError::UnknownVersion { .. } => Unverified::LogProofsVersion(error).into(),
        _ if exam_format::json::version_of(file).is_some() => LogFlaw::MisshapenFile(error).into(),
        _ => Unverified::LogProofsFormat.into(),
    })
}

/// The entries' leaf hashes, if they agree with the folder.
fn leaves(
    entries: &[LogEntry; 3],
    folder: &RecomputedFolder,
    known: Option<&Declarations>,
) -> Result<[Digest; 3], LogFlaw> {
    let [first, second, third] = entries;
    let given = [&folder.request_digest.0[..], &folder.k.to_be_bytes(), &first.to_bytes()];
    let (declared, plan) = match known {
        Some(known) => {
            known.get_or_insert_with(&Digest::of_parts(&given), || declaration(first, folder))?
        }
        None => declaration(first, folder)?,
    };
    let opened = Opened { a: folder.a.proof_hash, plan: plan.clone() };
    let sealed = Sealed {
        b: folder.b_proof_hash,
        label: folder.label.into(),
        outcomes: folder.outcomes,
        plan,
        sheet: folder.sheet_digest,
    };
    require!(second.event == LogEvent::Opened(opened), LogFlaw::OtherA { entry: second.seq });
    require!(third.event == LogEvent::Sealed(sealed), LogFlaw::OtherSheet { entry: third.seq });
    Ok([declared, merkle::leaf(&second.to_bytes()), merkle::leaf(&third.to_bytes())])
}

/// The leaf hash of the declaration with its panel put back, and what the other entries repeat.
fn declaration(
    entry: &LogEntry,
    folder: &RecomputedFolder,
) -> Result<(Digest, SittingTerms), LogFlaw> {
    let mut entry = entry.clone();
    let LogEvent::Declared(logged) = &mut entry.event else {
        return Err(LogFlaw::NoDeclaration);
    };
    let declared = Declared::new(&logged.name, folder.request, folder.request_digest, folder.k);
    if logged.panel.is_empty() {
        logged.panel = declared.panel.clone();
    }
    require!(*logged == declared, LogFlaw::OtherRequest { entry: entry.seq });
    Ok((merkle::leaf(&entry.to_bytes()), declared.plan))
}

fn only_paper(cosigned: &Cosigned, folder: &RecomputedFolder) -> Option<String> {
    let Cosigned { witness, time_ms, .. } = cosigned;
    // The witness may have signed at the very end of the second that it names.
    let in_time = time_ms.saturating_add(1000) <= folder.a.time_ms;
    (folder.request.binder.kind() == BinderKind::Beacon && in_time).then(|| {
        format!(
            "This request had exactly one possible paper: the witness {witness} saw it in the log at {}, before its round.",
            iso_time(*time_ms)
        )
    })
}
