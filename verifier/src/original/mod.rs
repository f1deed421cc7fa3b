//! Folders made by sealed-exam, the original tool. Each carries its generator as TypeScript, and that
//! copy draws the paper again and marks the answers. This tool's own folders never come here.

mod bank;
mod claim;
mod floor;
mod function;
mod generator;
mod grade;
mod paper;
mod raw;
mod sheet;

use std::borrow::Cow;

use exam_format::json::{count_values, version_of};
use exam_format::{
    BankEntry, BinderKind, Digest, Document, Freshness, ParseError, Request, layout, limits,
};
use exam_proof::{
    Binding, BindingFlaw, Ceiling, CeilingFlaw, ProofChecker, ProofFinding, Unverified, Verdict,
};
use serde::de::DeserializeOwned;

use crate::checklist::{CheckStep, passed};
use crate::file::EvidenceFile;
use crate::grade::Grade;
use crate::inquiry::Inquiry;
use crate::proofs::Proved;
use crate::work::Work;
use crate::{
    Accepted, AcceptedClaim, Contradiction, Finding, FolderIdentity, Lack, Outline, SheetIdentity,
    Unread, Verification, VerifyError,
};
use floor::Floor;
use generator::Generators;

pub(crate) const FUSED_PROOF: &str = "paper/proof.json";
pub(crate) const FUSED_PAPER: &str = "paper/new-file/paper.fused.json";
const PAPER_CEILING: &str = "paper/base-ceiling/ceiling.json";
const BANK_PROOF: &str = "bank/proof.json";
/// The paper or the sheet. A paper is drawn in one run of the sandbox, which returns no more.
pub(crate) const DOCUMENT_BYTES: usize = 16 << 20;
/// Some files are held as trees, at forty times the size of their text.
const MOST_VALUES: usize = 100_000;

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize, strum::Display,
)]
pub enum OriginalForm {
    /// The nonce was given out first, and A binds the paper, fused with a commitment to it.
    #[serde(rename = "exam/1")]
    #[strum(to_string = "exam/1")]
    Fused,
    /// A binds a request that names the bank.
    #[serde(rename = "exam/2")]
    #[strum(to_string = "exam/2")]
    Requested,
}

/// All that an [`Accepted`] is made from.
pub(crate) struct GradedOriginal {
    pub request: Request,
    pub paper_digest: Digest,
    pub families: Vec<BankEntry>,
    pub outline: Outline,
    pub a: Binding,
    pub b: Binding,
    pub freshness: Freshness,
    pub claim: AcceptedClaim,
    pub grade: Grade,
}

pub(crate) struct OriginalVerifier {
    /// For [`OriginalForm::Fused`] alone.
    held_slots: ProofChecker,
    generators: Generators,
}

/// Whether the original tool made the folder.
pub(crate) fn made(inquiry: &Inquiry, request: Option<&EvidenceFile>) -> Result<bool, VerifyError> {
    let version = |file: Option<&EvidenceFile>| version_of(&file?.bytes);
    if version(request).is_some_and(|it| Request::has_version(&it)) {
        return Ok(false);
    }
    for (path, theirs) in [
        (layout::BANK, "exam-bank/"),
        (layout::SHEET, "exam-answers/"),
        // Later papers of theirs are named as ours are.
        (layout::PAPER, "exam-paper/1"),
    ] {
        let file = inquiry.read(path, limits::SMALL_FILE_BYTES)?.ok();
        if version(file.as_ref()).is_some_and(|it| it.starts_with(theirs)) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// A folder that has lost A is known by what is left.
fn form_of(inquiry: &Inquiry) -> Result<OriginalForm, VerifyError> {
    let has = |path| inquiry.folder.read(path, 0) != Err(Unread::Absent);
    let is_second =
        |file: EvidenceFile| version_of(&file.bytes).is_some_and(|it| it.ends_with("/2"));
    let is_requested = !has(FUSED_PROOF)
        && (has(layout::PROOF_A)
            || inquiry.read(layout::PAPER, DOCUMENT_BYTES)?.is_ok_and(is_second));
    Ok(if is_requested { OriginalForm::Requested } else { OriginalForm::Fused })
}

impl OriginalVerifier {
    pub fn new(checker: &ProofChecker) -> Self {
        Self { held_slots: checker.for_held_slots(), generators: Generators::new() }
    }

    /// Each step goes as far as the files allow, since a contradiction outranks an absence.
    pub fn verify<'a>(
        &'a self,
        mut inquiry: Inquiry<'a>,
        request: Result<EvidenceFile, Finding>,
        is_bounded: bool,
    ) -> Result<Verification, VerifyError> {
        let inquiry = &mut inquiry;
        let form = form_of(inquiry)?;
        inquiry.checklist.pass("form", format!("{form} of the original sealed-exam tool"));
        let (bank, a, seeding) = match form {
            OriginalForm::Fused => {
                inquiry.checker = &self.held_slots;
                let bank = bank::check(inquiry, &self.generators)?;
                if inquiry.folder.read(BANK_PROOF, 0) != Err(Unread::Absent) {
                    let detail = format!("{BANK_PROOF} is not read, and no claim rests on it");
                    inquiry.checklist.unchecked("bank proof", detail);
                }
                inquiry.checklist.step = CheckStep::Paper;
                let (a, seeding) = paper::check_fusing(inquiry)?;
                if let Ok(a) = &a.binding {
                    check_early_ceiling(inquiry, PAPER_CEILING, a)?;
                }
                (bank, a, seeding)
            }
            OriginalForm::Requested => {
                let request = inquiry.checklist.keep("request", request);
                let a = inquiry.check_a(layout::PROOF_A, request.as_ref().ok(), None)?;
                let a = of_bitgraph(inquiry, layout::PROOF_A, a);
                let bank = bank::check(inquiry, &self.generators)?;
                if let (Ok(request), Ok(bank)) = (&request, &bank) {
                    inquiry.checklist.record("request", bank.check_named_in(request));
                }
                inquiry.checklist.step = CheckStep::Paper;
                let seeding = passed(&a.binding).map(paper::Seeding::by_nonce);
                (bank, a, seeding)
            }
        };
        let k = bank.as_ref().map_or(0, |bank| bank.doc.k.into());
        let work = match is_bounded {
            true => Work::bounded_for(k, 0, a.verdict == Verdict::Accept),
            false => Work::unbounded(),
        };
        let draw = || paper::check(inquiry, form, passed(&bank), seeding.as_ref().ok());
        let (a, paper) = (a.binding, work.drawing.pay_for(draw).map_err(|it| work.explain(it))?);

        inquiry.checklist.step = CheckStep::B;
        let file = inquiry.read(layout::SHEET, DOCUMENT_BYTES)?;
        let b = inquiry.check_b(file.as_ref().ok(), a.as_ref().ok())?;
        let is_sealed = b.verdict == Verdict::Accept;
        let sheet = sheet::check(inquiry, form, file, a.as_ref().ok(), paper.as_ref().ok());
        let ceiling = match (form, &b.binding) {
            (OriginalForm::Fused, Ok(b)) => {
                let proof = inquiry.read(layout::PROOF_B, limits::SMALL_FILE_BYTES)?;
                if let Some(floor) = Floor::signed_in(&floor::members(proof.as_ref().ok())) {
                    floor.check_header(inquiry, "answers")?;
                }
                check_early_ceiling(inquiry, layout::CEILING, b)?
            }
            (_, b) => inquiry.check_ceiling(b.as_ref().ok())?,
        };

        inquiry.checklist.step = CheckStep::Grade;
        let mark = || grade::check(inquiry, passed(&paper), passed(&sheet));
        let marks = work.marking.pay_for(mark).map_err(|it| work.explain(it))?;
        inquiry.note_unbound_files()?;

        let identity = a.as_ref().ok().zip(sheet.as_ref().ok()).map(|(a, sheet)| {
            let (label, digest) = (sheet.model.label.clone(), sheet.digest);
            let (panel, bound) = ([label.clone()].into(), Some(is_sealed));
            let sheet = Some(SheetIdentity { label, a_proof_hash: a.proof_hash, digest, bound });
            FolderIdentity { request_digest: a.digest, panel, sheet }
        });
        let opened_ms = a.as_ref().ok().map(|a| a.time_ms);
        let (checks, conclusion) = std::mem::take(&mut inquiry.checklist).conclude(|| {
            let (bank, a, b, floor) = (bank?, a?, b.binding?, seeding?.floor);
            let grounds = claim::Grounds { form, bank, a, b, floor, ceiling };
            Ok(Accepted::from_original(grounds.graded(paper?, marks?)))
        });
        let binder = Some(BinderKind::Bitgraph);
        let conclusion = conclusion.map(Into::into);
        Ok(Verification { conclusion, checks, binder, identity, request: None, opened_ms })
    }
}

/// The original tool has no other binder, and the claim is worded for this one.
fn of_bitgraph(inquiry: &mut Inquiry, path: &'static str, a: Proved) -> Proved {
    let named = BinderKind::Bitgraph;
    let found = a.binding.as_ref().map_or(named, Binding::kind);
    if named == found {
        return a;
    }
    let cause = ProofFinding::from(BindingFlaw::OtherBinder { named, found });
    let wrong = Contradiction::BadProof { path, cause, damage: None };
    Proved { binding: Err(inquiry.checklist.against("proof A", wrong)), verdict: Verdict::Reject }
}

/// The checker is known to be right only for later ceilings, so one that it cannot follow is left
/// unchecked. One that names another proof is wrong in any form.
fn check_early_ceiling(
    inquiry: &mut Inquiry,
    path: &'static str,
    proof: &Binding,
) -> Result<Option<Ceiling>, VerifyError> {
    let checker = inquiry.checker;
    inquiry.check_extra("ceiling", path, |file| {
        checker.check_ceiling(proof, file).map_err(|finding| match finding {
            ProofFinding::Ceiling(CeilingFlaw::OtherProof { .. }) | ProofFinding::Unknown(_) => {
                finding
            }
            _ => Unverified::CeilingFormat.into(),
        })
    })
}

/// Takes any spacing and any further members. The first version is the one to name in a message.
fn parse<T: DeserializeOwned>(
    file: &EvidenceFile,
    versions: &[&'static str],
) -> Result<T, Finding> {
    if let Some(found) = version_of(&file.bytes).filter(|it| !versions.contains(&it.as_str())) {
        let cause = ParseError::UnknownVersion { found, expected: versions[0] };
        return Err(Lack::UnknownVersion { path: file.path.clone(), cause }.into());
    }
    if count_values(&file.bytes) > MOST_VALUES {
        return Err(malformed(file, format!("it has more than {MOST_VALUES} values")));
    }
    serde_json::from_slice(&well_formed(&file.bytes)).map_err(|error| malformed(file, error))
}

/// JavaScript writes half a surrogate pair as an escape, which no Rust string holds. It becomes U+FFFD.
fn well_formed(json: &[u8]) -> Cow<'_, [u8]> {
    let unit = |at: usize| {
        let digits = json.get(at..at + 6)?.strip_prefix(br"\u")?;
        u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
    };
    let (mut mended, mut at) = (Cow::from(json), 0);
    while let Some(distance) = json.get(at..).unwrap_or_default().iter().position(|it| *it == b'\\')
    {
        at += distance;
        match (unit(at), unit(at + 6)) {
            (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => at += 6,
            (Some(0xd800..0xe000), _) => mended.to_mut()[at..at + 6].copy_from_slice(br"\ufffd"),
            _ => {}
        }
        at += 2;
    }
    mended
}

fn malformed(file: &EvidenceFile, cause: impl ToString) -> Finding {
    let (path, cause) = (file.path.clone(), ParseError::Malformed(cause.to_string()));
    let damage = crate::Damage::of(&file.bytes, |_| false);
    Contradiction::Unparsable { path, cause, damage }.into()
}
