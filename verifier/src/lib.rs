//! From a folder's bytes to a verdict.

mod verdict;

pub use verdict::{
    Accepted, Check, Claim, Disagreed, Marked, Moment, State, Texts, Verdict, Verification,
};
