//! Sittings on one machine, through the binary.

mod documented;
mod money;
mod resuming;
mod running;

use std::process::{Child, Command, Stdio};

use exam_testkit::cli::{Desk, Ran};
use exam_testkit::provider::Provider;

fn desk() -> Desk {
    Desk::new(env!("CARGO_BIN_EXE_exam"))
}

fn command(desk: &Desk, provider: &Provider, arguments: &str) -> Command {
    let mut command = desk.command(arguments);
    provider.serve(&mut command);
    command
}

fn run(desk: &Desk, provider: &Provider, arguments: &str) -> Ran {
    Ran::of(&mut command(desk, provider, arguments))
}

fn start(desk: &Desk, provider: &Provider, arguments: &str) -> Child {
    command(desk, provider, arguments)
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap()
}

fn finish(child: Child) -> Ran {
    child.wait_with_output().unwrap().into()
}

fn entries(desk: &Desk, directory: &str) -> Vec<String> {
    let entries = std::fs::read_dir(desk.path(directory)).into_iter().flatten();
    let mut names: Vec<_> =
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}
