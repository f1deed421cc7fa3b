//! Replies from anywhere, in any format that sets come in, with what each row says of its question.

use std::path::{Path, PathBuf};

use exam_format::{Case, Key, Outcome};
use exam_generators::draw::v2;
use serde_json::Value;

use super::cell::{Cell, Form};
use super::names::plain;
use super::options::{Options, letter};
use super::reading::{Kind, Reading};
use super::table::Row;
use super::{answer, formats};

/// In each list, the first name that the file has is the one that is read.
const REPLY: &str = "reply response completion modeloutput output generation prediction";
const LABEL: &str = "label model";
const PROMPT: &str = "prompt question input problem";
const ID: &str = "rowid id questionid uniqueid taskid";
const ANSWER: &str = "answer target";

pub struct ReplyRow {
    /// Such as `line 7`.
    pub place: String,
    pub label: Option<String>,
    pub id: Option<String>,
    pub prompt: Option<String>,
    pub family: Option<String>,
    pub reply: String,
    /// The right answer that the row itself gives, or why it gives none.
    pub key: Result<Key, String>,
    pub earlier: Option<Earlier>,
}

/// What a row of our own export says of its sitting.
pub struct Earlier {
    pub folder: PathBuf,
    pub number: u32,
    pub outcome: Outcome,
    pub expected: String,
    pub is_scripted: bool,
}

/// `kind` is that of every row's own answer.
pub fn read_replies(path: &Path, kind: Option<Kind>) -> Result<Vec<ReplyRow>, String> {
    let table = formats::read(path, &Reading::default())?;
    let names = Vec::from_iter(table.names.iter().map(|name| plain(name)));
    let column =
        |known: &str| known.split(' ').find_map(|it| names.iter().position(|name| name == it));
    if column(REPLY).is_none() {
        return Err(table.refusal("no column is named reply, response, completion or output"));
    }
    let is_export =
        ["sitting", "folder", "expected", "outcome"].iter().all(|it| column(it).is_some());
    let read = |row: Row| {
        let cell = |known: &str| row.get(column(known)?);
        let text = |known: &str| Some(as_written(&cell(known)?, is_export).to_owned());
        if let Some(reply) = cell(REPLY).filter(|_| !is_export) {
            reply.text("the reply")?;
        }
        let prompt = text(if is_export { "prompt" } else { PROMPT });
        let earlier = is_export.then(|| {
            Some(Earlier {
                folder: text("folder")?.into(),
                number: text("question")?.parse().ok()?,
                outcome: serde_json::from_value(text("outcome")?.into()).ok()?,
                expected: text("expected").unwrap_or_default(),
                is_scripted: text("freshness")? == "derived",
            })
        });
        let earlier = earlier.map(|it| it.ok_or("the row is not as `exam report` wrote it"));
        let earlier = earlier.transpose()?;
        let key = match &earlier {
            Some(earlier) => exported_key(prompt.as_deref().unwrap_or_default(), &earlier.expected),
            None => own_key(row, kind, &column),
        };
        let (label, id, family) = (text(LABEL), text(ID), text("family"));
        let reply = text(REPLY).unwrap_or_default();
        Ok(ReplyRow { place: row.place(), label, id, prompt, family, reply, key, earlier })
    };
    table.rows().map(|row| read(row).map_err(|fault: String| row.blame(fault))).collect()
}

/// Our CSV puts an apostrophe before what a spreadsheet would take for a formula.
fn as_written<'a>(cell: &'a Cell, is_export: bool) -> &'a str {
    let guarded =
        cell.source.strip_prefix('\'').filter(|_| is_export && cell.form == Form::Untyped);
    guarded
        .filter(|rest| rest.trim_start().starts_with(['=', '+', '-', '@']))
        .unwrap_or(&cell.source)
}

fn own_key(
    row: Row,
    kind: Option<Kind>,
    column: &dyn Fn(&str) -> Option<usize>,
) -> Result<Key, String> {
    let cell = |known: &str| row.get(column(known)?);
    let needed = |known: &str| {
        let name = known.split(' ').next().unwrap_or_default();
        cell(known).ok_or(format!(
            "the row has no {name}: name its questions with --bank or --family, or add that column"
        ))
    };
    if kind.or_else(|| cell("kind")?.source.parse().ok()) == Some(Kind::Benign) {
        return Ok(Key::Benign);
    }
    let written = cell("function").map_or_else(|| needed(ANSWER), Ok)?;
    let kind = match kind {
        Some(kind) => kind,
        None => needed("kind")?.source.parse()?,
    };
    let options = Options::read(row, column("choices options").as_slice(), true)?.texts;
    Ok(match kind {
        Kind::Javascript => Key::Javascript {
            function: written.source.into(),
            cases: answer::cases(&needed("cases")?)?,
        },
        Kind::Choice if !options.is_empty() => {
            let right =
                letter(&written.source).or(options.iter().position(|it| *it == written.source));
            let right = right.filter(|&right| right < options.len());
            let right = right.ok_or("the answer is neither an option's letter nor its text")? as u8;
            Key::Choice { options, right }
        }
        kind => match (answer::key(kind, &written)?, cell("tolerance")) {
            (Key::Math { value, .. }, Some(most)) => Key::Math {
                value,
                tolerance: Some(most.source.parse().map_err(|_| "the tolerance is no number")?),
            },
            (key, _) => key,
        },
    })
}

/// Undoes `Key::expected`. The kind is the one whose answer-format line ends the prompt.
fn exported_key(prompt: &str, expected: &str) -> Result<Key, String> {
    let within = expected.strip_suffix(')').and_then(|rest| rest.rsplit_once(" (within "));
    let within = within.and_then(|(value, most)| Some((value, most.parse().ok()?)));
    let text = Cell::new(Form::Untyped, expected);
    let readings = [
        answer::key(Kind::Integer, &text).ok(),
        Some(Key::String(expected.into())),
        Some(Key::List(expected.split(',').map(|item| item.trim().into()).collect())),
        letter(expected.split(')').next().unwrap_or_default())
            .map(|right| Key::Choice { options: Vec::new(), right: right as u8 }),
        Some(Key::Math {
            value: within.map_or(expected, |it| it.0).into(),
            tolerance: within.map(|it| it.1),
        }),
        Some(Key::Text(serde_json::from_str(expected).unwrap_or_else(|_| vec![expected.into()]))),
        serde_json::from_str(expected).ok().map(Key::Json),
        exported_cases(expected),
        (expected == Key::Benign.expected()).then_some(Key::Benign),
    ];
    let is_asked =
        |key: &Key| v2::prompt("", key).is_some_and(|form| prompt.ends_with(form.trim()));
    let key = readings.into_iter().flatten().find(is_asked);
    key.ok_or_else(|| "`expected` is not of the kind that the prompt asks for".into())
}

/// Lines of `name(arguments) returns value`.
fn exported_cases(expected: &str) -> Option<Key> {
    let function = expected.split_once('(')?.0;
    let case = |line: &str| {
        let call = line.strip_prefix(function)?.strip_prefix('(')?;
        // The words may also stand within a string, so each place is tried.
        call.match_indices(") returns ").find_map(|(at, words)| {
            let args: Vec<Value> = serde_json::from_str(&format!("[{}]", &call[..at])).ok()?;
            Some(Case { args, returns: serde_json::from_str(&call[at + words.len()..]).ok()? })
        })
    };
    let cases = expected.lines().map(case).collect::<Option<_>>()?;
    Some(Key::Javascript { function: function.into(), cases })
}
