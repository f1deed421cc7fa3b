//! What a store remembers of private sets: their names, their samples and their spent rows.

use std::collections::HashSet;

use anyhow::Result;
use exam_binder::{LocalKey, default_home};
use exam_format::Digest;
use exam_plan::{KnownSet, Owner};
use exam_transport::Store;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::records;

/// At the top of the store.
const DIRECTORY: &str = ".exam-private";

pub struct PrivateRecords(Store);

/// A sample's request with N.
#[derive(Serialize, Deserialize)]
pub struct SampleRecord {
    pub request: String,
    pub proof: String,
}

impl PrivateRecords {
    pub fn of(store: &Store) -> Self {
        Self(store.within(DIRECTORY))
    }

    pub async fn knows(&self, root: Digest) -> Result<bool> {
        Ok(self.0.exists(&set_path(root)).await?)
    }

    pub(crate) async fn owner(&self) -> Result<Owner> {
        let home = default_home();
        let key = Digest(LocalKey::load_or_create(&home)?.signing_key().to_bytes());
        let spent = self.all::<Vec<Digest>>("spent").await?.into_iter().flat_map(|(rows, _)| rows);
        Ok(Owner { key, home, known: self.all("sets").await?, spent: HashSet::from_iter(spent) })
    }

    pub(crate) async fn note_set(&self, set: &KnownSet) -> Result<()> {
        records::commit(&self.0, &set_path(set.root), set.clone()).await.map(drop)
    }

    /// By their questions, so that they stay spent when the set is edited.
    pub async fn note_spent(&self, sheet: Digest, questions: Vec<Digest>) -> Result<()> {
        records::commit(&self.0, &format!("spent/{}.json", sheet.to_hex()), questions)
            .await
            .map(drop)
    }

    /// A sitting's samples count from 0. A later one is for models that were sealed later.
    pub async fn sample(&self, request: Digest, number: u32) -> Result<Option<SampleRecord>> {
        records::read(&self.0, &sample_path(request, number)).await
    }

    /// Gives the one that stands, which is another's if that was first.
    pub async fn commit_sample(
        &self,
        request: Digest,
        number: u32,
        sample: SampleRecord,
    ) -> Result<SampleRecord> {
        records::commit(&self.0, &sample_path(request, number), sample).await
    }

    async fn all<T: DeserializeOwned>(&self, directory: &str) -> Result<Vec<(T, String)>> {
        let mut all = Vec::new();
        for name in self.0.list(directory).await?.iter().filter(|name| name.ends_with(".json")) {
            let path = format!("{directory}/{name}");
            all.extend(records::read(&self.0, &path).await?.map(|it| (it, self.0.locate(&path))));
        }
        Ok(all)
    }
}

fn set_path(root: Digest) -> String {
    format!("sets/{}.json", root.to_hex())
}

fn sample_path(request: Digest, number: u32) -> String {
    format!("samples/{}-{number}.json", request.to_hex())
}
