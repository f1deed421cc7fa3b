//! The store and the queue.

pub mod messages;
