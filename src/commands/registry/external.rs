//! `exam registry register` and `exam registry submit`

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Context, anyhow};
use clap::builder::NonEmptyStringValueParser;
use exam_binder::{LocalKey, default_home};
use exam_proof::log::{LogEvent, Registered};
use exam_registry::{Error, Log, Rows, SubmissionError};
use serde_json::json;

use crate::common::{StoreArgs, note, show};
use crate::exit::UsageError;

#[derive(clap::Args)]
struct RunArgs {
    /// The name of these prompts. It keeps them for good
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    suite: String,
    /// Tells this run of the suite from others, such as a date
    #[arg(long, default_value = "1", value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    run: String,
    #[command(flatten)]
    store: StoreArgs,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct RegisterArgs {
    /// One prompt a row: .jsonl, a .json array, .csv with a header, or .txt
    prompts: PathBuf,
    /// A model that will be asked (repeatable)
    #[arg(long = "model", required = true, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    models: Vec<String>,
    /// How the replies will be scored
    #[arg(long, default_value = "", hide_default_value = true, value_name = "TEXT")]
    scorer: String,
    #[command(flatten)]
    which: RunArgs,
}

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct SubmitArgs {
    /// One row for each prompt that was answered. If each has `correct`, they are counted
    results: PathBuf,
    /// Which of the registered models gave them [default: the only one]
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// Refuse unless this file still holds the registered prompts
    #[arg(long, value_name = "FILE")]
    prompts: Option<PathBuf>,
    /// A figure to declare with the results (repeatable)
    #[arg(long = "metric", value_name = "NAME=VALUE", value_parser = metric)]
    metrics: Vec<(String, String)>,
    #[command(flatten)]
    which: RunArgs,
}

const EXAMPLES: &str = "\
Examples:
  exam registry register prompts.jsonl --suite refusals --model acme/large --scorer 'exact match'
  exam registry submit results.jsonl --suite refusals --metric refusal_rate=0.04";

/// Names in ASCII sort alike in every JSON canonicalizer.
fn metric(text: &str) -> Result<(String, String), &'static str> {
    let pair = text.split_once('=').filter(|(name, _)| !name.is_empty() && name.is_ascii());
    pair.map(|(name, value)| (name.into(), value.into()))
        .ok_or("expected NAME=VALUE, with a name in ASCII")
}

impl RunArgs {
    async fn log(&self) -> anyhow::Result<Log> {
        let store = self.store.open()?;
        store.probe().await?;
        Ok(Log::open(store, LocalKey::load_or_create(default_home())?.signing_key()))
    }

    async fn append(&self, log: &Log, event: LogEvent, sentence: String) -> anyhow::Result<u8> {
        let entry = log.append(event.clone()).await?;
        if let Some(notice) = log.notice().await {
            note(format_args!("warning: {notice}"));
        }
        let line = format!("Entry {entry} {sentence}");
        show(self.json, json!({"entry": entry, "event": event}), [line]);
        Ok(0)
    }
}

pub async fn register(args: RegisterArgs) -> anyhow::Result<u8> {
    let RegisterArgs { prompts, models, scorer, which } = args;
    let suite = Rows::read(&prompts)?.suite(which.suite.clone(), which.run.clone());
    let sentence = format!(
        "freezes {} prompts as {}, run {}. Their root is {}.",
        suite.k, suite.name, suite.run, suite.prompts
    );
    let models = BTreeSet::from_iter(models).into_iter().collect();
    let registered = LogEvent::Registered(Registered { models, scorer, suite });
    let appended = which.append(&which.log().await?, registered, sentence).await;
    appended.map_err(|error| match error.downcast_ref() {
        Some(Error::Refused(_) | Error::EntryTooLarge { .. }) => {
            anyhow!("{error}. Other prompts need another --suite, and another run of the same ones another --run")
        }
        _ => error,
    })
}

pub async fn submit(args: SubmitArgs) -> anyhow::Result<u8> {
    let SubmitArgs { results, model, prompts, metrics, which } = args;
    let rows = Rows::read(&results)?;
    let log = which.log().await?;
    let registered = log.registration(&which.suite, &which.run).await?.with_context(|| {
        format!(
            "this key has no registration of {}, run {}: `exam registry register` comes first",
            which.suite, which.run
        )
    })?;
    let frozen = prompts.as_deref().map(Rows::read).transpose()?;
    let submitted =
        rows.submission(registered, frozen, model, &metrics).map_err(|error| match error {
            SubmissionError::OtherPrompts => {
                anyhow!("{} {error}", prompts.unwrap_or_default().display())
            }
            _ => UsageError(error.to_string()).into(),
        })?;

    let correct = rows.correct.map(|correct| format!(", {correct} correct")).unwrap_or_default();
    let sentence = format!(
        "seals {} answers of {} from {}{correct}. Their root is {}.",
        rows.count, submitted.suite.k, submitted.model, rows.root
    );
    which.append(&log, LogEvent::Submitted(submitted), sentence).await
}
