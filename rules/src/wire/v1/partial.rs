use exam_format::Model;

use super::json::JsonSlice;
use crate::reading::{End, Reading, ReplyFault};

/// A reading that is being built from a plain body or from the events of a stream.
pub struct PartialReading<'a> {
    pub reading: &'a mut Reading,
    pub model: &'a Model,
    /// A refusal came ahead of the stop reason.
    pub refused: bool,
    /// A stop reason that came ahead of the stream's closing event.
    pub stop_reason: Option<String>,
}

impl PartialReading<'_> {
    pub fn append(&mut self, text: JsonSlice) {
        self.reading.text.push_str(&text.text().unwrap_or_default());
    }

    pub fn report_version(&mut self, version: JsonSlice) {
        if let Some(version) = version.word() {
            self.reading.reported_version = Some(version);
        }
    }

    pub fn end(&mut self, end: End) {
        self.reading.end = if self.refused { End::Refused } else { end };
    }

    /// For a reply that does not say reliably whether it was cut off.
    pub fn end_by_count(&mut self) {
        let limit = self.model.settings.max_tokens;
        let spent = limit.is_some_and(|limit| self.reading.usage.output >= u64::from(limit));
        self.end(if spent { End::Truncated } else { End::Finished });
    }
}

pub fn no_error(error: JsonSlice) -> Result<(), ReplyFault> {
    match error.source() {
        Some(error) => Err(ReplyFault::Error(format!("{{\"error\":{error}}}"))),
        None => Ok(()),
    }
}
