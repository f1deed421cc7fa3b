//! The store and the queue.

mod lock;
pub mod messages;
mod notices;
mod queue;
mod store;

pub use lock::Lock;
pub use notices::Notices;
pub use queue::{Consumer, DELIVERY_LIMIT, Delivery, Depth, Queue, QueueError, Subscription};
pub use store::{Store, StoreError};
