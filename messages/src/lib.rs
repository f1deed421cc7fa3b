//! What the roles say to each other. A message only points at work: the store holds what lasts.

mod bills;
mod broadcasts;
mod cause;
mod check;
mod ids;
pub mod queues;
mod tasks;

pub use bills::*;
pub use broadcasts::*;
pub use cause::*;
pub use check::*;
pub use ids::*;
pub use tasks::*;
