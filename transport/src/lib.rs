//! The store and the queue.

mod announcements;
pub mod http;
mod lock;
mod queue;
mod store;

use std::time::Duration;

pub use announcements::Announcements;
use backon::ExponentialBuilder;
pub use lock::Lock;
pub use queue::{Consumer, DELIVERY_LIMIT, Delivery, Depth, Queue, QueueError, Subscription};
pub use store::{Store, StoreError};

/// An address without its user, password and query, fit to show. It need not be a valid URL: a
/// password with an unescaped `/` or `?` is just what makes one invalid.
pub fn without_secrets(address: &str) -> String {
    let Some((scheme, rest)) = address.split_once("://") else { return address.to_owned() };
    let after_user = rest.rsplit('@').next().unwrap_or_default();
    format!("{scheme}://{}", after_user.split(['?', '#']).next().unwrap_or_default())
}

/// The endless pauses between tries while the broker or the store is away.
fn outage_pauses() -> ExponentialBuilder {
    let (shortest, longest) = (Duration::from_millis(100), Duration::from_secs(1));
    ExponentialBuilder::new()
        .with_min_delay(shortest)
        .with_max_delay(longest)
        .with_jitter()
        .without_max_times()
}
