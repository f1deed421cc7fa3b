//! `exam worker` and `exam grader`: each role in a process of its own.

use std::path::PathBuf;

use exam_bank::Papers;
use exam_grader::Grader;
use exam_plan::Plan;
use exam_rules::Marker;
use exam_worker::{Endpoints, ProctorClient};

use crate::role::RoleArgs;

const WORKER_EXAMPLES: &str = "\
Examples:
  OPENAI_API_KEY=... exam worker --queue amqp://rabbitmq --store s3://exams
  exam worker --queue amqp://rabbitmq --store s3://exams --endpoints plan.toml

A worker takes addresses, keys, headers and token commands only from its own variables and from --endpoints, never from a task.";

pub const GRADER_EXAMPLES: &str =
    "Example:\n  exam grader --queue amqp://rabbitmq --store s3://exams --metrics 0.0.0.0:9090";

#[derive(clap::Args)]
#[command(after_help = WORKER_EXAMPLES)]
pub struct WorkerArgs {
    #[command(flatten)]
    role: RoleArgs,
    /// A TOML file of [endpoints.NAME] tables; a whole plan will do
    #[arg(long, value_name = "FILE")]
    endpoints: Option<PathBuf>,
    /// The proctor of the sittings that have one; its token comes from EXAM_PROCTOR_TOKEN
    #[arg(long, env = "EXAM_PROCTOR", hide_env_values = true, value_name = "URL")]
    proctor: Option<String>,
}

pub async fn worker(args: WorkerArgs) -> anyhow::Result<u8> {
    let plan = args.endpoints.as_deref().map(Plan::read).transpose()?.unwrap_or_default();
    let mut endpoints = Endpoints::new(plan.endpoints)?;
    let proctor = args.proctor.filter(|url| !url.is_empty()).or(plan.proctor);
    endpoints.proctor = proctor.as_deref().map(ProctorClient::new).transpose()?;
    args.role.run(|queue, store, stop| exam_worker::serve(queue, store, endpoints, stop)).await
}

pub async fn grader(role: RoleArgs) -> anyhow::Result<u8> {
    let grader =
        |queue, store| Grader { queue, store, papers: Papers::new(), marker: Marker::new() };
    role.run(|queue, store, stop| exam_grader::serve(grader(queue, store), stop)).await
}
