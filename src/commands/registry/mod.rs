//! `exam registry`

mod anchor;
mod external;
mod files;
mod prove;
mod survey;
mod verify;

use exam_registry::{Cosignatures, LogReader};
use exam_transport::Store;

use crate::UsageError;
use crate::common::StoreArgs;

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

const EXAMPLES: &str = "\
Examples:
  exam registry verify https://example.org/exams --trust operator.json
  exam registry list
  exam registry prove --entry 7 > entry-7.proof
  exam registry register prompts.jsonl --suite refusals --model acme/large";

#[derive(clap::Subcommand)]
enum Command {
    /// Check a log and list every break; also checks proofs, stamps and Palimpsest chains
    Verify(verify::Args),
    /// Show every declared sitting, abandoned and repeated ones included
    List(survey::ListArgs),
    /// Print a proof that an entry is in the log, or that the log has only grown
    Prove(prove::Args),
    /// Bring witnesses' cosignatures into folders' log proofs
    Attach(prove::AttachArgs),
    /// Freeze the prompts of an evaluation that another tool will run
    Register(external::RegisterArgs),
    /// Seal one model's results of a registered evaluation
    Submit(external::SubmitArgs),
    /// Stamp the checkpoint with OpenTimestamps, and upgrade pending stamps
    Anchor(anchor::Args),
    /// Say what the log and the folders support, dimension by dimension, as JSON
    Assurance(survey::AssuranceArgs),
}

pub async fn run(args: Args) -> anyhow::Result<u8> {
    match args.command {
        Command::Verify(args) => verify::run(args).await,
        Command::List(args) => survey::list(args).await,
        Command::Prove(args) => prove::run(args).await,
        Command::Attach(args) => prove::attach(args).await,
        Command::Register(args) => external::register(args).await,
        Command::Submit(args) => external::submit(args).await,
        Command::Anchor(args) => anchor::run(args).await,
        Command::Assurance(args) => survey::assurance(args).await,
    }
}

#[derive(clap::Args)]
struct PlaceArgs {
    /// A store or its exam-registry directory, on disk or at a URL [default: the store]
    #[arg(value_name = "PATH|URL")]
    path: Option<String>,
    #[command(flatten)]
    store: StoreArgs,
}

impl PlaceArgs {
    fn name(&self) -> &str {
        self.path.as_ref().unwrap_or(&self.store.place)
    }

    fn open(&self) -> anyhow::Result<Store> {
        Ok(Store::open(self.name())?)
    }

    /// Counted from 1.
    async fn log(&self, number: usize) -> anyhow::Result<LogReader> {
        let logs = LogReader::open_all(&self.open()?).await?;
        let count = logs.len();
        let log = number.checked_sub(1).and_then(|place| logs.into_iter().nth(place));
        Ok(log.ok_or_else(|| UsageError(format!("--number must be from 1 to {count} here")))?)
    }
}

#[derive(clap::Args)]
struct WitnessArgs {
    /// Use the cosignatures that a witness publishes here, its --state (repeatable)
    #[arg(long = "witness", value_name = "DIR|URL")]
    places: Vec<String>,
}

impl WitnessArgs {
    async fn open(&self) -> anyhow::Result<Vec<Cosignatures>> {
        let mut witnesses = Vec::new();
        for place in &self.places {
            witnesses.push(Cosignatures::open(Store::open(place)?).await?);
        }
        Ok(witnesses)
    }
}
