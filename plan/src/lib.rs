//! Plans, endpoints and the estimate. Nothing here touches the store.

mod address;
mod endpoint;
mod error;
mod estimate;
mod file;
mod member;
mod model;
mod pacing;
mod prices;
mod private;
mod reading;
mod resolved;
#[cfg(test)]
mod tests;
mod values;

pub use endpoint::Endpoint;
pub use error::BadPlan;
pub use estimate::{Estimate, LevelEstimate, ModelEstimate};
pub use file::Plan;
pub use member::{AllowErrors, PanelMember, dearest_usage};
pub use model::{ModelPlan, PACING, price};
pub use pacing::Pacing;
pub use prices::{PriceTable, service_tier};
pub use private::{KnownSet, NewSet, Owner};
pub use reading::ReadingArgs;
pub use resolved::{Earlier, ResolvedPlan};
pub use values::{Count, Day, Level, Samples, Share, Span};
