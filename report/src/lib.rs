//! Statistics, pages and exports, made from verified folders.

mod assurance;
mod board;
mod boundary;
mod breakdown;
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
mod refusals;
mod score;
mod series;
mod show;
mod sitting;
mod table;
#[cfg(test)]
mod tests;
mod text;
mod unmarked;

pub use assurance::{Assurance, Evidence};
pub use board::Leaderboard;
pub use breakdown::folder_tables;
pub use collect::{Report, Unranked, UnrankedState};
pub use gates::{GateFailure, GateJudgement, Gates};
pub use page::{audit_junit, audit_page, folder_page};
pub use score::score_line;
pub use show::settings as settings_text;
pub use table::Table;
pub use unmarked::why_unmarked;
