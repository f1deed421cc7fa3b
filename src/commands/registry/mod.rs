//! `exam registry`

mod anchor;
mod args;
mod external;
mod files;
mod prove;
mod survey;
mod verify;

pub const EXAMPLES: &str = "\
Examples:
  exam registry verify https://example.org/exams --trust operator.json
  exam registry list
  exam registry prove --entry 7 > entry-7.proof
  exam registry register prompts.jsonl --suite refusals --model acme/large";

#[derive(clap::Subcommand)]
pub enum RegistryCommand {
    /// Check a log and list every break; also checks proofs, stamps and Palimpsest chains
    Verify(verify::Args),
    /// Show every declared sitting, abandoned and repeated ones included
    List(survey::ListArgs),
    /// Print a proof that an entry is in the log, or that the log has only grown
    Prove(prove::Args),
    /// Bring witnesses' cosignatures into folders' log proofs
    Attach(prove::AttachArgs),
    /// Freeze the prompts of an evaluation that another tool will run
    Register(external::RegisterArgs),
    /// Seal one model's results of a registered evaluation
    Submit(external::SubmitArgs),
    /// Stamp the checkpoint with OpenTimestamps, and upgrade pending stamps
    Anchor(anchor::Args),
    /// Say what the log and the folders support, dimension by dimension, as JSON
    Assurance(survey::AssuranceArgs),
}

pub async fn run(command: RegistryCommand) -> anyhow::Result<u8> {
    match command {
        RegistryCommand::Verify(args) => verify::run(args).await,
        RegistryCommand::List(args) => survey::list(args).await,
        RegistryCommand::Prove(args) => prove::run(args).await,
        RegistryCommand::Attach(args) => prove::attach(args).await,
        RegistryCommand::Register(args) => external::register(args).await,
        RegistryCommand::Submit(args) => external::submit(args).await,
        RegistryCommand::Anchor(args) => anchor::run(args).await,
        RegistryCommand::Assurance(args) => survey::assurance(args).await,
    }
}
