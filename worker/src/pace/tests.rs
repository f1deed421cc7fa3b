//! Gates against a simulated provider, on a simulated clock.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use exam_format::{Api, Model, Settings, Usage};
use exam_messages::{Limits, Pace};
use exam_transport::Queue;
use prometheus::Counter;
use tokio::time::Instant;

use super::finder::Ticket;
use super::limiter::*;
use super::shares::{Share, ShareClaim, divide};
use super::*;
use crate::provider::{Allowance, RateAllowance};

const STEP: Duration = Duration::from_millis(1);
const USED: Usage = Usage {
    input: 100,
    cached: 0,
    output: 400,
    reasoning: 0,
    cache_writes: 0,
    fallback_input: 0,
    fallback_output: 0,
};
const GUESS: Usage = Usage { output: 4096, ..USED };

#[derive(Clone, Copy)]
struct Job {
    questions: u32,
    latency: Duration,
    limits: Limits,
    /// The provider's calls a second, and the size of its bucket.
    limit: Option<(f64, f64)>,
    headers: bool,
    /// The share of calls that are refused for no reason.
    bad_luck: f64,
}

const JOB: Job = Job {
    questions: 600,
    latency: Duration::from_millis(200),
    limits: Limits { concurrency: None, rpm: None, tpm: None },
    limit: Some((20.0, 20.0)),
    headers: false,
    bad_luck: 0.0,
};

#[derive(Debug, Default)]
struct Outcome {
    seconds: f64,
    refusals: u32,
    peak: u32,
}

struct Flight {
    due: Instant,
    ticket: Ticket,
    paid: Duration,
    /// What was left in the bucket, or the wait that a refusal names.
    reply: Result<f64, Duration>,
}

impl Job {
    fn with(self, concurrency: Option<u32>, rpm: Option<u32>, tpm: Option<u32>) -> Self {
        Self { limits: Limits { concurrency, rpm, tpm }, ..self }
    }

    fn ideal(self) -> f64 {
        let (rate, bucket) = self.limit.unwrap();
        (f64::from(self.questions) - bucket) / rate + self.latency.as_secs_f64()
    }

    fn run(self) -> Outcome {
        let (start, mut luck) = (Instant::now(), fastrand::Rng::with_seed(1));
        let mut limiter = Limiter::new(Scope::Model, Some(Share::WHOLE), start);
        limiter.count_terms(LimiterTerms { limits: self.limits, endpoint_rpm: None }, 1);
        let (rate, size) = self.limit.unwrap_or((1e9, 1e9));
        let (mut now, mut bucket, mut unasked) = (start, size, self.questions);
        let (mut flights, mut head) = ([VecDeque::new(), VecDeque::new()], Head::expecting(GUESS));
        let mut outcome = Outcome::default();
        while unasked > 0 || limiter.in_flight > 0 {
            while let Some((ticket, paid)) =
                (unasked > 0).then(|| head.advance(&mut limiter, now).ok()).flatten()
            {
                unasked -= 1;
                let wait = Duration::from_secs_f64(((1.0 - bucket) / rate).ceil().max(1.0));
                let reply = if bucket < 1.0 || luck.f64() < self.bad_luck {
                    Err(wait)
                } else {
                    Ok(bucket - 1.0)
                };
                bucket = reply.unwrap_or(bucket);
                let due = now + if reply.is_ok() { self.latency } else { 2 * STEP };
                flights[usize::from(reply.is_ok())].push_back(Flight { due, ticket, paid, reply });
                outcome.peak = outcome.peak.max(limiter.in_flight);
            }
            (now, bucket) = (now + STEP, size.min(bucket + rate * STEP.as_secs_f64()));
            for flights in &mut flights {
                while let Some(flight) = flights.pop_front_if(|flight| flight.due <= now) {
                    let refused = u32::from(flight.reply.is_err());
                    (unasked, outcome.refusals) = (unasked + refused, outcome.refusals + refused);
                    self.land(&mut limiter, now, flight);
                }
            }
        }
        Outcome { seconds: (now - start).as_secs_f64(), ..outcome }
    }

    fn land(self, limiter: &mut Limiter, now: Instant, Flight { ticket, paid, reply, .. }: Flight) {
        match reply {
            Ok(left) => {
                let limit = self.limit.filter(|_| self.headers);
                let requests = limit
                    .map(|(rate, _)| RateAllowance { per_minute: rate * 60.0, left: left.floor() });
                limiter.learn(
                    ticket,
                    self.latency,
                    USED,
                    &Allowance { requests, ..Allowance::default() },
                );
            }
            Err(wait) => limiter.finder.refuse(now, ticket, Some(wait), false),
        }
        limiter.end(now, paid, if reply.is_ok() { USED.input + USED.output } else { 0 });
    }
}

#[track_caller]
fn assert_within(job: Job, over: f64, refusals: u32) {
    let outcome = job.run();
    let most = job.ideal() * (1.0 + over);
    assert!(
        outcome.seconds <= most && outcome.refusals <= refusals,
        "{outcome:?}, against {most:.1} s"
    );
}

#[test]
fn a_given_rate_is_used_to_the_full_with_no_refusal() {
    assert_within(JOB.with(None, Some(1200), None), 0.02, 0);
    assert_within(
        Job { questions: 30, limit: Some((1.0, 1.001)), ..JOB }.with(None, Some(60), None),
        0.01,
        0,
    );
}

#[test]
fn a_rate_gets_the_calls_at_once_that_it_needs() {
    let slow = Job { latency: Duration::from_secs(5), ..JOB };
    assert_within(slow.with(None, Some(1200), None), 0.03, 0);
    assert_eq!(slow.with(Some(20), Some(1200), None).run().peak, 20);
}

#[test]
fn tokens_a_minute_hold_although_replies_are_shorter_than_guessed() {
    let seconds = Job { limit: None, ..JOB }.with(None, None, Some(600_000)).run().seconds;
    assert!((29.0..31.0).contains(&seconds), "{seconds}");
}

#[test]
fn a_limit_is_found_from_refusals() {
    assert_within(JOB, 0.08, 30);
    assert_within(JOB.with(Some(64), None, None), 0.08, 35);
    assert_within(Job { questions: 100, limit: Some((2.0, 2.0)), ..JOB }, 0.25, 45);
    assert_within(Job { questions: 3000, limit: Some((20.0, 1200.0)), ..JOB }, 0.1, 80);
}

#[test]
fn a_limit_is_found_from_headers() {
    assert_within(Job { headers: true, ..JOB }, 0.03, 3);
}

#[test]
fn an_advertised_limit_slows_nothing_while_there_is_room() {
    let outcome = Job { questions: 32, limit: Some((1.0, 60.0)), headers: true, ..JOB }.run();
    assert!(outcome.seconds < 0.5, "{outcome:?}");
}

#[test]
fn a_provider_with_no_limit_is_not_slowed() {
    let free = Job { questions: 2000, limit: None, ..JOB };
    let wide = free.with(Some(256), None, None).run();
    assert!(wide.seconds < 1.66 && wide.peak == 256, "{wide:?}");
    let unlucky = Job { bad_luck: 0.05, ..free }.run();
    assert!(unlucky.seconds < 26.0 && unlucky.peak == 16, "{unlucky:?}");
}

#[test]
fn a_found_rate_passes_to_a_newcomer_and_outlives_the_other_workers() {
    let now = Instant::now();
    let mut finder = finder::RateFinder::new(now);
    let mut calls_in_a_second = |workers, others_rpm, from: u32| {
        let start = now + STEP * from;
        finder.regroup(start, workers, others_rpm);
        (0..1000).filter(|step| finder.pace(start + STEP * *step).is_ok()).count()
    };
    assert_eq!(calls_in_a_second(4, Some(1200), 0), 5);
    assert!((20..=21).contains(&calls_in_a_second(1, None, 1000)));
}

#[test]
fn slots_are_never_promised_twice_and_end_up_even() {
    let mut random = fastrand::Rng::with_seed(4);
    for _ in 0..500 {
        let (limit, workers) = (random.u32(1..40), random.u64(1..7));
        let mut holds = vec![0; workers as usize];
        holds[random.usize(..workers as usize)] = limit;
        for _ in 0..=limit {
            // All decide at once from the same claims, and one call a round ends at each.
            let claims: Vec<_> = (0..)
                .zip(&holds)
                .map(|(id, &holds)| (id, ShareClaim { wants: true, holds, found_rpm: None }))
                .collect();
            for (me, holds) in (0..).zip(&mut holds) {
                let others: Vec<_> = claims.iter().copied().filter(|(id, _)| *id != me).collect();
                *holds = divide(limit, me, &others).slots.max(holds.saturating_sub(1));
            }
            assert!(holds.iter().sum::<u32>() <= limit, "{holds:?} of {limit}");
        }
        assert_eq!(holds.iter().sum::<u32>(), limit);
        assert!(holds.iter().max().unwrap() - holds.iter().min().unwrap() <= 1, "{holds:?}");
    }
}

#[tokio::test]
async fn workers_that_come_and_go_keep_to_one_limit() {
    let model = Model {
        label: "m".into(),
        provider: "lab".into(),
        api: Api::OpenaiChat,
        id: "m".into(),
        settings: Settings::default(),
    };
    let limits = Limits { concurrency: Some(3), ..Limits::default() };
    let pace = Pace { model: limits, endpoint: Limits::default(), timeout: STEP, patience: STEP };
    let (queue, in_flight, peak) = (Queue::in_process(), AtomicU32::new(0), AtomicU32::new(0));
    let worker = async |joins_after: u32| {
        tokio::time::sleep(STEP * joins_after).await;
        let (pacer, mut fleet) = (Pacer::new(false), Fleet::new());
        let limiters =
            pacer.limiters(&model, &pace, Limits::default(), Counter::new("c", "c").unwrap());
        let calls = (0..30).map(|_| async {
            let _permit = limiters.permit("").await;
            peak.fetch_max(in_flight.fetch_add(1, Ordering::Relaxed) + 1, Ordering::Relaxed);
            tokio::time::sleep(STEP * 30).await;
            in_flight.fetch_sub(1, Ordering::Relaxed);
        });
        tokio::select! {
            _ = futures::future::join_all(calls) => {}
            () = fleet.share(&pacer, &queue) => {}
        }
        fleet.leave(&queue).await;
    };
    futures::future::join_all([0, 200, 200, 200, 500].map(&worker)).await;
    assert_eq!(peak.into_inner(), 3);
}
