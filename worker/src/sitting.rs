//! What a worker knows of an open sitting, and which of its lanes it runs.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use exam_format::{Digest, PaperDoc, layout, limits};
use exam_messages::{Announcement, Assignment, PaperRef};
use tokio::sync::{OnceCell, watch};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use crate::{Worker, lane};

pub struct Sitting {
    pub id: String,
    pub name: String,
    pub record: Option<String>,
    /// Set once the store is known to hold the record.
    pub recognised: OnceCell<()>,
    terms: watch::Sender<Terms>,
    paper: OnceCell<Paper>,
}

/// What a later announcement can change.
#[derive(Clone, Copy)]
struct Terms {
    paper: Option<PaperRef>,
    ask_until_ms: Option<i64>,
}

pub struct Paper {
    pub digest: Digest,
    doc: PaperDoc<'static>,
}

impl Paper {
    pub fn prompt(&self, id: u32) -> Option<&str> {
        let questions = &self.doc.questions;
        let place = questions.binary_search_by_key(&id, |question| question.id).ok()?;
        Some(&questions[place].prompt)
    }
}

impl Sitting {
    /// Whether its models have passed their check, and A is stored.
    pub fn is_bound(&self) -> bool {
        self.terms.borrow().paper.is_some()
    }

    pub fn is_past_deadline(&self) -> bool {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or(Duration::ZERO).as_millis() as i64;
        self.terms.borrow().ask_until_ms.is_some_and(|until| now > until)
    }

    /// Read once, from any lane's folder. A task can arrive before the announcement that names the paper.
    pub async fn paper(&self, worker: &Worker, folder: &str) -> Result<&Paper, String> {
        let read = || async {
            let named = self
                .terms
                .subscribe()
                .wait_for(|terms| terms.paper.is_some())
                .await
                .map(|it| it.paper);
            let digest = named.ok().flatten().expect("the sitting holds the sender").digest;
            let path = format!("{folder}/{}", layout::PAPER);
            let bytes =
                worker.storing(|| worker.store.get_at_most(&path, limits::PAPER_BYTES)).await?;
            let doc = bytes.filter(|bytes| Digest::of(bytes) == digest);
            let doc = doc.and_then(|bytes| serde_json::from_slice(&bytes).ok());
            doc.map(|doc| Paper { digest, doc }).ok_or_else(|| {
                format!("{} is missing, or is not this sitting's paper", worker.store.locate(&path))
            })
        };
        self.paper.get_or_try_init(read).await
    }
}

/// The open sittings, by id.
#[derive(Default)]
pub struct Sittings(HashMap<String, Followed>);

struct Followed {
    generation: u64,
    sitting: Arc<Sitting>,
    /// A lane that has stopped stays here, so that it is not started again.
    lanes: HashMap<u32, Running>,
}

/// Dropping it halts the lane, which still stores its replies in flight.
struct Running {
    lane: Assignment,
    _halt: tokio_util::sync::DropGuard,
}

impl Sittings {
    pub fn follow(
        &mut self,
        announcement: Announcement,
        worker: &Arc<Worker>,
        tasks: &mut JoinSet<()>,
    ) {
        let Announcement {
            sitting: id, name, generation, record, paper, ask_until_ms, lanes, ..
        } = announcement;
        let known = self.0.remove(&id).filter(|known| known.generation == generation);
        if lanes.is_empty() {
            return;
        }
        let terms = Terms { paper, ask_until_ms };
        let (sitting, mut before) = match known {
            Some(known) => (known.sitting, known.lanes),
            None => {
                let (terms, recognised, paper) =
                    (watch::Sender::new(terms), OnceCell::new(), OnceCell::new());
                (
                    Arc::new(Sitting { id: id.clone(), name, record, recognised, terms, paper }),
                    HashMap::new(),
                )
            }
        };
        if sitting.terms.send_replace(terms).ask_until_ms != ask_until_ms {
            before.clear();
        }
        let running = lanes.into_iter().filter(|lane| lane.asking).map(|lane| {
            let index = lane.index;
            let same = before.remove(&index).filter(|running| running.lane == lane);
            let start = || {
                let halt = CancellationToken::new();
                tasks.spawn(lane::run(worker.clone(), sitting.clone(), lane.clone(), halt.clone()));
                Running { lane, _halt: halt.drop_guard() }
            };
            (index, same.unwrap_or_else(start))
        });
        let lanes = running.collect();
        self.0.insert(id, Followed { generation, sitting, lanes });
    }
}
