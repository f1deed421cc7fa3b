//! A failed call as a proctor tells of it, so that a worker paces, waits and bills as for its own.

use std::time::Duration;

use exam_format::Usage;
use exam_messages::{Bill, FailureKind, ProviderFault};
use serde::{Deserialize, Serialize};

use super::{CODES, CallFailure, Charge, NOT_A_REPLY, OUTPUT_LIMIT, PLAIN_CODES};

const SHUT_OUT: &str = "shut out by the proctor";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RelayedFailure {
    pub fault: ProviderFault,
    pub code: Option<String>,
    pub wait: Option<Duration>,
    /// `None` if the call was free.
    pub bill: Option<Bill>,
}

impl RelayedFailure {
    /// No call was made, and it uses up one of the question's tries at no cost.
    pub fn spent_try(advice: String) -> Self {
        let fault =
            ProviderFault { kind: FailureKind::Passing, status: None, advice, server_text: None };
        Self { fault, code: None, wait: None, bill: Some(Bill::Failed(Some(Usage::default()))) }
    }
}

impl From<RelayedFailure> for CallFailure {
    fn from(RelayedFailure { fault, code, wait, bill }: RelayedFailure) -> Self {
        let telling = CODES.iter().flat_map(|(_, codes)| codes.iter());
        let plain = PLAIN_CODES.iter().map(|(code, _)| code);
        let mut known = telling.chain(plain).chain(&[OUTPUT_LIMIT, NOT_A_REPLY, "moderation"]);
        Self {
            kind: fault.kind,
            status: fault.status,
            code: code.and_then(|code| known.find(|known| **known == code)).copied(),
            wait,
            what: fault.advice,
            server_text: fault.server_text.unwrap_or_default().into(),
            charge: bill
                .map_or(Charge::Nothing, |it| it.usage().map_or(Charge::Unknown, Charge::Known))
                .into(),
        }
    }
}

impl CallFailure {
    /// Words a failure to reach the proctor, or its refusal, as advice like that which it relays.
    pub(in crate::provider) fn of_proctor(self) -> Self {
        use FailureKind::*;
        let (kind, what) = match (self.status, self.kind) {
            (None, Untrusted) => (
                Untrusted,
                "the proctor has no trusted certificate: name its authority's file in SSL_CERT_FILE"
                    .into(),
            ),
            (None, kind) => (kind, format!("the proctor does not answer ({self})")),
            (Some(429), _) => (Throttled, format!("the proctor is busy: {}", self.server_text)),
            (Some(408 | 500..), _) => {
                (Passing, format!("the proctor failed ({self}): {}", self.server_text))
            }
            _ => (Barred, format!("the proctor refuses ({self}): {}", self.server_text)),
        };
        let code = matches!(self.status, Some(401 | 410)).then_some(SHUT_OUT);
        Self { kind, what, status: None, code, server_text: "".into(), ..self }
    }

    /// The token is not valid or the sitting is closed, so the proctor would not let gaps be sealed either.
    pub(crate) fn is_shut_out(&self) -> bool {
        self.code == Some(SHUT_OUT)
    }

    /// For a question whose message to the proctor got no answer.
    pub(in crate::provider) fn of_wait(self, took: Duration) -> Self {
        match self.bill(took, Bill::Failed) {
            Some(_) => self.charged(Charge::Billed(Bill::Awaited)),
            None => self,
        }
    }

    pub(in crate::provider) fn uncollected(is_paid: bool) -> Self {
        let bill = Bill::Uncollected((!is_paid).then(Usage::default));
        Self::new(FailureKind::Passing, "the proctor has no reply from an earlier try")
            .charged(Charge::Billed(bill))
    }

    /// For one that came from a proctor.
    pub(in crate::provider) fn advice(&self) -> &str {
        &self.what
    }
}
