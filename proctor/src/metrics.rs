//! The proctor's metrics, in the default registry.

use std::sync::LazyLock;

use prometheus::{
    GaugeVec, IntCounterVec, IntGauge, register_gauge_vec, register_int_counter_vec,
    register_int_gauge,
};

const ONCE: &str = "registered once";

pub static CALLS: LazyLock<IntCounterVec> = LazyLock::new(|| {
    let help = "Calls for questions, by how they ended: answered, lost or failed at no cost.";
    register_int_counter_vec!("exam_proctor_calls_total", help, &["outcome"]).expect(ONCE)
});
pub static REFUSALS: LazyLock<IntCounterVec> = LazyLock::new(|| {
    let help = "Messages that were refused, by HTTP status.";
    register_int_counter_vec!("exam_proctor_refusals_total", help, &["status"]).expect(ONCE)
});
pub static IN_FLIGHT: LazyLock<IntGauge> = LazyLock::new(|| {
    let help = "Calls that have begun and are not yet in the ledger.";
    register_int_gauge!("exam_proctor_calls_in_flight", help).expect(ONCE)
});
pub static UNSTORED: LazyLock<IntGauge> = LazyLock::new(|| {
    let help = "Calls that have ended, and wait in memory for a ledger that cannot be written.";
    register_int_gauge!("exam_proctor_unstored_calls", help).expect(ONCE)
});
static ACCOUNTS: LazyLock<[GaugeVec; 2]> = LazyLock::new(|| {
    [
        ("exam_proctor_token_spent", "What the tokens of this name have spent together."),
        ("exam_proctor_token_calls", "Their calls, with checks and trials."),
    ]
    .map(|(name, help)| register_gauge_vec!(name, help, &["token"]).expect(ONCE))
});

pub fn register() {
    LazyLock::force(&IN_FLIGHT);
    LazyLock::force(&UNSTORED);
}

pub fn account(name: &str, spent: f64, calls: u64) {
    for (gauge, value) in ACCOUNTS.iter().zip([spent, calls as f64]) {
        gauge.with_label_values(&[name]).set(value);
    }
}
