//! Times as a reader is shown them.

use std::fmt;

/// The accuracy of a stamp that states none.
pub const DEFAULT_ACCURACY_MS: i64 = 2000;

/// When a time stamp was made, give or take its accuracy.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct StampTime {
    pub time_ms: i64,
    pub stated_accuracy_ms: Option<i64>,
}

impl fmt::Display for StampTime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let seconds = self.stated_accuracy_ms.unwrap_or(DEFAULT_ACCURACY_MS) as f64 / 1000.0;
        let assumed = self.stated_accuracy_ms.map_or(" (assumed: it states no accuracy)", |_| "");
        write!(f, "{} ± {seconds} s{assumed}", iso_time(self.time_ms))
    }
}

/// RFC 3339 in UTC, with milliseconds if there are any.
pub fn iso_time(ms: i64) -> String {
    match jiff::Timestamp::from_millisecond(ms) {
        Ok(time) if ms % 1000 == 0 => time.to_string(),
        Ok(time) => format!("{time:.3}"),
        Err(_) => format!("{ms} ms after 1970"),
    }
}
