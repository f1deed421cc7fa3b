//! Finds a provider's limit from its headers and its refusals. Until either shows one, there is none.

use std::collections::VecDeque;
use std::time::Duration;

use exam_format::Usage;
use tokio::time::Instant;

use super::meter::{Meter, cost};
use crate::provider::Allowance;

/// So many refusals among so many calls in a row are a limit. Fewer can be a provider's bad luck.
const RUN: (usize, u64) = (5, 8);
/// A wait this long is meant for the whole account, even if only one call was told so.
const LONG_WAIT: Duration = Duration::from_secs(2);
const USUAL_WAIT: Duration = Duration::from_secs(1);
/// Enough to make up for late timers. The provider's bucket is nearly empty, so no more.
const SLACK: Duration = Duration::from_millis(60);
/// The first guess looks back between one and two of these.
const WINDOW: Duration = Duration::from_secs(15);
/// A rate that has grown so many times over without a refusal is forgotten.
const OUTGROWN: f64 = 32.0;

/// A call's place in the order of starting.
#[derive(Debug, Clone, Copy)]
pub struct Ticket {
    number: u64,
    at: Instant,
    ended_before: u64,
}

/// How many calls had been started, and how many of them accepted, at an instant.
#[derive(Clone, Copy)]
struct RateSample {
    at: Instant,
    started: u64,
    accepted: u64,
}

/// A rate that the refusals showed, in calls a second.
struct Found {
    rate: f64,
    /// False for the first guess.
    measured: bool,
    /// The last refusal that was counted.
    since: RateSample,
    grows_from: Instant,
}

pub struct RateFinder {
    started: u64,
    ended: u64,
    refused: u64,
    recent_refusals: VecDeque<u64>,
    /// Calls before this one were already on their way at the last change of rate.
    judged: u64,
    paused_until: Instant,
    window: [RateSample; 2],
    found: Option<Found>,
    /// The headers' limit, in calls a second.
    advertised: Option<f64>,
    /// The headers say that there is room for the calls before this one.
    free_until: u64,
    /// Each sees the whole account's headers, but only its own refusals.
    workers: u32,
    meter: Meter,
}

impl RateFinder {
    pub fn new(now: Instant) -> Self {
        Self {
            started: 0,
            ended: 0,
            refused: 0,
            recent_refusals: VecDeque::new(),
            judged: 0,
            paused_until: now,
            window: [RateSample { at: now, started: 0, accepted: 0 }; 2],
            found: None,
            advertised: None,
            free_until: 0,
            workers: 1,
            meter: Meter::new(now),
        }
    }

    pub fn advertised(&self) -> Option<f64> {
        self.advertised
    }

    /// Calls started since the beginning or the last change of rate.
    pub fn run_length(&self) -> u64 {
        self.started - self.judged
    }

    pub fn unpaused(&self, now: Instant) -> Result<(), Duration> {
        if now < self.paused_until { Err(self.paused_until - now) } else { Ok(()) }
    }

    /// The calls a minute that the refusals suggest for the whole fleet.
    pub fn found_rpm(&self) -> Option<u32> {
        Some((self.found.as_ref()?.rate * 60.0 * f64::from(self.workers)).ceil() as u32)
    }

    /// When workers come or go, divides the found rate anew. A newcomer starts from the others'.
    pub fn regroup(&mut self, now: Instant, workers: u32, others_rpm: Option<u32>) {
        if workers == self.workers {
            return;
        }
        let since = self.mark(Ticket { number: self.started, at: now, ended_before: self.ended });
        self.found = self.found_rpm().or(others_rpm).map(|rpm| {
            let rate = f64::from(rpm) / 60.0 / f64::from(workers);
            Found { rate, measured: true, since, grows_from: now }
        });
        (self.workers, self.judged) = (workers, self.started);
    }

    pub fn pace(&mut self, now: Instant) -> Result<(), Duration> {
        let growth = self.found.as_ref().map_or(1.0, |found| found.growth(now, self.run_length()));
        self.found.take_if(|_| growth > OUTGROWN);
        let found = self.found.as_ref().map(|found| found.rate * growth);
        let advertised = self.advertised.filter(|_| self.started >= self.free_until);
        let share = advertised.map(|rate| rate / f64::from(self.workers));
        match found.into_iter().chain(share).reduce(f64::min) {
            Some(rate) => self.meter.take(now, cost(1.0, rate), SLACK),
            None => Ok(()),
        }
    }

    pub fn start(&mut self, now: Instant) -> Ticket {
        let ticket = Ticket { number: self.started, at: now, ended_before: self.ended };
        if self.started == 0 {
            self.window = [self.mark(ticket); 2];
        } else if now - self.window[1].at > WINDOW {
            self.window = [self.window[1], self.mark(ticket)];
        }
        self.started += 1;
        ticket
    }

    pub fn end(&mut self) {
        self.ended += 1;
    }

    fn mark(&self, ticket: Ticket) -> RateSample {
        let accepted = ticket.number.saturating_sub(self.refused);
        RateSample { at: ticket.at, started: ticket.number, accepted }
    }

    /// `usual` is what a call of this model uses.
    pub fn heed(&mut self, ticket: Ticket, allowance: &Allowance, usual: Usage) {
        if let Some(wait) = allowance.used_up_for {
            self.paused_until = self.paused_until.max(ticket.at + wait);
        }
        let budgets = [
            (allowance.requests, 1),
            (allowance.tokens, usual.input.saturating_add(usual.output)),
            (allowance.input_tokens, usual.input),
            (allowance.output_tokens, usual.output),
        ];
        let in_calls = budgets.into_iter().filter_map(|(budget, each)| {
            let (budget, each) = (budget?, each.max(1) as f64);
            Some((budget.per_minute / 60.0 / each, budget.left / each))
        });
        if let Some((rate, left)) = in_calls.reduce(|a, b| (a.0.min(b.0), a.1.min(b.1))) {
            self.advertised = Some(rate);
            // Any call that had not ended when this one began may be missing from the count.
            self.free_until =
                ticket.ended_before.saturating_add((left / f64::from(self.workers)) as u64);
        }
    }

    /// `again`: this question has failed before, so the refusal may be its own.
    pub fn refuse(&mut self, now: Instant, ticket: Ticket, wait: Option<Duration>, again: bool) {
        let mark = self.mark(ticket);
        self.refused += 1;
        self.free_until = 0;
        if self.recent_refusals.len() == RUN.1 as usize {
            self.recent_refusals.pop_front();
        }
        self.recent_refusals.push_back(ticket.number);
        let near =
            |number: &&u64| ticket.number.checked_sub(**number).is_some_and(|gap| gap < RUN.1);
        let run = self.recent_refusals.iter().filter(near).count() >= RUN.0;
        let firm = run || !again && wait >= Some(LONG_WAIT);
        if firm {
            self.paused_until = self.paused_until.max(now + wait.unwrap_or(USUAL_WAIT));
        }
        if ticket.number >= self.judged {
            self.judge(mark, self.paused_until.max(now), firm);
        }
    }

    /// The provider's bucket is empty at every refusal, so the calls accepted between two of them
    /// are at most what its rate allows. A low measure may only mean that we were slow.
    fn judge(&mut self, mark: RateSample, resume: Instant, firm: bool) {
        let since = self.found.as_ref().map_or(self.window[0], |found| found.since);
        let accepted = mark.accepted.saturating_sub(since.accepted) as f64;
        let over = |until: Instant| accepted / (until - since.at).max(USUAL_WAIT).as_secs_f64();
        let (rate, measured) = match &self.found {
            _ if !firm && (self.found.is_none() || mark.at - since.at < USUAL_WAIT) => return,
            // Nothing gets through: that is an outage, and tells nothing of the rate.
            None if accepted == 0.0 => (0.0, false),
            Some(found) if accepted == 0.0 => (found.rate, found.measured),
            None => (over(resume), false),
            Some(found) if !found.measured => (over(mark.at), true),
            Some(found) => {
                let many = accepted < 0.8 * mark.started.saturating_sub(since.started) as f64;
                let kept = if firm {
                    0.5
                } else if many {
                    0.85
                } else {
                    0.99
                };
                (over(mark.at).max(found.rate * kept), true)
            }
        };
        self.found =
            (rate > 0.0).then_some(Found { rate, measured, since: mark, grows_from: resume });
        self.judged = self.started;
    }
}

impl Found {
    /// A guess doubles quickly. A measure is first kept to, and then left ever faster.
    fn growth(&self, now: Instant, calls: u64) -> f64 {
        let (seconds, calls) = ((now - self.grows_from).as_secs_f64(), calls as f64);
        if self.measured {
            (seconds / 8.0).min(calls / 16.0).powi(2).exp2()
        } else {
            (seconds / 2.0).min(calls / 4.0).exp2()
        }
    }
}
