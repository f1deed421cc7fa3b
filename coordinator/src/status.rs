//! How far a sitting has come, from its records. Nothing here is verified.

use std::collections::HashSet;

use anyhow::{Result, bail};
use exam_format::{BinderKind, Model, layout};
use exam_transport::{Store, StoreError};
use futures::{StreamExt, TryStreamExt, stream};
use serde::Serialize;

use crate::Place;
use crate::opening::Stored;
use crate::records;

#[derive(Debug, Clone, PartialEq)]
pub struct Status {
    pub k: u32,
    pub binder: BinderKind,
    pub models: Vec<ModelStatus>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct ModelStatus {
    pub model: Model,
    /// Within the store.
    pub folder: String,
    pub state: State,
    pub replies: u32,
    /// Why it is open or expired.
    pub cause: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Open,
    Sealed,
    /// A's epoch ended before it was sealed.
    Expired,
}

impl State {
    pub fn name(self) -> &'static str {
        match self {
            Self::Open => "open",
            Self::Sealed => "sealed",
            Self::Expired => "expired",
        }
    }
}

impl Status {
    pub async fn read(store: &Store, place: &Place) -> Result<Self> {
        let Some(stored) = Stored::read(store, place).await? else {
            // Only a listing tells a missing bucket from a missing file.
            return match store.list(&place.root()).await {
                Err(error @ StoreError::Failed { .. }) => Err(error.into()),
                _ => bail!(no_sitting(store, place)),
            };
        };
        let k = stored.bank.doc().k;
        let text = async |path: String| {
            anyhow::Ok(
                store.get(&path).await?.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()),
            )
        };
        let expiry = text(place.expiry()).await?;
        let models = stream::iter(stored.request.panel).map(async |model| {
            let folder = place.folder(&model.label);
            if records::read::<serde::de::IgnoredAny>(store, &place.seal(&model.label))
                .await?
                .is_some()
            {
                return anyhow::Ok(ModelStatus {
                    model,
                    folder,
                    state: State::Sealed,
                    replies: k,
                    cause: None,
                });
            }
            let (state, cause) = match &expiry {
                Some(reason) => (State::Expired, Some(reason.clone())),
                None => (State::Open, text(place.cause(&model.label)).await?),
            };
            let replies = stored_replies(store, &folder, k).await?.len() as u32;
            Ok(ModelStatus { model, folder, state, replies, cause })
        });
        Ok(Self {
            k,
            binder: stored.request.binder.kind(),
            models: models.buffered(8).try_collect().await?,
        })
    }
}

pub(crate) fn no_sitting(store: &Store, place: &Place) -> String {
    let within = match store.locate("") {
        here if here == "." => "this directory".into(),
        elsewhere => elsewhere,
    };
    format!(
        "no sitting named {:?} has been bound in {within}: check --store, and the name against `exam registry list`",
        place.name
    )
}

/// The questions that have a raw file.
pub async fn stored_replies(store: &Store, folder: &str, k: u32) -> Result<HashSet<u32>> {
    let names = store.list(&format!("{folder}/{}", layout::RAW_DIR)).await?;
    Ok(names
        .iter()
        .filter_map(|name| layout::raw_id(name))
        .filter(|id| (1..=k).contains(id))
        .collect())
}
