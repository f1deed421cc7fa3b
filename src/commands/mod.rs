mod bank;
mod completions;
mod folders;
mod gates;
mod grader;
mod key;
mod proof;
mod registry;
mod report;
mod selftest;
mod sit;
mod status;
mod verify;
mod witness;
mod worker;

use exam_coordinator::Step;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Sit models on one paper, seal their answers and verify them; or resume doing so
    #[command(after_help = sit::EXAMPLES)]
    Run(Box<sit::Args>),
    /// First step of run: check the models, bind A and derive the paper
    #[command(after_help = "Example:\n  exam paper --model openai/gpt-5 --name tuesday")]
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
    /// Check folders offline: one, a tree, a bucket or an archive
    Verify(verify::Args),
    /// Compare verified folders: leaderboard, drift, cost and exports
    Report(report::Args),
    /// Check one binder's proof and explain it
    Proof(proof::Args),
    /// Print a trust file for this machine's local key, making the key if need be
    Key(key::Args),
    /// List, sample and check question families
    Bank(bank::Args),
    /// Read, check and extend the log of declared sittings
    Registry(registry::Args),
    /// Follow a log from another machine and cosign what is consistent
    Witness(witness::Args),
    /// Ask models for the coordinators on a broker
    Worker(worker::Args),
    /// Mark replies for the coordinators on a broker
    Grader(grader::Args),
    /// Print a shell's completion script
    Completions(completions::Args),
    /// Run the vectors, checkers, sandbox fences and fixtures that are built in
    Selftest(selftest::Args),
}

impl Command {
    pub fn is_role(&self) -> bool {
        matches!(self, Self::Worker(_) | Self::Grader(_))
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
            Self::Grader(args) => grader::run(args).await,
            Self::Completions(args) => completions::run(args, cli()),
            Self::Verify(args) => verify::run(args).await,
            Self::Report(args) => report::run(args).await,
            Self::Proof(args) => proof::run(args),
            Self::Key(args) => key::run(args),
            Self::Bank(args) => bank::run(args),
            Self::Registry(args) => registry::run(args).await,
            Self::Witness(args) => witness::run(args).await,
            Self::Worker(args) => worker::run(args).await,
            Self::Selftest(args) => selftest::run(args).await,
        }
    }
}
