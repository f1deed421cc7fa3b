//! The prompts or the results of an evaluation that another tool runs.

use std::path::Path;

use exam_format::{Digest, merkle};

use crate::error::{Error, Result};
use crate::exact_json::ExactJson;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Rows {
    pub count: u32,
    /// The root of a tree over the rows, in the file's order.
    pub root: Digest,
    /// How many have `correct` true, if each of them has it true or false, or 1 or 0.
    pub correct: Option<u32>,
}

type Parsed<'a> = Box<dyn Iterator<Item = Result<ExactJson, String>> + 'a>;

impl Rows {
    /// The file's extension says how its rows are written. How it was saved does not matter.
    pub fn read(path: &Path) -> Result<Self> {
        let failed =
            |problem: String| Error::Input(format!("cannot use {}: {problem}", path.display()));
        let file = std::fs::read(path).map_err(|error| failed(error.to_string()))?;
        let text = exam_proof::decode_text(&file);
        // Two files must not get one digest because their odd bytes were replaced alike.
        if text.contains(char::REPLACEMENT_CHARACTER) && str::from_utf8(&file).is_err() {
            return Err(failed("it is not Unicode text: save it as UTF-8".into()));
        }
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
        parse(&text.replace("\r\n", "\n"), &extension).and_then(Self::digest).map_err(failed)
    }

    fn digest(rows: Parsed) -> Result<Self, String> {
        let (mut leaves, mut correct) = (Vec::new(), Some(0_u32));
        for row in rows {
            let row = row?;
            correct =
                correct.zip(is_correct(&row)).map(|(sum, right)| sum.saturating_add(right.into()));
            leaves.push(merkle::leaf(row.to_string().as_bytes()));
        }
        let count = u32::try_from(leaves.len()).map_err(|_| "it has too many rows")?;
        if count == 0 {
            return Err("it has no rows".into());
        }
        Ok(Self { count, root: merkle::root(&leaves), correct })
    }
}

fn parse<'a>(text: &'a str, extension: &str) -> Result<Parsed<'a>, String> {
    let lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
    Ok(match extension {
        "txt" => Box::new(lines.map(|(_, line)| Ok(ExactJson::Text(line.into())))),
        "jsonl" | "ndjson" => Box::new(lines.map(|(number, line): (u64, _)| {
            ExactJson::parse(line)
                .map_err(|problem| format!("line {number} is not JSON: {problem}"))
        })),
        "json" => match ExactJson::parse(text)? {
            ExactJson::Array(rows) => Box::new(rows.into_iter().map(Ok)),
            _ => return Err("expected an array with one item for each prompt".into()),
        },
        "csv" => {
            let mut reader = csv::Reader::from_reader(text.as_bytes());
            let names = reader.headers().map_err(|error| error.to_string())?.clone();
            if names.iter().collect::<std::collections::HashSet<_>>().len() < names.len() {
                return Err("two of its columns have one name".into());
            }
            Box::new(reader.into_records().map(move |record| {
                let record = record.map_err(|error| error.to_string())?;
                let cells = record.iter().map(|cell| ExactJson::Text(cell.into()));
                Ok(ExactJson::Object(names.iter().map(String::from).zip(cells).collect()))
            }))
        }
        _ => return Err("its name must end in .jsonl, .json, .csv or .txt".into()),
    })
}

fn is_correct(row: &ExactJson) -> Option<bool> {
    let ExactJson::Object(members) = row else { return None };
    let text = match members.get("correct")? {
        ExactJson::Bool(correct) => return Some(*correct),
        ExactJson::Text(cell) => cell,
        number @ (ExactJson::Integer(_) | ExactJson::Float(_)) => &number.to_string(),
        _ => return None,
    };
    match text.trim().to_ascii_lowercase().as_str() {
        "true" | "1" | "1.0" => Some(true),
        "false" | "0" | "0.0" => Some(false),
        _ => None,
    }
}
