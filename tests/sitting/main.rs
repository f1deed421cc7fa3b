//! Sittings on one machine, through the binary.

mod documented;
mod gates;
mod giving_up;
mod ladder;
mod logged;
mod money;
mod packing;
mod record;
mod remarking;
mod resuming;
mod running;
mod samples;
mod terminal;

use std::process::{Child, Command, Stdio};

use exam_testkit::cli::{Ran, TestCli};
use exam_testkit::provider::Provider;

fn cli() -> TestCli {
    TestCli::new(env!("CARGO_BIN_EXE_exam"))
}

fn command(cli: &TestCli, provider: &Provider, arguments: &str) -> Command {
    let mut command = cli.command(arguments);
    provider.serve(&mut command);
    command
}

fn run(cli: &TestCli, provider: &Provider, arguments: &str) -> Ran {
    Ran::of(&mut command(cli, provider, arguments))
}

fn start(cli: &TestCli, provider: &Provider, arguments: &str) -> Child {
    command(cli, provider, arguments).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

fn finish(child: Child) -> Ran {
    child.wait_with_output().unwrap().into()
}

fn entries(cli: &TestCli, directory: &str) -> Vec<String> {
    let entries = std::fs::read_dir(cli.path(directory)).into_iter().flatten();
    let mut names: Vec<_> =
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}
