//! A private sitting's close: each answer is found without a key, and a commitment to it is signed.

use std::sync::Arc;

use exam_format::private::{Tally, TallySalts};
use exam_format::{BankDoc, Closing, Digest, Document, Receipt, Reply};
use exam_private::{Leaves, Places, Reader, receipt_commitment};
use exam_rules::Rules;
use exam_worker::protocol::Stems;

use crate::candidates::{Candidate, Enrolment};
use crate::ledger::{Book, Kind, Step};
use crate::proctor::{Caller, Proctor};
use crate::refusal::{Refusal, Result};
use crate::slots::Slot;

/// How much of the replies is in hand at once.
const BATCH_BYTES: usize = 4 << 20;
const BATCH_QUESTIONS: usize = 256;

type Exchange = (u32, Option<(Receipt, Reply)>);

impl Proctor {
    /// Closes the model's sitting too, since the salts tell the owner what was found. Asking again
    /// gives the same tally.
    pub(crate) async fn tally(
        self: &Arc<Self>,
        caller: &Caller,
        stems: Stems,
    ) -> Result<(Tally, TallySalts)> {
        let candidate = self.candidate(caller, &stems.seat).await?;
        let _alone = candidate.hall.write().await;
        let (place, own) = (Kind::Tally.of(candidate.id), candidate.clone());
        let earlier = self.ledger.change(move |book| match book.get(&place)? {
            None => own.require_open(book).map(|()| None),
            tally => Ok(tally),
        });
        if let Some(earlier) = earlier.await? {
            return Ok(earlier);
        }
        let (proctor, own) = (self.clone(), candidate.clone());
        let reader = Arc::new(blocking(move || proctor.reader(&own.enrolment, stems)).await?);
        let mut salt = Digest([0; 32]);
        getrandom::fill(&mut salt.0).expect("the operating system gives random bytes");

        let mut found: Vec<[Digest; 3]> = Vec::new();
        while found.len() < candidate.enrolment.k as usize {
            let (first, own) = (found.len() as u32 + 1, candidate.clone());
            let batch = self.ledger.change(move |book| own.exchanges(book, first)).await?;
            let (reader, own) = (reader.clone(), candidate.clone());
            let commit = move |exchange| own.enrolment.commit(&reader, exchange, salt);
            found.extend(
                blocking(|| batch.into_iter().map(commit).collect::<Result<Vec<_>>>()).await?,
            );
        }
        let (own, key) = (candidate.clone(), self.key.clone());
        let close = move |book: &mut Book| {
            let Closing {
                request_digest, a_proof_hash, label, answered, calls, lost, earlier, ..
            } = own.close(book, &key)?;
            let [values, answers, receipts] =
                [0, 1, 2].map(|part| found.iter().map(|it| it[part]).collect());
            let (version, signature) = (Tally::VERSION.into(), None);
            let tally = Tally {
                version,
                request_digest,
                a_proof_hash,
                label,
                answered,
                calls,
                lost,
                earlier,
                answers,
                receipts,
                signature,
            };
            let tallied = (
                exam_proof::proctor::sign_tally(tally, &key.signing_key()),
                TallySalts { salt, values },
            );
            book.put(&Kind::Tally.of(own.id), &tallied).map(|()| tallied)
        };
        self.ledger.change(close).await
    }

    fn reader(&self, enrolment: &Enrolment, told: Stems) -> Result<Reader> {
        let bad = |problem: &dyn std::fmt::Display| {
            Refusal::Malformed(format!("no tally can be made: {problem}"))
        };
        let a = self.checker.examine(told.proof.as_bytes(), None).map_err(|it| bad(&it))?.binding;
        if (Digest::of(&told.bank), a.proof_hash) != (enrolment.bank_digest, enrolment.a_proof_hash)
        {
            return Err(bad(&"the bank or A is not the sitting's"));
        }
        let doc = BankDoc::parse(told.bank.as_bytes()).map_err(|it| bad(&it))?;
        let terms = doc.private.as_ref().ok_or_else(|| bad(&"the bank is not private"))?;
        let places = Places::new(&doc, enrolment.bank_digest, a.nonce).map_err(|it| bad(&it))?;
        let leaves = hex::decode(&told.leaves_hex).map_err(|it| bad(&it))?;
        let leaves = Leaves::open(&leaves, terms).map_err(|it| bad(&it))?;
        // A stem has at most 26 options, and six values beside them.
        if exam_format::json::count_values(told.stems.as_bytes()) > 40 * doc.k as usize {
            return Err(bad(&"the stems have too many values"));
        }
        let stems =
            serde_json::from_str(&told.stems).map_err(|_| bad(&"the stems cannot be parsed"))?;
        Reader::new(places, leaves, stems).map_err(|it| bad(&it))
    }
}

impl Enrolment {
    /// The answer's scalar, and the commitments to it and to the receipt.
    fn commit(
        &self,
        reader: &Reader,
        (id, exchange): Exchange,
        salt: Digest,
    ) -> Result<[Digest; 3]> {
        let unknown = || Refusal::NotAllowed("the sitting's rules are unknown here".into());
        let (rules, (receipt, reply)) =
            (Rules::named(&self.marking).ok_or_else(unknown)?, exchange.unzip());
        // No reader will see the prompt, so a hint in it would never show.
        let body = Digest::of(rules.request_body(&self.model, &reader.question(id).prompt));
        if receipt.as_ref().is_some_and(|it| it.body_digest != body) {
            return Err(Refusal::OtherPrompt(id));
        }
        let (value, answer) = reader.commit((rules, &self.model), id, reply.as_ref(), salt);
        Ok([value, answer, receipt_commitment(salt, id, Receipt::leaf(receipt.as_ref()))])
    }
}

impl Candidate {
    /// The next questions, each with its reply if it has one.
    fn exchanges(&self, book: &Book, first: u32) -> Step<Vec<Exchange>> {
        let (mut batch, mut bytes) = (Vec::new(), 0);
        for id in (first..=self.enrolment.k).take(BATCH_QUESTIONS) {
            let Some(stored) = book.get::<Slot>(&self.slot_key(id))?.and_then(Slot::into_stored)
            else {
                batch.push((id, None));
                continue;
            };
            let body = (0..stored.parts)
                .map(|part| self.part(book, id, part))
                .collect::<Step<Vec<_>>>()?
                .concat();
            bytes += body.len();
            let reply =
                stored.reply.unwrap_or_else(|| Reply::Body(String::from_utf8_lossy(&body).into()));
            batch.push((id, Some((stored.receipt, reply))));
            if bytes > BATCH_BYTES {
                break;
            }
        }
        Ok(batch)
    }
}

async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    tokio::task::spawn_blocking(work).await.unwrap_or(Err(Refusal::Stopping))
}
