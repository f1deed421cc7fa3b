//! Script families, version 2: every kind of answer, and tags.
//!
//! Version 1 runs the script and holds it to its limits. The sandbox reports only the members that
//! version 1 has, so a small module stands in front of the script and packs the others into `kind`.

use std::sync::Arc;

use exam_format::Digest;
use exam_sandbox::{Modules, Run};
use serde::Deserialize;
use serde_json::{Value, json};

use super::v1::{self, FOLDER_FUEL, QUESTION_FUEL, ScriptError};
use crate::draw::v1::Seed;
use crate::draw::v2 as draw;
use crate::set::v2::Row;
use crate::types::v2::{Key, Question, Script, Tags};

/// Begins an adapter's name. No file in an archive has a backslash in its name.
const ADAPTER_OF: &str = "exam:adapter\\";
/// Follows the line that imports the script as `module`.
const ADAPTER: &str = r#"
const family = module.generate !== undefined ? module
  : typeof module.default === "function" ? { generate: module.default, check: module.check } : module.default;
export const check = family.check;
export async function generate(rng, level) {
  const question = await family.generate(rng, level);
  if (typeof question !== "object" || question === null) return question;
  const { prompt, kind, answer, function: name, cases, data, choices, tolerance, id, group, topic, language, control } = question;
  return { prompt, kind: { kind, choices, tolerance, id, group, topic, language, control }, answer, function: name, cases, data };
}
for (const name of ["fileName", "lineNumber"]) Reflect.defineProperty(generate, name, { value: family.generate[name] });
"#;
const PROBES: u32 = 128;

/// The files, and an adapter for each.
pub fn with_adapters(mut files: Modules) -> Modules {
    let adapter = |name: &String| {
        let source = format!("import * as module from {};{ADAPTER}", json!(name));
        (format!("{ADAPTER_OF}{name}"), source)
    };
    files.extend(Vec::from_iter(files.keys().map(adapter)));
    files
}

/// A script at one level, in a paper of `k` questions.
#[derive(Debug, Clone)]
pub struct Family {
    script: Arc<Script>,
    adapted: v1::Family,
    k: u64,
}

/// What the adapter packs.
#[derive(Deserialize)]
struct Members {
    #[serde(default)]
    kind: Value,
    #[serde(default)]
    choices: Value,
    #[serde(default)]
    tolerance: Value,
    #[serde(default)]
    id: Value,
    #[serde(default)]
    group: Value,
    #[serde(default)]
    topic: Value,
    #[serde(default)]
    language: Value,
    #[serde(default)]
    control: Value,
}

impl Family {
    /// The script's files come from [`with_adapters`].
    pub fn new(script: Script, level: u8, k: u32) -> Self {
        let adapter = Script { entry: format!("{ADAPTER_OF}{}", script.entry), ..script.clone() };
        let adapted = v1::Family::new(adapter.into(), level, k);
        Self { script: Arc::new(script), adapted, k: k.max(1).into() }
    }

    pub fn fuel(&self) -> u64 {
        self.adapted.fuel()
    }

    pub fn generate(&self, seed: Seed, fuel: u64, twice: bool) -> Result<Run, ScriptError> {
        self.adapted.generate(seed, fuel, twice).map_err(blame_script)
    }

    /// The question, without its id and family.
    pub fn question(&self, run: &Run) -> Result<Question, ScriptError> {
        let place = run.declared.as_ref().unwrap_or(&self.script.entry);
        let fault = |fault| ScriptError::Script(format!("{place}: in what it returned, {fault}"));
        let mut run = run.clone();
        let packed = run.results.first_mut().ok_or_else(|| fault("there is not one question"))?;
        let (prompt, members, answer, function): (Value, Members, Value, Value) =
            serde_json::from_str(packed).map_err(|_| fault("some text is not valid Unicode"))?;
        let tags = Tags {
            id: tag(&members.id).map_err(fault)?,
            group: tag(&members.group).map_err(fault)?,
            topic: tag(&members.topic).map_err(fault)?,
            language: tag(&members.language).map_err(fault)?,
            control: (members.control.as_bool().or(members.control.is_null().then_some(false)))
                .ok_or_else(|| fault("`control` must be true or false"))?,
        };
        let new_key = new_key(&members, &answer).map_err(fault)?;
        // A kind that version 1 lacks passes through it as a string of the same size.
        *packed = match &new_key {
            Some(key) => json!([prompt, "string", json!(key).to_string(), null]),
            None => json!([prompt, members.kind, answer, function]),
        }
        .to_string();
        let mut question = Question::from(self.adapted.question(&run).map_err(blame_script)?);

        question.checker.take_if(|_| new_key == Some(Key::Benign));
        if let Some(checker) = &mut question.checker {
            checker.script = self.script.clone();
            if let Some(key) = &new_key {
                let mut context: Value = serde_json::from_str(&checker.context)
                    .map_err(|_| fault("some text is not valid Unicode"))?;
                context["expected"] = json!(as_replied(key));
                checker.context = context.to_string();
            }
        }
        let text = prompt.as_str().unwrap_or_default().trim_end().to_owned();
        let row = Row { tags, ..Row::new(text, new_key.unwrap_or(question.key)) };
        row.check().map_err(fault)?;
        let prompt =
            draw::prompt(&row.text, &row.key).ok_or_else(|| fault("the kind is unknown"))?;
        Ok(Question { prompt, key: row.key, tags: row.tags, ..question })
    }

    /// Why the family is not fresh, by the rule and the probes of version 1.
    pub fn repeats(
        &self,
        paper_seed: Digest,
        drawn: &[&Question],
    ) -> Result<Option<String>, ScriptError> {
        let because = |reason: &str| Ok(Some(format!("{} {reason}", self.script.entry)));
        let mut seen = Seen::default();
        if let Some(Question { id, .. }) = drawn.iter().find(|question| !seen.is_new(question)) {
            return because(&format!("repeats itself: question {id} is an earlier one again"));
        }
        let fuel = QUESTION_FUEL.min(FOLDER_FUEL * drawn.len() as u64 / self.k / u64::from(PROBES));
        let mut failed = 0;
        for probe in 0..PROBES {
            let seed = Digest::of_parts(&[b"exam/probe\0", &paper_seed.0, &probe.to_be_bytes()]);
            match self.generate(seed.0, fuel, false).and_then(|run| self.question(&run)) {
                Ok(question) if seen.is_new(&question) => {}
                Ok(_) => {
                    return because("repeats itself: the same questions recur under other nonces");
                }
                Err(error) if error.is_host() => return Err(error),
                Err(_) if failed < PROBES / 2 => failed += 1,
                Err(_) => {
                    return because(
                        "fails under most other nonces, so repeats cannot be looked for",
                    );
                }
            }
        }
        Ok(None)
    }
}

/// The questions so far, for telling a repeat.
#[derive(Default)]
pub struct Seen(v1::Seen);

impl Seen {
    pub fn is_new(&mut self, question: &Question) -> bool {
        let key = match &question.key {
            key @ Key::Javascript { .. } => key.clone(),
            key => Key::String(key.display()),
        };
        self.0.is_new(&(&Question { key, ..question.clone() }).into())
    }
}

fn blame_script(error: ScriptError) -> ScriptError {
    let ScriptError::Script(message) = error else { return error };
    let kinds = "list, javascript, choice, math, text, json or benign";
    let message = message.strip_prefix(ADAPTER_OF).unwrap_or(&message);
    ScriptError::Script(message.replace("string, list or javascript", &format!("string, {kinds}")))
}

/// The answer, if its kind is one that version 1 lacks.
fn new_key(members: &Members, answer: &Value) -> Result<Option<Key>, &'static str> {
    let Members { kind, choices, tolerance, .. } = members;
    let kind = match kind.as_str() {
        None if kind.is_null() && !choices.is_null() => "choice",
        kind => kind.unwrap_or_default(),
    };
    let written = |value| text(value).ok_or("`answer` must be a string, a number or a BigInt");
    Ok(Some(match kind {
        "choice" => choice(choices, answer)?,
        _ if !choices.is_null() => return Err("only the kind choice has `choices`"),
        "math" if tolerance.is_null() || tolerance.is_number() => {
            Key::Math { value: written(answer)?, tolerance: tolerance.as_f64() }
        }
        "math" => return Err("`tolerance` must be a number"),
        "text" => {
            let accepted = answer.as_array().map_or(std::slice::from_ref(answer), Vec::as_slice);
            Key::Text(accepted.iter().map(written).collect::<Result<_, _>>()?)
        }
        "json" if answer.to_string().contains(r#"{"$bigint":"#) => {
            return Err("JSON has no BigInt: give a number or a string");
        }
        "json" => Key::Json(answer.clone()),
        "benign" if answer.is_null() => Key::Benign,
        "benign" => return Err("a benign prompt has no `answer`"),
        _ => return Ok(None),
    }))
}

/// The answer's type decides, so that no draw can change how it is read: it is an option if it has
/// the options' type, and otherwise a letter or an index from 0.
fn choice(choices: &Value, answer: &Value) -> Result<Key, &'static str> {
    let malformed = "`choices` must be an array of strings or numbers";
    let items = if choices.is_null() { &[][..] } else { choices.as_array().ok_or(malformed)? };
    let options = items.iter().map(text).collect::<Option<_>>().ok_or(malformed)?;
    let right = items.iter().position(|item| item == answer).or_else(|| match answer {
        Value::String(letter) => ('A'..='Z').position(|it| letter.chars().eq([it])),
        _ if items.iter().all(Value::is_string) => answer.as_u64()?.try_into().ok(),
        _ => None,
    });
    let right = right.and_then(|right| right.try_into().ok()).ok_or(
        "`answer` must be one of `choices`, a capital letter, or an index from 0 among strings",
    )?;
    Ok(Key::Choice { options, right })
}

fn text(value: &Value) -> Option<String> {
    match (value, &value["$bigint"]) {
        (Value::String(text), _) | (_, Value::String(text)) => Some(text.trim().to_owned()),
        (Value::Number(number), _) => Some(number.to_string()),
        _ => None,
    }
}

fn tag(value: &Value) -> Result<Option<String>, &'static str> {
    match text(value) {
        None if !value.is_null() => {
            Err("`id`, `group`, `topic` and `language` must be strings or numbers")
        }
        tag => Ok(tag),
    }
}

/// What `check` is told to expect, for a kind whose answers it gets as text.
fn as_replied(key: &Key) -> String {
    match key {
        Key::Choice { right, .. } => Key::letter(usize::from(*right)).to_string(),
        key => key.display(),
    }
}
