//! What the roles say to each other. A message only points at work: the store holds what lasts.

mod broadcasts;
mod cause;
mod ids;
pub mod queues;
mod tasks;

pub use broadcasts::*;
pub use cause::*;
pub use ids::*;
pub use tasks::*;
