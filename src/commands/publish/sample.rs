//! Binds the nonce that picks a sample, once for each sheet.

use anyhow::{Result, bail, ensure};
use exam_binder::{BindError, Binder, BinderOptions, default_home};
use exam_coordinator::SampleRecord;
use exam_format::private::{PublicSheet, SampleRequest, SampledSheet};
use exam_format::text::excerpt;
use exam_format::{Digest, Document, layout};

use super::whole::Whole;
use crate::common::note;
use crate::exit::UsageError;

/// How often a beacon's stamp may come too late.
const ATTEMPTS: u32 = 5;

type Sample = (SampleRecord, SampleRequest);

async fn all(whole: &Whole) -> Result<Vec<Sample>> {
    let mut all = Vec::new();
    while let Some(record) =
        whole.records.sample(whole.accepted.request_digest(), all.len() as u32).await?
    {
        let request = SampleRequest::parse(record.request.as_bytes())?;
        all.push((record, request));
    }
    Ok(all)
}

fn lists(request: &SampleRequest, label: &str) -> bool {
    request.sheets.iter().any(|sheet| sheet.label == label)
}

/// The sample that has been drawn for this sheet, if one has. Another would be a second try.
pub async fn stored(whole: &Whole, open: Option<u32>) -> Result<Option<Sample>> {
    let label = &whole.accepted.model().label;
    let sample = all(whole).await?.into_iter().find(|(_, request)| lists(request, label));
    if let Some(((_, request), open)) = sample.as_ref().zip(open) {
        ensure!(
            request.open == open,
            UsageError(format!(
                "a sample of {} has been drawn for this sheet, and its size cannot change after its nonce: leave out --open {open}",
                request.open
            ))
        );
    }
    Ok(sample)
}

/// One nonce serves every like model that is sealed by now, so that they share the rows that are opened.
pub async fn draw(whole: &Whole, open: u32, urls: Vec<String>) -> Result<Sample> {
    let (earlier, request_digest) = (all(whole).await?, whole.accepted.request_digest());
    let own = &whole.accepted.model().label;
    let (mut sheets, mut is_late) = (Vec::new(), false);
    for label in whole.accepted.request().panel.iter().map(|model| &model.label) {
        let Some(b_proof_hash) = sharing_b_proof_hash(whole, label).await? else { continue };
        if earlier.iter().any(|(_, request)| lists(request, label)) {
            is_late = true;
        } else {
            sheets.push(SampledSheet { label: label.clone(), b_proof_hash });
        }
    }
    if is_late {
        note(
            "warning: the sitting's earlier sample did not cover this model, so a new one spends more rows",
        );
    }
    let others = Vec::from_iter(sheets.iter().map(|it| &*it.label).filter(|label| label != own));
    if !others.is_empty() {
        let others = excerpt(&others.join(", "), 200);
        note(format_args!("This sample also fixes --open at {open} for {others}."));
    }
    let (kind, options) = (
        whole.accepted.request().binder.kind(),
        BinderOptions { urls, home: default_home(), lead: None },
    );
    let binder =
        Binder::new(kind, options, whole.verifier.checker().clone())?.with_notes(|text| note(text));
    let mut attempt = 1;
    let record = loop {
        let (version, terms) = (SampleRequest::VERSION.into(), binder.terms(attempt));
        let request =
            SampleRequest { version, request_digest, binder: terms, open, sheets: sheets.clone() };
        let bytes = request.to_bytes();
        match binder.bind_for_nonce(&request.binder, Digest::of(&bytes)).await {
            Err(BindError::TooLate) if attempt < ATTEMPTS => attempt += 1,
            bound => {
                break SampleRecord {
                    request: String::from_utf8(bytes)?,
                    proof: String::from_utf8(bound?.proof)?,
                };
            }
        }
    };
    whole.records.commit_sample(request_digest, earlier.len() as u32, record).await?;
    match stored(whole, Some(open)).await? {
        Some(sample) => Ok(sample),
        None => bail!("another `exam publish` drew a sample for other models meanwhile: try again"),
    }
}

/// Of this sitting's folder for a label, if that is sealed and may share our sample. A sheet that
/// claims nothing opens no row to share, and one with an exact score needs no sample for another's sake.
async fn sharing_b_proof_hash(whole: &Whole, label: &str) -> Result<Option<Digest>> {
    if label == whole.accepted.model().label {
        return Ok(Some(whole.accepted.b().proof_hash));
    }
    let folder = whole.parent.within(&format!("{label}{}", layout::FOLDER_SUFFIX));
    let Some((sheet, proof)) =
        folder.get(layout::SHEET).await?.zip(folder.get(layout::PROOF_B).await?)
    else {
        return Ok(None);
    };
    let is_ours = |it: PublicSheet| {
        it.a.proof_hash == whole.accepted.a().proof_hash
            && it.model.label == label
            && it.outcomes.correct.min(whole.accepted.outcomes().correct) > 0
            && it.tally_digest.is_some() == whole.salts.tally.is_some()
    };
    let b = whole.verifier.checker().examine(&proof, Some(Digest::of(&sheet))).ok();
    Ok(b.filter(|_| PublicSheet::parse(&sheet).is_ok_and(is_ours)).map(|b| b.binding.proof_hash))
}
