//! Statistics, pages and exports, made from verified folders.

mod board;
mod boundary;
mod browse;
mod collect;
mod compare;
mod drift;
pub mod export;
mod flips;
mod hosts;
mod metering;
mod page;
mod score;
mod series;
mod show;
pub mod stats;
#[cfg(test)]
mod tests;
mod text;

pub use board::Standing;
pub use collect::{Report, Unranked};
pub use metering::Metering;
pub use page::{STYLE, folder_page};
pub use score::Score;
