//! The wall clock.

use std::time::Duration;

use tokio::time::sleep;

/// A timer stands still while the machine is suspended, so the clock is read again this often.
const LONGEST_NAP: Duration = Duration::from_secs(10);

pub fn now_ms() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}

/// Nothing, if that instant has passed.
pub fn time_until(ms: i64) -> Duration {
    Duration::from_millis((ms - now_ms()).try_into().unwrap_or(0))
}

/// Sleeps until the wall clock shows an instant.
pub async fn sleep_until(ms: i64) {
    while now_ms() < ms {
        sleep(time_until(ms).min(LONGEST_NAP)).await;
    }
}
