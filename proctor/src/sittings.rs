//! A sitting's terms, its opening, and the closing of each of its models.

use exam_binder::LocalKey;
use exam_format::json::count_values;
use exam_format::{
    BankDoc, Closing, Digest, Document, ProctorTerms, Receipt, ReceiptTree, Request, limits,
};
use exam_worker::protocol::{Close, Open, Terms};
use serde::{Deserialize, Serialize};

use crate::candidates::{Candidate, Enrolment, seat_id};
use crate::ledger::{Book, Key, Kind, Step};
use crate::now_ms;
use crate::proctor::{Caller, Proctor};
use crate::refusal::{Refusal, Result};
use crate::slots::Slot;

/// After this a sitting takes no more questions, and no longer counts as open.
pub const OPEN_DAYS: i64 = 30;

pub fn has_lapsed(opened_ms: i64) -> bool {
    now_ms() - opened_ms > OPEN_DAYS * 86_400_000
}

#[derive(Serialize, Deserialize)]
struct OpenSitting {
    opened_ms: i64,
    open_models: usize,
}

fn open_sittings_of(owner: &str) -> Key {
    Kind::OpenSitting.of(Digest::of(owner))
}

impl Proctor {
    pub(crate) fn terms(&self, caller: &Caller, Terms { panel }: Terms) -> Result<ProctorTerms> {
        Request::validate_panel(&panel).map_err(Refusal::Malformed)?;
        let models = panel.iter().filter(|model| !model.is_control());
        models.clone().try_for_each(|model| caller.token.admit(model).map(drop))?;
        let hosts = models.filter_map(|it| {
            Some((it.provider.clone(), self.endpoints.public_host(&it.provider)?))
        });
        Ok(ProctorTerms { public_key: self.key.public_key(), hosts: hosts.collect() })
    }

    /// Opening it again with the same A changes nothing.
    pub(crate) async fn open(&self, caller: &Caller, open: Open) -> Result<()> {
        let (digest, a_proof_hash, models) = self.enrolments(caller, &open)?;
        let admits =
            |it: &Enrolment| caller.token.admit(&it.model).and(self.client_as_declared(it));
        let admitted = models.iter().try_for_each(|it| admits(it).map(drop));
        let (owner, most) = (caller.token.name.clone(), self.limits.open_sittings);
        let change = move |book: &mut Book| {
            let (key, opening) = (Kind::Sitting.of(digest), (a_proof_hash, owner.clone()));
            match book.get::<(Digest, String)>(&key)? {
                Some(first) if first == opening => return Ok(()),
                Some(_) => return Err(Refusal::OpenedOtherwise.into()),
                None => admitted?,
            }
            let (own, mut count) = (open_sittings_of(&owner), 0);
            book.each_under(&own, |it: OpenSitting| {
                count += usize::from(!has_lapsed(it.opened_ms))
            })?;
            if count >= most {
                return Err(Refusal::TooManySittings(most).into());
            }
            book.put(&key, &opening)?;
            for it in &models {
                book.put(&Kind::Candidate.of(seat_id(digest, &it.model.label)), it)?;
            }
            tracing::info!(token = owner, request = %digest, models = models.len(), "opened a sitting");
            let open = OpenSitting { opened_ms: now_ms(), open_models: models.len() };
            if models.is_empty() { Ok(()) } else { book.put(&own.and(digest.0), &open) }
        };
        self.ledger.change(change).await
    }

    /// Checks A, and gives the request's digest and A's hash too. Whether A's signer deserves trust
    /// is left to each reader.
    fn enrolments(&self, caller: &Caller, open: &Open) -> Result<(Digest, Digest, Vec<Enrolment>)> {
        let bad = |what: &str, problem: &dyn std::fmt::Display| {
            Refusal::Malformed(format!("{what} {problem}"))
        };
        if count_values(open.request.as_bytes()) > limits::REQUEST_VALUES {
            return Err(bad("the request", &"has too many values"));
        }
        let request =
            Request::parse(open.request.as_bytes()).map_err(|it| bad("the request", &it))?;
        Request::validate_panel(&request.panel).map_err(Refusal::Malformed)?;
        let terms = request.proctor.as_ref().filter(|it| it.public_key == self.key.public_key());
        let (terms, request_digest) =
            (terms.ok_or(Refusal::OtherProctor)?, Digest::of(&open.request));
        let a = self.checker.examine_a(&request, request_digest, open.proof.as_bytes());
        let a_proof_hash =
            a.map_err(|it| bad("A does not bind the request:", &it))?.binding.proof_hash;
        let BankDoc { k, private, .. } =
            BankDoc::parse(open.bank.as_bytes()).map_err(|it| bad("the bank", &it))?;
        if Digest::of(&open.bank) != request.bank_digest || !limits::QUESTIONS.contains(&k) {
            return Err(bad(
                "the bank",
                &"is not the request's, or has too many questions or none",
            ));
        }
        let models = request.panel.iter().filter(|model| !model.is_control());
        let enrolments = models.map(|model| Enrolment {
            request_digest,
            a_proof_hash,
            bank_digest: request.bank_digest,
            set_root: private.as_ref().map(|set| set.root),
            owner: caller.token.name.clone(),
            marking: request.marking.clone(),
            model: model.clone(),
            host: terms.host(model).map(String::from),
            k,
            opened_ms: now_ms(),
        });
        Ok((request_digest, a_proof_hash, enrolments.collect()))
    }

    /// Waits for the calls in flight. Closing it again gives the same closing.
    pub(crate) async fn close(&self, caller: &Caller, Close { seat }: Close) -> Result<Closing> {
        let candidate = self.candidate(caller, &seat).await?;
        let (closed, key) = (candidate.clone(), self.key.clone());
        let _alone = candidate.hall.write().await;
        self.ledger.change(move |book| closed.close(book, &key)).await
    }
}

impl Candidate {
    /// Whoever calls this holds the hall alone.
    pub fn close(&self, book: &mut Book, key: &LocalKey) -> Step<Closing> {
        let place = Kind::Closing.of(self.id);
        if let Some(closing) = book.get(&place)? {
            return Ok(closing);
        }
        let closing = exam_proof::proctor::sign(self.closing(book)?, &key.signing_key());
        book.put(&place, &closing)?;
        self.clear_away(book)?;
        let (Closing { label, answered, lost, .. }, own) = (&closing, &self.enrolment);
        tracing::info!(token = own.owner, request = %own.request_digest, label, answered, lost, "closed");
        Ok(closing)
    }

    fn closing(&self, book: &Book) -> Step<Closing> {
        let Enrolment { request_digest, a_proof_hash, k, .. } = self.enrolment;
        let (mut tree, mut answered, mut calls, mut lost) = (ReceiptTree::default(), 0, 0u32, 0u32);
        for id in 1..=k {
            let slot = book.get::<Slot>(&self.slot_key(id))?;
            let receipt = slot.as_ref().and_then(Slot::receipt);
            tree.push(Receipt::leaf(receipt));
            answered += u32::from(receipt.is_some());
            calls = calls.saturating_add(slot.as_ref().map_or(0, |it| it.calls));
            lost = lost.saturating_add(slot.as_ref().map_or(0, Slot::lost));
        }
        // Counted now and not at the opening, or ten sittings opened together could each be the first.
        let begun: u32 = book.get(&self.enrolment.tries_key())?.unwrap_or(0);
        Ok(Closing {
            version: Closing::VERSION.into(),
            request_digest,
            a_proof_hash,
            label: self.enrolment.model.label.clone(),
            k,
            answered,
            receipts_root: tree.root(),
            calls,
            lost,
            earlier: begun - u32::from(calls > 0),
            time_ms: now_ms(),
            signature: None,
        })
    }

    /// The replies go. The slots stay for ever.
    fn clear_away(&self, book: &mut Book) -> Step<()> {
        book.delete_under(&Kind::ReplyPart.of(self.id))?;
        let key = open_sittings_of(&self.enrolment.owner).and(self.enrolment.request_digest.0);
        match book.get::<OpenSitting>(&key)? {
            Some(open) if open.open_models > 1 => {
                book.put(&key, &OpenSitting { open_models: open.open_models - 1, ..open })
            }
            _ => book.delete_under(&key),
        }
    }
}
