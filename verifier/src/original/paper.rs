//! The paper: what seeded it, and whether the archive gives it again.

use exam_format::json::canonical;
use exam_format::{Digest, ParseError, layout, limits};
use exam_proof::Binding;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::bank::Bank;
use super::floor::{self, Floor};
use super::generator::Generator;
use super::{DOCUMENT_BYTES, FUSED_PAPER, FUSED_PROOF, OriginalForm, of_bitgraph, parse};
use crate::checklist::{OrListed, Passed, or_stop, passed};
use crate::file::{EvidenceFile, OrFinding};
use crate::finding::require;
use crate::inquiry::Inquiry;
use crate::proofs::Proved;
use crate::{Contradiction, Finding, Lack, VerifyError};

const FUSE: &str = "bitgraph-fuse/1";
/// Lies between the paper and the commitment.
const TRAILER: &[u8] = b"BGFUSE01\0\0\0\0\0\0\0\0";

/// What A says of the paper.
pub struct Seeding {
    /// The nonce, or the commitment to it.
    value: Digest,
    /// The digests of the paper and of its fused bytes, if A binds them.
    bound: Option<(Digest, Digest)>,
    /// A block that the enclave had seen when it gave out a held nonce.
    pub floor: Option<Floor>,
}

pub struct Paper {
    pub digest: Digest,
    /// What the sheet names.
    pub answered_digest: Digest,
    pub questions: Vec<StatedQuestion>,
    pub drawn: Passed<Drawn>,
}

pub struct Drawn {
    pub generator: Generator,
    pub questions: Vec<DrawnQuestion>,
}

#[derive(Serialize, Deserialize)]
struct PaperDoc {
    version: String,
    #[serde(rename = "bankDigestB64")]
    bank_digest: Digest,
    #[serde(rename = "commitmentB64", skip_serializing_if = "Option::is_none")]
    commitment: Option<Digest>,
    #[serde(rename = "nonceB64", skip_serializing_if = "Option::is_none")]
    nonce: Option<Digest>,
    k: u32,
    questions: Vec<StatedQuestion>,
}

#[derive(Serialize, Deserialize)]
pub struct StatedQuestion {
    pub id: u32,
    pub family: String,
    pub prompt: String,
}

#[derive(Deserialize)]
pub struct DrawnQuestion {
    /// The family's place in the bank.
    pub at: u32,
    pub family: String,
    pub prompt: String,
    pub canonical: String,
    /// The right answer, as a reader sees it.
    pub display: String,
}

impl Seeding {
    pub fn by_nonce(a: &Binding) -> Self {
        Self { value: a.nonce, bound: None, floor: None }
    }

    /// Every member that is read here is signed, and the checker has held the slot to its hash.
    fn by_commitment(a: &Binding, proof: &Value) -> Option<Self> {
        let digest = |value: &Value| Digest::deserialize(value).ok();
        let (commit, attribution) = (&proof["commit"], &proof["attribution"]);
        let slot = digest(&commit["slotHashB64"])?;
        let is_fused = attribution["name"] == FUSE && attribution["title"] == "trailer/1";
        let paper = digest(&attribution["message"]).filter(|_| is_fused)?;
        Some(Self {
            value: Digest::of_parts(&[FUSE.as_bytes(), b"\0", &slot.0, &a.nonce.0]),
            bound: Some((paper, a.digest)),
            floor: Floor::signed_in(proof),
        })
    }
}

/// A, in the form where it binds the paper.
pub fn check_fusing(inquiry: &mut Inquiry) -> Result<(Proved, Passed<Seeding>), VerifyError> {
    let fused = inquiry.read(FUSED_PAPER, DOCUMENT_BYTES)?;
    let fused = inquiry.checklist.keep("fused paper", fused);
    // The members are taken from the bytes that were checked, whatever the file holds by now.
    let proof = inquiry.read(FUSED_PROOF, limits::SMALL_FILE_BYTES)?;
    let members = floor::members(proof.as_ref().ok());
    let (checker, digest) = (inquiry.checker, fused.as_ref().ok().map(|it| it.digest));
    let examine = |proof: &[u8]| checker.examine(proof, digest);
    let a = inquiry.check_read_proof("proof A", FUSED_PROOF, proof, fused.as_ref().ok(), examine);
    let a = of_bitgraph(inquiry, FUSED_PROOF, a);
    let seeding = passed(&a.binding).and_then(|a| {
        let seeding = Seeding::by_commitment(a, &members);
        inquiry.checklist.keep("fused paper", seeding.ok_or(Contradiction::NotFused.into()))
    });
    match seeding.as_ref().map(|it| &it.floor) {
        Ok(Some(floor)) => floor.check_header(inquiry, "paper")?,
        Ok(None) => _ = inquiry.checklist.against("floor", Lack::NoFloor),
        Err(_) => {}
    }
    Ok((a, seeding))
}

pub fn check(
    inquiry: &mut Inquiry,
    form: OriginalForm,
    bank: Passed<&Bank>,
    seeding: Option<&Seeding>,
) -> OrListed<Paper> {
    or_stop!(inquiry.checklist.uncontradicted());
    let stated = inquiry.read(layout::PAPER, DOCUMENT_BYTES)?.and_then(|file| {
        let (doc, value) = read(&file, form, seeding)?;
        let answered_digest = match form {
            OriginalForm::Fused => Digest::of_parts(&[&file.bytes, TRAILER, &value.0]),
            OriginalForm::Requested => file.digest,
        };
        let fused = seeding.and_then(|it| it.bound).map_or(answered_digest, |(_, fused)| fused);
        require(fused == answered_digest, || Contradiction::NotFused)?;
        bank.map_or(Ok(()), |bank| check_heading(&doc, bank))?;
        Ok((doc, value, file.digest, answered_digest))
    });
    let (doc, value, digest, answered_digest) = or_stop!(inquiry.checklist.keep("paper", stated));
    let label = form.to_string();
    let seed = Digest::of_parts(&[label.as_bytes(), b"\0", &value.0, b"\0", &doc.bank_digest.0]);
    let detail = format!("{digest}, with the seed {}", seed.to_hex());
    inquiry.checklist.pass("paper", detail);

    let drawn = match bank.and_then(|bank| Ok((bank, passed(&bank.generator)?))) {
        Ok((bank, generator)) => {
            inquiry.checklist.keep("questions", draw(bank, generator, seed, &doc)?)
        }
        Err(listed) => Err(listed),
    };
    if drawn.is_ok() {
        let detail = format!("all {} are what the folder's generator gives for that seed", doc.k);
        inquiry.checklist.pass("questions", detail);
    }
    Ok(Ok(Paper { digest, answered_digest, questions: doc.questions, drawn }))
}

/// Also gives the nonce or the commitment. Without A, a paper must still be what its own gives.
fn read(
    file: &EvidenceFile,
    form: OriginalForm,
    seeding: Option<&Seeding>,
) -> Result<(PaperDoc, Digest), Finding> {
    if let Some((named, _)) = seeding.and_then(|it| it.bound) {
        file.must_be(named, FUSED_PROOF)?;
    }
    let doc: PaperDoc = parse(file, &["exam-paper/2", "exam-paper/1"])?;
    let paper = match (form, doc.version.as_str(), doc.commitment, doc.nonce) {
        (OriginalForm::Fused, "exam-paper/1", Some(value), None)
        | (OriginalForm::Requested, "exam-paper/2", None, Some(value)) => value,
        _ => return Err(super::malformed(file, format!("it is no paper of the form {form}"))),
    };
    let (path, cause) = (file.path.clone(), ParseError::NotCanonical);
    require(canonical(&doc) == file.bytes, || Contradiction::Unparsable {
        path,
        cause,
        damage: None,
    })?;
    let a = seeding.map_or(paper, |it| it.value);
    require(a == paper, || Contradiction::OtherNonce { paper, a })?;
    let is_numbered = doc.questions.iter().map(|question| question.id).eq(1..=doc.k);
    require(is_numbered, || Contradiction::PaperNumbering { k: doc.k })?;
    Ok((doc, paper))
}

fn check_heading(doc: &PaperDoc, Bank { doc: bank, .. }: &Bank) -> Result<(), Finding> {
    let (named, found) = (doc.bank_digest, bank.digest);
    let (path, named_by) = (layout::BANK.into(), "the paper");
    require(named == found, || Contradiction::OtherFile {
        path,
        named_by,
        named,
        found,
        damage: None,
    })?;
    require(doc.k == bank.k, || Contradiction::OtherK { paper: doc.k, expected: bank.k })
}

fn draw(bank: &Bank, generator: &Generator, seed: Digest, doc: &PaperDoc) -> OrFinding<Drawn> {
    let ids = bank.doc.ids();
    let input = json!({ "ids": ids, "k": doc.k, "perFamily": bank.doc.per_family });
    let questions = generator.run("exam:draw", &input, doc.k as usize, Some(seed))?;
    Ok(questions.and_then(|questions: Vec<DrawnQuestion>| {
        for (drawn, stated) in questions.iter().zip(&doc.questions) {
            require(ids.get(drawn.at as usize) == Some(&drawn.family), || {
                Contradiction::BadBank(format!(
                    "the families of {} are not the archive's",
                    layout::BANK
                ))
            })?;
            let is_same = drawn.family == stated.family && drawn.prompt == stated.prompt;
            require(is_same, || Contradiction::OtherQuestion { id: stated.id })?;
        }
        Ok(Drawn { generator: generator.clone(), questions })
    }))
}
