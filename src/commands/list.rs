//! `exam list`: a store's sittings, from its log and with no reply read.

use std::collections::BTreeMap;

use anyhow::Result;
use exam_audit::Pack;
use exam_coordinator::{Reported, SittingPaths, StoredOpening, stored_bytes};
use exam_format::layout;
use exam_proof::Trust;
use exam_registry::{LoggedSitting, Registry};
use exam_transport::Store;
use futures::{StreamExt, TryStreamExt, stream};
use indicatif::DecimalBytes;
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::common::{StoreArgs, note, print, print_table, verifier};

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
    /// A's time, where the log's is not the sitting's own.
    opened_ms: Option<i64>,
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

fn opened_ms(StoredOpening { request_json, proof, .. }: StoredOpening) -> Option<i64> {
    let files = [(layout::REQUEST, request_json), (layout::PROOF_A, proof)];
    let folder = BTreeMap::from(files.map(|(path, bytes)| (path.to_owned(), bytes.to_vec())));
    verifier(Trust::built_in()).opened_ms(&folder).ok()?
}

impl<'a> Listed<'a> {
    async fn read(store: &Store, sitting: &'a LoggedSitting) -> Result<Self> {
        let pack = Pack::of(store, &sitting.name);
        if pack.counts().await? {
            let bytes = pack.size().await?.unwrap_or_default();
            let opening = match sitting.inherits_time {
                true => pack.contents().await.ok().flatten(),
                false => None,
            };
            let opened_ms =
                opening.and_then(|it| opened_ms(StoredOpening::parse(&it.opening).ok()?));
            return Ok(Self { sitting, bytes, is_packed: true, opened_ms });
        }
        let paths = SittingPaths::find(store, &sitting.name, sitting.seats.len() == 1).await?;
        let bytes = match Reported::read(store, &paths).await? {
            Some(reported) => reported.bytes,
            None => stored_bytes(store, &paths).await?,
        };
        let opening = match sitting.inherits_time {
            true => StoredOpening::read(store, &paths).await.ok().flatten(),
            false => None,
        };
        Ok(Self { sitting, bytes, is_packed: false, opened_ms: opening.and_then(opened_ms) })
    }

    fn state(&self) -> &'static str {
        match (self.bytes, self.sitting.is_sealed()) {
            (0, _) => "absent",
            (_, true) => "sealed",
            (_, false) => "open",
        }
    }

    fn began(&self) -> Timestamp {
        Timestamp::from_millisecond(self.opened_ms.unwrap_or(self.sitting.declared_ms))
            .unwrap_or(Timestamp::MAX)
    }

    fn cells(&self) -> Vec<String> {
        let LoggedSitting { name, k, seats, .. } = self.sitting;
        let scores = seats.iter().take(MODELS_SHOWN).map(|seat| {
            let score = seat.correct.map_or("open".into(), |correct| format!("{correct}/{k}"));
            let is_renamed =
                !seat.is_control() && !seat.model.ends_with(&format!("/{}", seat.label));
            let label = if is_renamed { format!(" as {}", seat.label) } else { String::new() };
            let errors =
                if seat.errors > 0 { format!(" (errors: {})", seat.errors) } else { String::new() };
            format!("{}{label} {score}{errors}", seat.model)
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
            .map(|it| json!({"label": it.label, "model": it.model, "correct": it.correct, "errors": it.errors}));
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
