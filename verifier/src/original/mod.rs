//! Folders made by sealed-exam, the original tool. Each carries its generator as TypeScript, and that
//! copy draws the paper again and marks the answers. This tool's own folders never come here.

mod bank;
mod claim;
mod function;
mod generator;
mod grade;
mod paper;
mod raw;
mod sheet;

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
use generator::Generators;

pub(crate) const FUSED_PROOF: &str = "paper/proof.json";
pub(crate) const FUSED_PAPER: &str = "paper/new-file/paper.fused.json";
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
    for (path, theirs) in [(layout::BANK, "exam-bank/"), (layout::SHEET, "exam-answers/")] {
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
                inquiry.checklist.step = CheckStep::Paper;
                let (a, seeding) = paper::check_fusing(inquiry)?;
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
            (OriginalForm::Fused, Ok(b)) => check_early_ceiling(inquiry, b)?,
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
fn check_early_ceiling(inquiry: &mut Inquiry, b: &Binding) -> Result<Option<Ceiling>, VerifyError> {
    let checker = inquiry.checker;
    inquiry.check_extra("ceiling", layout::CEILING, |file| {
        checker.check_ceiling(b, file).map_err(|finding| match finding {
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
    serde_json::from_slice(&file.bytes).map_err(|error| malformed(file, error))
}

fn malformed(file: &EvidenceFile, cause: impl ToString) -> Finding {
    let (path, cause) = (file.path.clone(), ParseError::Malformed(cause.to_string()));
    let damage = crate::Damage::of(&file.bytes, |_| false);
    Contradiction::Unparsable { path, cause, damage }.into()
}
