//! Script families, version 1: from a module and a seed to a question. Frozen.
//!
//! Every question is drawn in a fresh instance of the sandbox, so none can depend on another. Each
//! has an equal share of the folder's fuel, so the order of drawing decides nothing.

use std::collections::HashSet;
use std::sync::Arc;

use exam_format::{Case, Checker, Digest, Key, Question, Script};
use exam_sandbox::{Draws, HostError, Job, Run, Task};
use serde_json::Value;

use crate::draw::v1::{self as draw, Rng, Seed};
use crate::set::v1 as set;

/// For all of a paper's questions, again for the probes, and again for marking. About four minutes.
pub const FOLDER_FUEL: u64 = 4_000_000_000_000;
/// For one question, however short the paper. About a second.
pub const QUESTION_FUEL: u64 = 20_000_000_000;
/// All of a paper's prompts, answers, cases and data.
const FOLDER_BYTES: u64 = 1 << 30;
/// How many further questions are drawn from each family to see whether it repeats itself.
const PROBES: u32 = 128;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ScriptError {
    /// Begins with the script's file, and its line where one is known.
    #[error("{0}")]
    Script(String),
    #[error(transparent)]
    Host(#[from] HostError),
}

impl ScriptError {
    /// This machine ran out of something. Otherwise the script is at fault, on any machine.
    pub fn is_host(&self) -> bool {
        matches!(self, Self::Host(_))
    }
}

/// A script at one level, in a paper of `k` questions.
#[derive(Debug, Clone)]
pub struct Family {
    script: Arc<Script>,
    level: u8,
    k: u64,
}

impl Family {
    pub fn new(script: Script, level: u8, k: u32) -> Self {
        Self { script: Arc::new(script), level, k: k.max(1).into() }
    }

    /// One question's share of the folder's fuel.
    pub fn fuel(&self) -> u64 {
        QUESTION_FUEL.min(FOLDER_FUEL / self.k)
    }

    /// The question, and whether it kept within its share of fuel, as one on a new paper must. It is
    /// given twice that, so that a folder still verifies in a release that counts fuel differently.
    pub fn draw(&self, id: u32, family: &str, seed: Seed) -> Result<(Question, bool), ScriptError> {
        let run = self.generate(seed, 2 * self.fuel(), false)?;
        let question = Question { id, family: family.to_owned(), ..self.question(&run)? };
        Ok((question, run.fuel_used <= self.fuel()))
    }

    /// Why the family is not fresh, if a question recurs among those on the paper and those that
    /// other nonces would give.
    pub fn repeats(
        &self,
        paper_seed: Digest,
        drawn: &[&Question],
    ) -> Result<Option<String>, ScriptError> {
        let entry = &self.script.entry;
        let mut seen = Seen::default();
        if let Some(again) = drawn.iter().find(|question| !seen.is_new(question)) {
            return Ok(Some(format!(
                "{entry} repeats itself: question {} is an earlier one again",
                again.id
            )));
        }
        let fuel = QUESTION_FUEL.min(FOLDER_FUEL * drawn.len() as u64 / self.k / u64::from(PROBES));
        let mut failed = 0;
        for probe in 0..PROBES {
            let seed = Digest::of_parts(&[b"exam/probe\0", &paper_seed.0, &probe.to_be_bytes()]);
            match self.generate(seed.0, fuel, false).and_then(|run| self.question(&run)) {
                Ok(question) if seen.is_new(&question) => {}
                Ok(_) => {
                    return Ok(Some(format!(
                        "{entry} repeats itself: the same questions recur under other nonces"
                    )));
                }
                Err(ScriptError::Script(_)) => failed += 1,
                Err(error) => return Err(error),
            }
            if failed > PROBES / 2 {
                return Ok(Some(format!(
                    "{entry} fails under most other nonces, so repeats cannot be looked for"
                )));
            }
        }
        Ok(None)
    }

    /// With `twice`, `generate` is called again in the same instance, with the same draws.
    pub(super) fn generate(&self, seed: Seed, fuel: u64, twice: bool) -> Result<Run, ScriptError> {
        let Script { entry, files } = &*self.script;
        let draws = move || -> Draws {
            let mut rng = Rng::reading_ahead(&seed);
            Box::new(move || rng.u32())
        };
        let task = &Task::Generate { entry, level: self.level, twice };
        let run = exam_sandbox::run(&Job { task, files, fuel, draws: Some(&draws) })?;
        match &run.stop {
            Some(stop) => Err(ScriptError::Script(stop.located(entry))),
            None => Ok(run),
        }
    }

    /// The question, without its id and family.
    pub(super) fn question(&self, run: &Run) -> Result<Question, ScriptError> {
        let place = run.declared.as_ref().unwrap_or(&self.script.entry);
        let fault = |fault: &str| ScriptError::Script(format!("{place}: in what it returned, {fault}"));
        let [row, cases, context] = &run.results[..] else {
            return Err(fault("there is not one question"));
        };
        let most = FOLDER_BYTES / self.k;
        if (row.len() + cases.len() + context.len()) as u64 > most {
            return Err(fault(&format!(
                "there are more than the {most} bytes that a paper this long allows"
            )));
        }
        let row = read(row, cases).map_err(fault)?;
        set::check(&row).map_err(fault)?;
        let checker = (context != "null").then(|| Checker {
            script: self.script.clone(),
            context: context.clone(),
            fuel: self.fuel(),
        });
        let (text, key) = row;
        Ok(Question {
            id: 0,
            family: String::new(),
            prompt: draw::prompt(&text, &key),
            key,
            checker,
        })
    }
}

/// The questions so far, for telling a repeat.
#[derive(Default)]
pub(super) struct Seen {
    prompts: HashSet<Digest>,
    looks: HashSet<(Digest, Option<Digest>)>,
}

impl Seen {
    /// A repeat has the same prompt, or one that differs only in padding. White space can be the
    /// question itself, as in a maze, so it is not padding where the one right answer differs too.
    pub(super) fn is_new(&mut self, question: &Question) -> bool {
        let Question { prompt, key, checker, .. } = question;
        let one_answer = checker.is_none() && !matches!(key, Key::Javascript { .. });
        let answer = one_answer.then(|| Digest::of(unpadded(&key.display())));
        self.prompts.insert(Digest::of(prompt)) && self.looks.insert((Digest::of(unpadded(prompt)), answer))
    }
}

/// Without invisible characters, and with white space only where it parts two words or two like
/// symbols. The characters are listed here because Unicode's own tables grow.
fn unpadded(text: &str) -> String {
    let (mut kept, mut last, mut gap) = (String::new(), ' ', false);
    for next in text.chars() {
        match u32::from(next) {
            0x09..=0x0d | 0x20 | 0x85 | 0xa0 | 0x1680 | 0x2000..=0x200a | 0x2028 | 0x2029 | 0x202f
            | 0x205f | 0x2800 | 0x3000 | 0x3164 | 0xffa0 => gap = true,
            0x00..=0x1f | 0x7f..=0x9f | 0xad | 0x34f | 0x61c | 0x115f | 0x1160 | 0x17b4 | 0x17b5
            | 0x180b..=0x180f | 0x200b..=0x200f | 0x202a..=0x202e | 0x2060..=0x206f
            | 0xfe00..=0xfe0f | 0xfeff | 0xfff0..=0xfffb | 0x1bca0..=0x1bca3 | 0x1d173..=0x1d17a
            | 0xe0000..=0xe0fff => {}
            _ => {
                if gap && (last == next || last.is_ascii_alphanumeric() && next.is_ascii_alphanumeric()) {
                    kept.push(' ');
                }
                kept.push(next);
                (last, gap) = (next, false);
            }
        }
    }
    kept
}

fn read(row: &str, cases: &str) -> Result<set::Row, &'static str> {
    let [prompt, kind, answer, function]: [Value; 4] =
        serde_json::from_str(row).map_err(|_| "some text is not valid Unicode")?;
    let prompt = prompt.as_str().ok_or("`prompt` must be a string")?.trim_end().to_owned();
    let kind = match (kind, &answer) {
        (Value::String(kind), _) => kind,
        (Value::Null, _) if !function.is_null() => "javascript".into(),
        (Value::Null, Value::String(_)) => "string".into(),
        (Value::Null, Value::Array(_)) => "list".into(),
        (Value::Null, _) => "integer".into(),
        _ => String::new(),
    };
    let key = match &*kind {
        "integer" => Key::Integer(text(&answer)?),
        "string" => Key::String(text(&answer)?),
        "list" => {
            let items = answer.as_array().ok_or("the `answer` of a list must be an array")?;
            Key::List(items.iter().map(text).collect::<Result<_, _>>()?)
        }
        "javascript" => Key::Javascript {
            function: function.as_str().ok_or("`function` must be the function's name")?.to_owned(),
            cases: serde_json::from_str::<Vec<Case>>(cases)
                .map_err(|_| "`cases` must be an array of { args: [...], returns }")?,
        },
        _ => return Err("`kind` must be integer, string, list or javascript"),
    };
    Ok((prompt, key))
}

/// A string, a number or a BigInt, as the model should write it.
fn text(value: &Value) -> Result<String, &'static str> {
    match (value, &value["$bigint"]) {
        (Value::String(text), _) | (_, Value::String(text)) => Ok(text.trim().to_owned()),
        (Value::Number(number), _) if number.is_i64() => Ok(number.to_string()),
        (Value::Number(_), _) => {
            Err("a number in `answer` is a fraction or is past 2**53: give a string or a BigInt")
        }
        _ => Err("`answer` must be a string, a whole number, a BigInt or an array of them"),
    }
}
