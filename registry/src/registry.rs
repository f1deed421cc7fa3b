//! All the logs of a store, verified.

use exam_format::{Digest, layout::REGISTRY_DIR};
use exam_proof::log::{Checkpoint, Cosigned, KeyRole, LogEntry};
use exam_proof::{Trust, Verdict};
use exam_transport::Store;
use serde::{Serialize, Serializer};

use crate::error::{Error, Result};
use crate::sittings::SittingCollector;
use crate::walk::LogWalk;
use crate::{Cosignatures, LogNumber, LogReader, LoggedSitting, Problem, anchor, witness};

/// What a log shows and what it does not.
pub const BOUNDARY: &str = "The log makes every sitting that was declared in it visible to everyone \
    who watches it. It cannot show sittings that were run elsewhere, questions asked again in \
    private, or discarded binds of one request (except with the beacon binder, when a witness saw \
    the registration before the round).";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Registry {
    /// One for each key that has written to the store. There is at least one.
    pub logs: Vec<VerifiedLog>,
    pub sittings: Vec<LoggedSitting>,
}

/// What verifying one log found.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct VerifiedLog {
    pub place: String,
    pub key: Option<String>,
    /// Without trust in the key, an intact log shows only that it agrees with itself.
    pub trusted: bool,
    pub entries: u64,
    /// The leaf hash of the last entry.
    #[serde(serialize_with = "in_hex")]
    pub head: Option<Digest>,
    #[serde(serialize_with = "in_hex")]
    pub root: Option<Digest>,
    pub checkpoint: Option<Checkpoint>,
    /// The latest cosignature of each trusted witness.
    pub witnessed: Vec<Cosigned>,
    pub problems: Vec<Problem>,
}

fn in_hex<S: Serializer>(digest: &Option<Digest>, serializer: S) -> Result<S::Ok, S::Error> {
    digest.map(Digest::to_hex).serialize(serializer)
}

impl Registry {
    /// `store` may also be a store's `exam-registry`. The logs are held to what these witnesses
    /// have seen.
    pub async fn read(store: &Store, trust: &Trust, witnesses: &[Cosignatures]) -> Result<Self> {
        let mut sittings = SittingCollector::default();
        let logs = verify(store, trust, witnesses, |log, entry| sittings.add(log, entry)).await?;
        Ok(Self { logs, sittings: sittings.finish() })
    }

    /// As `read`, at the place or, for a directory or a bucket, at the nearest one above it that has a log.
    pub async fn find(place: &str, trust: &Trust) -> Result<Option<Self>> {
        let mut store = Store::open(place)?;
        // A folder in a pack has a path that leads through a file.
        let real = |path: &std::path::Path| {
            path.ancestors().find(|it| it.is_file()).unwrap_or(path).canonicalize().ok()
        };
        if let Some(directory) = store.directory().and_then(real) {
            let top = directory.ancestors().find(|it| it.join(REGISTRY_DIR).is_dir());
            let Some(top) = top.and_then(|top| top.to_str()) else { return Ok(None) };
            store = Store::open(top)?;
        }
        match Self::read(&store, trust, &[]).await {
            Err(Error::NoLog(_)) => {}
            read => return read.map(Some),
        }
        for above in above_in_bucket(place) {
            let store = Store::open(above)?;
            // Credentials may be good for one prefix alone.
            if !matches!(LogReader::open_all(&store).await, Err(Error::NoLog(_) | Error::Store(_)))
            {
                return Self::read(&store, trust, &[]).await.map(Some);
            }
        }
        Ok(None)
    }

    /// Leaves out the sittings, and so takes little memory.
    pub async fn verify(store: &Store, trust: &Trust, witnesses: &[Cosignatures]) -> Result<Self> {
        Ok(Self { logs: verify(store, trust, witnesses, |_, _| {}).await?, sittings: Vec::new() })
    }

    pub fn is_valid(&self) -> bool {
        self.logs.iter().all(|log| log.problems.is_empty())
    }

    /// A reader who names the keys that they trust is not told ACCEPT of a log under another.
    pub fn verdict(&self, needs_trust: bool) -> Verdict {
        match (self.is_valid(), needs_trust && !self.logs.iter().any(|log| log.trusted)) {
            (false, _) => Verdict::Reject,
            (true, true) => Verdict::NoEvidence,
            (true, false) => Verdict::Accept,
        }
    }

    pub fn log(&self, number: LogNumber) -> &VerifiedLog {
        &self.logs[number.0 as usize - 1]
    }

    /// How many sittings were abandoned or are still running.
    pub fn unsealed(&self) -> usize {
        self.sittings.iter().filter(|it| !it.is_sealed()).count()
    }

    pub fn repeated(&self) -> usize {
        self.sittings.iter().filter(|it| it.repeats > 0).count()
    }

    pub fn problems(&self) -> Vec<String> {
        let all = self.logs.iter().flat_map(|log| log.problems.iter().map(move |it| (log, it)));
        all.map(|(log, problem)| format!("{}: {problem}", log.place)).collect()
    }
}

/// The addresses that hold this one, the nearest first.
fn above_in_bucket(place: &str) -> impl Iterator<Item = &str> {
    let is_bucket = ["s3://", "gs://", "az://"].iter().any(|scheme| place.starts_with(scheme));
    let slashes = place.trim_end_matches('/').rmatch_indices('/').map(|(at, _)| &place[..at]);
    slashes.take_while(move |above| is_bucket && !above.ends_with(":/"))
}

async fn verify(
    store: &Store,
    trust: &Trust,
    witnesses: &[Cosignatures],
    mut visit: impl FnMut(LogNumber, LogEntry),
) -> Result<Vec<VerifiedLog>> {
    let mut known = Vec::new();
    for it in witnesses {
        known.extend(witness::keys_seen(&it.store, store).await?);
    }
    known.sort();
    known.dedup();
    let readers = match LogReader::open_all(store).await {
        Err(Error::Broken { place, problem }) => {
            let problems = vec![Problem::of_log(problem)];
            return Ok(vec![VerifiedLog { place, problems, ..VerifiedLog::default() }]);
        }
        readers => readers?,
    };
    let gone = witness::gone(&known, &readers);
    if gone.is_empty() {
        for it in witnesses {
            it.require_one_of(&readers).await?;
        }
    }
    let mut logs = Vec::new();
    for (number, mut reader) in (1..).map(LogNumber).zip(readers) {
        logs.push(verify_one(&mut reader, trust, witnesses, |entry| visit(number, entry)).await?);
    }
    logs[0].problems.extend(gone);
    Ok(logs)
}

async fn verify_one(
    log: &mut LogReader,
    trust: &Trust,
    witnesses: &[Cosignatures],
    visit: impl FnMut(LogEntry),
) -> Result<VerifiedLog> {
    // These are read first, so that a log which grows meanwhile does not look cut.
    let mut seen = Vec::new();
    for witness in witnesses {
        seen.extend(witness.latest(log.key()).await?.map(|it| (&witness.witness, it)));
    }
    let delivered = Cosignatures::delivered(&log.store).await;
    for witness in &delivered {
        seen.extend(
            witness.latest(log.key()).await.ok().flatten().map(|it| (&witness.witness, it)),
        );
    }

    let stamped = anchor::stamped(log).await?;

    let mut walk = LogWalk::default();
    walk.advance(log, visit).await?;
    for (directory, then) in stamped {
        // One contradiction is enough, and the later stamps would only repeat it.
        if !walk.hold_to(log, &then, &format!("the stamp in {directory}")).await? {
            break;
        }
    }
    let mut witnessed = Vec::new();
    for (witness, then) in seen {
        if walk.hold_to(log, &then, witness.name()).await? {
            witnessed.extend(then.cosigners(trust, log.key()).unwrap_or_default());
        }
    }
    let LogWalk { problems, checkpoint, head, entries, .. } = walk;
    witnessed.sort_by(|a, b| (&a.witness, b.size).cmp(&(&b.witness, a.size)));
    witnessed.dedup_by(|a, b| a.witness == b.witness);
    Ok(VerifiedLog {
        place: log.place(),
        key: Some(log.key().to_string()),
        trusted: trust.verifier_keys(KeyRole::Log).any(|key| key == *log.key()),
        entries,
        head,
        root: checkpoint.as_ref().map(Checkpoint::root),
        checkpoint,
        witnessed,
        problems,
    })
}
