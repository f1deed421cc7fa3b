//! Runs a model's function for the archive's `check`, in an instance that holds nothing else.

use exam_sandbox::v1::{self as sandbox, CodeBlock, Job, Task};
use serde_json::{Value, json};

use crate::VerifyError;

const HARNESS: &str = include_str!("js/function.js");
/// As under this tool's own rules. The original tool has a clock, which no two machines share.
const FUEL: u64 = 5_000_000_000;

/// A finite number or nothing for each input, or nothing at all if the script fails or passes a limit.
pub type Results = Option<Vec<Option<f64>>>;

pub fn run(code: &str, inputs: Vec<Value>) -> Result<Results, VerifyError> {
    let count = inputs.len();
    // As part of the block, so that the sandbox sees which of Node's features the code needs.
    let code =
        format!("{HARNESS}\nfunction run(inputs) {{ return call({}, inputs); }}", json!(code));
    let (main, arguments) = (&CodeBlock { code, names: Vec::new() }, [Value::from(inputs)]);
    let task = &Task::Answer { function: "run", main, others: &[], inputs: vec![&arguments] };
    let job = Job { task, files: &Default::default(), fuel: FUEL, draws: None };
    let run = sandbox::run(&job).map_err(|error| VerifyError(error.to_string()))?;
    let json = run.results.first().filter(|_| run.stop.is_none());
    Ok(json.and_then(|it| serde_json::from_str(it).ok()).filter(|it: &Vec<_>| it.len() == count))
}
