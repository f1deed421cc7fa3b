//! One worker's part of a limit, given what the others claim.

use serde::{Deserialize, Serialize};
use tokio::time::Instant;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Share {
    /// The calls that this worker may have in flight.
    pub slots: u32,
    /// Rates are divided by this.
    pub workers: u32,
    pub rank: u32,
    /// The lowest rate that another worker has found for the fleet.
    pub found_rpm: Option<u32>,
    pub until: Option<Instant>,
}

impl Share {
    pub const WHOLE: Self =
        Self { slots: u32::MAX, workers: 1, rank: 0, found_rpm: None, until: None };
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct ShareClaim {
    pub wants: bool,
    /// The slots that the worker uses or may use.
    pub holds: u32,
    pub found_rpm: Option<u32>,
}

/// A worker takes its even part of the slots only as the others give them up. It also leaves free
/// what those before it still lack, so that two workers never take the same free slot.
pub fn divide(limit: u32, me: u64, others: &[(u64, ShareClaim)]) -> Share {
    let mut wanting: Vec<_> =
        others.iter().filter(|(_, claim)| claim.wants).map(|it| it.0).collect();
    wanting.push(me);
    wanting.sort_unstable();
    let workers = wanting.len() as u32;
    let rank = |worker| wanting.partition_point(|other| *other < worker) as u32;
    let even_part = |worker| limit / workers + u32::from(rank(worker) < limit % workers);
    let taken =
        others.iter().map(
            |&(worker, ShareClaim { wants, holds, .. })| {
                if wants && worker < me { holds.max(even_part(worker)) } else { holds }
            },
        );
    let slots = even_part(me).min(limit.saturating_sub(taken.fold(0, u32::saturating_add)));
    let found_rpm = others.iter().filter_map(|(_, claim)| claim.found_rpm).min();
    Share { slots, workers: workers.min(limit), rank: rank(me), found_rpm, until: None }
}
