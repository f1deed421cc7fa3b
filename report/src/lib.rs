//! Statistics, pages and exports, made from verified folders.

mod assurance;
mod baseline;
mod basis;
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
mod logged;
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
mod transcript;
mod unmarked;
mod unranked;

pub use assurance::{Assurance, Evidence};
pub use baseline::Baseline;
pub use basis::{Basis, ShortClaim};
pub use board::Leaderboard;
pub use breakdown::folder_tables;
pub use browse::BROWSED_SITTINGS;
pub use collect::Report;
pub use gates::{GateFailure, GateJudgement, Gates};
pub use page::{audit_junit, audit_page, folder_page, site_folder_page};
pub use score::score_line;
pub use show::settings as settings_text;
pub use table::Table;
pub use transcript::transcript;
pub use unmarked::why_unmarked;
pub use unranked::{Unranked, UnrankedState};
