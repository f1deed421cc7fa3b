//! The owner's folder, verified, with what opens it.

use anyhow::{Context, Result, bail, ensure};
use exam_audit::{Audit, is_url};
use exam_bank::Bank;
use exam_binder::default_home;
use exam_coordinator::PrivateRecords;
use exam_format::private::Salts;
use exam_format::{BankDoc, BinderTerms, Digest, Document, Request, Sheet, layout};
use exam_private::OwnedSheet;
use exam_private::count::{Statement, Subject};
use exam_proof::{Trust, TrustFile, TrustedProctor};
use exam_transport::Store;
use exam_verifier::{Accepted, Detail, Verifier};
use futures::StreamExt;

use super::Files;
use crate::commands::folders::own_key;
use crate::common::{note, verifier};
use crate::exit::UsageError;

pub struct Whole {
    folder: Store,
    /// Where the panel's other folders lie.
    pub parent: Store,
    pub records: PrivateRecords,
    /// If not, `records` lie beside the folder.
    pub is_in_its_store: bool,
    pub verifier: Verifier,
    pub accepted: Accepted,
    pub bank: Bank,
    pub salts: Salts,
    sheet: (Sheet, Digest),
}

impl Whole {
    pub async fn read(named: &str, mut trust: Trust) -> Result<Self> {
        let place = match is_url(named) {
            true => named.trim_end_matches('/').to_owned(),
            false => std::fs::canonicalize(named)
                .with_context(|| format!("cannot read {named}"))?
                .display()
                .to_string(),
        };
        let folder = Store::open(&place)?;
        let refuse = |why: &str| UsageError(format!("{named} {why}"));
        let bank_json = folder.get(layout::BANK).await.ok().flatten().ok_or_else(|| {
            refuse("is not one model's folder. Of a panel, publish each NAME/LABEL.exam in turn, and unpack a pack first")
        })?;
        let set = BankDoc::parse(&bank_json).ok().and_then(|doc| doc.private).ok_or_else(|| {
            refuse("is not of a private set, and can be shared as it is. A private sitting begins with `exam run --private`")
        })?;
        ensure!(!folder.exists(layout::LEAVES).await?, refuse("is a public folder already"));
        if let Ok(request) = Request::parse(&read(&folder, layout::REQUEST).await?) {
            trust_own(&request, &mut trust)?;
        }
        let verifier = verifier(trust).unbounded();
        let audit = Audit::new(verifier.clone(), Detail::Summary);
        let audited = audit.run(std::slice::from_ref(&place), None).next().await;
        let found = audited.context("no folder was found")?.result.map_err(anyhow::Error::msg)?;
        let Some(accepted) = found.accepted().cloned() else {
            bail!(
                "{named} cannot be published, as it is {}: {}",
                found.headline(),
                found.reason().unwrap_or_default()
            );
        };
        let sheet = read(&folder, layout::WHOLE_SHEET).await?;
        let records = records_above(&place, set.root).await?;
        Ok(Self {
            parent: Store::open(above(&place).next().unwrap_or(&place))?,
            is_in_its_store: records.knows(set.root).await.unwrap_or(false),
            records,
            bank: Bank::open(&bank_json, &read(&folder, layout::GENERATOR).await?)?,
            salts: Salts::parse(&read(&folder, layout::SALTS).await?)?,
            sheet: (Sheet::parse(&sheet)?, Digest::of(&sheet)),
            folder,
            verifier,
            accepted,
        })
    }

    pub async fn file(&self, path: &str) -> Result<Vec<u8>> {
        read(&self.folder, path).await
    }

    /// The files that both folders have.
    pub async fn public_files(&self) -> Result<Files> {
        use layout::*;
        let mut files = Files::new();
        for path in [REQUEST, PROOF_A, BANK, SHEET, PROOF_B, TALLY, CEILING, LOG_PROOFS] {
            files.extend(
                self.folder.get(path).await?.map(|bytes| (path.to_owned(), bytes.to_vec())),
            );
        }
        Ok(files)
    }

    pub fn sheet(&self) -> OwnedSheet<'_> {
        OwnedSheet { sheet: &self.sheet.0, digest: self.sheet.1, salts: &self.salts }
    }

    pub fn statement(&self, subject: Subject) -> Statement {
        let it = &self.accepted;
        let (request_digest, sheet_digest) = (it.request_digest(), it.sheet_digest());
        Statement {
            subject,
            request_digest,
            sheet_digest,
            b_proof_hash: it.b().proof_hash,
            count: it.outcomes().correct,
        }
    }
}

async fn read(folder: &Store, path: &str) -> Result<Vec<u8>> {
    Ok(folder
        .get(path)
        .await?
        .with_context(|| format!("there is no {}", folder.locate(path)))?
        .into())
}

/// The owner trusts their own key, and the proctor that they chose.
fn trust_own(request: &Request, trust: &mut Trust) -> Result<()> {
    let key = own_key();
    if let BinderTerms::Local { public_key } = request.binder {
        ensure!(
            key.as_ref().is_some_and(|key| key.public_key() == public_key),
            "the key that ran this sitting is lost, or is not the one in {}. It holds the set's secret and signs the sample: restore that local.key, or point EXAM_HOME at it",
            default_home().display()
        );
    }
    key.map(|key| trust.add(&key.trust_file())).transpose()?;
    let proctors =
        request.proctor.iter().map(|it| TrustedProctor { public_key: it.public_key, name: None });
    Ok(trust.add(&TrustFile { proctors: proctors.collect(), ..TrustFile::default() }.to_bytes())?)
}

/// The directories that hold a place, the nearest first.
fn above(place: &str) -> impl Iterator<Item = &str> {
    let top = place.find("://").map_or(0, |scheme| scheme + "://".len());
    place
        .rmatch_indices('/')
        .take_while(move |(at, _)| *at >= top)
        .map(|(at, _)| &place[..at.max(1)])
}

/// Those of the store that ran the sitting.
async fn records_above(place: &str, root: Digest) -> Result<PrivateRecords> {
    for directory in above(place) {
        let records = PrivateRecords::of(&Store::open(directory)?);
        if records.knows(root).await.unwrap_or(false) {
            return Ok(records);
        }
    }
    let parent = above(place).next().unwrap_or(place);
    note(format_args!(
        "warning: the folder is not in the store that ran it, so its sample and spent rows are recorded only in {parent}"
    ));
    Ok(PrivateRecords::of(&Store::open(parent)?))
}
