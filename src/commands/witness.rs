//! `exam witness`

use std::time::{Duration, Instant};

use exam_binder::{LocalKey, default_home};
use exam_proof::log::own_keys;
use exam_proof::{TrustFile, Verdict};
use exam_registry::{Observation, Witness};
use exam_transport::Store;

use crate::common::{note, print, show};

/// Between these, a witness that keeps running reads only what is new.
const FULL_READ_EVERY: Duration = Duration::from_secs(3600);
const SHORTEST_PAUSE: Duration = Duration::from_millis(100);

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A store or its exam-registry directory
    #[arg(value_name = "URL|PATH", required_unless_present = "print_key")]
    place: Option<String>,
    /// Where to keep what was seen and cosigned; publish it as it is [default: $EXAM_HOME/witness]
    #[arg(long, value_name = "DIR|URL")]
    state: Option<String>,
    /// Keep looking, with this pause, until there is an alarm [default: look once]
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    every: Option<Duration>,
    /// Also write the cosignatures into the log's witnesses/ directory, where `exam run` finds them
    #[arg(long)]
    deliver: bool,
    /// Print the trust file that names this witness, and do nothing else
    #[arg(long, conflicts_with = "place")]
    print_key: bool,
    /// Print one JSON object for each log
    #[arg(long)]
    json: bool,
}

const EXAMPLES: &str = "\
Examples:
  exam witness https://example.org/exams
  exam witness s3://bucket/exams --every 10s --deliver
  exam witness --print-key > witness.json

Exit codes: 0 consistent and cosigned, 1 alarm, 3 the log could not be read.";

pub async fn run(args: Args) -> anyhow::Result<u8> {
    let key = LocalKey::load_or_create(default_home())?.signing_key();
    let Some(place) = &args.place else {
        let witness_keys = vec![own_keys(&key.verifying_key()).1];
        let file = TrustFile { witness_keys, ..TrustFile::default() };
        print(String::from_utf8(file.to_bytes())?.trim_end());
        return Ok(0);
    };
    let place = Store::open(place)?;
    let default_state = || default_home().join("witness").display().to_string();
    let state = Store::open(&args.state.clone().unwrap_or_else(default_state))?;
    let mut witness = Witness::open(state.clone(), key).await?;

    let (mut first, mut last_full_read) = (true, Instant::now());
    loop {
        match witness.look(&place, args.deliver).await {
            Ok(seen) => {
                let is_new = |it: &&Observation| {
                    first || it.checkpoint != it.remembered || !it.alarms.is_empty()
                };
                seen.iter().filter(is_new).for_each(|it| show(args.json, it, describe(it)));
                if seen.iter().any(|observation| !observation.alarms.is_empty()) {
                    note(format_args!("The evidence is in {}.", state.locate("alarms")));
                    return Ok(Verdict::Reject.exit_code());
                }
                first = false;
            }
            Err(error) if args.every.is_some() && error.may_pass() => {
                note(format_args!("warning: {error}"));
            }
            Err(error) => return Err(error.into()),
        }
        let Some(pause) = args.every else { return Ok(0) };
        tokio::time::sleep(pause.max(SHORTEST_PAUSE)).await;
        if last_full_read.elapsed() >= FULL_READ_EVERY {
            witness.start_over();
            last_full_read = Instant::now();
        }
    }
}

fn describe(Observation { place, entries, alarms, remembered, .. }: &Observation) -> Vec<String> {
    if !alarms.is_empty() {
        return alarms.iter().map(|alarm| format!("ALARM {place}: {alarm}")).collect();
    }
    let before =
        remembered.as_ref().map_or("the first look".into(), |it| format!("{} before", it.size()));
    vec![format!("{place}: consistent, cosigned {entries} entries ({before})")]
}
