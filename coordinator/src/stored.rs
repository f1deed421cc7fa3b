//! A sitting's request, A and paper, as they follow from its opening record.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use bytes::Bytes;
use exam_bank::{Bank, Paper, Survey};
use exam_format::{Digest, Document, Request};
use exam_messages::{Bill, SittingId};
use exam_proof::Binding;
use exam_rules::Rules;
use exam_transport::{Blob, Store};

use crate::paths::SittingPaths;
use crate::records::{self, OpeningRecord};

/// The request and A of a sitting, as its record has them.
pub struct StoredOpening {
    pub request: Request,
    pub bank: Arc<Bank>,
    pub rules: &'static Rules,
    pub addressed: Vec<String>,
    pub check_bills: BTreeMap<String, Vec<Bill>>,
    pub request_json: Bytes,
    pub proof: Bytes,
}

/// A sitting whose paper exists.
pub struct OpenSitting {
    pub stored: StoredOpening,
    pub request_digest: Digest,
    pub a: Binding,
    pub paper: Arc<Paper>,
    pub paper_json: Blob,
    pub paper_digest: Digest,
    pub longest_prompt: u64,
}

impl OpenSitting {
    pub fn survey(&self) -> &Survey {
        self.paper.surveyed().expect("the paper has been written")
    }
}

impl StoredOpening {
    pub async fn read(store: &Store, paths: &SittingPaths) -> Result<Option<Self>> {
        let path = paths.opening();
        let stored = records::read(store, &path).await?.map(Self::from_record).transpose();
        stored.with_context(|| format!("cannot resume from {}", store.locate(&path)))
    }

    pub fn parse(record: &[u8]) -> Result<Self> {
        Self::from_record(serde_json::from_slice(record).context("its opening record is damaged")?)
    }

    pub fn sitting_id(&self) -> SittingId {
        SittingId(self.request.sitting_id.as_str().into())
    }

    pub fn from_record(record: OpeningRecord) -> Result<Self> {
        let request = Request::parse(record.request.as_bytes())
            .map_err(|error| anyhow!("its request {error}"))?;
        let bank = Bank::open_shared(record.bank.as_bytes(), record.generator)?;
        ensure!(
            bank.digest() == request.bank_digest,
            "its bank is not the one that its request names"
        );
        let rules = Rules::named(&request.marking).with_context(|| {
            format!("this release lacks its marking rules, {}", request.marking)
        })?;
        Ok(Self {
            rules,
            request,
            bank: Arc::new(bank),
            addressed: record.addressed,
            check_bills: record.check_bills,
            request_json: record.request.into(),
            proof: record.proof.into(),
        })
    }
}
