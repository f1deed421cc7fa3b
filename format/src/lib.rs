//! Documents, canonical JSON, digests and the folder layout. Nothing here does I/O.

mod bank;
mod digest;
mod extra;
pub mod json;
pub mod layout;
pub mod limits;
pub mod merkle;
mod model;
mod outcome;
mod panel;
mod paper;
mod price;
pub mod private;
mod proctor;
mod question;
mod raw;
mod request;
mod run;
mod sheet;
#[cfg(test)]
mod tests;
pub mod text;

pub use bank::{BankDoc, BankEntry, Freshness, Source};
pub use digest::{Digest, Hashing};
pub use extra::Extra;
pub use json::{Document, ParseError};
pub use model::{Api, Model, Settings, Thinking};
pub use outcome::{Outcome, Outcomes, Usage};
pub use paper::{PaperDoc, PaperQuestion};
pub use price::Price;
pub use proctor::{Closing, ProctorTerms, Receipt, ReceiptTree};
pub use question::{Case, Checker, Key, Question, Script, Tags, Validator};
pub use raw::{Raw, Reply};
pub use request::{BinderKind, BinderTerms, Request};
pub use run::{Run, Runner};
pub use sheet::{Answer, Sheet, SheetA, SheetModel};
