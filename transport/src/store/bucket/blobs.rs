//! Long objects, a piece at a time. Each request waits out an outage by itself.

use std::io::Write;

use object_store::ObjectStoreExt;

use super::{Bucket, Fetched, Result, if_found, parse};
use crate::blob::PIECE_BYTES;
use crate::{Blob, BlobWriter};

impl Bucket {
    pub async fn get_blob(&self, key: &str, limit: usize) -> Result<Fetched<Blob>> {
        match self.get(key, limit.min(PIECE_BYTES as usize)).await? {
            Fetched::File(bytes) => return Ok(Fetched::File(bytes.into())),
            Fetched::Nothing => return Ok(Fetched::Nothing),
            Fetched::TooLarge => {}
        }
        let key = &parse(key)?;
        let head = self.persist(|| async move { if_found(self.client.head(key).await) }).await?;
        let size = match head {
            None => return Ok(Fetched::Nothing),
            Some(object) if object.size > limit as u64 => return Ok(Fetched::TooLarge),
            Some(object) => object.size,
        };
        let mut blob = BlobWriter::default();
        for start in (0..size).step_by(PIECE_BYTES as usize) {
            let piece = || self.client.get_range(key, start..size.min(start + PIECE_BYTES));
            blob.write_all(&self.persist(piece).await?)?;
        }
        Ok(Fetched::File(blob.finish()?))
    }

    pub async fn create_blob(&self, key: &str, content: Blob) -> Result<bool> {
        match content {
            Blob::Held(bytes) => self.create(key, bytes).await,
            _ if self.exists(key).await? => Ok(false),
            _ => self.put_blob(key, content).await.map(|()| true),
        }
    }

    pub async fn put_blob(&self, key: &str, content: Blob) -> Result<()> {
        if let Blob::Held(bytes) = content {
            return self.put(key, bytes).await;
        }
        let (key, content) = (&parse(key)?, &content);
        // A part cannot be sent twice, so an outage starts the upload again.
        self.persist(|| async move {
            let mut upload = self.client.put_multipart(key).await?;
            let send = async {
                for piece in content.pieces(PIECE_BYTES) {
                    let unread = |error| object_store::Error::Generic {
                        store: "a temporary file",
                        source: Box::new(error),
                    };
                    upload.put_part(piece.map_err(unread)?.into()).await?;
                }
                upload.complete().await.map(drop)
            };
            let sent = send.await;
            if sent.is_err() {
                // Else its parts would be billed for ever.
                let _ = upload.abort().await;
            }
            sent
        })
        .await
    }
}
