//! What the coordinator says to a proctor. Workers send it the questions.

use anyhow::{Context, Result, ensure};
use exam_format::{Closing, Digest, Document, Model, ProctorTerms, Request};
use exam_messages::{AtProctor, ProviderFault};
use exam_worker::protocol::{Close, Message, Open, Seat, Terms};

use crate::coordinator::Coordinator;
use crate::stored::OpenSitting;

impl Coordinator {
    /// What the stored request says of its proctor.
    pub fn proctor_terms(&self) -> Option<&ProctorTerms> {
        self.state.proctored.get().map(|(_, terms)| terms)
    }

    pub(crate) fn at_proctor(&self, model: &Model) -> Option<AtProctor> {
        let sitting = self.state.proctored.get().map(|(digest, _)| *digest);
        (self.proctor.is_some() && !model.is_control()).then_some(AtProctor { sitting })
    }

    pub(crate) async fn ask_for_terms(&self, panel: &[Model]) -> Result<Option<ProctorTerms>> {
        if self.proctor.is_none() {
            return Ok(None);
        }
        let terms = self.say(&Terms { panel: panel.into() }).await;
        terms.map(Some).map_err(|error| anyhow::anyhow!("{error}\nNothing was bound."))
    }

    pub(crate) fn note_proctor(&self, request: &Request, digest: Digest) -> Result<()> {
        match &request.proctor {
            Some(terms) => _ = self.state.proctored.set((digest, terms.clone())),
            None => ensure!(
                self.proctor.is_none(),
                "the sitting {:?} began with no proctor, and its request cannot change. Resume it without --proctor, or choose another --name",
                self.paths.name
            ),
        }
        Ok(())
    }

    pub(crate) async fn open_at_proctor(&self, opened: &OpenSitting) -> Result<()> {
        let stored = &opened.stored;
        if stored.request.proctor.is_none() {
            return Ok(());
        }
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let (request, proof) = (text(&stored.request_json), text(&stored.proof));
        self.say(&Open { request, proof, bank: text(stored.bank.json()) }).await
    }

    /// The text of the closing, if the model has a proctor.
    pub(crate) async fn close_at_proctor(
        &self,
        opened: &OpenSitting,
        model: &Model,
    ) -> Result<Option<String>> {
        let Some(terms) = opened.stored.request.proctor_of(model) else { return Ok(None) };
        let seat = Seat { sitting: opened.request_digest, label: model.label.clone() };
        let closing: Closing = self.say(&Close { seat }).await?;
        ensure!(
            exam_proof::proctor::is_signed_by(&closing, terms.public_key),
            "the closing is not signed by the proctor that the request names"
        );
        Ok(Some(String::from_utf8(closing.to_bytes())?))
    }

    pub(crate) async fn say<M: Message>(&self, message: &M) -> Result<M::Answer> {
        let proctor = self.proctor.as_ref().context(
            "the sitting has a proctor, whose address is never stored: give it again with --proctor URL",
        )?;
        let said = proctor.say(message, self.resolved.patience(), |it| self.note(it)).await;
        said.map_err(ProviderFault::into)
    }
}
