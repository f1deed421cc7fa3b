//! The worker's metrics, in the default registry.

use std::sync::LazyLock;
use std::time::Duration;

use exam_format::Usage;
use exam_messages::FailureKind;
use prometheus::core::Collector;
use prometheus::{
    Counter, CounterVec, Histogram, HistogramVec, IntCounter, IntCounterVec, IntGauge, IntGaugeVec,
    register_counter_vec, register_histogram_vec, register_int_counter_vec, register_int_gauge_vec,
};

static LATENCY: LazyLock<HistogramVec> = LazyLock::new(|| {
    let help = "Time from the start of a call to its final reply.";
    let buckets =
        vec![0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0, 60.0, 120.0, 300.0, 600.0, 1800.0];
    register_histogram_vec!("exam_call_duration_seconds", help, &["model"], buckets).expect(ONCE)
});
static TOKENS: LazyLock<IntCounterVec> = LazyLock::new(|| {
    let help =
        "Tokens that providers reported. Input includes cached, and output includes reasoning.";
    register_int_counter_vec!("exam_tokens_total", help, &["model", "kind"]).expect(ONCE)
});
static RETRIES: LazyLock<IntCounterVec> = LazyLock::new(|| {
    let help = "Calls that failed and are to be made again.";
    register_int_counter_vec!("exam_retries_total", help, &["model", "cause"]).expect(ONCE)
});
static THROTTLED: LazyLock<CounterVec> = LazyLock::new(|| {
    let help = "Time for which a model's next call was held back by a rate limit.";
    register_counter_vec!("exam_throttled_seconds_total", help, &["model"]).expect(ONCE)
});
static IN_FLIGHT: LazyLock<IntGaugeVec> = LazyLock::new(|| {
    let help = "Calls that wait for their reply.";
    register_int_gauge_vec!("exam_calls_in_flight", help, &["model"]).expect(ONCE)
});
const ONCE: &str = "registered once";

/// For all of this process's models. A call that was abandoned stays in the count.
pub fn calls_in_flight() -> u64 {
    let families = IN_FLIGHT.collect();
    let series = families.iter().flat_map(|family| family.get_metric());
    series.map(|one| one.get_gauge().get_value() as u64).sum()
}

/// One model's series.
pub struct Metrics {
    latency: Histogram,
    tokens: [IntCounter; 4],
    retries: [IntCounter; 3],
    pub throttled: Counter,
    pub in_flight: IntGauge,
}

impl Metrics {
    pub fn of(label: &str) -> Self {
        Self {
            latency: LATENCY.with_label_values(&[label]),
            tokens: ["input", "cached", "output", "reasoning"]
                .map(|kind| TOKENS.with_label_values(&[label, kind])),
            retries: ["throttled", "unreachable", "failed"]
                .map(|cause| RETRIES.with_label_values(&[label, cause])),
            throttled: THROTTLED.with_label_values(&[label]),
            in_flight: IN_FLIGHT.with_label_values(&[label]),
        }
    }

    pub fn answered(&self, took: Duration, usage: Usage) {
        self.latency.observe(took.as_secs_f64());
        self.used(usage);
    }

    pub fn used(&self, usage: Usage) {
        let counts = [usage.input, usage.cached, usage.output, usage.reasoning];
        self.tokens.iter().zip(counts).for_each(|(counter, count)| counter.inc_by(count));
    }

    pub fn retried(&self, kind: FailureKind) {
        let [throttled, unreachable, failed] = &self.retries;
        match kind {
            FailureKind::Throttled => throttled.inc(),
            FailureKind::Unreachable => unreachable.inc(),
            _ => failed.inc(),
        }
    }
}
