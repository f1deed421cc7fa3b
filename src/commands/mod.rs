mod bank;
mod folders;
mod gates;
mod key;
mod list;
mod pack;
mod proctor;
mod proof;
mod publish;
mod record;
mod registry;
mod report;
mod roles;
mod selftest;
mod show;
mod sit;
mod status;
mod verify;
mod witness;

use clap_complete::Shell;
use exam_coordinator::Step;

use crate::role::RoleArgs;

const COMPLETIONS_EXAMPLES: &str =
    "Example:\n  exam completions bash > ~/.local/share/bash-completion/completions/exam";

#[derive(clap::Subcommand)]
pub enum Command {
    /// Sit models on one paper, seal their answers and verify them; or resume doing so
    #[command(after_help = sit::EXAMPLES)]
    Run(Box<sit::Args>),
    /// First step of run: check the models, bind A and derive the paper
    #[command(after_help = "Example:\n  exam paper --model openai/gpt-6-sol --name tuesday")]
    Paper(Box<sit::Args>),
    /// Second step of run: ask the questions that have no reply
    #[command(after_help = "Example:\n  exam ask --name tuesday")]
    Ask(Box<sit::Args>),
    /// Third step of run: mark the replies, bind B and verify
    #[command(after_help = "Example:\n  exam grade --name tuesday")]
    Grade(Box<sit::Args>),
    /// Complete a sitting's folders and pages, adding a ceiling that came late
    #[command(after_help = "Example:\n  exam export --name tuesday")]
    Export(Box<sit::Args>),
    /// Show how far a sitting has come
    Status(status::Args),
    /// List a store's sittings, with their models, scores, state and size
    List(list::Args),
    /// Print questions with their replies and right answers
    Show(show::Args),
    /// Turn a finished sitting into one compressed file, which is read in place
    Pack(pack::Args),
    /// Check folders offline: one, a tree, a bucket or an archive
    Verify(verify::Args),
    /// Compare verified folders: leaderboard, drift, cost and exports
    Report(report::Args),
    /// Write the public folder of a private sitting, which strangers can check without the questions
    Publish(publish::Args),
    /// Check one binder's proof and explain it
    Proof(proof::Args),
    /// Print a trust file for this machine's local key, making the key if need be
    #[command(after_help = key::EXAMPLES)]
    Key,
    /// List, sample and check question families
    #[command(subcommand, after_help = bank::EXAMPLES)]
    Bank(bank::BankCommand),
    /// Read, check and extend the log of declared sittings
    #[command(subcommand, after_help = registry::EXAMPLES)]
    Registry(registry::RegistryCommand),
    /// Follow a log from another machine and cosign what is consistent
    Witness(witness::Args),
    /// Make others' calls for them, so that readers know where the replies came from
    #[command(subcommand, after_help = proctor::EXAMPLES)]
    Proctor(proctor::ProctorCommand),
    /// Ask models for the coordinators on a broker
    Worker(roles::WorkerArgs),
    /// Mark replies for the coordinators on a broker
    #[command(after_help = roles::GRADER_EXAMPLES)]
    Grader(RoleArgs),
    /// Print a shell's completion script
    #[command(after_help = COMPLETIONS_EXAMPLES)]
    Completions { shell: Shell },
    /// Run the vectors, checkers, sandbox fences and fixtures that are built in
    #[command(after_help = selftest::EXAMPLES)]
    Selftest,
}

impl Command {
    pub fn is_role(&self) -> bool {
        matches!(self, Self::Worker(_) | Self::Grader(_))
            || matches!(self, Self::Proctor(proctor::ProctorCommand::Serve(_)))
    }

    /// `cli` builds the whole command line, which lies above this module.
    pub async fn run(self, cli: fn() -> clap::Command) -> anyhow::Result<u8> {
        match self {
            Self::Run(args) => sit::run(*args, Step::Run).await,
            Self::Paper(args) => sit::run(*args, Step::Paper).await,
            Self::Ask(args) => sit::run(*args, Step::Ask).await,
            Self::Grade(args) => sit::run(*args, Step::Grade).await,
            Self::Export(args) => sit::run(*args, Step::Export).await,
            Self::Status(args) => status::run(args).await,
            Self::List(args) => list::run(args).await,
            Self::Pack(args) => pack::run(args).await,
            Self::Show(args) => show::run(args).await,
            Self::Grader(args) => roles::grader(args).await,
            Self::Completions { shell } => completions(shell, cli()),
            Self::Verify(args) => verify::run(args).await,
            Self::Report(args) => report::run(args).await,
            Self::Publish(args) => publish::run(args).await,
            Self::Proof(args) => proof::run(args),
            Self::Key => key::run(),
            Self::Bank(args) => bank::run(args),
            Self::Registry(args) => registry::run(args).await,
            Self::Witness(args) => witness::run(args).await,
            Self::Proctor(command) => proctor::run(command).await,
            Self::Worker(args) => roles::worker(args).await,
            Self::Selftest => selftest::run().await,
        }
    }
}

fn completions(shell: Shell, mut cli: clap::Command) -> anyhow::Result<u8> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut cli, "exam", &mut script);
    crate::common::print(String::from_utf8(script)?);
    Ok(0)
}
