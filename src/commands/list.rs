//! `exam list`: a store's sittings, from its log and with no reply read.

use anyhow::Result;
use exam_audit::Pack;
use exam_coordinator::{Reported, SittingPaths, stored_bytes};
use exam_proof::Trust;
use exam_registry::{LoggedSitting, Registry};
use exam_transport::Store;
use futures::{StreamExt, TryStreamExt, stream};
use indicatif::DecimalBytes;
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::common::{StoreArgs, note, print, print_table};

const AT_ONCE: usize = 32;
const MODELS_SHOWN: usize = 10;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  exam list --store s3://exams")]
pub struct Args {
    #[command(flatten)]
    store: StoreArgs,
    /// Print one JSON object for each sitting
    #[arg(long)]
    json: bool,
}

struct Listed<'a> {
    sitting: &'a LoggedSitting,
    bytes: u64,
    is_packed: bool,
}

pub async fn run(args: Args) -> Result<u8> {
    let store = args.store.open()?;
    let registry = match Registry::read(&store, &Trust::built_in(), &[]).await {
        Err(exam_registry::Error::NoLog(place)) => {
            note(format_args!("No sitting has been run in {place}. --store names another store."));
            return Ok(0);
        }
        registry => registry?,
    };
    let own = registry.sittings.iter().filter(|sitting| sitting.request.is_some());
    let listed = stream::iter(own).map(|sitting| Listed::read(&store, sitting));
    let listed: Vec<_> = listed.buffered(AT_ONCE).try_collect().await?;
    if args.json {
        listed.iter().for_each(|it| print(it.to_json()));
    } else {
        let header = ["sitting", "began (UTC)", "state", "size", "scores"];
        print_table(&header, listed.iter().map(Listed::cells));
        note("The scores are as the log records them. `exam verify` works them out again.");
    }
    if !registry.is_valid() {
        note(
            "The log is BROKEN, so this list may be wrong. `exam registry verify` lists every break.",
        );
    }
    Ok(registry.verdict(false).exit_code())
}

impl<'a> Listed<'a> {
    async fn read(store: &Store, sitting: &'a LoggedSitting) -> Result<Self> {
        let pack = Pack::of(store, &sitting.name);
        if pack.counts().await? {
            let bytes = pack.size().await?.unwrap_or_default();
            return Ok(Self { sitting, bytes, is_packed: true });
        }
        let paths = SittingPaths::find(store, &sitting.name, sitting.seats.len() == 1).await?;
        let bytes = match Reported::read(store, &paths).await? {
            Some(reported) => reported.bytes,
            None => stored_bytes(store, &paths).await?,
        };
        Ok(Self { sitting, bytes, is_packed: false })
    }

    fn state(&self) -> &'static str {
        match (self.bytes, self.sitting.is_sealed()) {
            (0, _) => "absent",
            (_, true) => "sealed",
            (_, false) => "open",
        }
    }

    fn began(&self) -> Timestamp {
        Timestamp::from_millisecond(self.sitting.declared_ms).unwrap_or(Timestamp::MAX)
    }

    fn cells(&self) -> Vec<String> {
        let LoggedSitting { name, k, seats, .. } = self.sitting;
        let scores = seats.iter().take(MODELS_SHOWN).map(|seat| {
            let score = seat.correct.map_or("open".into(), |correct| format!("{correct}/{k}"));
            let is_renamed =
                !seat.is_control() && !seat.model.ends_with(&format!("/{}", seat.label));
            let label = if is_renamed { format!(" as {}", seat.label) } else { String::new() };
            format!("{}{label} {score}", seat.model)
        });
        let more = (seats.len() > MODELS_SHOWN)
            .then(|| format!("and {} more", seats.len() - MODELS_SHOWN));
        vec![
            name.clone(),
            self.began().strftime("%Y-%m-%d %H:%M").to_string(),
            [self.state(), if self.is_packed { ", packed" } else { "" }].concat(),
            DecimalBytes(self.bytes).to_string(),
            Vec::from_iter(scores.chain(more)).join(", "),
        ]
    }

    fn to_json(&self) -> Value {
        let LoggedSitting { name, k, binder, seats, .. } = self.sitting;
        let models = seats
            .iter()
            .map(|it| json!({"label": it.label, "model": it.model, "correct": it.correct}));
        json!({
            "name": name,
            "time": self.began().to_string(),
            "state": self.state(),
            "packed": self.is_packed,
            "bytes": self.bytes,
            "k": k,
            "binder": binder,
            "models": Value::from_iter(models),
        })
    }
}
