//! A store in S3, GCS or Azure, which waits out outages.

mod blobs;

use std::sync::Arc;
use std::time::{Duration, Instant};

use backon::BackoffBuilder;
use bytes::Bytes;
use futures::stream::{self, BoxStream, StreamExt, TryStreamExt};
use object_store::path::Path;
use object_store::{
    Attribute, Attributes, Error, GetOptions, ObjectMeta, ObjectStore, ObjectStoreExt, PutMode,
    PutOptions,
};
use parking_lot::Mutex;

use super::backend::{EntryKind, Fetched};
use super::error::{BackendError, first_cause, is_outage};
use crate::{FileVersion, outage_pauses};

type Result<T> = std::result::Result<T, BackendError>;

/// How long a store that has answered before, and is only being read, may stay away.
const READER_PATIENCE: Duration = Duration::from_secs(60);

/// Marks each created object, so that a retry can recognise its own first try.
const WRITER: Attribute = Attribute::Metadata(std::borrow::Cow::Borrowed("examwriter"));

/// How to tell that a vendor's last resort, the machine's metadata service, has no credentials either.
#[derive(Clone, Copy)]
pub struct Credentials {
    pub metadata_path: &'static str,
    pub advice: &'static str,
}

pub struct Bucket {
    client: Box<dyn ObjectStore>,
    pub shown: String,
    credentials: Credentials,
    health: Mutex<Health>,
    sockets: tokio::sync::Semaphore,
}

#[derive(Default)]
struct Health {
    /// Zero until the first answer, so that a wrong address is reported at once.
    patience: Duration,
    down_since: Option<Instant>,
    /// Each request that is waiting out the outage holds a clone.
    waiters: Arc<()>,
}

impl Bucket {
    pub fn new(client: Box<dyn ObjectStore>, shown: String, credentials: Credentials) -> Self {
        let sockets = tokio::sync::Semaphore::new(crate::open_files::bucket_requests());
        Self { client, shown, credentials, health: Mutex::default(), sockets }
    }

    /// Only while a request is still retrying: with none, nothing would notice that the store is back.
    pub fn is_down(&self) -> bool {
        Arc::strong_count(&self.health.lock().waiters) > 1
    }

    pub fn wait_out_every_outage(&self) {
        self.health.lock().patience = Duration::MAX;
    }

    pub async fn get(&self, key: &str, limit: usize) -> Result<Fetched> {
        let key = &parse(key)?;
        self.persist(|| async move {
            Ok(match if_found(self.client.get(key).await)? {
                None => Fetched::Nothing,
                Some(object) if object.meta.size > limit as u64 => Fetched::TooLarge,
                Some(object) => Fetched::File(object.bytes().await?),
            })
        })
        .await
    }

    pub async fn exists(&self, key: &str) -> Result<bool> {
        let key = &parse(key)?;
        self.persist(|| async move { Ok(if_found(self.client.head(key).await)?.is_some()) }).await
    }

    pub async fn create(&self, key: &str, content: Bytes) -> Result<bool> {
        let (key, content) = (&parse(key)?, &content);
        let mark = &Attributes::from_iter([(WRITER, format!("{:016x}", fastrand::u64(..)))]);
        let create = || async move {
            let options = PutOptions { attributes: mark.clone(), ..PutMode::Create.into() };
            match self.client.put_opts(key, content.clone().into(), options).await {
                Ok(_) => Ok(Some(true)),
                Err(Error::AlreadyExists { .. } | Error::Precondition { .. }) => {
                    let head = GetOptions::new().with_head(true);
                    let winner = if_found(self.client.get_opts(key, head).await)?;
                    Ok(winner.map(|winner| winner.attributes.get(&WRITER) == mark.get(&WRITER)))
                }
                Err(error) => Err(error),
            }
        };
        // S3 also reports a conflict while a rival's write is under way, and that write may yet fail.
        for pause in outage_pauses().with_max_times(8).build() {
            if let Some(created) = self.persist(create).await? {
                return Ok(created);
            }
            tokio::time::sleep(pause).await;
        }
        Err(BackendError::Other("the store says that the file exists, and does not have it".into()))
    }

    pub async fn put(&self, key: &str, content: Bytes) -> Result<()> {
        let key = &parse(key)?;
        self.persist(|| self.client.put(key, content.clone().into())).await.map(drop)
    }

    pub async fn delete(&self, key: &str) -> Result<()> {
        let key = &parse(key)?;
        self.persist(|| async move { if_found(self.client.delete(key).await) }).await.map(drop)
    }

    pub async fn list(&self, dir: &str) -> Result<Vec<(EntryKind, String)>> {
        let dir = parse(dir)?;
        let listing = self.persist(|| self.client.list_with_delimiter(Some(&dir))).await?;
        let files = listing.objects.iter().map(|object| (EntryKind::File, &object.location));
        let all = files.chain(listing.common_prefixes.iter().map(|it| (EntryKind::Directory, it)));
        // A console's "create folder" leaves an empty object that is named as the directory.
        let within = all.filter(|(_, path)| **path != dir);
        Ok(within.filter_map(|(kind, path)| Some((kind, path.filename()?.to_owned()))).collect())
    }

    pub async fn version(&self, key: &str) -> Result<Option<FileVersion>> {
        let key = &parse(key)?;
        self.persist(|| async move { Ok(if_found(self.client.head(key).await)?.map(Into::into)) })
            .await
    }

    pub async fn versions(&self, dir: &str) -> Result<Vec<(String, FileVersion)>> {
        let dir = parse(dir)?;
        let objects: Vec<_> = self.persist(|| self.client.list(Some(&dir)).try_collect()).await?;
        let named = |object: ObjectMeta| {
            let below = object.location.as_ref().strip_prefix(dir.as_ref()).unwrap_or_default();
            (below.trim_start_matches('/').to_owned(), object.into())
        };
        Ok(objects.into_iter().map(named).collect())
    }

    /// Each file's path from `dir`, and its size.
    pub fn walk(self: Arc<Self>, dir: &str) -> BoxStream<'static, Result<(String, u64)>> {
        let dir = match parse(dir) {
            Ok(dir) => dir,
            Err(fault) => return stream::iter([Err(fault)]).boxed(),
        };
        let walk = Listing { bucket: self, dir, objects: None, last: None };
        stream::try_unfold(walk, |mut walk| async move {
            Ok(walk.next().await?.map(|file| (file, walk)))
        })
        .boxed()
    }

    async fn persist<T, F>(&self, mut request: impl FnMut() -> F) -> Result<T>
    where
        F: Future<Output = object_store::Result<T>>,
    {
        let (mut pauses, mut waiting) = (outage_pauses().build(), None);
        loop {
            let socket = self.sockets.acquire().await;
            let result = request().await;
            drop(socket);
            match result {
                Ok(value) => {
                    self.answered();
                    return Ok(value);
                }
                Err(error) => self.allow_retry(&error, &mut waiting)?,
            }
            tokio::time::sleep(pauses.next().unwrap_or_default()).await;
        }
    }

    fn answered(&self) {
        let mut health = self.health.lock();
        health.patience = health.patience.max(READER_PATIENCE);
        if health.down_since.take().is_some() {
            tracing::info!(store = self.shown, "the store is back");
        }
    }

    /// Gives the error to report, unless the request should be made again.
    fn allow_retry(&self, error: &Error, waiting: &mut Option<Arc<()>>) -> Result<()> {
        let mut health = self.health.lock();
        if health.patience.is_zero() && self.lacks_credentials(error) {
            return Err(BackendError::NoCredentials(self.credentials.advice));
        }
        let away = health.down_since.map_or(Duration::ZERO, |since| since.elapsed());
        if !is_outage(error) {
            return Err(BackendError::Other(first_cause(error)));
        }
        if away >= health.patience {
            return Err(BackendError::Away(first_cause(error)));
        }
        *waiting = Some(health.waiters.clone());
        if health.down_since.is_none() {
            health.down_since = Some(Instant::now());
            let cause = first_cause(error);
            tracing::warn!(store = self.shown, cause, "the store is away: waiting for it");
        }
        Ok(())
    }

    fn lacks_credentials(&self, error: &Error) -> bool {
        let asked = |word: &str| {
            url::Url::parse(word)
                .is_ok_and(|url| url.path().starts_with(self.credentials.metadata_path))
        };
        error.to_string().split_whitespace().any(asked)
    }
}

/// A listing that goes on from its last key after an outage.
struct Listing {
    bucket: Arc<Bucket>,
    dir: Path,
    /// None at first, and after a failure.
    objects: Option<BoxStream<'static, object_store::Result<ObjectMeta>>>,
    last: Option<Path>,
}

impl Listing {
    async fn next(&mut self) -> Result<Option<(String, u64)>> {
        let Self { bucket, dir, objects, last } = self;
        loop {
            let request = || {
                let mut rest = objects.take().unwrap_or_else(|| match last {
                    Some(last) => bucket.client.list_with_offset(Some(dir), last),
                    None => bucket.client.list(Some(dir)),
                });
                async move { Ok((rest.try_next().await?, rest)) }
            };
            let (Some(object), rest) = bucket.persist(request).await? else { return Ok(None) };
            *objects = Some(rest);
            let key: &Path = last.insert(object.location);
            let below = key.as_ref().strip_prefix(dir.as_ref());
            let path = below.unwrap_or_default().trim_start_matches('/');
            if !path.is_empty() {
                return Ok(Some((path.to_owned(), object.size)));
            }
        }
    }
}

fn parse(key: &str) -> Result<Path> {
    Path::parse(key).map_err(|error| BackendError::Other(error.to_string()))
}

fn if_found<T>(result: object_store::Result<T>) -> object_store::Result<Option<T>> {
    match result {
        Err(Error::NotFound { .. }) => Ok(None),
        other => other.map(Some),
    }
}
