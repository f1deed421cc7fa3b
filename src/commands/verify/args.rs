//! The arguments of `exam verify`.

use std::path::Path;

use exam_audit::{Shard, is_folder, is_url};
use exam_format::layout;

use crate::common::{BoundArgs, TrustArgs};
use crate::role::job::JobArgs;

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
    /// A folder, a tree of folders, a .zip or .tar.gz, or the address of a store or a published sitting
    #[arg(value_name = "PATH|URL", required_unless_present = "registry")]
    pub places: Vec<String>,
    #[command(flatten)]
    pub trust: TrustArgs,
    #[command(flatten)]
    pub bound: BoundArgs,
    /// Print one JSON object a line, one per folder, and nothing else on standard output
    #[arg(long)]
    pub json: bool,
    /// Write the verdicts, a summary page and JUnit XML here, and nothing anywhere else
    #[arg(long, value_name = "DIR")]
    pub out: Option<String>,
    /// Verify only this part of the folders; I counts from 0
    #[arg(long, value_name = "I/N")]
    pub shard: Option<Shard>,
    /// Also hold the folders against a log [default: the log at or above the first PATH]
    #[arg(long, value_name = "PATH|URL")]
    pub registry: Option<Option<String>>,
    /// Let a folder with a sound A and paper, but no sheet, leave the exit code alone
    #[arg(long)]
    pub allow_unsealed: bool,
    #[command(flatten, next_help_heading = "Monitoring")]
    pub job: JobArgs,
}

pub fn names_a_folder(place: &str) -> bool {
    if is_url(place) {
        place.trim_end_matches('/').ends_with(layout::FOLDER_SUFFIX)
    } else {
        is_folder(Path::new(place)) || exam_audit::is_in_pack(place)
    }
}
