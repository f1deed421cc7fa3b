//! `exam registry anchor`

use exam_registry::LogReader;
use exam_registry::anchor::{
    AnchorStatus, Archive, BitcoinBlock, Calendars, PublicAddress, Snapshot, SnapshotStatus, Url,
    anchor, snapshot,
};

use super::args::PlaceArgs;
use crate::common::{note, print, print_json, show};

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
    /// Also have the Internet Archive keep the log that is published at this address
    #[arg(long = "archive", value_name = "URL")]
    public: Option<String>,
    /// Where the Internet Archive is. Your account's keys go in EXAM_ARCHIVE_KEY, as ACCESS:SECRET
    #[arg(
        long,
        env = "EXAM_ARCHIVE_URL",
        hide_env_values = true,
        value_name = "URL",
        default_value = "https://web.archive.org"
    )]
    archive_url: Url,
    /// Print one JSON object for each stamp and each copy
    #[arg(long)]
    json: bool,
}

const EXAMPLES: &str = "\
Examples:
  exam registry anchor
  exam registry anchor s3://bucket/exams --calendar https://calendar.example.org
  exam registry anchor --archive https://example.org/exams

Run it again some hours later to upgrade what is pending. It exits 3 if no calendar took the stamp,
or if the Internet Archive did not keep a file. The Archive has 60 seconds for each file.";

pub async fn run(args: Args) -> anyhow::Result<u8> {
    let calendars = Calendars::new(args.calendars)?;
    let public = args.public.as_deref().map(PublicAddress::new).transpose()?;
    let key = std::env::var("EXAM_ARCHIVE_KEY").ok().filter(|key| !key.is_empty());
    let archive = public.is_some().then(|| Archive::new(args.archive_url, key)).transpose()?;
    let (mut failed, mut unkept) = (false, false);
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
        if let Some((public, archive)) = public.as_ref().zip(archive.as_ref()) {
            let seconds = archive.patience.as_secs();
            note(format_args!("asking the Internet Archive, for up to {seconds} s a file"));
            let each = |it: &Snapshot| {
                unkept |= it.status == SnapshotStatus::Failed;
                show(args.json, it, [archive.describe(it)]);
            };
            snapshot(&mut log, public, archive, each).await?;
        }
    }
    anyhow::ensure!(
        !failed,
        "the checkpoint was not stamped: try again later, or give another --calendar"
    );
    anyhow::ensure!(!unkept, "the Internet Archive did not keep every file: try again later");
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
