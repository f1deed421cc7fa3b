//! The limits of one model or one endpoint, as this worker keeps to them. Time is an argument.

use std::time::Duration;

use exam_format::Usage;
use exam_messages::Limits;
use tokio::time::Instant;

use super::finder::{RateFinder, Ticket};
use super::meter::{Meter, cost};
use super::shares::Share;
use crate::provider::Allowance;

const USUAL_CONCURRENCY: u32 = 16;
/// The most calls at once that a rate can call for.
const MOST_CONCURRENCY: u32 = 512;
/// Providers hold a second's worth or more. The rest of it is left for the network's jitter.
const SLACK: Duration = Duration::from_millis(700);
/// Past the usual calls at once, a first wave grows e-fold in this time, so that early refusals
/// can stop the rest of it.
const OPENING: Duration = Duration::from_millis(16);
const TIMER_STEP: Duration = Duration::from_millis(2);
/// A share is kept this long after the last call that wanted it.
const LINGER: Duration = Duration::from_millis(400);
/// How often to look again at something that sends no signal.
const RECHECK: Duration = Duration::from_millis(200);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Model,
    Endpoint,
}

/// What one sitting asks of a limiter.
#[derive(Clone, Copy, PartialEq)]
pub struct LimiterTerms {
    pub limits: Limits,
    /// A rate that is enforced elsewhere, but that this limiter has to leave room for.
    pub endpoint_rpm: Option<u32>,
}

pub struct Limiter {
    scope: Scope,
    /// Where sittings differ, the strictest limit holds. Each comes with how many models ask it,
    /// since a whole panel asks the same of its endpoint.
    terms: Vec<(LimiterTerms, i32)>,
    limits: Limits,
    endpoint_rpm: Option<u32>,
    pub in_flight: u32,
    pub waiting: u32,
    last_start: Option<Instant>,
    first_start: Option<Instant>,
    /// `None` in a fleet, until the other workers have made room.
    share: Option<Share>,
    requests: Meter,
    tokens: Meter,
    opening: Meter,
    pub finder: RateFinder,
    /// Until when the provider's own limits hold back the head of the line.
    pub held_until: Instant,
    usual: Option<Usual>,
    answers: u32,
}

/// Running means over the answered calls.
#[derive(Clone, Copy)]
struct Usual {
    seconds: f64,
    input: f64,
    output: f64,
}

/// How far the call at the head of the line has come. A limit that it has paid stays paid.
#[derive(Default)]
pub struct Head {
    /// What the call is taken to use, until replies have shown better.
    guess: Usage,
    paid_tokens: Option<Duration>,
    paid_found_rate: bool,
}

/// Why the head of the line waits, and for how long at most.
pub enum Wait {
    ForRoom(Duration),
    ForRate(Duration),
}

impl Head {
    /// Starts the call if it may start. Gives its ticket, and what it paid for its tokens.
    pub fn advance(
        &mut self,
        limiter: &mut Limiter,
        now: Instant,
    ) -> Result<(Ticket, Duration), Wait> {
        // Room comes first, so that no rate is spent long before the call.
        if !limiter.has_room(now) {
            return Err(Wait::ForRoom(RECHECK));
        }
        let paid = self.pay(limiter, now).map_err(Wait::ForRate)?;
        *self = Self::expecting(self.guess);
        Ok((limiter.start(now), paid))
    }

    pub fn expecting(guess: Usage) -> Self {
        Self { guess, ..Self::default() }
    }

    fn pay(&mut self, limiter: &mut Limiter, now: Instant) -> Result<Duration, Duration> {
        limiter.held_until = now;
        limiter.finder.unpaused(now).inspect_err(|wait| limiter.held_until += *wait)?;
        let paid = self.paid_tokens.map_or_else(|| limiter.pay_tokens(now, self.guess), Ok)?;
        self.paid_tokens = Some(paid);
        if !self.paid_found_rate {
            limiter.finder.pace(now).inspect_err(|wait| limiter.held_until += *wait)?;
            self.paid_found_rate = true;
        }
        limiter.pay_request(now).map(|()| paid)
    }
}

fn least(a: Option<u32>, b: Option<u32>) -> Option<u32> {
    a.into_iter().chain(b).min()
}

pub fn strictest(a: Limits, b: Limits) -> Limits {
    let concurrency = least(a.concurrency, b.concurrency);
    Limits { concurrency, rpm: least(a.rpm, b.rpm), tpm: least(a.tpm, b.tpm) }
}

fn per_second(per_minute: u32) -> f64 {
    f64::from(per_minute.max(1)) / 60.0
}

impl Limiter {
    pub fn new(scope: Scope, share: Option<Share>, now: Instant) -> Self {
        Self {
            scope,
            terms: Vec::new(),
            limits: Limits::default(),
            endpoint_rpm: None,
            in_flight: 0,
            waiting: 0,
            last_start: None,
            first_start: None,
            share,
            requests: Meter::new(now),
            tokens: Meter::new(now),
            opening: Meter::new(now),
            finder: RateFinder::new(now),
            held_until: now,
            usual: None,
            answers: 0,
        }
    }

    /// So many more models ask these terms, or fewer.
    pub fn count_terms(&mut self, terms: LimiterTerms, change: i32) {
        match self.terms.iter_mut().find(|(known, _)| *known == terms) {
            Some((_, models)) => *models += change,
            None => self.terms.push((terms, change)),
        }
        self.terms.retain(|(_, models)| *models > 0);
        let asked = self.terms.iter().map(|(terms, _)| terms);
        self.limits = asked.clone().map(|terms| terms.limits).fold(Limits::default(), strictest);
        self.endpoint_rpm = asked.filter_map(|terms| terms.endpoint_rpm).min();
    }

    pub fn limits_nothing(&self) -> bool {
        self.scope == Scope::Endpoint && self.limits == Limits::default()
    }

    /// The calls at once for the whole fleet.
    pub fn concurrency(&self, now: Instant) -> u32 {
        match (self.limits.concurrency, self.scope) {
            (Some(given), _) => given.max(1),
            (None, Scope::Endpoint) => u32::from(u16::MAX),
            (None, Scope::Model) => {
                self.needed(now).unwrap_or(0).clamp(USUAL_CONCURRENCY, MOST_CONCURRENCY)
            }
        }
    }

    /// The calls at once that the known rate needs, with half as many again for slow replies.
    fn needed(&self, now: Instant) -> Option<u32> {
        let seconds =
            self.usual.map_or((now - self.first_start?).as_secs_f64(), |usual| usual.seconds);
        let by_tokens = self.limits.tpm.zip(self.usual.filter(|usual| usual.output > 0.0));
        let by_tokens =
            by_tokens.map(|(tpm, usual)| per_second(tpm) / (usual.input + usual.output));
        let by_calls = least(self.limits.rpm, self.endpoint_rpm).map(per_second);
        let given = by_calls.into_iter().chain(by_tokens).reduce(f64::min);
        let needed = (given.or(self.finder.advertised())? * seconds * 1.5) as u32;
        // Providers also limit how fast traffic grows, so an advertised rate is approached by steps.
        Some(if given.is_some() {
            needed
        } else {
            needed.min(USUAL_CONCURRENCY.saturating_add(self.answers))
        })
    }

    pub fn is_wanted(&self, now: Instant) -> bool {
        self.waiting > 0 || self.last_start.is_some_and(|at| now - at < LINGER)
    }

    pub fn has_share(&self) -> bool {
        self.share.is_some()
    }

    pub fn set_share(&mut self, share: Option<Share>, now: Instant) {
        // The others have spent the slack, and workers that join together must not call together.
        if let (None, Some(Share { workers: 2.., rank, .. }), Some(rpm)) =
            (self.share, share, self.limits.rpm)
        {
            self.requests.charge(now, SLACK / 2 + cost(f64::from(rank), per_second(rpm)));
        }
        if let Some(share) = share {
            self.finder.regroup(now, share.workers, share.found_rpm);
        }
        self.share = share;
    }

    fn workers(&self) -> u32 {
        self.share.map_or(1, |share| share.workers)
    }

    fn has_room(&self, now: Instant) -> bool {
        let share = self.share.filter(|share| share.until.is_none_or(|until| now < until));
        share.is_some_and(|share| self.in_flight < share.slots.min(self.concurrency(now)))
    }

    fn token_cost(&self, tokens: u64) -> Duration {
        let amount = tokens as f64 * f64::from(self.workers());
        self.limits.tpm.map_or(Duration::ZERO, |tpm| cost(amount, per_second(tpm)))
    }

    /// Pays for the tokens that the call is expected to use, and gives what was paid.
    fn pay_tokens(&mut self, now: Instant, guess: Usage) -> Result<Duration, Duration> {
        let output = self.usual.map_or(guess.output, |usual| usual.output as u64);
        let cost = self.token_cost(guess.input.saturating_add(output));
        self.tokens.take(now, cost, SLACK).map(|()| cost)
    }

    fn pay_request(&mut self, now: Instant) -> Result<(), Duration> {
        if let Some(rpm) = self.limits.rpm {
            return self.requests.take(now, cost(self.workers().into(), per_second(rpm)), SLACK);
        }
        let started = self.finder.run_length().try_into().unwrap_or(u32::MAX);
        let first_wave = USUAL_CONCURRENCY..self.concurrency(now);
        if self.scope == Scope::Model && first_wave.contains(&started) {
            return self.opening.take(now, OPENING / started, TIMER_STEP);
        }
        Ok(())
    }

    fn start(&mut self, now: Instant) -> Ticket {
        self.in_flight += 1;
        self.last_start = Some(now);
        self.first_start.get_or_insert(now);
        self.finder.start(now)
    }

    pub fn learn(&mut self, ticket: Ticket, took: Duration, used: Usage, allowance: &Allowance) {
        self.answers = self.answers.saturating_add(1);
        let weight = 1.0 / f64::from(self.answers.min(16));
        let blend = |old: Option<f64>, new: f64| old.map_or(new, |old| old + (new - old) * weight);
        let usual = Usual {
            seconds: blend(self.usual.map(|it| it.seconds), took.as_secs_f64()),
            input: blend(self.usual.map(|it| it.input), used.input as f64),
            output: blend(self.usual.map(|it| it.output), used.output as f64),
        };
        self.usual = Some(usual);
        if self.scope == Scope::Model && self.limits.rpm.is_none() {
            let usual = Usage {
                input: usual.input as u64,
                output: usual.output as u64,
                ..Usage::default()
            };
            self.finder.heed(ticket, allowance, usual);
        }
    }

    pub fn end(&mut self, now: Instant, paid: Duration, tokens: u64) {
        self.in_flight -= 1;
        self.finder.end();
        self.tokens.settle(now, paid, self.token_cost(tokens));
    }
}
