//! `bank.json`, the archive that it names, and the request that names it.

use std::collections::HashSet;

use exam_format::json::canonical;
use exam_format::{Digest, layout, limits};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::generator::{Generator, Generators};
use super::{malformed, parse};
use crate::checklist::{OrListed, Passed, or_stop};
use crate::file::EvidenceFile;
use crate::finding::require;
use crate::inquiry::Inquiry;
use crate::{Contradiction, Finding, Lack};

/// A hundred times the published bank's. All of a paper is drawn in one instance of the sandbox.
const MOST_QUESTIONS: u32 = 2_000;
const DIGEST: &str = "bankDigestB64";

pub struct Bank {
    pub doc: BankDoc,
    pub generator: Passed<Generator>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct BankDoc {
    pub k: u32,
    pub per_family: u32,
    pub families: Vec<Family>,
    #[serde(rename = "generatorTarDigestB64")]
    pub archive_digest: Digest,
    /// Of the canonical form of the other members.
    #[serde(rename = "bankDigestB64")]
    pub digest: Digest,
}

#[derive(Deserialize)]
pub struct Family {
    pub id: String,
}

pub fn check(inquiry: &mut Inquiry, generators: &Generators) -> OrListed<Bank> {
    let doc = inquiry.read(layout::BANK, limits::BANK_BYTES)?.and_then(|file| read(&file));
    let doc = or_stop!(inquiry.checklist.keep("bank", doc));
    inquiry.checklist.pass("bank", format!("{}, with k = {}", doc.digest, doc.k));

    let archive = inquiry.read(layout::GENERATOR, limits::GENERATOR_BYTES)?;
    let archive = archive.and_then(|it| it.must_be(doc.archive_digest, layout::BANK).map(|()| it));
    let generator = match archive {
        Ok(_) if doc.k > MOST_QUESTIONS => {
            let cause = format!("it is run for papers of at most {MOST_QUESTIONS} questions");
            Err(Lack::GeneratorFails(cause).into())
        }
        Ok(archive) => generators.open(&archive)?,
        Err(finding) => Err(finding),
    };
    let generator = inquiry.checklist.keep("generator", generator);
    if generator.is_ok() {
        let which = if doc.has_published_archive() { "the" } else { "not the" };
        let detail = format!("{}, which is {which} published archive", doc.archive_digest);
        inquiry.checklist.pass("generator", detail);
    }
    Ok(Ok(Bank { doc, generator }))
}

fn read(file: &EvidenceFile) -> Result<BankDoc, Finding> {
    let mut members: Map<String, Value> = parse(file, &["exam-bank/1"])?;
    let doc = BankDoc::deserialize(&members).map_err(|error| malformed(file, error))?;
    members.remove(DIGEST);
    let bad = |cause: &str| Contradiction::BadBank(format!("{} {cause}", layout::BANK));
    require(Digest::of(canonical(&members)) == doc.digest, || bad("does not have its own digest"))?;
    require(limits::QUESTIONS.contains(&doc.k), || Contradiction::BadK { k: doc.k })?;
    let is_short = |id: &&String| (1..=limits::LABEL_BYTES).contains(&id.len());
    let ids: HashSet<_> = doc.families.iter().map(|it| &it.id).filter(is_short).collect();
    require(ids.len() == doc.families.len(), || {
        bad("must give each family a short id of its own")
    })?;
    let most = u64::from(doc.per_family) * ids.len() as u64;
    require(u64::from(doc.k) <= most, || bad("has fewer than k questions in its families"))?;
    Ok(doc)
}

impl BankDoc {
    pub fn ids(&self) -> Vec<String> {
        self.families.iter().map(|family| family.id.clone()).collect()
    }

    pub fn has_published_archive(&self) -> bool {
        self.archive_digest.to_string() == "ujljISvkcW11PADsnYxJm0VRHfGrnbcw/G4Snp1ThSE="
    }

    pub fn is_published(&self) -> bool {
        self.digest.to_string() == "/VEJoBwdHB4yZlPWNOg1IPVAMJiTAO8l7qoUmGIdBpg="
    }
}

impl Bank {
    /// No real request was at hand. Where it lacks the expected member, the digest may be anywhere in it.
    pub fn check_named_in(&self, request: &EvidenceFile) -> Result<String, Finding> {
        #[derive(Deserialize)]
        struct Naming {
            #[serde(rename = "bankDigestB64")]
            bank: Digest,
        }
        let found = self.doc.digest;
        if let Ok(Naming { bank: named }) = serde_json::from_slice(&request.bytes) {
            let (path, named_by) = (layout::BANK.into(), "the request");
            let other = || Contradiction::OtherFile { path, named_by, named, found, damage: None };
            require(named == found, other)?;
        } else if !String::from_utf8_lossy(&request.bytes).contains(&found.to_string()) {
            let cause = format!("{} does not name the bank in a known way", layout::REQUEST);
            return Err(Lack::UnknownBank(cause).into());
        }
        Ok("names the bank, and no model".into())
    }
}
