//! Times `exam` as users call it, and prints Markdown tables. `scripts/bench` builds and runs this.

mod families;
mod fleet;
mod hostile;
mod large;
mod math;
mod meter;
mod nights;
mod node;
mod pacing;
mod peer;
mod peers;
mod private;
mod proctor;
mod refusal;
mod sandbox;
mod scale;
mod setting;
mod site;
mod table;
mod verify;

use std::process::ExitCode;

use table::Filter;

type Benchmark = fn(&Filter);

const JOBS: [(&str, Benchmark); 14] = [
    ("scale", scale::run),
    ("nights", nights::run),
    ("hostile", hostile::run),
    ("large", large::run),
    ("peers", peers::run),
    ("pacing", pacing::run),
    ("fleet", fleet::run),
    ("proctor", proctor::run),
    // Before `verify`, which would load the engine that this times the loading of.
    ("sandbox", sandbox::run),
    ("verify", verify::run),
    ("families", families::run),
    ("refusal", refusal::run),
    ("math", math::run),
    ("private", private::run),
];

fn main() -> ExitCode {
    let mut arguments = std::env::args().skip(1);
    let chosen = arguments.next();
    if chosen.as_deref() == Some(meter::ARGUMENT) {
        meter::serve();
        return ExitCode::SUCCESS;
    }
    let filter = Filter::new(arguments.collect());
    for (name, run) in JOBS {
        if chosen.as_ref().is_none_or(|chosen| chosen == name) {
            println!("## {name}\n");
            run(&filter);
        }
    }
    if filter.has_matched() {
        return ExitCode::SUCCESS;
    }
    let jobs = JOBS.map(|(name, _)| name).join(", ");
    eprintln!("Nothing was timed. Usage: scripts/bench [JOB [PART OF A ROW'S NAME]...]");
    eprintln!("The jobs are {jobs}.");
    ExitCode::FAILURE
}
