//! `exam verify`.

mod many;
mod one;
mod out;

use std::path::Path;

use exam_audit::{Audited, Shard, is_folder, is_url};
use exam_format::layout;
pub use one::{print_claim, write_pages};

use crate::UsageError;
use crate::common::TrustArgs;
use crate::role::{self, job::JobArgs};

const EXAMPLES: &str = "\
Examples:
  exam verify nightly/2027-01-02/gpt.exam
  exam verify mine.exam --trust operator.json      # for a sitting bound with --binder local
  exam verify results.zip --json
  exam verify s3://results/nightly --out audit --shard 0/4 --registry

Exit codes: 0 ACCEPT, 1 REJECT, 2 NO-EVIDENCE, 3 error, 64 wrong usage.
Of many folders: 1 if any is rejected, else 3 if any failed or none was found, else 2 or 0.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A folder, a tree of folders, a .zip or .tar.gz, or a store's address
    #[arg(value_name = "PATH|URL", required_unless_present = "registry")]
    places: Vec<String>,
    #[command(flatten)]
    trust: TrustArgs,
    /// Print one JSON object a line, one per folder, and nothing else on standard output
    #[arg(long)]
    json: bool,
    /// Write the verdicts, a summary page and JUnit XML here, and nothing anywhere else
    #[arg(long, value_name = "DIR")]
    out: Option<String>,
    /// Verify only this part of the folders; I counts from 0
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Also hold the folders against a log [default: the log at or above the first PATH]
    #[arg(long, value_name = "PATH|URL")]
    registry: Option<Option<String>>,
    /// Let a folder with a sound A and paper, but no sheet, leave the exit code alone
    #[arg(long)]
    allow_unsealed: bool,
    #[command(flatten, next_help_heading = "Monitoring")]
    job: JobArgs,
}

pub async fn run(mut args: Args) -> anyhow::Result<u8> {
    if args.places.is_empty() {
        // As in `exam verify --registry archive`, where the flag has taken the path.
        let place = args.registry.replace(None).flatten();
        args.places.push(place.ok_or_else(|| UsageError("give a PATH or URL to verify".into()))?);
    }
    args.job.serve(None).await?;
    let verifying = async {
        match args.places.as_slice() {
            [place] if names_a_folder(place) && args.is_plain() => one::verify(&args).await,
            _ => many::verify(&args).await,
        }
    };
    // As a container's first process, it would otherwise ignore SIGTERM.
    let code = tokio::select! {
        code = verifying => code,
        () = role::signal()? => anyhow::bail!("interrupted"),
    };
    args.job.linger().await?;
    code
}

impl Args {
    /// No flag is given that concerns an archive as a whole.
    fn is_plain(&self) -> bool {
        self.shard.is_none() && self.registry.is_none() && !self.allow_unsealed
    }
}

fn names_a_folder(place: &str) -> bool {
    if is_url(place) {
        place.trim_end_matches('/').ends_with(layout::FOLDER_SUFFIX)
    } else {
        is_folder(Path::new(place))
    }
}

/// A folder's line under `--json`.
pub fn json_line(Audited { folder, result }: &Audited) -> String {
    let line = match result {
        Ok(verification) => serde_json::to_string(&verification.to_json(folder)),
        Err(cause) => serde_json::to_string(&exam_verifier::error_to_json(folder, cause)),
    };
    line.expect("a verdict has string keys")
}
