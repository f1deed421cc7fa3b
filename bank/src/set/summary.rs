//! How a file was read, in a few lines for its user.

use std::collections::BTreeMap;

use exam_format::Key;
use exam_format::text::excerpt;
use exam_generators::set::SetRow;

use super::cell::{Cell, Form};
use super::layout::Layout;
use super::names::{self, plain};
use super::numbers::final_value;
use super::reading::Reading;
use super::table::Table;

/// How many of a column's cells are looked at to tell what it holds.
const SAMPLE: usize = 20;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Summary {
    /// Names the file.
    pub title: String,
    /// What was found, and in which columns.
    pub lines: Vec<String>,
    /// The first row, with its answer.
    pub first: Vec<String>,
    /// Where the reading may not be what the file means.
    pub warnings: Vec<String>,
}

/// What reading the rows showed, besides the rows.
#[derive(Default)]
pub struct Findings {
    pub is_inferred: bool,
    /// How the answers name their options.
    pub key_form: Option<&'static str>,
    pub warning: Option<String>,
}

impl Summary {
    pub(super) fn of(
        table: &Table,
        layout: &Layout,
        reading: &Reading,
        rows: &[SetRow],
        findings: Findings,
    ) -> Self {
        let named = |columns: &[usize]| table.listed(columns.iter().copied());
        let parts = layout.parts.iter().map(|part| named(&part.columns).replace(", ", " or "));
        let mut columns = vec![format!("prompt from {}", Vec::from_iter(parts).join(" + "))];
        let answer = match findings.key_form {
            Some(form) => format!("answer ({form})"),
            None => "answer".to_owned(),
        };
        let none = Default::default();
        let benign = layout.benign.as_ref().unwrap_or(&none);
        let roles = [
            ("options", &layout.choices),
            ("wrong options", &layout.wrong),
            (&answer, &layout.answer),
            ("id", &layout.id),
            ("group", if reading.is_benign() { &benign.paraphrases } else { &layout.group }),
            ("topic", &benign.topic),
            ("language", &benign.language),
            ("control", &benign.control),
        ];
        let found = roles.iter().filter(|role| !role.1.is_empty());
        columns.extend(found.map(|(role, columns)| format!("{role} from {}", named(columns))));
        if layout.answer.is_empty() && layout.cases.is_empty() && layout.benign.is_none() {
            columns.push("answer from the assistant's last message".to_owned());
        }

        let mut lines = vec![columns.join("; "), kinds(rows, findings.is_inferred)];
        lines.extend(shortened(table, layout, rows));
        lines.extend(shuffling(rows, reading));
        lines.extend(table.remarks.iter().cloned());
        let ignored = [&layout.unused[..], &layout.set_aside].concat();
        if !ignored.is_empty() {
            lines.push(format!("ignored, and no model sees them: {}", named(&ignored)));
        }
        let warnings = dropped_parts(table, layout, rows).into_iter().chain(findings.warning);
        let warnings = warnings.chain(one_letter(rows)).collect();
        Self { title: String::new(), lines, first: first(&rows[0]), warnings }
    }

    /// For the log of a private set. Even the other lines and the warnings can give away a key.
    pub fn without_rows(&self) -> String {
        let (title, advice) = (&self.title, "--dry-run without --log shows how it is read");
        match self.warnings.len() {
            0 => format!("{title}: {advice}"),
            count => format!("warning: {title}: {advice}, and the warnings on that ({count})"),
        }
    }

    /// As lines for a terminal, where the first row would give away its answer.
    pub fn shown(&self, with_first: bool) -> Vec<String> {
        let details = self.lines.iter().chain(self.first.iter().filter(|_| with_first));
        let warnings = self.warnings.iter().map(|warning| format!("warning: {warning}"));
        let details = details.map(|line| format!("  {line}"));
        [format!("{}:", self.title)].into_iter().chain(details).chain(warnings).collect()
    }
}

fn kinds(rows: &[SetRow], is_inferred: bool) -> String {
    let mut counts = BTreeMap::<_, usize>::new();
    rows.iter().for_each(|row| *counts.entry(row.key.kind()).or_default() += 1);
    let counts = Vec::from_iter(counts.iter().map(|(kind, count)| format!("{count} {kind}")));
    let how = if is_inferred { " (inferred; --kind overrules)" } else { "" };
    format!("kinds: {}{how}", counts.join(", "))
}

/// The first number that is not asked for as the file writes it, as with `025` or `#### 18`.
fn shortened(table: &Table, layout: &Layout, rows: &[SetRow]) -> Option<String> {
    table.rows().zip(rows).find_map(|(row, SetRow { key, .. })| {
        let (Key::Integer(value) | Key::Math { value, .. }) = key else { return None };
        let cell = row.one(&layout.answer, "answer").ok()?.filter(|cell| cell.source != *value)?;
        let written = match final_value(&cell.source) {
            Some(_) => "the working".to_owned(),
            None => format!("{:?}", excerpt(&cell.source, 40)),
        };
        Some(format!(
            "{} is read as {}, and others likewise",
            row.blame(written),
            excerpt(value, 40)
        ))
    })
}

fn shuffling(rows: &[SetRow], reading: &Reading) -> Option<String> {
    let choices = rows.iter().filter(|row| matches!(row.key, Key::Choice { .. })).count();
    match rows.iter().filter(|row| row.shuffle).count() {
        0 if reading.shuffle != Some(true) => None,
        _ if choices == 0 => Some("there are no options to shuffle".to_owned()),
        all if all == choices => Some("the options are shuffled from the nonce".to_owned()),
        some => Some(format!(
            "the options are shuffled from the nonce, except in {} questions that list them or refer to their order",
            choices - some
        )),
    }
}

fn first(row: &SetRow) -> Vec<String> {
    let flat = |text: &str| Vec::from_iter(text.split_whitespace()).join(" ");
    let text = flat(&row.text);
    // The question itself comes last, after any context.
    let text = match text.len() {
        ..=300 => text,
        end => format!("{} {}", excerpt(&text, 150), &text[text.ceil_char_boundary(end - 150)..]),
    };
    let mut lines = vec![format!("first question: {text}")];
    if let Key::Choice { options, .. } = &row.key
        && !options.is_empty()
    {
        let option =
            |(at, text): (_, &String)| format!("{}) {}", Key::letter(at), excerpt(&flat(text), 40));
        lines.push(format!(
            "its options: {}",
            Vec::from_iter(options.iter().enumerate().map(option)).join("  ")
        ));
    }
    let answer = match &row.key {
        Key::Text(accepted) if accepted.len() > 1 => {
            format!("{} (also accepted: {})", accepted[0], accepted[1..].join("; "))
        }
        key => key.display(),
    };
    lines.push(format!("its answer: {}", excerpt(&flat(&answer), 100)));
    lines
}

/// Ignored columns that hold pictures, a series like options, or sentences that the prompts lack.
fn dropped_parts(table: &Table, layout: &Layout, rows: &[SetRow]) -> Vec<String> {
    let mut samples = vec![Vec::<(Cell, &SetRow)>::new(); table.names.len()];
    for (row, question) in table.rows().zip(rows).filter(|_| !layout.unused.is_empty()) {
        for (column, cell) in row.cells() {
            if samples[column].len() < SAMPLE {
                samples[column].push((cell, question));
            }
        }
    }
    let is_missing = |(cell, question): &(Cell, &SetRow)| {
        let is_prose = cell.source.matches(' ').count() >= 3
            || (cell.source.contains(' ') && cell.source.ends_with(['.', '?', '!']))
            || (cell.source.len() > 30 && !cell.source.is_ascii());
        let is_data = cell.form == Form::Json && cell.source.len() > 2;
        (is_prose || is_data) && !question.text.contains(&*cell.source)
    };
    let name = |column: usize| plain(&table.names[column]);
    let filled = layout.unused.iter().copied().filter(|&column| !samples[column].is_empty());
    let (media, others): (Vec<_>, Vec<_>) = filled.partition(|&at| names::is_media(&name(at)));
    let texts = others
        .into_iter()
        .filter(|&at| !names::is_remark(&name(at)))
        .filter(|at| layout.unused_series.contains(at) || samples[*at].iter().any(is_missing));
    let advice = [
        (media, "models are sent only text, so a question that needs this cannot be answered"),
        (
            texts.collect(),
            "this may belong to the question: add it with --column context=NAME, or say --column ignore=NAME",
        ),
    ];
    let found = advice.into_iter().filter(|(columns, _)| !columns.is_empty());
    found
        .map(|(columns, advice)| format!("no model sees {}, and {advice}", table.listed(columns)))
        .collect()
}

fn one_letter(rows: &[SetRow]) -> Option<String> {
    let right = |row: &SetRow| match &row.key {
        Key::Choice { options, right } if !row.shuffle && !options.is_empty() => Some(*right),
        _ => None,
    };
    let first = right(&rows[0])?;
    (rows.len() >= 10 && rows.iter().all(|row| right(row) == Some(first)))
        .then(|| format!("the right option is always {}: say --shuffle", Key::letter(first.into())))
}
