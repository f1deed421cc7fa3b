//! A proof about a log, checked with nothing else in hand.

use super::{Checkpoint, Consistency, Inclusion};
use crate::finding::require;
use crate::{LogFlaw, ProofFinding, Trust, Verdict};

/// What a proof that holds shows of the log that signed `checkpoint`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LogFact {
    pub sentence: String,
    pub checkpoint: Checkpoint,
    /// Whether the log's key is trusted.
    pub trusted: bool,
}

impl LogFact {
    /// A reader who names the keys that they trust is not told ACCEPT of a log under another.
    pub fn verdict(&self, needs_trust: bool) -> Verdict {
        if needs_trust && !self.trusted { Verdict::NoEvidence } else { Verdict::Accept }
    }
}

impl Inclusion {
    pub fn check(self, entry: &[u8], trust: &Trust) -> Result<LogFact, ProofFinding> {
        require!(self.holds_for(entry), LogFlaw::NotIncluded);
        let sentence = format!("Entry {} is {}", self.index, String::from_utf8_lossy(entry));
        let trusted = self.checkpoint.authenticate(trust)?;
        Ok(LogFact { sentence, checkpoint: self.checkpoint, trusted })
    }
}

impl Consistency {
    pub fn check(self, trust: &Trust) -> Result<LogFact, ProofFinding> {
        require!(self.holds(), LogFlaw::Inconsistent);
        let (size, root) = (self.old.size(), self.old.root().to_hex());
        let sentence = format!("It begins with the {size} entries under the root {root}.");
        let trusted = self.new.authenticate(trust)? & self.old.authenticate(trust)?;
        Ok(LogFact { sentence, checkpoint: self.new, trusted })
    }
}
