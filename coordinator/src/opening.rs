//! From a plan to a stored A, and the paper in every folder.

use std::sync::atomic::Ordering;

use anyhow::{Context, Result, bail, ensure};
use bytes::Bytes;
use exam_binder::BindError;
use exam_format::{BinderTerms, Digest, Document, Request, layout, limits};
use exam_plan::PanelMember;
use exam_transport::{Blob, BlobWriter};

use crate::coordinator::Coordinator;
use crate::records::{self, OpeningRecord};
use crate::stored::{OpenSitting, StoredOpening};

/// How often a beacon's stamp may come too late before the run gives up.
const ATTEMPTS: u32 = 5;

const README: &str = include_str!("folder_readme.txt");
const PRIVATE_README: &str = include_str!("private_readme.txt");

impl Coordinator {
    /// Binds A unless one is stored, and derives the paper from the stored one.
    pub(crate) async fn open(&self) -> Result<OpenSitting> {
        let stored = match StoredOpening::read(&self.store, &self.paths).await? {
            Some(stored) => stored,
            None => self.bind_a().await?,
        };
        self.state.has_stored_a.store(true, Ordering::Relaxed);
        // Another coordinator may have stored its own request meanwhile.
        let bound = self.state.bound.get_or_init(|| self.resolved.as_bound(&stored.request));
        bound.require_same(&stored.request, &stored.bank)?;
        let request_digest = Digest::of(&stored.request_json);
        self.note_proctor(&stored.request, request_digest)?;
        let a = self.checker.check_a(&stored.request, request_digest, &stored.proof).context(
            "the stored A cannot be used. Resume with the same --trust files and EXAM_HOME as when the sitting began",
        )?;
        // Declared again for the case that another operator, with a log of their own, is resuming.
        self.log
            .declare(&self.paths.name, &stored.request, request_digest, self.resolved.k())
            .await?;
        self.log.opened(request_digest, a.proof_hash).await?;
        if let Some(notice) = self.log.notice().await {
            self.note(format!("warning: {notice}"));
        }

        let paper = self.papers.get(&stored.bank, a.nonce);
        let derive = move || {
            let mut paper_json = BlobWriter::default();
            let survey = paper.write_json(&mut paper_json)?;
            paper.check_fuel()?;
            anyhow::Ok(OpenSitting {
                stored,
                request_digest,
                a,
                paper_json: paper_json.finish()?,
                paper_digest: survey.digest,
                longest_prompt: survey.longest_prompt,
                paper,
            })
        };
        tokio::task::spawn_blocking(derive)
            .await?
            .context("A is bound, but its paper cannot be drawn")
    }

    async fn bind_a(&self) -> Result<StoredOpening> {
        let paths = &self.paths;
        ensure!(
            !self.store.exists(&paths.pack()).await?,
            "a sitting of this name has been packed into {}: choose another --name",
            self.store.locate(&paths.pack())
        );
        for member in &self.resolved.members {
            let folder = paths.folder(&member.model.label);
            if self.store.exists(&format!("{folder}/{}", layout::REQUEST)).await? {
                bail!(
                    "{} holds a sitting that cannot be resumed here: choose another --name",
                    self.store.locate(&folder)
                );
            }
        }
        let files = self.store.list(&paths.root()).await?;
        if let Some(page) = files.iter().find(|name| name.ends_with(".html")) {
            bail!(
                "{} holds {page}, and a sitting would write its own pages there: choose another --name",
                self.store.locate(&paths.root())
            );
        }
        let mut request = self.draft().await?;
        if let Some(set) = &self.resolved.new_set {
            crate::PrivateRecords::of(&self.store).note_set(&set.known).await?;
        }
        let mut attempts = 1;
        let (request_json, bound) = loop {
            let request_json = request.to_bytes();
            ensure!(
                request_json.len() <= limits::REQUEST_BYTES,
                "the panel is too large for one request"
            );
            let digest = Digest::of(&request_json);
            self.store.put(&paths.draft(), request_json.clone().into()).await?;
            self.log.declare(&paths.name, &request, digest, self.resolved.k()).await?;
            if let BinderTerms::Beacon { round, .. } = request.binder {
                self.note(format!("the request names drand round {round}: waiting for it"));
            }
            match self.binder.bind_request(&request, digest).await {
                Err(BindError::TooLate) if attempts < ATTEMPTS => {
                    attempts += 1;
                    request.binder = self.binder.terms(attempt_of(&request) + 1);
                    self.note(format!(
                        "{}: making attempt {}",
                        BindError::TooLate,
                        attempt_of(&request)
                    ));
                }
                bound => break (request_json, bound?),
            }
        };
        let record = OpeningRecord {
            request: String::from_utf8(request_json)?,
            proof: String::from_utf8(bound.proof)?,
            bank: String::from_utf8(self.resolved.bank.json().to_vec())?,
            addressed: self.resolved.addressed.clone(),
            check_bills: self.state.check_bills.lock().clone(),
            generator: self.resolved.bank.shared_tar(),
        };
        let record = records::commit(&self.store, &paths.opening(), record).await?;
        self.store.delete(&paths.draft()).await?;
        StoredOpening::from_record(record)
    }

    /// The request to bind. One that was declared but never bound keeps its sitting id, so that the
    /// log shows one sitting and not an abandoned one beside it.
    async fn draft(&self) -> Result<Request> {
        let mut sitting_id = [0; 16];
        getrandom::fill(&mut sitting_id)?;
        let mut panel = self.resolved.panel();
        for (member, limit) in self.state.lowered_limits.lock().iter() {
            panel[member.index()].settings.max_tokens = Some(*limit);
        }
        let mut request = Request {
            version: Request::VERSION.into(),
            sitting_id: hex::encode(sitting_id),
            bank_digest: self.resolved.bank.digest(),
            marking: self.resolved.rules.name().into(),
            binder: self.binder.terms(1),
            proctor: self.ask_for_terms(&panel).await?,
            panel,
        };
        let earlier = self.store.get(&self.paths.draft()).await?;
        if let Some(earlier) = earlier.and_then(|bytes| Request::parse(&bytes).ok())
            && (earlier.bank_digest, &earlier.panel) == (request.bank_digest, &request.panel)
            && earlier.proctor == request.proctor
            && earlier.binder.kind() == request.binder.kind()
        {
            request.binder = self.binder.terms(attempt_of(&earlier) + 1);
            request.sitting_id = earlier.sitting_id;
        }
        Ok(request)
    }

    /// Copies what precedes the answers into a model's folder.
    pub(crate) async fn write_inputs(
        &self,
        opened: &OpenSitting,
        member: &PanelMember,
    ) -> Result<()> {
        let folder = self.paths.folder(&member.model.label);
        let StoredOpening { bank, request_json, proof, .. } = &opened.stored;
        for (file, content) in [
            (layout::REQUEST, Blob::from(request_json.clone())),
            (layout::PROOF_A, proof.clone().into()),
            (layout::BANK, bank.json().to_vec().into()),
            (layout::GENERATOR, bank.shared_tar().into()),
            (layout::PAPER, opened.paper_json.clone()),
        ] {
            ensure!(
                records::copy(&self.store, &folder, file, content).await?,
                "{} has been changed, so its folder could never verify. Delete the file to have it written again",
                self.store.locate(&format!("{folder}/{file}"))
            );
        }
        let readme = if bank.doc().private.is_some() { PRIVATE_README } else { README };
        self.store
            .create(&format!("{folder}/{}", layout::README), Bytes::from_static(readme.as_bytes()))
            .await?;
        Ok(())
    }
}

fn attempt_of(request: &Request) -> u32 {
    match request.binder {
        BinderTerms::Beacon { attempt, .. } => attempt,
        _ => 1,
    }
}
