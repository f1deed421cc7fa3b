//! What verifying a folder found, as data.

use std::sync::Arc;

use exam_format::{BinderKind, Request};
use exam_proof::Verdict;

use crate::checklist::Objection;
use crate::{
    Accepted, CheckState, CheckStep, Disagreed, Finding, FolderCheck, FolderIdentity, Published,
};

#[derive(Debug, Clone, PartialEq)]
pub struct Verification {
    /// The verdict follows from this alone, so only an accepted folder can show a score.
    pub(crate) conclusion: Result<Shown, Objection>,
    pub checks: Vec<FolderCheck>,
    pub binder: Option<BinderKind>,
    /// Absent if the request is unreadable, or if A does not bind it.
    pub identity: Option<FolderIdentity>,
    /// What the folder says was asked, whatever its verdict.
    pub request: Option<Arc<Request>>,
    /// A's time, if A binds that request. Its key may be untrusted.
    pub opened_ms: Option<i64>,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Shown {
    Whole(Box<Accepted>),
    Published(Box<Published>),
}

impl From<Accepted> for Shown {
    fn from(accepted: Accepted) -> Self {
        Self::Whole(accepted.into())
    }
}

impl From<Published> for Shown {
    fn from(published: Published) -> Self {
        Self::Published(published.into())
    }
}

impl Verification {
    pub fn verdict(&self) -> Verdict {
        match self.finding() {
            None => Verdict::Accept,
            Some(Finding::Contradiction(_)) => Verdict::Reject,
            Some(Finding::Lack(_)) => Verdict::NoEvidence,
        }
    }

    pub fn accepted(&self) -> Option<&Accepted> {
        if let Ok(Shown::Whole(accepted)) = &self.conclusion { Some(accepted) } else { None }
    }

    /// An accepted public folder of a private set gives this, and no [`Accepted`].
    pub fn published(&self) -> Option<&Published> {
        if let Ok(Shown::Published(published)) = &self.conclusion { Some(published) } else { None }
    }

    /// Drops every text, id and group of a private set from its owner's folder, so that nothing
    /// made from this can show one. Its scores stay, and any other folder is left as it is.
    pub fn withhold_private_rows(&mut self) {
        if let Ok(Shown::Whole(accepted)) = &mut self.conclusion
            && accepted.outline().is_private
        {
            accepted.withhold_rows();
        }
    }

    /// The finding that decided against the folder.
    pub fn finding(&self) -> Option<&Finding> {
        Some(&self.conclusion.as_ref().err()?.finding)
    }

    /// That finding in words, cut short if it quotes much.
    pub fn reason(&self) -> Option<&str> {
        Some(&self.conclusion.as_ref().err()?.reason)
    }

    pub fn disagreed(&self) -> Option<Disagreed> {
        self.conclusion.as_ref().err()?.disagreed
    }

    /// The verdict, with what must never be left off it.
    pub fn headline(&self) -> &'static str {
        match self.published() {
            Some(it) if it.is_self_attested() => "ACCEPT (self-attested)",
            _ => self.accepted().map_or(self.verdict().into_str(), Accepted::headline),
        }
    }

    /// Nothing is wrong or missing before the answers, and there is no sheet.
    pub fn is_unsealed(&self) -> bool {
        let mut before_b = self.checks.iter().filter(|check| check.step < CheckStep::B);
        self.verdict() == Verdict::NoEvidence
            && before_b.all(|check| check.state != CheckState::NoEvidence)
            && self.identity.as_ref().is_some_and(|identity| identity.sheet.is_none())
    }
}
