//! Statistics, pages and exports, made from verified folders.

mod board;
mod browse;
mod collect;
mod page;
mod score;
mod series;
mod show;
pub mod stats;
mod text;

pub use board::Standing;
pub use collect::{Report, Unranked};
pub use page::{STYLE, folder_page};
pub use score::Score;
