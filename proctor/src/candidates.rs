//! One model of one sitting, as the proctor knows it.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;
use std::sync::atomic::AtomicI64;

use exam_format::{Digest, Model, json};
use exam_worker::protocol::Seat;
use exam_worker::{ModelClient, Witnesses};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::sync::{OwnedRwLockReadGuard, RwLock};
use tokio_util::sync::CancellationToken;

use crate::ledger::{Key, Kind};
use crate::proctor::{Caller, Proctor};
use crate::refusal::{Refusal, Result};

/// Beyond so many, those that are not in use are forgotten, and read from the ledger when needed.
const REMEMBERED: usize = 1024;

/// What opening a sitting fixes for each of its models.
#[derive(Serialize, Deserialize)]
pub struct Enrolment {
    pub request_digest: Digest,
    pub a_proof_hash: Digest,
    pub bank_digest: Digest,
    /// A private set keeps it, whichever rows are asked.
    pub set_root: Option<Digest>,
    /// The token's name.
    pub owner: String,
    pub marking: String,
    pub model: Model,
    pub host: Option<String>,
    pub k: u32,
    pub opened_ms: i64,
}

impl Enrolment {
    /// Where this model's sittings of this bank are counted, whatever their labels and settings.
    pub fn tries_key(&self) -> Key {
        let Model { provider, id, .. } = &self.model;
        let named =
            (self.set_root.unwrap_or(self.bank_digest), provider, id.trim_start_matches("models/"));
        Kind::Tries.of(Digest::of(json::canonical(&named)))
    }
}

pub fn seat_id(sitting: Digest, label: &str) -> Digest {
    Digest::of_parts(&[&sitting.0, label.as_bytes()])
}

pub struct Candidate {
    pub id: Digest,
    pub enrolment: Enrolment,
    /// A model that can no longer be asked can still be closed.
    pub client: Result<ModelClient>,
    pub witnesses: Witnesses,
    /// Held for a trial that many replies in doubt can share.
    pub inquiry: tokio::sync::Mutex<()>,
    /// When it last rejected even the trivial prompt.
    pub barred_ms: AtomicI64,
    /// Each question in hand shares this, and closing takes it alone.
    pub hall: Arc<RwLock<()>>,
    in_hand: Mutex<HashMap<u32, CancellationToken>>,
}

/// Keeps other callers off a question until it is dropped.
pub struct InHand {
    pub candidate: Arc<Candidate>,
    pub id: u32,
    _hall: OwnedRwLockReadGuard<()>,
}

impl Candidate {
    pub fn client(&self) -> Result<&ModelClient> {
        self.client.as_ref().map_err(Refusal::clone)
    }

    pub async fn take_in_hand(self: Arc<Self>, id: u32) -> InHand {
        let _hall = self.hall.clone().read_owned().await;
        loop {
            let put_down = match self.in_hand.lock().entry(id) {
                Entry::Occupied(taken) => taken.get().clone(),
                Entry::Vacant(free) => {
                    free.insert(CancellationToken::new());
                    return InHand { candidate: self.clone(), id, _hall };
                }
            };
            put_down.cancelled().await;
        }
    }
}

impl Drop for InHand {
    fn drop(&mut self) {
        self.candidate.in_hand.lock().remove(&self.id).inspect(|waited_for| waited_for.cancel());
    }
}

impl Proctor {
    pub(crate) async fn candidate(&self, caller: &Caller, seat: &Seat) -> Result<Arc<Candidate>> {
        let id = seat_id(seat.sitting, &seat.label);
        let known = self.candidates.lock().get(&id).cloned();
        let candidate = match known {
            Some(candidate) => candidate,
            None => {
                let stored = self.ledger.change(move |book| book.get(&Kind::Candidate.of(id)));
                self.remember(id, stored.await?.ok_or(Refusal::NoSuchSeat)?)
            }
        };
        Some(candidate)
            .filter(|it| it.enrolment.owner == caller.token.name)
            .ok_or(Refusal::NoSuchSeat)
    }

    fn remember(&self, id: Digest, enrolment: Enrolment) -> Arc<Candidate> {
        let mut all = self.candidates.lock();
        if all.len() >= REMEMBERED {
            all.retain(|_, candidate| Arc::strong_count(candidate) > 1);
        }
        let new = || {
            let client = self.client_as_declared(&enrolment);
            let (witnesses, inquiry, barred_ms, hall, in_hand) = Default::default();
            Arc::new(Candidate {
                id,
                enrolment,
                client,
                witnesses,
                inquiry,
                barred_ms,
                hall,
                in_hand,
            })
        };
        all.entry(id).or_insert_with(new).clone()
    }

    /// The settings may have changed since the request named the host.
    pub(crate) fn client_as_declared(&self, enrolment: &Enrolment) -> Result<ModelClient> {
        let Enrolment { marking, model, host, .. } = enrolment;
        let client = self.client(marking, model)?;
        if *host != self.endpoints.public_host(&model.provider) {
            let problem = format!("it does not call {} where the request says", model.provider);
            return Err(Refusal::NotAllowed(problem));
        }
        Ok(client)
    }
}
