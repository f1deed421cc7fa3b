use std::time::Duration;

use backon::ExponentialBuilder;

/// The endless pauses between tries while the broker or the store is away.
pub fn outage_pauses() -> ExponentialBuilder {
    let (shortest, longest) = (Duration::from_millis(100), Duration::from_secs(1));
    ExponentialBuilder::new()
        .with_min_delay(shortest)
        .with_max_delay(longest)
        .with_jitter()
        .without_max_times()
}
