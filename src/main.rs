//! The `exam` binary: arguments, wiring and printing.

mod commands;
mod common;
mod exit;
mod role;

use std::process::ExitCode;
use std::sync::atomic::Ordering;

use clap::{CommandFactory, Parser};
use exam_plan::BadPlan;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::prelude::*;

use crate::exit::{FAILED, UsageError, WRONG_USAGE};

/// Gives language models an exam that provably did not exist before a public moment, and leaves a
/// folder that a stranger can check offline.
#[derive(Parser)]
#[command(version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
    /// Write a log to standard error
    #[arg(long, global = true, env = "EXAM_LOG", value_name = "FORMAT", help_heading = "Logging")]
    log: Option<LogFormat>,
}

const EXAMPLES: &str = "\
Examples:
  exam run --binder local --model control/solver --model control/guess
  exam run --model anthropic/claude-haiku-4-5 --questions 100 --level 3
  exam verify nightly/

Exit codes: 0 ACCEPT, 1 REJECT, 2 NO-EVIDENCE, 3 error, 4 a gate failed, 64 wrong usage.";

#[derive(Clone, Copy, clap::ValueEnum)]
enum LogFormat {
    Text,
    Json,
}

fn main() -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) if error.use_stderr() => {
            if std::env::var_os("EXAM_LOG").is_some_and(|format| format == "json") {
                start_logging(LogFormat::Json);
            }
            common::note(without_typed_secrets(error.to_string()));
            return ExitCode::from(WRONG_USAGE);
        }
        Err(help) => {
            let _ = help.print();
            return ExitCode::SUCCESS;
        }
    };
    if let Some(format) = cli.log.or(cli.command.is_role().then_some(LogFormat::Text)) {
        start_logging(format);
    }
    // A panic is the program failing at its job, which has its own exit code.
    let ended = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| execute(cli.command)));
    ExitCode::from(match ended {
        Ok(Ok(code)) => code,
        Ok(Err(error)) => {
            common::note(without_typed_secrets(format!("error: {error:#}")));
            if error.is::<UsageError>() || error.is::<BadPlan>() { WRONG_USAGE } else { FAILED }
        }
        Err(_) => {
            common::note("error: this is a fault in exam itself: please report the lines above");
            FAILED
        }
    })
}

/// An address typed in the wrong place is quoted back, and must not bring its password along.
fn without_typed_secrets(message: String) -> String {
    std::env::args_os().fold(message, |message, word| {
        let word = word.to_string_lossy();
        let flag = word.strip_prefix("--").and_then(|flag| flag.split_once('='));
        let value = flag.map_or(&*word, |(_, value)| value);
        message.replace(value, &exam_transport::without_secrets(value))
    })
}

fn execute(command: commands::Command) -> anyhow::Result<u8> {
    // Each call in flight is a socket, and the usual soft limit is as low as 256.
    let files = getrlimit(Resource::Nofile);
    let _ =
        setrlimit(Resource::Nofile, Rlimit { current: files.maximum.or(Some(10_240)), ..files });
    // One thread moves the bytes; marking and verifying go to a pool. Waking a second I/O thread
    // costs more than the work that it would take over.
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    // Replies that arrive together are finished a few at a time, not all half-read at once.
    let runtime = runtime.max_io_events_per_tick(8).enable_all().build()?;
    let result = runtime.block_on(command.run(Cli::command));
    runtime.shutdown_background();
    result
}

fn start_logging(format: LogFormat) {
    // Only our own events: a library's could hold an address with its password.
    let ours = Targets::new().with_target("exam", LevelFilter::INFO);
    let layer = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_ansi(false);
    let registry = tracing_subscriber::registry().with(ours);
    match format {
        LogFormat::Text => registry.with(layer.with_target(false)).init(),
        LogFormat::Json => {
            registry.with(layer.json().flatten_event(true)).init();
            common::LOGS_JSON.store(true, Ordering::Relaxed);
            std::panic::set_hook(Box::new(|panic| common::note(format_args!("error: {panic}"))));
        }
    }
}

#[cfg(test)]
mod tests {

    use super::*;

    /// The words of each line that calls `exam`, without variables, redirection or comment.
    fn examples(help: &str) -> Vec<Vec<String>> {
        let lines = help.lines().filter(|line| line.starts_with("  "));
        let words = lines.map(|line| {
            let words = shlex::split(line).unwrap().into_iter().skip_while(|word| word != "exam");
            words.take_while(|word| !word.starts_with('>')).collect()
        });
        words.collect()
    }

    fn check_examples(command: &clap::Command, above: &[String]) {
        let path = [above, &[command.get_name().to_owned()]].concat();
        let examples = examples(&command.get_after_help().unwrap_or_default().to_string());
        assert!(examples.iter().any(|words| words.starts_with(&path)), "{path:?} has no example");
        for words in examples {
            Cli::try_parse_from(&words).unwrap_or_else(|error| panic!("{words:?}: {error}"));
        }
        command.get_subcommands().for_each(|within| check_examples(within, &path));
    }

    #[test]
    fn every_command_has_an_example_in_its_help_and_every_example_parses() {
        check_examples(&Cli::command(), &[]);
    }
}
