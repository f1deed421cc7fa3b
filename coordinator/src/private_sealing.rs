//! Sealing a private sitting: B binds a public sheet, which commits to the ordinary one.

use anyhow::{Result, ensure};
use exam_format::private::{Salts, Tally, TallySalts};
use exam_format::{Digest, Document, Model, Sheet, layout};
use exam_private::{OwnedSet, OwnedSheet};
use exam_worker::protocol::{Seat, Stems};
use serde::{Deserialize, Serialize};

use crate::coordinator::Coordinator;
use crate::stored::OpenSitting;

/// The files of a private seal, beside its public sheet.
#[derive(Serialize, Deserialize)]
pub struct PrivateSeal {
    whole: String,
    salts: String,
    tally: Option<String>,
}

impl PrivateSeal {
    pub fn into_files(self) -> impl Iterator<Item = (&'static str, String)> {
        let tally = self.tally.map(|tally| (layout::TALLY, tally));
        [(layout::WHOLE_SHEET, self.whole), (layout::SALTS, self.salts)].into_iter().chain(tally)
    }
}

impl Coordinator {
    /// Has the proctor of a private sitting find the answers, which it can do only until it closes.
    pub(crate) async fn tally_at_proctor(
        &self,
        opened: &OpenSitting,
        model: &Model,
    ) -> Result<Option<(Tally, TallySalts)>> {
        let stored = &opened.stored;
        let terms =
            stored.request.proctor_of(model).filter(|_| stored.bank.doc().private.is_some());
        let Some(terms) = terms else { return Ok(None) };
        let set = OwnedSet::of(&stored.bank)?;
        let stems = Stems {
            seat: Seat { sitting: opened.request_digest, label: model.label.clone() },
            bank: String::from_utf8(stored.bank.json().into())?,
            proof: String::from_utf8(stored.proof.to_vec())?,
            leaves_hex: hex::encode(set.leaves_file),
            stems: serde_json::to_string(&set.stems())?,
        };
        let (tally, salts) = self.say(&stems).await?;
        ensure!(
            exam_proof::proctor::is_tally_signed_by(&tally, terms.public_key),
            "the tally is not signed by the proctor that the request names"
        );
        Ok(Some((tally, salts)))
    }

    /// The bytes that B is to bind, and what else a private folder needs.
    pub(crate) async fn sheet_to_bind(
        &self,
        opened: &OpenSitting,
        sheet: Sheet,
        tally: Option<(Tally, TallySalts)>,
    ) -> Result<(Vec<u8>, Option<PrivateSeal>)> {
        let (whole, bank) = (sheet.to_bytes(), opened.stored.bank.clone());
        if bank.doc().private.is_none() {
            return Ok((whole, None));
        }
        let label = sheet.model.label.clone();
        let hide = move || {
            let mut salts =
                Salts { version: Salts::VERSION.into(), sheet: Digest([0; 32]), tally: None };
            getrandom::fill(&mut salts.sheet.0)?;
            let owned = OwnedSheet { sheet: &sheet, digest: Digest::of(&whole), salts: &salts };
            let set = OwnedSet::of(&bank)?;
            // A tally that no proof could follow from would keep the folder from being published at all.
            let flaw = tally.as_ref().and_then(|(_, salts)| owned.differences(&set, salts).err());
            let (tally, tally_salts) = tally.filter(|_| flaw.is_none()).unzip();
            let tally = tally.map(|it| String::from_utf8(it.to_bytes())).transpose()?;
            let public = owned.public(tally.as_ref().map(Digest::of)).to_bytes();
            let salts = String::from_utf8(Salts { tally: tally_salts, ..salts }.to_bytes())?;
            anyhow::Ok((
                public,
                PrivateSeal { whole: String::from_utf8(whole)?, salts, tally },
                flaw,
            ))
        };
        let (public, seal, flaw) = tokio::task::spawn_blocking(hide).await??;
        if let Some(flaw) = flaw {
            self.note(format!(
                "warning: {label}: {flaw}, so its folder can be published only by opening a sample"
            ));
        }
        Ok((public, Some(seal)))
    }
}
