//! The answer sheet, which holds answers and no outcomes.

use exam_format::{Api, Digest, Model, Settings, layout, limits};
use exam_proof::Binding;
use serde::Deserialize;
use serde_json::Value;

use super::paper::Paper;
use super::{OriginalForm, malformed, parse};
use crate::checklist::Passed;
use crate::file::EvidenceFile;
use crate::finding::require;
use crate::inquiry::Inquiry;
use crate::{Contradiction, Finding, Lack};

pub struct Sheet {
    pub digest: Digest,
    /// The raw files give its settings.
    pub model: Model,
    pub reported_version: Option<String>,
    /// In order of id, from 1.
    pub answers: Vec<Answer>,
}

#[derive(Deserialize)]
struct SheetDoc {
    #[serde(rename = "paperDigestB64")]
    paper_digest: Digest,
    #[serde(default)]
    a: Value,
    model: SheetModel,
    answers: Vec<Answer>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SheetModel {
    provider: String,
    id: String,
    reported_version: Option<String>,
}

#[derive(Deserialize)]
pub struct Answer {
    pub id: u32,
    pub answer: String,
    /// A sheet whose raw files were never kept need not have it.
    #[serde(rename = "rawDigestB64")]
    pub raw_digest: Option<Digest>,
}

pub fn check(
    inquiry: &mut Inquiry,
    form: OriginalForm,
    file: Result<EvidenceFile, Finding>,
    a: Option<&Binding>,
    paper: Option<&Paper>,
) -> Passed<Sheet> {
    let sheet = inquiry.checklist.keep("sheet", file.and_then(|it| read(&it, form, a, paper)))?;
    let Model { provider, id, .. } = &sheet.model;
    let detail = format!("{provider}/{id} answers the questions 1 to {}", sheet.answers.len());
    inquiry.checklist.pass("sheet", detail);
    Ok(sheet)
}

fn read(
    file: &EvidenceFile,
    form: OriginalForm,
    a: Option<&Binding>,
    paper: Option<&Paper>,
) -> Result<Sheet, Finding> {
    let SheetDoc { paper_digest, a: named_a, model, mut answers } =
        parse(file, &["exam-answers/2", "exam-answers/1"])?;
    let named_a = ["proofHash", "proofHashB64"].map(|name| Digest::deserialize(&named_a[name]));
    if let (Some(sheet), Some(a)) = (named_a.into_iter().flatten().next(), a) {
        require(sheet == a.proof_hash, || Contradiction::SheetOfOtherA { sheet, a: a.proof_hash })?;
    }
    let fused = a.filter(|_| form == OriginalForm::Fused).map(|a| a.digest);
    if let Some(paper) = paper.map(|it| it.answered_digest).or(fused) {
        let sheet = paper_digest;
        require(sheet == paper, || Contradiction::SheetOfOtherPaper { sheet, paper })?;
    }
    answers.sort_by_key(|answer| answer.id);
    let k = paper.map_or(answers.len(), |paper| paper.questions.len()) as u32;
    require(answers.iter().map(|it| it.id).eq(1..=k), || Contradiction::SheetNumbering { k })?;

    let SheetModel { provider, id, reported_version } = model;
    let api = match provider.as_str() {
        "openai" | "openrouter" => Api::OpenaiChat,
        "anthropic" => Api::Anthropic,
        "google" => Api::Google,
        _ => return Err(Lack::UnknownProvider { path: layout::SHEET, provider }.into()),
    };
    let plain = |c: char| if c.is_ascii_alphanumeric() || "._".contains(c) { c } else { '-' };
    let label = id.trim_start_matches('.').chars().map(plain).take(limits::LABEL_BYTES).collect();
    let model = Model { label, provider, api, id, settings: Settings::default() };
    model.validate().map_err(|cause| malformed(file, cause))?;
    Ok(Sheet { digest: file.digest, model, reported_version, answers })
}
