//! Statistics, pages and exports, made from verified folders.

mod assurance;
mod board;
mod boundary;
mod browse;
mod collect;
mod compare;
mod drift;
pub mod export;
mod flips;
mod gates;
mod hosts;
mod metering;
mod page;
mod rate;
mod record;
mod score;
mod series;
mod show;
mod sitting;
pub mod stats;
#[cfg(test)]
mod tests;
mod text;

pub use assurance::{Assurance, Evidence};
pub use board::COLUMNS;
pub use collect::{Report, Unranked, UnrankedState};
pub use gates::{GateFailure, GateJudgement, Gates};
pub use page::{audit_junit, audit_page, folder_page};
pub use score::Score;
pub use show::settings as settings_text;
