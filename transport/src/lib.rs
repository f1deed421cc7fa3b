//! The store and the queue.

mod announcements;
mod blob;
pub mod http;
mod lock;
pub mod open_files;
mod pauses;
mod queue;
mod secrets;
mod store;

pub use announcements::{Announcements, report, wait_until_fit};
pub use blob::{Blob, BlobWriter};
pub use lock::Lock;
use pauses::outage_pauses;
pub use queue::{
    Consumer, DELIVERY_LIMIT, Delivery, Depth, Queue, QueueError, Resend, Subscription,
};
pub use secrets::without_secrets;
pub use store::{FileVersion, Store, StoreError};
