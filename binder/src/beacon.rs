//! Binding with a time stamp and a drand round that is still to come.

use std::time::Duration;

use exam_format::{BinderKind, BinderTerms, Digest, Document as _};
use exam_proof::beacon::{BeaconProof, Chain, DEFAULT_ACCURACY_MS, MARGIN_MS, Round, Stamp};
use exam_proof::{Binding, ProofChecker, iso_time};
use url::Url;

use crate::error::Result;
use crate::hosts::{HostFailure, Hosts, below, fetch};
use crate::key::random;
use crate::waiting::{Patience, now_ms, sleep_until};
use crate::{BindError, BinderOptions, Bound};

const DEFAULT_RELAYS: [&str; 4] = [
    "https://api.drand.sh",
    "https://api2.drand.sh",
    "https://api3.drand.sh",
    "https://drand.cloudflare.com",
];
const DEFAULT_AUTHORITIES: [&str; 3] = [
    "https://timestamp.sigstore.dev/api/v1/timestamp",
    "https://freetsa.org/tsr",
    "http://timestamp.digicert.com",
];

/// The format's margin and default accuracy, and three seconds to get the stamp.
const DEFAULT_LEAD: Duration = Duration::from_secs(6);
/// Each attempt doubles the lead up to here, which outgrows a slow network or a clock that is behind.
const MOST_DOUBLINGS: u32 = 6;
const LONGEST_LEAD: Duration = Duration::from_hours(30 * 24);
const LONGEST_WAIT_FOR_ROUND: Duration = Duration::from_mins(1);
/// The operator is told when a longer wait for the round will end.
const SHORT_WAIT_MS: i64 = 15_000;
const REPLY_TIMEOUT: Duration = Duration::from_secs(10);

pub(crate) struct BeaconClient {
    relays: Hosts,
    authorities: Hosts,
    chain: Chain,
    lead: Duration,
    checker: ProofChecker,
}

impl BeaconClient {
    pub(crate) fn new(options: &BinderOptions, checker: ProofChecker) -> Result<Self> {
        let lead = options.lead.unwrap_or(DEFAULT_LEAD);
        if lead > LONGEST_LEAD {
            return Err(BindError::Options("the lead is longer than 30 days".into()));
        }
        let urls = &options.urls;
        let (relays, authorities, chain) = match checker.trust().drand_chains().last() {
            Some(last) if !urls.is_empty() => {
                (urls_of("relay", urls)?, urls_of("authority", urls)?, last.clone())
            }
            _ => (DEFAULT_RELAYS.into(), DEFAULT_AUTHORITIES.into(), Chain::quicknet()),
        };
        let hosts = |urls: &[&str]| Hosts::new(BinderKind::Beacon, urls, REPLY_TIMEOUT);
        let (relays, authorities) = (hosts(&relays)?, hosts(&authorities)?);
        Ok(Self { relays, authorities, chain, lead, checker })
    }

    pub(crate) fn terms(&self, attempt: u32) -> BinderTerms {
        let doublings = attempt.saturating_sub(1).min(MOST_DOUBLINGS);
        let lead = self.lead + DEFAULT_LEAD * ((1 << doublings) - 1);
        let round = self.chain.first_round_from(now_ms() + lead.as_millis() as i64);
        BinderTerms::Beacon { chain_hash: self.chain.hash(), round, attempt }
    }

    pub(crate) async fn bind_request(
        &self,
        terms: &BinderTerms,
        digest: Digest,
        patience: Patience<'_>,
    ) -> Result<Bound> {
        let named = match terms {
            BinderTerms::Beacon { chain_hash, round, .. } if *chain_hash == self.chain.hash() => {
                self.chain.time_ms(*round).map(|round_ms| (*round, round_ms))
            }
            _ => None,
        };
        let (round, round_ms) = named.ok_or(BindError::NoRound)?;
        if now_ms() + MARGIN_MS >= round_ms {
            return Err(BindError::TooLate);
        }
        let stamp_in_time = |host| async move {
            let stamp = self.stamp(host, digest).await?;
            let late = HostFailure::Final(BindError::TooLate);
            if stamp.is_in_time_for(round_ms) { Ok(stamp) } else { Err(late) }
        };
        let stamp = self.authorities.ask(patience, stamp_in_time).await?;
        if round_ms - now_ms() > SHORT_WAIT_MS {
            let due = iso_time(round_ms);
            patience.notes.say(&format!("the request is stamped, and its round is due at {due}"));
        }
        sleep_until(round_ms).await;
        // A 404 may only mean a wrong address, and giving up costs no more than the lead again.
        let patience = Patience {
            busy: patience.busy.min(LONGEST_WAIT_FOR_ROUND.max(self.lead)),
            broken: patience.busy.min(patience.broken.max(self.lead)),
            ..patience
        };
        let round = self.relays.ask(patience, |host| self.round(host, round)).await?;
        let proof = BeaconProof::a(&stamp, self.chain.clone(), round).to_bytes();
        Ok(Bound { binding: self.checker.examine_nonce(terms, digest, &proof)?.trusted()?, proof })
    }

    pub(crate) async fn bind_sheet(
        &self,
        a: &Binding,
        digest: Digest,
        patience: Patience<'_>,
    ) -> Result<Bound> {
        sleep_until(a.time_ms + DEFAULT_ACCURACY_MS).await;
        let stamp_after = |host| async move {
            let stamp = self.stamp(host, digest).await?;
            let early =
                || HostFailure::Busy("by its clock the round is not yet surely past".into());
            if stamp.is_surely_after(a.time_ms) { Ok(stamp) } else { Err(early()) }
        };
        let proof = BeaconProof::b(&self.authorities.ask(patience, stamp_after).await?).to_bytes();
        Ok(Bound { binding: self.checker.check_b(a, digest, &proof)?, proof })
    }

    async fn stamp(&self, host: &Url, digest: Digest) -> Result<Stamp, HostFailure> {
        let nonce = u64::from_be_bytes(random());
        let request = self.authorities.client.post(host.clone()).body(Stamp::query(digest, nonce));
        let request = request.header("content-type", "application/timestamp-query");
        let stamp = Stamp::from_reply(&fetch(request, &[429, 503]).await?)?;
        if (stamp.digest(), stamp.nonce) != (Some(digest), Some(nonce)) {
            return Err(HostFailure::unusable("the time stamp answers another query"));
        }
        self.checker.examine_stamp(&stamp)?.root.map_err(HostFailure::unusable)?;
        Ok(stamp)
    }

    async fn round(&self, host: &Url, number: u64) -> Result<Round, HostFailure> {
        let url = below(host, &format!("{}/public/{number}", self.chain.hash()));
        // A relay says 425 of a round that it does not have yet, and a node says 404.
        let reply = fetch(self.relays.client.get(url), &[404, 425, 429, 503]).await?;
        let round = serde_json::from_slice::<Round>(&reply).ok().filter(|it| it.round == number);
        let round =
            round.ok_or_else(|| HostFailure::unusable(format!("it is not round {number}")))?;
        self.chain.verify(&round)?;
        Ok(round)
    }
}

/// The addresses that are marked `role=`, and those with no mark.
fn urls_of<'a>(role: &str, urls: &'a [String]) -> Result<Vec<&'a str>> {
    let for_role = |url: &'a String| match url.split_once('=') {
        Some((mark @ ("relay" | "authority"), address)) => (mark == role).then_some(address),
        _ => Some(url.as_str()),
    };
    let found: Vec<_> = urls.iter().filter_map(for_role).collect();
    if found.is_empty() {
        return Err(BindError::Options(format!(
            "--binder-url replaces every default host, so add `--binder-url {role}=URL`"
        )));
    }
    Ok(found)
}
