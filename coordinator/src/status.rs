//! How far a sitting has come, from its records. Nothing here is verified.

use std::collections::HashSet;

use anyhow::{Result, bail};
use exam_format::{BinderKind, Model, layout};
use exam_messages::QuestionId;
use exam_transport::{Store, StoreError};
use futures::{StreamExt, TryStreamExt, stream};
use serde::Serialize;

use crate::paths::SittingPaths;
use crate::records;
use crate::stored::StoredOpening;

#[derive(Debug, Clone, PartialEq)]
pub struct SittingStatus {
    pub k: u32,
    pub binder: BinderKind,
    pub models: Vec<ModelStatus>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct ModelStatus {
    pub model: Model,
    /// Within the store.
    pub folder: String,
    pub state: ModelState,
    pub replies: u32,
    /// Why it is open or expired.
    pub cause: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum ModelState {
    Open,
    Sealed,
    /// A's epoch ended before it was sealed.
    Expired,
}

impl SittingStatus {
    /// From the opening record in its pack. Only a sealed sitting is packed.
    pub fn of_packed(opening: &[u8], paths: &SittingPaths) -> Result<Self> {
        let stored = StoredOpening::parse(opening)?;
        let (k, binder, state) =
            (stored.bank.doc().k, stored.request.binder.kind(), ModelState::Sealed);
        let sealed =
            |model| ModelStatus { model, folder: paths.pack(), state, replies: k, cause: None };
        Ok(Self { k, binder, models: stored.request.panel.into_iter().map(sealed).collect() })
    }

    pub async fn read(store: &Store, paths: &SittingPaths) -> Result<Self> {
        let Some(stored) = StoredOpening::read(store, paths).await? else {
            // Only a listing tells a missing bucket from a missing file.
            return match store.list(&paths.root()).await {
                Err(error @ StoreError::Failed { .. }) => Err(error.into()),
                _ => bail!(no_sitting(store, paths)),
            };
        };
        let k = stored.bank.doc().k;
        let text = async |path: String| {
            anyhow::Ok(
                store.get(&path).await?.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()),
            )
        };
        let expiry = text(paths.expiry()).await?;
        let models = stream::iter(stored.request.panel).map(async |model| {
            let folder = paths.folder(&model.label);
            if records::read::<serde::de::IgnoredAny>(store, &paths.seal(&model.label))
                .await?
                .is_some()
            {
                return anyhow::Ok(ModelStatus {
                    model,
                    folder,
                    state: ModelState::Sealed,
                    replies: k,
                    cause: None,
                });
            }
            let (state, cause) = match &expiry {
                Some(reason) => (ModelState::Expired, Some(reason.clone())),
                None => (ModelState::Open, text(paths.cause(&model.label)).await?),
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

pub(crate) fn no_sitting(store: &Store, paths: &SittingPaths) -> String {
    let within = match store.locate("") {
        here if here == "." => "this directory".into(),
        elsewhere => elsewhere,
    };
    format!(
        "no sitting named {:?} has been bound in {within}: check --store, and the name against `exam registry list`",
        paths.name
    )
}

/// The questions that have a raw file.
pub async fn stored_replies(store: &Store, folder: &str, k: u32) -> Result<HashSet<QuestionId>> {
    let names = store.list(&format!("{folder}/{}", layout::RAW_DIR)).await?;
    Ok(names
        .iter()
        .filter_map(|name| layout::raw_id(name))
        .filter(|id| (1..=k).contains(id))
        .map(QuestionId)
        .collect())
}
