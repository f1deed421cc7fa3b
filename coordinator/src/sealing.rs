//! From a model's marks to a stored B, and the files that follow from it.

use std::sync::LazyLock;
use std::time::Duration;

use anyhow::{Context, Result};
use exam_binder::BindError;
use exam_format::{
    BinderKind, Digest, Document, Model, Raw, Reply, Run, Sheet, SheetA, SheetModel, layout,
};

use crate::coordinator::{Coordinator, Step};
use crate::machine::Marks;
use crate::private_sealing::PrivateSeal;
use crate::records::{self, SealRecord};
use crate::stored::OpenSitting;

/// A ceiling comes about three seconds after its bind, if it comes at all.
const CEILING_WAIT: Duration = Duration::from_secs(6);

static LOCKFILE: LazyLock<Digest> =
    LazyLock::new(|| Digest::of(include_bytes!("../../Cargo.lock")));

/// Tells this program from every other release or commit of it.
pub fn build_name() -> String {
    format!("{} {} {}", env!("CARGO_PKG_VERSION"), env!("EXAM_COMMIT"), *LOCKFILE)
}

impl Coordinator {
    pub(crate) async fn seal(
        &self,
        opened: &OpenSitting,
        model: &Model,
        marks: Marks,
    ) -> Result<()> {
        let runner = opened.stored.rules.runner(
            model,
            env!("CARGO_PKG_VERSION"),
            env!("EXAM_COMMIT"),
            *LOCKFILE,
        );
        let run = Run::new(
            &opened.stored.request,
            opened.paper_digest,
            &opened.survey().prompts,
            &marks.answers,
            runner,
        );
        let outcomes = marks.answers.iter().map(|answer| answer.outcome).collect();
        let paths = &self.paths;
        // B must never name a reply that a power cut could still take away, and a proctor keeps none
        // once it has closed.
        self.store.sync(&paths.folder(&model.label)).await?;
        let tally = self.tally_at_proctor(opened, model).await?;
        let closing = self.close_at_proctor(opened, model).await?;
        let closing_digest = closing.as_ref().map(Digest::of);
        let sheet = Sheet {
            version: Sheet::version_for(closing_digest),
            closing_digest,
            a: SheetA { proof_hash: opened.a.proof_hash },
            paper_digest: opened.paper_digest,
            provenance_digest: run.digest,
            model: SheetModel::new(
                model,
                self.reported_version(opened, model, marks.first_named).await?,
            ),
            answers: marks.answers,
        };
        let (sheet, private) = self.sheet_to_bind(opened, sheet, tally).await?;

        let bound = self.binder.bind_sheet(&opened.a, Digest::of(&sheet)).await?;
        let record = SealRecord {
            sheet: String::from_utf8(sheet)?,
            run: String::from_utf8(run.to_bytes())?,
            proof: String::from_utf8(bound.proof)?,
            closing,
            private,
            outcomes,
            usage: marks.usage,
            unmetered: Some(marks.unmetered),
        };
        let record = records::commit(&self.store, &paths.seal(&model.label), record).await?;
        self.complete(opened, model, record, Some(CEILING_WAIT)).await
    }

    async fn reported_version(
        &self,
        opened: &OpenSitting,
        model: &Model,
        first_named: Option<u32>,
    ) -> Result<Option<String>> {
        let Some(id) = first_named else { return Ok(None) };
        let path = format!("{}/{}", self.paths.folder(&model.label), layout::raw(id));
        let raw = Raw::parse(&self.store.get(&path).await?.unwrap_or_default());
        let Reply::Body(body) = raw.with_context(|| self.store.locate(&path))?.reply else {
            return Ok(None);
        };
        Ok(opened.stored.rules.read_reply(model, &body).reported_version)
    }

    /// Copies a seal's files into its folder, logs it, and adds the extras that are to be had.
    pub(crate) async fn complete(
        &self,
        opened: &OpenSitting,
        model: &Model,
        record: SealRecord,
        ceiling_wait: Option<Duration>,
    ) -> Result<()> {
        let folder = self.paths.folder(&model.label);
        let sheet_digest = Digest::of(&record.sheet);
        let b = self.checker.check_b(&opened.a, sheet_digest, record.proof.as_bytes())?;
        let closing = record.closing.map(|closing| (layout::CLOSING, closing));
        let private = record.private.into_iter().flat_map(PrivateSeal::into_files);
        for (file, content) in private.chain(closing).chain([
            (layout::RUN, record.run),
            (layout::SHEET, record.sheet),
            (layout::PROOF_B, record.proof),
        ]) {
            // A file that someone changed stays, for the verifier to find.
            records::copy(&self.store, &folder, file, content.into()).await?;
        }

        self.log
            .sealed(
                opened.request_digest,
                &model.label,
                sheet_digest,
                b.proof_hash,
                record.outcomes,
            )
            .await?;
        let log_proofs = self.log.folder_proofs(opened.request_digest, &model.label).await?;
        records::copy(&self.store, &folder, layout::LOG_PROOFS, log_proofs.into()).await?;

        let ceiling_path = format!("{folder}/{}", layout::CEILING);
        if let Some(wait) = ceiling_wait
            && b.kind() == BinderKind::Bitgraph
            && !self.store.exists(&ceiling_path).await?
        {
            let news = match self.binder.ceiling(&b, wait).await {
                Some(ceiling) => {
                    self.store.create(&ceiling_path, ceiling.into()).await?;
                    "a ceiling was added"
                }
                None => "BitGraph gave no ceiling that verifies. One can take an hour to appear",
            };
            if self.step == Step::Export {
                self.note(format!("{}: {news}", model.label));
            }
        }
        Ok(())
    }

    /// Records that the models still open can never be sealed.
    pub(crate) async fn expire(&self) -> Result<()> {
        self.store.create(&self.paths.expiry(), BindError::EpochEnded.to_string().into()).await?;
        Ok(())
    }
}
