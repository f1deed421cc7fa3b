//! Runs a function on its hidden inputs, or a script's `check` on an answer, and judges the results.

use std::sync::Arc;

use exam_format::text::excerpt;
use exam_format::{Case, Checker, Question};
use exam_sandbox::SandboxFailure;
use exam_sandbox::v1::{self as sandbox, Execution, Job, Modules, Task};
use serde_json::{Number, Value, json};

use super::blocks::Program;
use crate::mark::CHECK_FAILED;
use crate::marker::Marker;

/// For one answer, over all its inputs. About a third of a second.
pub const FUEL: u64 = 5_000_000_000;

/// Stands in for the modules that an answer's own tests import.
const NO_OP_MODULE: &str = "const no = process.getBuiltinModule(); export default no;
export const { isDeepStrictEqual } = no;
export { no as deepEqual, no as deepStrictEqual, no as describe, no as equal, no as it, no as ok,
no as inspect, no as strict, no as strictEqual, no as test, no as throws };";
const NO_OP_MODULES: [&str; 6] = ["assert", "assert/strict", "fs", "readline", "test", "util"];

/// An answer is right if it has no `fault`.
pub struct Judgement {
    pub fault: Option<String>,
    /// Why a script's `check` refused its family's own answer, which counts as right all the same.
    pub overruled: Option<String>,
    pub near_limit: bool,
}

impl Judgement {
    fn wrong(fault: String) -> Self {
        Self { fault: Some(fault), overruled: None, near_limit: false }
    }

    /// For code that gave right results. It ran with twice its limit, so that an answer which is
    /// only a little too slow, and might pass in another release, can be told from an endless one.
    fn by_cost(run: &Execution, limit: u64) -> Self {
        let fault = (run.fuel_used > limit).then(|| "it ran out of fuel".to_owned());
        Self { fault, overruled: None, near_limit: run.fuel_used >= limit / 2 || run.deep }
    }

    fn and(self, other: Self) -> Self {
        let settled = |part: &Self| part.fault.is_some() && !part.near_limit;
        let near_limit =
            (self.near_limit || other.near_limit) && !settled(&self) && !settled(&other);
        Self { fault: other.fault.or(self.fault), overruled: other.overruled, near_limit }
    }
}

pub fn judge(
    program: &Program,
    (name, cases): (&str, &[Case]),
    Question { prompt, checker, .. }: &Question,
    marker: &Marker,
) -> Result<Judgement, SandboxFailure> {
    let Program { main, others, .. } = program;
    let inputs = cases.iter().map(|case| &case.args[..]).collect();
    let task = &Task::Answer { function: name, main, others, inputs };
    let files = &files(&main.code, name);
    let run = marker.run_v1(&Job { task, files, fuel: 2 * FUEL, draws: None })?;

    let (mut trials, mut equals_key) = (Vec::new(), true);
    for (at, Case { args, returns }) in cases.iter().enumerate() {
        let input = || format!("hidden input {} of {}", at + 1, cases.len());
        let Some(text) = run.results.get(at) else {
            let stop =
                run.stop.as_ref().map_or("it gave no result".to_owned(), ToString::to_string);
            return Ok(Judgement::wrong(format!("on {}: {stop}", input())));
        };
        match serde_json::from_str(text) {
            Ok(answer) if checker.is_some() => {
                equals_key &= same(&answer, returns);
                trials.push(json!({ "answer": answer, "expected": returns, "args": args }));
            }
            Ok(result) if same(&result, returns) => {}
            _ => {
                let (result, expected) = (excerpt(text, 200), excerpt(&returns.to_string(), 200));
                let fault = format!("on {} it returned {result}, not {expected}", input());
                return Ok(Judgement::wrong(fault));
            }
        }
    }
    if let Some(stop) = &run.stop {
        return Ok(Judgement::wrong(stop.to_string()));
    }
    let judgement = Judgement::by_cost(&run, FUEL);
    Ok(match checker {
        Some(checker) => judgement.and(check(checker, prompt, &trials, equals_key)?),
        None => judgement,
    })
}

/// What the code may import: itself, as a module, and stand-ins.
fn files(code: &str, function: &str) -> Arc<Modules> {
    let reader = format!("\n;export function __answer() {{ return {function}; }}");
    let mut files = Modules::from([("answer.js".to_owned(), code.to_owned() + &reader)]);
    if code.contains("import") {
        files.extend(NO_OP_MODULES.map(|name| (format!("node:{name}"), NO_OP_MODULE.to_owned())));
    }
    Arc::new(files)
}

/// Asks a script's `check` about each trial. A check that throws refuses the answer. A model is
/// not blamed for a check that refuses the family's own answer.
pub fn check(
    checker: &Checker,
    prompt: &str,
    trials: &[Value],
    equals_key: bool,
) -> Result<Judgement, SandboxFailure> {
    let Checker { script, context, fuel, .. } = checker;
    let (entry, files) = (&script.entry, &script.files);
    let limit = FUEL.min(*fuel);
    let task = &Task::Check { entry, prompt, context, trials };
    let run = sandbox::run(&Job { task, files, fuel: 2 * limit, draws: None })?;
    let judged = match &run.stop {
        Some(stop) => Judgement::wrong(format!("{CHECK_FAILED}{}", stop.located(entry))),
        None if run.results == vec!["true"; trials.len()] => Judgement::by_cost(&run, limit),
        None => Judgement::wrong("the family's check refused it".to_owned()),
    };
    Ok(if equals_key {
        Judgement { fault: None, overruled: judged.fault, ..judged }
    } else {
        judged
    })
}

/// Equal as JSON. The order of an object's members does not count.
fn same(given: &Value, expected: &Value) -> bool {
    match (given, expected) {
        (Value::Number(given), Value::Number(expected)) => same_number(given, expected),
        (Value::Array(given), Value::Array(expected)) => {
            given.len() == expected.len() && given.iter().zip(expected).all(|(a, b)| same(a, b))
        }
        (Value::Object(given), Value::Object(expected)) => {
            let has = |(name, expected)| {
                given.get::<String>(name).is_some_and(|given| same(given, expected))
            };
            given.len() == expected.len() && expected.iter().all(has)
        }
        _ => given == expected,
    }
}

/// Whole numbers are exact. Fractions may differ in their last digits, as engines' `Math` does.
fn same_number(given: &Number, expected: &Number) -> bool {
    if let (Some(given), Some(expected)) = (given.as_i128(), expected.as_i128()) {
        return given == expected;
    }
    let (Some(given), Some(expected)) = (given.as_f64(), expected.as_f64()) else { return false };
    let size = expected.abs();
    let tolerance = (1e-9 * size.min(1.0)).max(1e-12 * size.max(1.0));
    if given.fract() == 0.0 && expected.fract() == 0.0 {
        given == expected
    } else {
        (given - expected).abs() <= tolerance
    }
}
