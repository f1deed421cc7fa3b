//! The files under `--out`.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::{Context, bail};
use exam_audit::{AuditSummary, is_url};
use exam_transport::Store;

use super::Args;
use crate::UsageError;
use crate::common::create_output;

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

    pub fn add(&mut self, json: &str) -> anyhow::Result<()> {
        writeln!(self.verdicts, "{json}").context("cannot write the verdicts")
    }

    pub async fn finish(mut self, summary: &AuditSummary) -> anyhow::Result<()> {
        self.verdicts.flush().context("cannot write the verdicts")?;
        let files = [
            ("summary", "html", summary.html(exam_report::STYLE)),
            ("summary", "json", serde_json::to_string_pretty(summary)? + "\n"),
            ("junit", "xml", summary.junit()),
        ];
        for (name, kind, content) in files {
            self.store.put(&format!("{name}{}.{kind}", self.suffix), content.into()).await?;
        }
        Ok(())
    }
}
