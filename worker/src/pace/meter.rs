//! A governor rate limiter whose rate may differ from one call to the next.

use std::num::NonZeroU32;
use std::time::Duration;

use governor::clock::{Clock, FakeRelativeClock};
use governor::middleware::NoOpMiddleware;
use governor::nanos::Nanos;
use governor::state::{InMemoryState, NotKeyed};
use governor::{Quota, RateLimiter};
use tokio::time::Instant;

const LONGEST: Duration = Duration::from_secs(24 * 60 * 60);

/// Every cost is a length of time: the part of the limit's minute that a call uses up.
pub struct Meter {
    made: Instant,
    refunded: Duration,
    state: InMemoryState,
}

type Governor = RateLimiter<NotKeyed, InMemoryState, FakeRelativeClock, NoOpMiddleware<Nanos>>;

/// The time that `amount` takes at a rate.
pub fn cost(amount: f64, per_second: f64) -> Duration {
    Duration::try_from_secs_f64(amount / per_second).unwrap_or(LONGEST).min(LONGEST)
}

impl Meter {
    pub fn new(now: Instant) -> Self {
        Self { made: now, refunded: Duration::ZERO, state: InMemoryState::default() }
    }

    /// Pays for a call, or says how long to wait. Calls may run `slack` ahead of an even pace.
    pub fn take(&mut self, now: Instant, cost: Duration, slack: Duration) -> Result<(), Duration> {
        let Some(quota) = Quota::with_period(cost) else { return Ok(()) };
        let ahead = u32::try_from(slack.as_nanos() / cost.as_nanos()).unwrap_or(u32::MAX);
        let quota = quota.allow_burst(NonZeroU32::MIN.saturating_add(ahead));
        // A limiter's quota is fixed, so each call gets its own, on the same state and time line.
        let limiter =
            Governor::new(quota, std::mem::take(&mut self.state), FakeRelativeClock::default());
        limiter.clock().advance(now - self.made + self.refunded);
        let taken =
            limiter.check().map_err(|not_until| not_until.wait_time_from(limiter.clock().now()));
        self.state = limiter.into_state_store();
        taken
    }

    /// Corrects what a call was thought to cost.
    pub fn settle(&mut self, now: Instant, paid: Duration, actual: Duration) {
        self.refunded += paid.saturating_sub(actual);
        self.charge(now, actual.saturating_sub(paid));
    }

    /// Pays without waiting, which delays later calls.
    pub fn charge(&mut self, now: Instant, cost: Duration) {
        let _ = self.take(now, cost, LONGEST);
    }
}
