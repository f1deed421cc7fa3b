//! The files under `--out`.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::{Context, bail};
use exam_audit::{AuditSummary, Audited, is_url};
use exam_transport::Store;
use serde::Serialize;

use super::args::Args;
use crate::common::{create_output, write_json_line};
use crate::exit::UsageError;

/// A shard's files carry its number, so that shards can share a directory.
pub struct OutDirectory {
    store: Store,
    suffix: String,
    verdicts: BufWriter<File>,
}

impl OutDirectory {
    pub fn create(args: &Args) -> anyhow::Result<Option<Self>> {
        let Some(directory) = &args.out else { return Ok(None) };
        if is_url(directory) {
            bail!(UsageError("--out takes a directory, not an address".into()));
        }
        let suffix =
            args.shard.map_or(String::new(), |it| format!("-{}-of-{}", it.index, it.count));
        let path = Path::new(directory).join(format!("verdicts{suffix}.jsonl"));
        let file = create_output(&path)?;
        Ok(Some(Self { store: Store::open(directory)?, suffix, verdicts: BufWriter::new(file) }))
    }

    pub fn add(&mut self, audited: &Audited) -> anyhow::Result<()> {
        write_json_line(&mut self.verdicts, json_line(audited)).context("cannot write the verdicts")
    }

    pub async fn finish(mut self, summary: &AuditSummary) -> anyhow::Result<()> {
        self.verdicts.flush().context("cannot write the verdicts")?;
        let files = [
            ("summary", "html", exam_report::audit_page(summary)),
            ("summary", "json", serde_json::to_string_pretty(summary)? + "\n"),
            ("junit", "xml", exam_report::audit_junit(summary)),
        ];
        for (name, kind, content) in files {
            self.store.put(&format!("{name}{}.{kind}", self.suffix), content.into()).await?;
        }
        Ok(())
    }
}

/// A folder's line under `--json`.
pub fn json_line(Audited { folder, result }: &Audited) -> impl Serialize {
    #[derive(Serialize)]
    #[serde(untagged)]
    enum Line<V, E> {
        Verdict(V),
        Error(E),
    }
    match result {
        Ok(verification) => Line::Verdict(verification.to_json(folder)),
        Err(cause) => Line::Error(exam_verifier::error_to_json(folder, cause)),
    }
}
