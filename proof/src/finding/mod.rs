//! Every reason why a proof supports no claim. A variant's message is what the user reads, and a
//! `String` in it is a name from the proof or a parser's own words.

mod beacon;
mod binding;
mod bitgraph;
mod log;
mod unverified;

pub use self::beacon::BeaconFlaw;
pub use self::binding::{BindingFlaw, Misorder};
pub use self::bitgraph::{AttestationFlaw, BitgraphFlaw, CeilingFlaw, NonceRecordFlaw};
pub use self::log::LogFlaw;
pub use self::unverified::Unverified;
use crate::Verdict;

/// All but [`Self::Unknown`] are contradictions, whoever the reader trusts.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ProofFinding {
    #[error(transparent)]
    Binding(#[from] BindingFlaw),
    #[error(transparent)]
    Beacon(#[from] BeaconFlaw),
    #[error(transparent)]
    Bitgraph(#[from] BitgraphFlaw),
    #[error(transparent)]
    Ceiling(#[from] CeilingFlaw),
    #[error(transparent)]
    Log(#[from] LogFlaw),
    #[error(transparent)]
    Order(#[from] Misorder),
    #[error(transparent)]
    Unknown(#[from] Unverified),
}

pub(crate) type Result<T, E = ProofFinding> = std::result::Result<T, E>;

impl ProofFinding {
    pub fn verdict(&self) -> Verdict {
        if matches!(self, Self::Unknown(_)) { Verdict::NoEvidence } else { Verdict::Reject }
    }
}

impl From<der::Error> for ProofFinding {
    fn from(error: der::Error) -> Self {
        BeaconFlaw::NotDer(error).into()
    }
}

/// Ends the check with this finding unless the condition holds.
macro_rules! require {
    ($condition:expr, $finding:expr) => {
        if !$condition {
            return Err($finding.into());
        }
    };
}
pub(crate) use require;
