//! Binding in BitGraph's enclave.

use std::time::Duration;

use exam_format::{BinderKind, BinderTerms, Digest};
use exam_proof::bitgraph::url_safe;
use exam_proof::{Binding, BindingPosition, ProofChecker};
use serde_json::value::RawValue;
use tokio::time::{Instant, sleep, timeout};
use url::Url;

use crate::error::Result;
use crate::hosts::{HostFailure, Hosts, below, fetch};
use crate::waiting::{Patience, now_ms};
use crate::{BindError, Bound};

const DEFAULT_HOST: &str = "https://bitgraph.ing";
const COMMIT: &str = "api/commit";
const REPLY_TIMEOUT: Duration = Duration::from_secs(30);
const CEILING_POLL: Duration = Duration::from_secs(1);
/// A look for a ceiling may outlast the wait by this much.
const CEILING_TIMEOUT: Duration = Duration::from_secs(10);

pub(crate) struct BitgraphClient {
    hosts: Hosts,
    checker: ProofChecker,
}

impl BitgraphClient {
    pub(crate) fn new(urls: &[String], checker: ProofChecker) -> Result<Self> {
        let mut sites: Vec<_> =
            urls.iter().map(|url| url.trim_end_matches('/').trim_end_matches(COMMIT)).collect();
        if sites.is_empty() {
            sites.push(DEFAULT_HOST);
        }
        Ok(Self { hosts: Hosts::new(BinderKind::Bitgraph, &sites, REPLY_TIMEOUT)?, checker })
    }

    pub(crate) async fn bind_request(
        &self,
        terms: &BinderTerms,
        digest: Digest,
        patience: Patience<'_>,
    ) -> Result<Bound> {
        let ask = |host| async move {
            let proof = self.commit(host, digest).await?;
            Ok(Bound {
                binding: self.checker.examine_nonce(terms, digest, &proof)?.trusted()?,
                proof,
            })
        };
        self.hosts.ask(patience, ask).await
    }

    pub(crate) async fn bind_sheet(
        &self,
        a: &Binding,
        digest: Digest,
        patience: Patience<'_>,
    ) -> Result<Bound> {
        let ask = |host| async move {
            if self.epoch_has_ended(a) {
                return Err(HostFailure::Final(BindError::EpochEnded));
            }
            let proof = self.commit(host, digest).await?;
            let b = self.checker.examine_b(a, digest, &proof)?;
            if let (BindingPosition::Bitgraph(a), BindingPosition::Bitgraph(b)) =
                (&a.position, &b.binding.position)
                && !a.shares_epoch(b)
            {
                return Err(HostFailure::Final(BindError::EpochEnded));
            }
            Ok(Bound { binding: b.trusted()?, proof })
        };
        self.hosts.ask(patience, ask).await
    }

    /// A commit whose reply is lost leaves an unused proof behind, which does no harm.
    async fn commit(&self, host: &Url, digest: Digest) -> Result<Vec<u8>, HostFailure> {
        let body = serde_json::json!({
            "digests": [{ "digestB64": digest, "hashAlg": "sha256" }],
            "chainId": "bitgraph:main",
            "ceiling": true,
        });
        let request = self.hosts.client.post(below(host, COMMIT)).body(body.to_string());
        let reply = fetch(request.header("content-type", "application/json"), &[429, 503]).await?;
        let proof = serde_json::from_slice::<[&RawValue; 1]>(&reply).map(|[proof]| proof);
        let proof = proof.or_else(|_| serde_json::from_slice(&reply));
        Ok(proof.map_err(|_| HostFailure::unusable("it is not JSON"))?.get().into())
    }

    pub(crate) fn epoch_end_ms(&self, at_ms: i64) -> Option<i64> {
        self.checker.trust().epoch_end().after(at_ms)
    }

    pub(crate) fn epoch_has_ended(&self, a: &Binding) -> bool {
        self.epoch_end_ms(a.time_ms).is_some_and(|end_ms| now_ms() >= end_ms)
    }

    pub(crate) async fn ceiling(&self, b: &Binding, wait: Duration) -> Option<Vec<u8>> {
        let start = Instant::now();
        let poll = async {
            loop {
                let found = self.look_for_ceiling(b).await;
                let left = wait.saturating_sub(start.elapsed());
                if found.is_some() || left.is_zero() {
                    return found;
                }
                sleep(left.min(CEILING_POLL)).await;
            }
        };
        timeout(wait.saturating_add(CEILING_TIMEOUT), poll).await.ok()?
    }

    /// Which of the two forms the service writes depends on its revision.
    async fn look_for_ceiling(&self, b: &Binding) -> Option<Vec<u8>> {
        let BindingPosition::Bitgraph(position) = &b.position else { return None };
        let query = format!("epoch={}&counter={}", url_safe(position.epoch), position.counter);
        for host in &self.hosts.urls {
            let mut hourly = below(host, "api/publication");
            hourly.set_query(Some(&query));
            for url in [below(host, &format!("api/ceilings/{}", url_safe(b.proof_hash))), hourly] {
                let Ok(file) = fetch(self.hosts.client.get(url), &[]).await else { continue };
                match self.checker.check_ceiling(b, &file) {
                    Ok(_) => return Some(file),
                    Err(why) => tracing::info!(reason = ?why.to_string(), "a ceiling was not kept"),
                }
            }
        }
        None
    }
}
