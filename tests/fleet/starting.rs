//! A role that cannot work says why at once.

use exam_testkit::cli::Ran;
use exam_testkit::http::{Server, free_port, reply};

use crate::site::cli;

const RUN: &str = "run --binder local --model control/guess";

#[test]
fn an_absent_broker_or_a_malformed_address_is_reported_without_the_password() {
    let (cli, port) = (cli(), free_port());
    let absent = cli.run(&format!("{RUN} --store s --queue amqp://me:hunter2@127.0.0.1:{port}"));
    let absent =
        absent.exits(3).says(&format!("cannot connect to the broker at amqp://127.0.0.1:{port}"));
    for role in ["worker", "grader", RUN] {
        let malformed =
            cli.run(&format!("{role} --store s --queue amqp://127.0.0.1:1/hunter2@127.0.0.1"));
        let malformed = malformed.exits(64).says("percent-encode");
        let help = Ran::of(
            cli.command(role).arg("--help").env("EXAM_QUEUE", "amqp://me:hunter2@127.0.0.1"),
        )
        .exits(0);
        assert!(!format!("{absent:?} {malformed:?} {help:?}").contains("hunter2"));
    }
}

#[test]
fn a_bucket_without_credentials_says_which_variables_to_set() {
    let cli = cli();
    for disabled in ["true", "false"] {
        let mut command = cli.command(&format!("{RUN} --store s3://exams"));
        command.env_remove("AWS_ACCESS_KEY_ID").env_remove("AWS_SECRET_ACCESS_KEY");
        Ran::of(command.env("AWS_EC2_METADATA_DISABLED", disabled))
            .exits(3)
            .says("found no credentials for s3://exams: set AWS_ACCESS_KEY_ID");
    }
}

#[test]
fn a_store_that_ignores_create_only_writes_is_refused() {
    let careless = Server::start(|request| async move {
        let mut response = reply(if request.method() == "PUT" { 200 } else { 404 }, "");
        response.headers_mut().insert("etag", "\"1\"".parse().unwrap());
        response
    });
    let cli = cli();
    let mut command = cli.command(&format!("{RUN} --store s3://exams"));
    Ran::of(command.env("AWS_ENDPOINT", careless.url()))
        .exits(3)
        .says("ignores create-only writes");
}
