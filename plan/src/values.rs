//! Counts, shares, days and lengths of time, written alike in a plan and in a flag.

use std::str::FromStr;
use std::time::Duration;

use exam_bank::Levels;
use exam_format::limits;
use jiff::civil::Date;
use jiff::tz::Offset;
use serde::{Deserialize, Deserializer, de};

/// A whole number from 1 to `MOST`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(try_from = "i64")]
pub struct UpTo<const MOST: u32>(pub u32);

pub type Count = UpTo<{ *limits::QUESTIONS.end() }>;
pub type Samples = UpTo<{ limits::SAMPLES }>;
pub type Level = UpTo<{ *limits::LEVELS.end() as u32 }>;

impl<const MOST: u32> TryFrom<i64> for UpTo<MOST> {
    type Error = String;

    fn try_from(number: i64) -> Result<Self, String> {
        let fitting = u32::try_from(number).ok().filter(|number| (1..=MOST).contains(number));
        fitting.map(Self).ok_or_else(|| format!("expected a whole number from 1 to {MOST}"))
    }
}

impl<const MOST: u32> FromStr for UpTo<MOST> {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        text.parse::<i64>().unwrap_or(0).try_into()
    }
}

/// A length of time such as `90s`, `5m` or `1h 30m`. A bare number is seconds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Span(pub Duration);

impl FromStr for Span {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        const YEAR: Duration = Duration::from_hours(365 * 24);
        let length = match text.parse() {
            Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
            Err(_) => humantime::parse_duration(text).ok(),
        };
        let length = length.filter(|length| *length <= YEAR);
        length.map(Self).ok_or_else(|| "expected a time such as 90s, 5m or 2h, up to a year".into())
    }
}

impl<'de> Deserialize<'de> for Span {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        as_in_a_flag(deserializer)
    }
}

/// From 0 to 1, written as `0.8` or `80%`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Share(pub f64);

impl FromStr for Share {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // Moving the point in the text gives 80.1% the same value as 0.801, which dividing does not.
        let share = text.strip_suffix('%').map_or(text.into(), |percent| format!("{percent}e-2"));
        let share = share.parse().ok().filter(|share| (0.0..=1.0).contains(share));
        share.map(Self).ok_or_else(|| {
            "give a share from 0 to 1, such as 0.8, or a percentage with its sign, such as 80%"
                .into()
        })
    }
}

impl<'de> Deserialize<'de> for Share {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        as_in_a_flag(deserializer)
    }
}

/// A day in UTC.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Day {
    pub start_ms: i64,
}

impl FromStr for Day {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let start = text.parse().and_then(|day: Date| Offset::UTC.to_timestamp(day.into()));
        let start = start.map_err(|_| "expected a day as YYYY-MM-DD")?;
        Ok(Self { start_ms: start.as_millisecond() })
    }
}

impl<'de> Deserialize<'de> for Day {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        as_in_a_flag(deserializer)
    }
}

pub(crate) fn levels<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Levels>, D::Error> {
    as_in_a_flag(from).map(Some)
}

/// A number or a string, read as a flag's value is.
fn as_in_a_flag<'de, D: Deserializer<'de>, T: FromStr<Err = String>>(
    from: D,
) -> Result<T, D::Error> {
    match toml::Value::deserialize(from)? {
        toml::Value::String(text) => text.parse(),
        toml::Value::Datetime(day) => day.to_string().parse(),
        other => other.to_string().parse(),
    }
    .map_err(de::Error::custom)
}
