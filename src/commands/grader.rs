//! `exam grader`: the grader role in a process of its own.

use exam_bank::Papers;
use exam_grader::Grader;
use exam_rules::Marker;

use crate::role::RoleArgs;

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  exam grader --queue amqp://rabbitmq --store s3://exams --metrics 0.0.0.0:9090"
)]
pub struct Args {
    #[command(flatten)]
    role: RoleArgs,
}

pub async fn run(args: Args) -> anyhow::Result<u8> {
    let serve = |queue, store, stop| {
        exam_grader::serve(
            Grader { queue, store, papers: Papers::new(), marker: Marker::new() },
            stop,
        )
    };
    args.role.run(serve).await
}
