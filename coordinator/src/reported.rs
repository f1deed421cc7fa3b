//! The record that a command saw a sitting to its very end. Without it, the next command under
//! that name is a retry; with it, that command has nothing new to judge.

use anyhow::Result;
use exam_transport::Store;
use futures::TryStreamExt;
use serde::{Deserialize, Serialize};

use crate::paths::SittingPaths;
use crate::records;

#[derive(Serialize, Deserialize)]
pub struct Reported {
    /// The sitting's size then, which spares a listing from visiting every reply.
    pub bytes: u64,
}

impl Reported {
    pub async fn read(store: &Store, paths: &SittingPaths) -> Result<Option<Self>> {
        records::read(store, &paths.reported()).await
    }

    pub async fn write(store: &Store, paths: &SittingPaths) -> Result<()> {
        if Self::read(store, paths).await?.is_none() {
            let record = Self { bytes: stored_bytes(store, paths).await? };
            store.put(&paths.reported(), serde_json::to_vec(&record)?.into()).await?;
        }
        Ok(())
    }
}

pub async fn stored_bytes(store: &Store, paths: &SittingPaths) -> Result<u64> {
    Ok(store.walk(&paths.root()).try_fold(0, async |sum, (_, size)| Ok(sum + size)).await?)
}
