//! CSV and JSON Lines, with a row for each model and question.

use std::borrow::Cow;
use std::collections::HashMap;
use std::io::{self, Write};

use exam_format::Outcome;
use exam_stats::Crossing;
use exam_verifier::{Accepted, Published};
use serde::Serialize;
use serde_json::ser::Formatter;

use crate::basis::Basis;
use crate::metering::is_unmetered;
use crate::show;
use crate::text::readable;

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct ExportRow<'a> {
    folder: Cow<'a, str>,
    sitting: Cow<'a, str>,
    time: &'a str,
    label: Cow<'a, str>,
    provider: Cow<'a, str>,
    model: Cow<'a, str>,
    control: bool,
    self_attested: bool,
    freshness: &'a str,
    question: Option<u32>,
    family: Cow<'a, str>,
    outcome: &'a str,
    correct: Option<u8>,
    answer: Cow<'a, str>,
    expected: Cow<'a, str>,
    note: Cow<'a, str>,
    input_tokens: Option<u64>,
    cached_tokens: Option<u64>,
    output_tokens: Option<u64>,
    reasoning_tokens: Option<u64>,
    cost: Option<f64>,
    latency_ms: Option<u32>,
    prompt: Cow<'a, str>,
    reply: Cow<'a, str>,
    level: Option<u8>,
    id: Option<Cow<'a, str>>,
    group: Option<Cow<'a, str>>,
    unit: u32,
    samples: u32,
    examples: u32,
    pass_at_n: Option<f64>,
    max_tokens: Option<u32>,
    reach: Crossing,
    reach_low: Option<f64>,
    reach_high: Option<f64>,
    family_reach: Crossing,
    family_reach_low: Option<f64>,
    family_reach_high: Option<f64>,
    settings: Cow<'a, str>,
    bank: Cow<'a, str>,
    rests_on: &'a str,
    origin: &'a str,
}

/// What has rows.
#[derive(Clone, Copy)]
pub enum Exported<'a> {
    Whole(&'a Accepted),
    /// It has one row. Its opened questions are all right, and so would mislead a sum.
    Published(&'a Published),
}

impl<'a> From<&'a Accepted> for Exported<'a> {
    fn from(accepted: &'a Accepted) -> Self {
        Self::Whole(accepted)
    }
}

fn write_published(
    folder: &str,
    it: &Published,
    text: fn(&str) -> Cow<str>,
    mut write: impl FnMut(ExportRow) -> io::Result<()>,
) -> io::Result<()> {
    write(ExportRow {
        folder: text(folder),
        sitting: text(&it.request.sitting_id),
        time: &show::timestamp(it.a.time_ms).to_string(),
        label: text(&it.model.label),
        provider: text(&it.model.provider),
        model: text(&it.model.id),
        control: it.model.is_control(),
        self_attested: it.is_self_attested(),
        freshness: "none",
        outcome: "private",
        note: text(&it.summary()),
        samples: it.samples,
        max_tokens: it.model.settings.max_tokens,
        settings: text(&show::settings(&it.model)),
        bank: format!("private set {}", it.set.root).into(),
        rests_on: &text(&it.claim.trusts),
        origin: it.origin().into_str(),
        ..ExportRow::default()
    })
}

/// Each text passes through `text`.
fn each_row(
    folder: &str,
    exported: Exported,
    text: fn(&str) -> Cow<str>,
    mut write: impl FnMut(ExportRow) -> io::Result<()>,
) -> io::Result<()> {
    let accepted = match exported {
        Exported::Whole(accepted) => accepted,
        Exported::Published(published) => return write_published(folder, published, text, write),
    };
    let (time, model) = (show::timestamp(accepted.a().time_ms).to_string(), accepted.model());
    let (outline, marks) = (accepted.outline(), accepted.marks());
    let (score, reach) = (marks.score(), marks.reach().unwrap_or_default());
    let families = outline.by_family(&marks).into_iter();
    let reaches: HashMap<_, _> =
        families.map(|(name, marks)| (name, marks.reach().unwrap_or_default())).collect();
    let (settings, basis) = (show::settings(model), Basis::of(accepted));
    let of_sheet = || ExportRow {
        folder: text(folder),
        sitting: text(&accepted.request().sitting_id),
        time: &time,
        label: text(&model.label),
        provider: text(&model.provider),
        model: text(&model.id),
        control: model.is_control(),
        self_attested: accepted.is_self_attested(),
        freshness: accepted.freshness().into_str(),
        samples: outline.samples,
        examples: outline.examples,
        pass_at_n: score.pass_at.map(|(_, share)| share),
        max_tokens: model.settings.max_tokens,
        settings: text(&settings),
        bank: text(&basis.bank),
        rests_on: &basis.rests_on,
        origin: accepted.origin().into_str(),
        ..ExportRow::default()
    };
    if outline.is_withheld {
        let (name, correct, k) = (accepted.model_name(), accepted.outcomes().correct, accepted.k());
        let note = format!("{name} scored {correct}/{k} on a private set, whose rows are left out");
        return write(ExportRow { outcome: "private", note: text(&note), ..of_sheet() });
    }
    accepted.questions().iter().try_for_each(|question| {
        let family_reach = reaches[&*question.family];
        let kept = question.texts()?;
        let (texts, usage) = (kept.as_deref(), question.usage);
        let price = accepted.price().filter(|_| !is_unmetered(model, question));
        write(ExportRow {
            question: Some(question.id),
            family: text(&question.family),
            outcome: question.outcome.into_str(),
            correct: Some(u8::from(question.outcome == Outcome::Correct)),
            answer: text(&question.answer),
            expected: text(texts.map_or("", |texts| &texts.expected)),
            note: text(texts.and_then(|texts| texts.note.as_deref()).unwrap_or_default()),
            input_tokens: Some(usage.input),
            cached_tokens: Some(usage.cached),
            output_tokens: Some(usage.output),
            reasoning_tokens: Some(usage.reasoning),
            cost: price.map(|price| price.cost(usage)),
            latency_ms: Some(question.latency_ms),
            prompt: text(texts.map_or("", |texts| &texts.prompt)),
            reply: text(texts.map_or("", |texts| &texts.reply)),
            level: question.level,
            id: question.row_id.as_deref().map(text),
            group: question.group.as_deref().map(text),
            unit: question.unit,
            reach: reach.level,
            reach_low: reach.low,
            reach_high: reach.high,
            family_reach: family_reach.level,
            family_reach_low: family_reach.low,
            family_reach_high: family_reach.high,
            ..of_sheet()
        })
    })
}

/// The line that names the columns.
pub fn csv_header(mut out: impl Write) -> io::Result<()> {
    let mut sample = csv::Writer::from_writer(Vec::new());
    sample.serialize(ExportRow::default())?;
    let lines = sample.into_inner().map_err(csv::IntoInnerError::into_error)?;
    out.write_all(lines.split_inclusive(|&byte| byte == b'\n').next().unwrap_or_default())
}

pub fn csv_rows<'a>(
    out: impl Write,
    folder: &str,
    exported: impl Into<Exported<'a>>,
) -> io::Result<()> {
    // Quoting every text keeps it one cell where a spreadsheet splits at semicolons too.
    let mut style = csv::WriterBuilder::new();
    let mut csv =
        style.has_headers(false).quote_style(csv::QuoteStyle::NonNumeric).from_writer(out);
    each_row(folder, exported.into(), cell, |row| csv.serialize(row).map_err(io_error))?;
    csv.flush()
}

/// Text that a spreadsheet will not run, nor a terminal obey.
fn cell(text: &str) -> Cow<'_, str> {
    let is_number = text.starts_with('-') && text.parse().is_ok_and(f64::is_finite);
    let signs = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];
    if text.starts_with('\t') || (text.trim_start().starts_with(signs) && !is_number) {
        format!("'{}", readable(text)).into()
    } else {
        readable(text)
    }
}

/// Texts are exact.
pub fn json_lines<'a>(
    mut out: impl Write,
    folder: &str,
    exported: impl Into<Exported<'a>>,
) -> io::Result<()> {
    let exact: fn(&str) -> Cow<str> = |text| text.into();
    each_row(folder, exported.into(), exact, |row| {
        row.serialize(&mut serde_json::Serializer::with_formatter(&mut out, TerminalSafe))?;
        out.write_all(b"\n")
    })
}

/// Also escapes the control characters that JSON allows as they are.
struct TerminalSafe;

impl Formatter for TerminalSafe {
    fn write_string_fragment<W: Write + ?Sized>(
        &mut self,
        out: &mut W,
        text: &str,
    ) -> io::Result<()> {
        if readable(text).len() == text.len() {
            return out.write_all(text.as_bytes());
        }
        text.chars().try_for_each(|c| {
            match readable(c.encode_utf8(&mut [0; 4])).len() == c.len_utf8() {
                true => write!(out, "{c}"),
                false => {
                    c.encode_utf16(&mut [0; 2]).iter().try_for_each(|it| write!(out, "\\u{it:04x}"))
                }
            }
        })
    }
}

/// Keeps the kind of a failed write, which the `csv` crate's own conversion loses.
fn io_error(error: csv::Error) -> io::Error {
    match error.kind() {
        csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
        _ => error.into(),
    }
}
