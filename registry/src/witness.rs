//! Follows logs from outside, and cosigns only what extends all that it has seen.

use std::collections::HashMap;
use std::path::PathBuf;

use ed25519_dalek::SigningKey;
use exam_format::{BinderKind, Digest, json, layout::REGISTRY_DIR};
use exam_proof::log::{Checkpoint, KeyRole, LogEntry, LogEvent, VerifierKey};
use exam_transport::{Lock, Store};
use serde::Serialize;

use crate::error::{Error, Result};
use crate::layout::small_file;
use crate::walk::LogWalk;
use crate::{Cosignatures, Defect, LogReader, Problem};

pub struct Witness {
    key: SigningKey,
    memory: Cosignatures,
    /// By the log's key. They let each look start where the last one ended.
    walks: HashMap<String, LogWalk>,
    _alone: Lock,
}

/// What one look at one log found.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Observation {
    pub place: String,
    pub key: Option<String>,
    pub entries: u64,
    /// What the witness had cosigned before this look.
    pub remembered: Option<Checkpoint>,
    /// Cosigned, unless there are alarms. With `remembered` it is the evidence of a fork.
    pub checkpoint: Option<Checkpoint>,
    pub alarms: Vec<Problem>,
}

impl Witness {
    /// `state` holds the witness's memory, which is also what it publishes.
    pub async fn open(state: Store, key: SigningKey) -> Result<Self> {
        let busy =
            format!("another witness is using {}: give each its own --state", state.locate(""));
        let alone = state.try_lock("").await?.ok_or(Error::Input(busy))?;
        let name = VerifierKey::own(KeyRole::Witness, key.verifying_key());
        let memory = Cosignatures::create(state, name).await?;
        Ok(Self { key, memory, walks: HashMap::new(), _alone: alone })
    }

    /// Makes the next look read every entry again, to find old files that were damaged since.
    pub fn start_over(&mut self) {
        self.walks.clear();
    }

    /// Looks once at each log of a store. `deliver` also writes the cosignatures into that store.
    pub async fn look(&mut self, place: &Store, deliver: bool) -> Result<Vec<Observation>> {
        let alarm = |problem| Observation {
            place: place.locate(""),
            alarms: vec![problem],
            ..Observation::default()
        };
        let known = keys_seen(&self.memory.store, place).await?;
        let (logs, mut seen) = match LogReader::open_all(place).await {
            Err(Error::NoLog(_)) if !known.is_empty() => (Vec::new(), Vec::new()),
            Err(Error::Broken { problem, .. }) => {
                (Vec::new(), vec![alarm(Problem::of_log(problem))])
            }
            logs => (logs?, Vec::new()),
        };

        let keys: Vec<_> = logs.iter().map(|log| log.key().to_string()).collect();
        seen.extend(gone(&known, &logs).into_iter().map(alarm));
        if seen.is_empty() {
            if keys != known {
                self.memory.store.durable().put(&place_path(place), keys.join("\n").into()).await?;
            }
            for mut log in logs {
                seen.push(self.observe(&mut log, deliver).await?);
            }
        }
        for observation in seen.iter().filter(|it| !it.alarms.is_empty()) {
            let record = json::canonical(observation);
            let path = format!("alarms/{}.json", Digest::of(&record).to_hex());
            self.memory.store.durable().create(&path, record.into()).await?;
        }
        Ok(seen)
    }

    async fn observe(&mut self, log: &mut LogReader, deliver: bool) -> Result<Observation> {
        let key = log.key().clone();
        let remembered = self.memory.latest(&key).await?;
        let old_size = remembered.as_ref().map_or(0, Checkpoint::size);

        let mut walk = self.walks.remove(&key.to_string()).unwrap_or_default();
        if !continues(log, &walk).await {
            walk = LogWalk::default();
        }
        let mut awaiting_rounds = Vec::new();
        let note = |entry: LogEntry| {
            if let LogEvent::Declared(it) = entry.event
                && entry.seq >= old_size
                && it.binder.kind() == BinderKind::Beacon
            {
                awaiting_rounds.push(it.plan.request);
            }
        };
        walk.advance(log, note).await?;

        if let Some(then) = &remembered {
            walk.hold_to(log, then, "this witness").await?;
        }
        let (mut checkpoint, alarms) = (walk.checkpoint.clone(), walk.problems.clone());
        let entries = walk.entries;
        if alarms.is_empty()
            && let Some(now) = checkpoint
        {
            let cosigned = match remembered.clone().filter(|then| then.size() == now.size()) {
                Some(unchanged) => unchanged,
                None => {
                    let time_s = jiff::Timestamp::now().as_second().unsigned_abs();
                    let cosigned = now.cosign(&self.key, time_s);
                    self.memory.record(&key, &cosigned, &awaiting_rounds).await?;
                    cosigned
                }
            };
            if deliver {
                let delivery = self.memory.delivery_to(&log.store).await?;
                if delivery.latest(&key).await.ok().flatten().as_ref() != Some(&cosigned) {
                    delivery.record(&key, &cosigned, &awaiting_rounds).await?;
                }
            }
            self.walks.insert(key.to_string(), walk);
            checkpoint = Some(cosigned);
        }
        let (place, key) = (log.place(), Some(key.to_string()));
        Ok(Observation { place, key, entries, remembered, checkpoint, alarms })
    }
}

/// Whether the log still begins with what this walk has read.
async fn continues(log: &mut LogReader, walk: &LogWalk) -> bool {
    let Some(then) = &walk.checkpoint else { return false };
    let Ok(now) = log.head().await else { return false };
    log.consistency(then, &now).await.is_ok_and(|proof| proof.holds())
}

/// The keys of the logs that the witness with this state has seen at a place.
pub(crate) async fn keys_seen(state: &Store, place: &Store) -> Result<Vec<String>> {
    let file = small_file(state, &place_path(place)).await?.unwrap_or_default();
    Ok(String::from_utf8_lossy(&file).lines().map(str::to_owned).collect())
}

pub(crate) fn gone(known: &[String], logs: &[LogReader]) -> Vec<Problem> {
    let gone = known.iter().filter(|key| logs.iter().all(|log| log.key().to_string() != **key));
    gone.map(|key| Problem::of_log(Defect::Gone { key: key.clone() })).collect()
}

/// The file that lists the keys seen at a place, so that a log cannot be swapped for a new one.
fn place_path(place: &Store) -> String {
    let directory = place.directory().and_then(|directory| std::path::absolute(directory).ok());
    let tidy =
        |directory: PathBuf| PathBuf::from_iter(directory.components()).display().to_string();
    let name = directory.map_or_else(|| place.locate(""), tidy);
    let store = name.trim_end_matches('/').trim_end_matches(REGISTRY_DIR).trim_end_matches('/');
    format!("places/{}", Digest::of(store).to_hex())
}
