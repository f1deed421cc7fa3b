//! `exam completions`: a shell's completion script.

use clap_complete::Shell;

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  exam completions bash > ~/.local/share/bash-completion/completions/exam"
)]
pub struct Args {
    shell: Shell,
}

pub fn run(args: Args, mut cli: clap::Command) -> anyhow::Result<u8> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut cli, "exam", &mut script);
    crate::common::print(String::from_utf8(script)?);
    Ok(0)
}
