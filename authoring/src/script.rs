//! Tries a script bank as a sitting would.

use std::collections::HashMap;
use std::fmt;
use std::path::Path;

use exam_bank::check_digits;
use exam_bank::draw::v1::Seed;
use exam_bank::script::{
    FOLDER_FUEL, QUESTION_FUEL, ScriptError, ScriptFamily, SeenQuestions, fault, id, load,
};
use exam_format::text::{excerpt, printable};
use exam_format::{Digest, Key, Outcome, Question, Script, limits};
use exam_rules::{CHECK_FAILED, Mark, MarkError, Marker, Rules};
use rayon::prelude::*;
use serde::Serialize;
use serde_json::Value;

/// How many of a level's samples are also drawn twice in one instance.
const DRAWN_TWICE: u32 = 16;
/// The sampled costs must leave this much room, since a paper may draw a costlier question.
const HEADROOM: u64 = 2;
/// Fewer samples than this say nothing about how answers are spread.
const ENOUGH: u32 = 20;
/// What a template makes of a value that is missing or is not text.
const SLIPS: [&str; 3] = ["undefined", "NaN", "[object "];

/// What the samples of one family at one level showed.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ScriptReport {
    pub family: String,
    pub level: u8,
    /// How many questions were drawn. Drawing stops at the first that fails.
    pub drawn: u32,
    pub distinct: u32,
    pub mean_fuel: u64,
    pub most_fuel: u64,
    /// The most questions that a paper with this family can have, for the folder's fuel.
    pub longest_paper: u32,
    /// These would stop a sitting, mark it wrongly or cost it its freshness.
    pub problems: Vec<String>,
    pub warnings: Vec<String>,
}

impl ScriptReport {
    pub fn passed(&self) -> bool {
        self.problems.is_empty()
    }
}

impl fmt::Display for ScriptReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { level, drawn, distinct, longest_paper, .. } = self;
        let verdict = if self.passed() { "ok" } else { "FAILED" };
        write!(f, "{} level {level}: {verdict}", printable(&self.family))?;
        if *drawn > 0 {
            let [mean, most] = [self.mean_fuel, self.most_fuel].map(|fuel| fuel as f64 / 1e6);
            write!(f, ", {distinct} of {drawn} questions distinct, fuel {mean:.1}M on average")?;
            write!(f, " and {most:.1}M at most (enough for a paper of {longest_paper})")?;
        }
        let problems = self.problems.iter().map(|text| ("problem", text));
        let mut lines = problems.chain(self.warnings.iter().map(|text| ("warning", text)));
        lines.try_for_each(|(kind, text)| write!(f, "\n  {kind}: {}", printable(text)))
    }
}

/// A report for each family at each level. The samples are the same on every run.
pub fn check_script(
    path: &Path,
    levels: &[u8],
    samples: u32,
) -> Result<Vec<ScriptReport>, ScriptError> {
    let scripts = load(path)?;
    let at_each_level =
        |script| levels.par_iter().map(move |&level| sample(script, level, samples));
    scripts.par_iter().flat_map(at_each_level).collect()
}

/// What the samples so far have in common.
#[derive(Default)]
struct Survey {
    report: ScriptReport,
    fuel: u64,
    seen: SeenQuestions,
    answers: HashMap<Digest, u32>,
    /// How often a question's check accepted the answer to the question before it.
    lenient: u32,
    /// How often it refused that answer.
    strict: u32,
    /// How often it did so by failing, and the last failure.
    failures: u32,
    failure: Option<String>,
    slip: Option<&'static str>,
    last: Option<Question>,
}

fn sample(script: &Script, level: u8, samples: u32) -> Result<ScriptReport, ScriptError> {
    let family = ScriptFamily::new(script.clone(), level, 1);
    let entry = &script.entry;
    let mut survey = Survey::default();
    match (0..samples).try_for_each(|number| survey.draw(&family, entry, number)) {
        Err(ScriptError::Script(problem)) => survey.report.problems.push(problem),
        other => other?,
    }

    let Survey { mut report, lenient, strict, failures, .. } = survey;
    let ScriptReport { drawn, distinct, most_fuel, ref mut problems, ref mut warnings, .. } =
        report;
    if distinct < drawn {
        problems.push(format!(
            "{entry}: {} of {drawn} questions are repeats, so its folders may say `freshness: none`; draw more of each question from rng",
            drawn - distinct
        ));
    }
    if most_fuel * HEADROOM > QUESTION_FUEL {
        problems.push(format!(
            "{entry}: a question took over half of the {}M fuel that it may have, so another may run out",
            QUESTION_FUEL / 1_000_000
        ));
    }
    let commonest = survey.answers.into_values().max().unwrap_or(0);
    if drawn >= ENOUGH && commonest * 3 > drawn * 2 {
        warnings.push(format!(
            "{entry}: {commonest} of {drawn} questions have the same answer, which rewards guessing"
        ));
    }
    if drawn >= ENOUGH && lenient * 2 > drawn && strict == 0 {
        problems.push(format!(
            "{entry}: check accepted another question's answer every time; it must return false for a wrong one, and any object counts as true"
        ));
    } else if drawn >= ENOUGH && lenient * 2 > drawn {
        warnings.push(format!(
            "{entry}: check accepted another question's answer {lenient} times in {drawn}"
        ));
    }
    if let Some(failure) = survey.failure {
        let always = failures == lenient + strict;
        if always { problems } else { &mut *warnings }.push(format!(
            "{failure}; check failed on {failures} answers to other questions, where it should return false"
        ));
    }
    if let Some(slip) = survey.slip {
        warnings.push(format!("{entry}: a prompt or answer holds `{slip}`; is a value missing?"));
    }
    let defines_check = ["function check(", "const check ="]
        .iter()
        .any(|start| script.files[entry].lines().any(|line| line.starts_with(start)));
    if defines_check && survey.last.is_some_and(|last| last.checker.is_none()) {
        warnings.push(format!("{entry}: check is not exported, so only one answer is accepted"));
    }
    let affordable = FOLDER_FUEL / (HEADROOM * most_fuel).max(1);
    let longest_paper = affordable.min((*limits::QUESTIONS.end()).into()) as u32;
    let mean_fuel = survey.fuel / u64::from(drawn.max(1));
    Ok(ScriptReport { family: id(script), level, mean_fuel, longest_paper, ..report })
}

impl Survey {
    fn draw(&mut self, family: &ScriptFamily, entry: &str, number: u32) -> Result<(), ScriptError> {
        let seed = seed(number);
        let run = family.try_out(seed, family.fuel(), false)?;
        let question = family.question_of(&run)?;
        self.report.drawn += 1;
        self.fuel += run.fuel_used;
        self.report.most_fuel = self.report.most_fuel.max(run.fuel_used);
        self.report.distinct += u32::from(self.seen.is_new(&question));
        if question.key != Key::Benign {
            *self.answers.entry(Digest::of(question.key.display())).or_default() += 1;
        }

        let texts = [&question.prompt, &question.key.display()];
        let shows = |slip: &&str| texts.iter().any(|text| text.contains(slip));
        // A question about code may well mean these words.
        if !matches!(question.key, Key::Javascript { .. }) {
            self.slip = self.slip.or(SLIPS.into_iter().find(shows));
        }
        if number < DRAWN_TWICE {
            let twice = family.try_out(seed, 3 * family.fuel(), true)?;
            if twice.results != [&run.results[..], &run.results].concat() {
                return Err(fault(
                    entry,
                    "it is nondeterministic: a second call with the same draws gave another question. A sitting starts each question afresh, so keep no state between calls",
                ));
            }
        }
        if mark_own_answer(entry, &run.results, &question)?.near_limit {
            return Err(fault(entry, "check takes over half of its fuel on the right answer"));
        }
        if let Some(last) =
            self.last.as_ref().filter(|last| question.checker.is_some() && last.key != question.key)
        {
            let mark = mark(&question, &last.key)?;
            match mark.outcome {
                Outcome::Correct => self.lenient += 1,
                _ => self.strict += 1,
            }
            if let Some(failure) = mark.note.as_ref().and_then(|it| it.strip_prefix(CHECK_FAILED)) {
                (self.failures, self.failure) = (self.failures + 1, Some(failure.to_owned()));
            }
        }
        self.last = Some(question);
        Ok(())
    }
}

fn seed(sample: u32) -> Seed {
    Digest::of_parts(&[b"exam/check\0", &sample.to_be_bytes()]).0
}

/// Draws and marks the first of `check_script`'s samples, with the fuel that the sitting will give it.
pub(crate) fn rehearse(family: &ScriptFamily, entry: &str) -> Result<(), ScriptError> {
    let run = family.try_out(seed(0), family.fuel(), false)?;
    mark_own_answer(entry, &run.results, &family.question_of(&run)?).map(drop)
}

/// Fails if the question could not be asked, or a right reply would not be told from a wrong one.
fn mark_own_answer(
    entry: &str,
    results: &[String],
    question: &Question,
) -> Result<Mark, ScriptError> {
    let problem = |text: String| fault(entry, text);
    if question.prompt.len() > limits::PROMPT_BYTES {
        return Err(problem(format!("a prompt is longer than {} bytes", limits::PROMPT_BYTES)));
    }
    if let Key::Javascript { .. } = question.key {
        check_digits(&results[1]).map_err(problem)?;
    }
    let mark = mark(question, &question.key)?;
    if mark.outcome == Outcome::Correct && mark.note.is_none() {
        return Ok(mark);
    }
    let answer = excerpt(&question.key.display(), 100);
    let note = mark.note.map(|note| format!(": {note}")).unwrap_or_default();
    let prompt = excerpt(question.prompt.rsplit_once("\n\n").map_or("", |parts| parts.0), 200);
    Err(problem(format!(
        "its own answer `{answer}` does not pass{note} (the question: {prompt:?})"
    )))
}

/// Marks a reply that gives this answer in the asked form.
fn mark(question: &Question, answer: &Key) -> Result<Mark, ScriptError> {
    let reply = match answer {
        Key::Javascript { function, cases } => {
            let results = Value::from_iter(cases.iter().map(|case| case.returns.clone()));
            let results = literal(&results);
            format!(
                "```js\nconst $results = {results};\nconst {function} = () => $results.shift();\n```"
            )
        }
        Key::Choice { right, .. } => format!("ANSWER: {}", Key::letter(usize::from(*right))),
        _ => format!("ANSWER: {}", answer.display()),
    };
    Marker::uncached().mark_text(Rules::newest(), question, &reply).map_err(|error| match error {
        MarkError::Sandbox(failure) => failure.into(),
        MarkError::NotInRules(_) => ScriptError::Script(error.to_string()),
    })
}

/// The value in JavaScript, with a BigInt where a number would be rounded.
fn literal(value: &Value) -> String {
    match value {
        Value::Number(n) if n.as_i128().is_some_and(|n| n.abs() >= 1 << 53) => format!("{n}n"),
        Value::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(literal)).join(",")),
        Value::Object(members) => {
            let member = |(name, value): (&String, _)| {
                format!("[{}]:{}", Value::from(name.as_str()), literal(value))
            };
            format!("{{{}}}", Vec::from_iter(members.iter().map(member)).join(","))
        }
        _ => value.to_string(),
    }
}
