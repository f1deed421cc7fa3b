//! One question of one model in the ledger, and each step that it can take there.

use exam_format::{Digest, Receipt, Reply, Usage};
use exam_messages::Bill;
use serde::{Deserialize, Serialize};

use crate::accounts::Tab;
use crate::candidates::Candidate;
use crate::ledger::{Book, Key, Kind, Step};
use crate::now_ms;
use crate::refusal::Refusal;
use crate::sittings::{OPEN_DAYS, has_lapsed};

/// A reply is stored and sent in parts, so that a slow reader holds little memory. A part and its key
/// fill a whole number of the database's pages.
const PART_BYTES: usize = 63 << 10;

#[derive(Serialize, Deserialize)]
pub struct Slot {
    /// The first prompt is the only one. If it is not the paper's, the folder can never verify.
    body_digest: Digest,
    pub calls: u32,
    lost: u32,
    sent_ms: i64,
    /// Still set when the question is next in hand, if a process ended with its call in flight.
    is_calling: bool,
    /// The last call's, until it is known whether the question or the account is to blame.
    rejection: Option<Rejection>,
    /// Those that were the question's own.
    rejections: u32,
    stored: Option<Stored>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Rejection {
    /// What it is stored as, once the question has met `needed` of its own.
    pub reply: Reply,
    pub needed: u32,
    /// How long a prompt the model must answer afterwards.
    pub witness_bytes: usize,
    pub at_ms: i64,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Stored {
    pub receipt: Receipt,
    /// `None` for a body, which lies in `parts`.
    pub reply: Option<Reply>,
    pub parts: u32,
    pub usage: Usage,
}

impl Slot {
    pub fn receipt(&self) -> Option<&Receipt> {
        self.stored.as_ref().map(|stored| &stored.receipt)
    }

    pub fn into_stored(self) -> Option<Stored> {
        self.stored
    }

    pub fn lost(&self) -> u32 {
        self.lost + u32::from(self.is_calling)
    }
}

/// What is to be done about a question.
pub enum Turn {
    /// With the first part of its body.
    Deliver(Stored, Vec<u8>),
    Weigh(Rejection),
    OutOfTries(u32),
    /// The call is recorded and its cost is held.
    Call,
}

/// How a call ended.
pub enum Ending {
    Answered(Reply, Usage),
    Failed(Option<Bill>, Option<Rejection>),
}

impl Candidate {
    pub fn slot_key(&self, id: u32) -> Key {
        Kind::Slot.of(self.id).and(id.to_be_bytes())
    }

    fn part_key(&self, id: u32, part: u32) -> Key {
        Kind::ReplyPart.of(self.id).and(id.to_be_bytes()).and(part.to_be_bytes())
    }

    pub fn part(&self, book: &Book, id: u32, part: u32) -> Step<Vec<u8>> {
        Ok(book.bytes(&self.part_key(id, part))?.ok_or(Refusal::Closed)?)
    }

    pub fn require_open(&self, book: &Book) -> Step<()> {
        book.bytes(&Kind::Closing.of(self.id))?.map_or(Ok(()), |_| Err(Refusal::Closed.into()))
    }

    /// The question's reply with the first part of its body, if it has one.
    pub fn stored(&self, book: &Book, id: u32) -> Step<Option<(Stored, Vec<u8>)>> {
        let stored = book.get::<Slot>(&self.slot_key(id))?.and_then(|slot| slot.stored);
        stored.map(|it| Ok((it.clone(), self.first_part(book, id, &it)?))).transpose()
    }

    fn first_part(&self, book: &Book, id: u32, stored: &Stored) -> Step<Vec<u8>> {
        if stored.parts == 0 { Ok(Vec::new()) } else { self.part(book, id, 0) }
    }

    pub fn begin(
        &self,
        book: &mut Book,
        id: u32,
        body: Digest,
        tab: &Tab,
        tries: u32,
    ) -> Step<Turn> {
        self.require_open(book)?;
        let mut slot = book.get(&self.slot_key(id))?.unwrap_or(Slot {
            body_digest: body,
            calls: 0,
            lost: 0,
            sent_ms: 0,
            is_calling: false,
            rejection: None,
            rejections: 0,
            stored: None,
        });
        if slot.body_digest != body {
            return Err(Refusal::OtherPrompt(id).into());
        }
        if let Some(stored) = slot.stored {
            let first = self.first_part(book, id, &stored)?;
            return Ok(Turn::Deliver(stored, first));
        }
        if has_lapsed(self.enrolment.opened_ms) {
            return Err(Refusal::Lapsed(OPEN_DAYS).into());
        }
        // Until the model has answered some question, a rejection may be that of a wrong setting.
        if let Some(rejection) = slot.rejection.take()
            && book.has_any_under(&Kind::ReplyPart.of(self.id))?
        {
            return Ok(Turn::Weigh(rejection));
        }
        if slot.lost() >= tries {
            return Ok(Turn::OutOfTries(slot.lost()));
        }
        tab.hold(book)?;
        if !book.has_any_under(&Kind::Slot.of(self.id))? {
            let key = self.enrolment.tries_key();
            book.put(&key, &(book.get::<u32>(&key)?.unwrap_or(0) + 1))?;
        }
        let (calls, lost) = (slot.calls.saturating_add(1), slot.lost());
        let slot = Slot { calls, lost, sent_ms: now_ms(), is_calling: true, ..slot };
        book.put(&self.slot_key(id), &slot).map(|()| Turn::Call)
    }

    /// Doing it twice changes nothing, since a commit that failed may have reached the disk.
    pub fn end(&self, book: &mut Book, id: u32, ending: &Ending, tab: &Tab) -> Step<()> {
        let slot = book.get::<Slot>(&self.slot_key(id))?;
        let Some(mut slot) = slot.filter(|slot| slot.is_calling) else { return Ok(()) };
        slot.is_calling = false;
        match ending {
            Ending::Answered(reply, usage) => {
                tab.settle(book, [Bill::Failed(Some(*usage).filter(|it| it.output > 0))])?;
                self.store(book, id, &mut slot, reply, *usage)?;
            }
            Ending::Failed(bill, rejection) => {
                tab.settle(book, *bill)?;
                slot.lost += u32::from(bill.is_some());
                slot.rejection = rejection.clone();
            }
        }
        book.put(&self.slot_key(id), &slot)
    }

    /// Counts the last rejection against the question, or forgets it.
    pub fn weigh(&self, book: &mut Book, id: u32, is_own: bool) -> Step<()> {
        let Some(mut slot) = book.get::<Slot>(&self.slot_key(id))? else { return Ok(()) };
        if let Some(Rejection { reply, needed, .. }) = slot.rejection.take().filter(|_| is_own) {
            slot.rejections += 1;
            if slot.rejections >= needed {
                self.store(book, id, &mut slot, &reply, Usage::default())?;
            }
        }
        book.put(&self.slot_key(id), &slot)
    }

    fn store(
        &self,
        book: &mut Book,
        id: u32,
        slot: &mut Slot,
        reply: &Reply,
        usage: Usage,
    ) -> Step<()> {
        let Slot { body_digest, calls, lost, sent_ms, .. } = *slot;
        let (reply_digest, received_ms) = (Receipt::digest_of(reply), now_ms());
        let receipt = Receipt { body_digest, calls, id, lost, received_ms, reply_digest, sent_ms };
        let (body, reply) = match reply {
            Reply::Body(body) => (body.as_bytes(), None),
            other => (&[][..], Some(other.clone())),
        };
        let mut parts = 0;
        for part in body.chunks(PART_BYTES) {
            book.put_bytes(&self.part_key(id, parts), part)?;
            parts += 1;
        }
        slot.stored = Some(Stored { receipt, reply, parts, usage });
        Ok(())
    }
}
