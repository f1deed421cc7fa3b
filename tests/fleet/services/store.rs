use exam_testkit::provider::Script;

use crate::site::{Site, cli};

const PANEL: &str = "--name a --questions 30 --model openai/one --model anthropic/two";

#[test]
#[ignore = "needs RabbitMQ and MinIO"]
fn a_folder_copied_out_of_a_bucket_verifies_as_it_is() {
    let site = Site::new(Script::default()).with_bucket();
    let _roles = (site.worker(""), site.grader(""));
    site.coordinator(PANEL).accepted();

    let stranger = cli();
    stranger.write("trust.json", site.cli.read(site.cli.trust_own_key()));
    for path in site.files("a").iter().filter(|path| path.contains("one.exam/")) {
        stranger.write(path, site.read(path).unwrap());
    }
    let verdicts = stranger.run("verify a --trust trust.json --json").exits(0).json();
    assert_eq!((verdicts.len(), &verdicts[0]["score"]["correct"]), (1, &30.into()));
}

/// The one that has no broker is out of reach of the broker's lock, so the two truly race.
#[test]
#[ignore = "needs RabbitMQ and MinIO"]
fn coordinators_that_race_on_one_bucket_agree_on_every_file() {
    let site = Site::new(Script::default()).with_bucket();
    let _roles = (site.worker(""), site.grader(""));
    site.cli.trust_own_key();
    let mut alone = site.command(&format!("run --binder local --json {PANEL}"));
    site.provider.serve(alone.env_remove("EXAM_QUEUE"));
    let racers = [site.coordinator(PANEL), site.coordinator(PANEL), site.start(&mut alone)];
    let [first, second, third] = racers.map(|racer| {
        let mut verdicts = racer.accepted();
        verdicts.sort_by_key(|verdict| verdict["folder"].to_string());
        verdicts.iter().map(|verdict| verdict["questions"].clone()).collect::<Vec<_>>()
    });
    assert_eq!(first[0].as_array().unwrap().len(), 30);
    assert!(first == second && second == third);
}

#[test]
#[ignore = "needs RabbitMQ"]
fn a_worker_with_another_store_takes_no_task() {
    let site = Site::new(Script::default());
    let mut astray = site.worker("--store elsewhere");
    let _grader = site.grader("");
    let run = site.coordinator(PANEL);
    astray.wait_for_words("the same --store");
    let _worker = site.worker("");
    run.accepted();
    assert_eq!(site.provider.stats().calls, 60);
}
