//! The list of checks, and which of them decides the verdict.

use exam_format::text::excerpt;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::{Contradiction, Finding, VerifyError};

/// A detail can quote a stranger's file.
const DETAIL_BYTES: usize = 600;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct FolderCheck {
    pub step: CheckStep,
    pub name: String,
    pub state: CheckState,
    pub detail: String,
}

/// In JSON it is its number.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
pub enum CheckStep {
    #[default]
    A = 1,
    #[strum(to_string = "The paper")]
    Paper,
    B,
    #[strum(to_string = "The grade")]
    Grade,
}

impl CheckStep {
    pub const ALL: [Self; 4] = [Self::A, Self::Paper, Self::B, Self::Grade];
}

impl Serialize for CheckStep {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_u8(*self as u8)
    }
}

impl<'de> Deserialize<'de> for CheckStep {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let number = u8::deserialize(deserializer)?;
        let step = Self::ALL.into_iter().find(|step| *step as u8 == number);
        step.ok_or_else(|| de::Error::custom("no such step"))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "SCREAMING-KEBAB-CASE")]
#[strum(serialize_all = "SCREAMING-KEBAB-CASE")]
pub enum CheckState {
    Pass,
    Fail,
    NoEvidence,
    /// An extra that supports no claim and leaves the verdict alone.
    Unchecked,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Disagreed {
    Bank,
    Paper,
    Answers,
    Order,
}

/// A finding, as the checklist holds it.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Objection {
    pub finding: Finding,
    pub reason: String,
    /// Present for a contradiction.
    pub disagreed: Option<Disagreed>,
}

/// Shows that a finding was listed. Only the checklist makes one, so no step can fail unexplained.
#[derive(Clone, Copy)]
pub(crate) struct Listed(usize);

/// What a step gives if it succeeds.
pub(crate) type Passed<T> = Result<T, Listed>;

/// A step that can also fail for the machine's reasons.
pub(crate) type OrListed<T> = Result<Passed<T>, VerifyError>;

pub(crate) fn passed<T>(step: &Passed<T>) -> Passed<&T> {
    step.as_ref().map_err(|listed| *listed)
}

/// `?` for a [`Passed`] in a function that gives an [`OrListed`].
macro_rules! or_stop {
    ($step:expr) => {
        match $step {
            Ok(value) => value,
            Err(listed) => return Ok(Err(listed)),
        }
    };
}
pub(crate) use or_stop;

#[derive(Default)]
pub(crate) struct Checklist {
    /// What is listed belongs to this step.
    pub step: CheckStep,
    checks: Vec<FolderCheck>,
    objections: Vec<Objection>,
}

impl Checklist {
    pub fn pass(&mut self, name: &str, detail: impl AsRef<str>) {
        self.list(name, CheckState::Pass, detail.as_ref());
    }

    pub fn unchecked(&mut self, name: &str, detail: impl AsRef<str>) {
        self.list(name, CheckState::Unchecked, detail.as_ref());
    }

    pub fn against(&mut self, name: &str, finding: impl Into<Finding>) -> Listed {
        self.against_many(name, finding.into(), 1)
    }

    /// Lists the first of `count` findings of one check.
    pub fn against_many(&mut self, name: &str, finding: Finding, count: u32) -> Listed {
        let disagreed = match (&finding, self.step) {
            (Finding::Lack(_), _) => None,
            (Finding::Contradiction(Contradiction::Order(_)), _) => Some(Disagreed::Order),
            (_, CheckStep::A) => Some(Disagreed::Bank),
            (_, CheckStep::Paper) => Some(Disagreed::Paper),
            (_, CheckStep::B | CheckStep::Grade) => Some(Disagreed::Answers),
        };
        let detail = match count - 1 {
            0 => finding.to_string(),
            more => format!("{finding} (and {more} more)"),
        };
        let state = disagreed.map_or(CheckState::NoEvidence, |_| CheckState::Fail);
        self.list(name, state, &detail);
        let reason = excerpt(&detail, DETAIL_BYTES);
        self.objections.push(Objection { finding, reason, disagreed });
        Listed(self.objections.len() - 1)
    }

    /// Gives the value, or lists why there is none.
    pub fn keep<T>(&mut self, name: &str, result: Result<T, Finding>) -> Passed<T> {
        result.map_err(|finding| self.against(name, finding))
    }

    /// Lists the check either way. `result` holds the detail of a pass.
    pub fn record(&mut self, name: &str, result: Result<String, Finding>) {
        if let Ok(detail) = self.keep(name, result) {
            self.pass(name, detail);
        }
    }

    /// Fails with the first contradiction.
    pub fn uncontradicted(&self) -> Passed<()> {
        let first = self.objections.iter().position(|it| it.disagreed.is_some());
        first.map_or(Ok(()), |first| Err(Listed(first)))
    }

    /// The first contradiction decides, or else the first lack. With neither, `accept` does.
    pub fn conclude<T>(
        mut self,
        accept: impl FnOnce() -> Passed<T>,
    ) -> (Vec<FolderCheck>, Result<T, Objection>) {
        let complete = if self.objections.is_empty() { Ok(()) } else { Err(Listed(0)) };
        let conclusion = self.uncontradicted().and(complete).and_then(|()| accept());
        (self.checks, conclusion.map_err(|Listed(at)| self.objections.swap_remove(at)))
    }

    fn list(&mut self, name: &str, state: CheckState, detail: &str) {
        let detail = excerpt(detail, DETAIL_BYTES);
        self.checks.push(FolderCheck { step: self.step, name: name.to_owned(), state, detail });
    }
}
