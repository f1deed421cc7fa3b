//! The worker's metrics, in the default registry.

use std::sync::LazyLock;
use std::time::Duration;

use exam_format::Usage;
use exam_messages::FailureKind;
use prometheus::{
    Counter, CounterVec, Histogram, HistogramVec, IntCounter, IntCounterVec, IntGauge, IntGaugeVec,
    register_counter_vec, register_histogram_vec, register_int_counter_vec, register_int_gauge_vec,
};

struct MetricFamilies {
    latency: HistogramVec,
    tokens: IntCounterVec,
    retries: IntCounterVec,
    throttled: CounterVec,
    in_flight: IntGaugeVec,
}

static FAMILIES: LazyLock<MetricFamilies> =
    LazyLock::new(|| register().expect("the names are valid, and registered only here"));

fn register() -> prometheus::Result<MetricFamilies> {
    Ok(MetricFamilies {
        latency: register_histogram_vec!(
            "exam_call_duration_seconds",
            "Time from the start of a call to its final reply.",
            &["model"],
            vec![0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0, 60.0, 120.0, 300.0, 600.0, 1800.0]
        )?,
        tokens: register_int_counter_vec!(
            "exam_tokens_total",
            "Tokens that providers reported. Input includes cached, and output includes reasoning.",
            &["model", "kind"]
        )?,
        retries: register_int_counter_vec!(
            "exam_retries_total",
            "Calls that failed and are to be made again.",
            &["model", "cause"]
        )?,
        throttled: register_counter_vec!(
            "exam_throttled_seconds_total",
            "Time for which a model's next call was held back by a rate limit.",
            &["model"]
        )?,
        in_flight: register_int_gauge_vec!(
            "exam_calls_in_flight",
            "Calls that wait for their reply.",
            &["model"]
        )?,
    })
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
        let MetricFamilies { latency, tokens, retries, throttled, in_flight } = &*FAMILIES;
        Self {
            latency: latency.with_label_values(&[label]),
            tokens: ["input", "cached", "output", "reasoning"]
                .map(|kind| tokens.with_label_values(&[label, kind])),
            retries: ["throttled", "unreachable", "failed"]
                .map(|cause| retries.with_label_values(&[label, cause])),
            throttled: throttled.with_label_values(&[label]),
            in_flight: in_flight.with_label_values(&[label]),
        }
    }

    pub fn answered(&self, took: Duration, usage: Usage) {
        self.latency.observe(took.as_secs_f64());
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
