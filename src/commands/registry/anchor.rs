//! `exam registry anchor`

use exam_registry::LogReader;
use exam_registry::anchor::{AnchorStatus, BitcoinBlock, Calendars, Url, anchor};

use super::args::PlaceArgs;
use crate::common::{note, print, print_json};

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    place: PlaceArgs,
    /// Use only this OpenTimestamps calendar (repeatable) [default: four public ones]
    #[arg(
        long = "calendar",
        env = "EXAM_CALENDAR",
        hide_env_values = true,
        value_name = "URL",
        value_delimiter = ','
    )]
    calendars: Vec<Url>,
    /// Print one JSON object for each stamp
    #[arg(long)]
    json: bool,
}

const EXAMPLES: &str = "\
Examples:
  exam registry anchor
  exam registry anchor s3://bucket/exams --calendar https://calendar.example.org

Run it again some hours later to upgrade what is pending. It exits 3 if no calendar took the stamp.";

pub async fn run(args: Args) -> anyhow::Result<u8> {
    let calendars = Calendars::new(args.calendars)?;
    let mut failed = false;
    for mut log in LogReader::open_all(&args.place.open()?).await? {
        let anchors = anchor(&mut log, &calendars).await?;
        for it in &anchors {
            it.failures.iter().for_each(|failure| note(format_args!("warning: {failure}")));
            if args.json {
                print_json(it);
            } else {
                let state = explain(it.status, it.block.as_ref());
                print(format_args!("{} at {} entries: {state}", log.place(), it.entries));
            }
        }
        failed |= anchors.last().is_some_and(|head| head.status == AnchorStatus::Failed);
    }
    anyhow::ensure!(
        !failed,
        "the checkpoint was not stamped: try again later, or give another --calendar"
    );
    Ok(0)
}

pub fn explain(status: AnchorStatus, block: Option<&BitcoinBlock>) -> String {
    match (status, block) {
        (_, Some(BitcoinBlock { height, merkle_root })) => format!(
            "{status}. Only Bitcoin can confirm it: block {height} must have the Merkle root {merkle_root}"
        ),
        (AnchorStatus::Pending, _) => format!("{status}. A calendar's promise proves nothing yet"),
        _ => format!("{status}. It proves nothing"),
    }
}
