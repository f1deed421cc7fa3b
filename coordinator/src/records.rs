//! Each step commits as one create-only record. The folders' files are copies from the record that
//! won, so coordinators that race cannot mix their files.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use bytes::Bytes;
use exam_format::{Outcomes, Usage};
use exam_messages::Bill;
use exam_transport::{Blob, Store};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

const COMPARED_BYTES: u64 = 1 << 20;

/// A request with its bank and A.
#[derive(Serialize, Deserialize)]
pub struct OpeningRecord {
    pub request: String,
    pub proof: String,
    pub bank: String,
    #[serde(rename = "generator_hex", with = "in_hex")]
    pub generator: Bytes,
    /// The providers that had an address of their own. The address itself is never stored.
    pub addressed: Vec<String>,
    /// What the check before A was billed for, by label.
    #[serde(default)]
    pub check_bills: BTreeMap<String, Vec<Bill>>,
}

/// A set can make the archive large, so its digits are held only within the record's bytes.
mod in_hex {
    use std::fmt;

    use bytes::Bytes;
    use serde::{Deserialize, Deserializer, Serializer, de};

    pub fn serialize<S: Serializer>(bytes: &Bytes, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(&fmt::from_fn(|f| {
            bytes.chunks(1 << 16).try_for_each(|chunk| f.write_str(&hex::encode(chunk)))
        }))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Bytes, D::Error> {
        let digits = <&str>::deserialize(from)?;
        hex::decode(digits).map(Bytes::from).map_err(de::Error::custom)
    }
}

/// A sheet with its provenance and B.
#[derive(Serialize, Deserialize)]
pub struct SealRecord {
    pub sheet: String,
    pub run: String,
    pub proof: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub closing: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub private: Option<crate::private_sealing::PrivateSeal>,
    /// Sums over the replies, so that resuming need not read a sealed model's raw files.
    pub outcomes: Outcomes,
    pub usage: Usage,
    pub unmetered: Option<u32>,
}

impl SealRecord {
    /// The replies that do not say what they used. A record without that count tells only whether all
    /// of them are so.
    pub fn unmetered(&self) -> u32 {
        let replies = self.outcomes.total() as u32 - self.outcomes.error;
        self.unmetered.unwrap_or(if self.usage.output == 0 { replies } else { 0 })
    }
}

/// A record that a power cut tore counts as absent: it was never synced, so nothing derives from it.
pub async fn read<T: DeserializeOwned>(store: &Store, path: &str) -> Result<Option<T>> {
    let Some(bytes) = store.get(path).await? else { return Ok(None) };
    match serde_json::from_slice(&bytes) {
        Ok(record) => Ok(Some(record)),
        Err(error) if error.is_eof() || bytes.contains(&0) => Ok(None),
        Err(error) => Err(error).with_context(|| format!("{} is damaged", store.locate(path))),
    }
}

/// Stores a record durably unless one is there, and gives the one that is.
pub async fn commit<T: Serialize + DeserializeOwned>(
    store: &Store,
    path: &str,
    ours: T,
) -> Result<T> {
    let bytes = Bytes::from(serde_json::to_vec(&ours)?);
    let winner = loop {
        if store.create(path, bytes.clone()).await? {
            break ours;
        }
        match read(store, path).await? {
            Some(theirs) => break theirs,
            None => store.delete(path).await?,
        }
    };
    store.sync(path).await?;
    Ok(winner)
}

/// Puts a record's file in a folder, mending a copy that a power cut tore. False if the folder
/// holds something else, which is left as it is.
pub async fn copy(store: &Store, folder: &str, file: &str, content: Blob) -> Result<bool> {
    let path = format!("{folder}/{file}");
    if store.create_blob(&path, content.clone()).await? {
        return Ok(true);
    }
    let found = store.get_blob(&path, usize::MAX).await?.unwrap_or(Bytes::new().into());
    if found.size() > content.size() {
        return Ok(false);
    }
    let mut is_torn = found.size() < content.size();
    for (is, was) in found.pieces(COMPARED_BYTES).zip(content.pieces(COMPARED_BYTES)) {
        let (is, was) = (is?, was?);
        if is != was && is.iter().zip(&was).any(|(&is, &was)| is != was && is != 0) {
            return Ok(false);
        }
        is_torn |= is != was;
    }
    if is_torn {
        store.put_blob(&path, content).await?;
    }
    Ok(true)
}
