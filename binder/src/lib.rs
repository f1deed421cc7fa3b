//! Clients that bind a request and a sheet. Each checks a proof before it hands it over.

mod beacon;
mod bitgraph;
mod client;

mod error;
mod hosts;
mod key;
mod local;
mod waiting;

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use exam_format::{BinderKind, BinderTerms, Digest, Request};
use exam_proof::{Binding, ProofChecker};
use prometheus::{HistogramTimer, HistogramVec, exponential_buckets, register_histogram_vec};

use beacon::BeaconClient;
use bitgraph::BitgraphClient;
pub use client::{BinderOptions, Bound};

pub use error::BindError;
use error::Result;
pub use key::{LocalKey, default_home};
use local::LocalClient;
use waiting::{Notes, Patience};

const DEFAULT_PATIENCE: Duration = Duration::from_mins(5);
/// How long a host that cannot be reached is tried. Before A nothing is lost by stopping soon;
/// before B the answers have been paid for.
const UNREACHED_BEFORE_A: Duration = Duration::from_secs(3);
const UNREACHED_BEFORE_B: Duration = Duration::from_secs(30);

static BIND_SECONDS: LazyLock<HistogramVec> = LazyLock::new(|| {
    let buckets = exponential_buckets(0.005, 3.0, 11).expect("the buckets grow");
    let help = "Time taken to bind a request or a sheet, with waits and retries";
    register_histogram_vec!("exam_bind_seconds", help, &["binder", "proof"], buckets)
        .expect("the name is used once")
});

#[derive(Clone)]
pub struct Binder {
    client: Arc<AnyClient>,
    patience: Duration,
    notes: Arc<Notes>,
}

enum AnyClient {
    Bitgraph(BitgraphClient),
    Beacon(BeaconClient),
    Local(LocalClient),
}

impl Binder {
    pub fn new(kind: BinderKind, options: BinderOptions, checker: ProofChecker) -> Result<Self> {
        let client = Arc::new(match kind {
            BinderKind::Bitgraph => {
                AnyClient::Bitgraph(BitgraphClient::new(&options.urls, checker)?)
            }
            BinderKind::Beacon => AnyClient::Beacon(BeaconClient::new(&options, checker)?),
            BinderKind::Local => AnyClient::Local(LocalClient {
                key: LocalKey::load_or_create(options.home)?,
                checker,
            }),
        });
        Ok(Self { client, patience: DEFAULT_PATIENCE, notes: Notes::new(|_| ()).into() })
    }

    /// How long to wait for a service that says it is busy or restarting.
    pub fn with_patience(self, patience: Duration) -> Self {
        Self { patience, ..self }
    }

    /// `show` is told why a bind is taking long.
    pub fn with_notes(self, show: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self { notes: Notes::new(show).into(), ..self }
    }

    /// A beacon's terms name a round a few seconds ahead, so take them just before binding.
    pub fn terms(&self, attempt: u32) -> BinderTerms {
        match &*self.client {
            AnyClient::Bitgraph(_) => BinderTerms::Bitgraph,
            AnyClient::Beacon(client) => client.terms(attempt),
            AnyClient::Local(client) => BinderTerms::Local { public_key: client.key.public_key() },
        }
    }

    pub async fn bind_request(&self, request: &Request, digest: Digest) -> Result<Bound> {
        self.bind_for_nonce(&request.binder, digest).await
    }

    /// A proof of A's form, over any file that names these terms.
    pub async fn bind_for_nonce(&self, terms: &BinderTerms, digest: Digest) -> Result<Bound> {
        let _timer = timer(terms.kind(), "a");
        let patience = self.patience(UNREACHED_BEFORE_A);
        match &*self.client {
            AnyClient::Bitgraph(client) => client.bind_request(terms, digest, patience).await,
            AnyClient::Beacon(client) => client.bind_request(terms, digest, patience).await,
            AnyClient::Local(client) => client.bind_request(terms, digest),
        }
    }

    pub async fn bind_sheet(&self, a: &Binding, sheet_digest: Digest) -> Result<Bound> {
        let (_timer, patience) = (timer(a.kind(), "b"), self.patience(UNREACHED_BEFORE_B));
        match &*self.client {
            AnyClient::Bitgraph(client) => client.bind_sheet(a, sheet_digest, patience).await,
            AnyClient::Beacon(client) => client.bind_sheet(a, sheet_digest, patience).await,
            AnyClient::Local(client) => client.bind_sheet(a, sheet_digest),
        }
    }

    /// The scheduled end of the epoch that holds an instant.
    pub fn epoch_end_ms(&self, at_ms: i64) -> Option<i64> {
        self.bitgraph()?.epoch_end_ms(at_ms)
    }

    /// By the clock. An unplanned restart shows only when a sheet is bound.
    pub async fn epoch_has_ended(&self, a: &Binding) -> bool {
        self.bitgraph().is_some_and(|client| client.epoch_has_ended(a))
    }

    /// A ceiling or an hourly publication that verifies. It looks at least once.
    pub async fn ceiling(&self, b: &Binding, wait: Duration) -> Option<Vec<u8>> {
        self.bitgraph()?.ceiling(b, wait).await
    }

    fn bitgraph(&self) -> Option<&BitgraphClient> {
        if let AnyClient::Bitgraph(client) = &*self.client { Some(client) } else { None }
    }

    fn patience(&self, unreached: Duration) -> Patience<'_> {
        Patience { busy: self.patience, broken: self.patience.min(unreached), notes: &self.notes }
    }
}

fn timer(binder: BinderKind, proof: &str) -> HistogramTimer {
    BIND_SECONDS.with_label_values(&[binder.into_str(), proof]).start_timer()
}
