//! Step 3: proof B and the answer sheet.

use std::sync::Arc;

use exam_format::private::PublicSheet;
use exam_format::{Digest, Model, Request, Sheet, SheetModel, layout, limits};
use exam_proof::{Binding, Verdict};
use quick_cache::sync::Cache;

use crate::checklist::{Passed, passed};
use crate::file::{EvidenceFile, LONG_BYTES, OrFinding, scan};
use crate::finding::require;
use crate::inquiry::Inquiry;
use crate::paper::KnownPaper;

use crate::request::{ParsedRequest, RequestEvidence};
use crate::{Contradiction, Finding, Folder, Lack, Unread, VerifyError};

/// How much of a sheet is read when nothing gives k.
const UNEXPLAINED_BYTES: usize = 16 << 20;

/// Which sitting a folder belongs to, whatever its verdict, for comparing folders with each other.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FolderIdentity {
    pub request_digest: Digest,
    /// The labels of the whole panel.
    pub panel: Arc<[String]>,
    pub sheet: Option<SheetIdentity>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SheetIdentity {
    pub label: String,
    pub a_proof_hash: Digest,
    pub digest: Digest,
    /// Whether a trusted B binds this sheet. `None` if B was not looked at.
    pub bound: Option<bool>,
}

/// What was sealed, as far as the folder shows it.
pub(crate) struct SheetEvidence {
    pub sheet: Passed<(Sheet, Digest)>,
    pub b: Passed<Binding>,
    /// Whether B holds and is trusted.
    is_sealed: bool,
    /// The member of the panel that the sheet names.
    pub model: Passed<Model>,
}

impl Inquiry<'_> {
    pub fn check_closing(
        &mut self,
        opening: &RequestEvidence,
        paper: Option<&KnownPaper>,
    ) -> Result<SheetEvidence, VerifyError> {
        let k = opening.k.or(paper.map(|paper| paper.k));
        let (file, scanned) = read_or_scan(self.folder, k)?;
        // B comes first, so that a wrong order is found before anything else about the answers.
        let b = self.check_b(file.as_ref().ok(), opening.a.as_ref().ok())?;
        let private =
            opening.bank.as_ref().ok().map(|bank| bank.doc()).filter(|it| it.private.is_some());
        let sheet = match (file, private) {
            (Ok(public), Some(bank)) => self.read_whole_sheet(public, bank.k)?,
            (Ok(file), None) => {
                scanned.map_or_else(|| file.parse(), Ok).map(|it| (it, file.digest))
            }
            (Err(finding), _) => Err(finding),
        };
        let sheet = self.checklist.keep("sheet", sheet);
        let model = passed(&sheet).and_then(|(sheet, _)| {
            self.checklist.record("sheet", check_sheet(sheet, opening, paper, k));
            self.check_model(&sheet.model, passed(&opening.request))
        });
        Ok(SheetEvidence { sheet, is_sealed: b.verdict == Verdict::Accept, b: b.binding, model })
    }

    /// The member of the panel that a sheet names.
    pub fn check_model(
        &mut self,
        named: &SheetModel,
        request: Passed<&(Arc<Request>, Digest)>,
    ) -> Passed<Model> {
        let SheetModel { label, provider, id, .. } = named;
        let is_named = |it: &&Model| (&it.label, &it.provider, &it.id) == (label, provider, id);
        let model = format!("{provider}/{id}");
        let Some(member) = request?.0.panel.iter().find(is_named) else {
            let stranger = Contradiction::SheetOfStranger { label: label.clone(), model };
            return Err(self.checklist.against("model", stranger));
        };
        self.checklist.pass("model", format!("{label} ({model}) is on the panel"));
        Ok(member.clone())
    }
}

impl SheetIdentity {
    pub(crate) fn of_public(sheet: &PublicSheet, digest: Digest, bound: Option<bool>) -> Self {
        Self { label: sheet.model.label.clone(), a_proof_hash: sheet.a.proof_hash, digest, bound }
    }
}

impl SheetEvidence {
    pub fn identity(&self, opening: &RequestEvidence) -> Option<FolderIdentity> {
        let (_, digest) = opening.request.as_ref().ok().filter(|_| !opening.a_fails)?;
        Some(identity(
            opening.labels.clone().ok()?,
            *digest,
            self.sheet.as_ref().ok(),
            Some(self.is_sealed),
        ))
    }
}

pub(crate) fn identify(
    folder: &dyn Folder,
    parsed: &Cache<Digest, ParsedRequest>,
) -> Result<Option<FolderIdentity>, VerifyError> {
    let request = EvidenceFile::read(folder, layout::REQUEST, limits::REQUEST_BYTES)?;
    let request =
        request.ok().and_then(|it| Some((ParsedRequest::labels(&it, parsed)?, it.digest)));
    let Some((panel, digest)) = request else { return Ok(None) };
    let file = read_sheet(folder, None)?.ok();
    let sheet = file.as_ref().and_then(|file| Some((file.parse().ok()?, file.digest)));
    let mut identity = identity(panel, digest, sheet.as_ref(), None);
    if let Some(file) = file.filter(|_| sheet.is_none()) {
        let public = file.parse().ok().map(|it| SheetIdentity::of_public(&it, file.digest, None));
        identity.sheet = public.filter(|it| identity.panel.contains(&it.label));
    }
    Ok(Some(identity))
}

pub(crate) fn identity(
    panel: Arc<[String]>,
    request_digest: Digest,
    sheet: Option<&(Sheet, Digest)>,
    bound: Option<bool>,
) -> FolderIdentity {
    let sheet = sheet.filter(|(sheet, _)| panel.contains(&sheet.model.label));
    let sheet = sheet.map(|(sheet, digest)| SheetIdentity {
        label: sheet.model.label.clone(),
        a_proof_hash: sheet.a.proof_hash,
        digest: *digest,
        bound,
    });
    FolderIdentity { request_digest, panel, sheet }
}

/// A long sheet that is valid comes parsed, and its file without its bytes. Those are needed only to
/// say what is wrong with it.
fn read_or_scan(
    folder: &dyn Folder,
    k: Option<u32>,
) -> Result<(Result<EvidenceFile, Finding>, Option<Sheet>), VerifyError> {
    let (path, limit) = (layout::SHEET, k.map_or(UNEXPLAINED_BYTES, limits::sheet_bytes));
    match folder.read(path, LONG_BYTES) {
        Err(Unread::TooLarge) => {}
        read => return Ok((EvidenceFile::from_read(path, limit, read)?, None)),
    }
    Ok(match scan(folder, path, limit, |file| Sheet::from_reader(file))? {
        Ok(Some((sheet, digest))) => {
            (Ok(EvidenceFile { path: path.into(), bytes: Vec::new(), digest }), Some(sheet))
        }
        _ => (read_sheet(folder, k)?, None),
    })
}

pub(crate) fn read_sheet(folder: &dyn Folder, k: Option<u32>) -> OrFinding<EvidenceFile> {
    let limit = k.map_or(UNEXPLAINED_BYTES, limits::sheet_bytes);
    match folder.read(layout::SHEET, limit) {
        Err(Unread::TooLarge) if k.is_none() => Ok(Err(Lack::SheetTooLarge.into())),
        read => EvidenceFile::from_read(layout::SHEET, limit, read),
    }
}

fn check_sheet(
    sheet: &Sheet,
    opening: &RequestEvidence,
    paper: Option<&KnownPaper>,
    k: Option<u32>,
) -> Result<String, Finding> {
    let named = sheet.a.proof_hash;
    let a = opening.a.as_ref().map_or(named, |a| a.proof_hash);
    require(a == named, || Contradiction::SheetOfOtherA { sheet: named, a })?;
    let named = sheet.paper_digest;
    let paper = paper.and_then(|paper| paper.digest.ok()).unwrap_or(named);
    require(paper == named, || Contradiction::SheetOfOtherPaper { sheet: named, paper })?;
    let k = k.unwrap_or((sheet.answers.len() as u32).min(*limits::QUESTIONS.end()));
    let is_numbered = sheet.answers.iter().map(|answer| answer.id).eq(1..=k);
    require(is_numbered, || Contradiction::SheetNumbering { k })?;
    Ok(format!("answers the questions 1 to {k} of the paper {}", sheet.paper_digest))
}
