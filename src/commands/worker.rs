//! `exam worker`: the worker role in a process of its own.

use std::path::PathBuf;

use exam_plan::Plan;
use exam_worker::Endpoints;

use crate::role::RoleArgs;

const EXAMPLES: &str = "\
Examples:
  OPENAI_API_KEY=... exam worker --queue amqp://rabbitmq --store s3://exams
  exam worker --queue amqp://rabbitmq --store s3://exams --endpoints plan.toml

A worker takes addresses and keys only from its own variables and from --endpoints, never from a task.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    role: RoleArgs,
    /// A TOML file of [endpoints.NAME] tables; a whole plan will do
    #[arg(long, value_name = "FILE")]
    endpoints: Option<PathBuf>,
}

pub async fn run(args: Args) -> anyhow::Result<u8> {
    let plan = args.endpoints.as_deref().map(Plan::read).transpose()?.unwrap_or_default();
    let endpoints = Endpoints::new(plan.endpoints)?;
    args.role.run(|queue, store, stop| exam_worker::serve(queue, store, endpoints, stop)).await
}
