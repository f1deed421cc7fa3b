//! Gates that must fail when they cannot see all that they should judge.

use std::fs;

use exam_format::Digest;
use exam_testkit::provider::{Provider, Script};

use crate::{cli, entries, run};

const SIT: &str = "run --binder local --model openai/m --questions 10";

#[test]
fn history_that_is_untrusted_rejected_or_gone_fails_the_gate_with_its_cure() {
    let (cli, provider) = (cli(), Provider::start(Script::default()));
    let night = |flags: &str| {
        run(&cli, &provider, &format!("{SIT} --name nightly/{{time}} --fail-on-drift {flags}"))
    };
    night("").exits(0);
    let first = format!("nightly/{}", entries(&cli, "nightly")[0]);
    cli.trust_own_key();
    cli.use_key(Digest::of("a fresh runner"));
    night("").exits(4).says("(NO-EVIDENCE)").says("keep one EXAM_HOME");
    night("--trust trust.json").exits(0);

    let raw = format!("{first}/raw/q01.json");
    cli.write(&raw, cli.read(&raw) + " ");
    night("--trust trust.json").exits(4).says("(REJECT)").says("Restore the folder");
    fs::remove_dir_all(cli.path(&first)).unwrap();
    night("--trust trust.json").exits(4).says("(missing)");
    cli.trust_own_key();
    cli.run("report nightly --trust trust.json --fail-on-drift").exits(4).says("(missing)");
    cli.run("report nightly --trust trust.json --fail-under 1").exits(0);
}

#[test]
fn a_finished_name_passes_no_gate_again_but_a_job_that_died_before_its_end_does() {
    let (cli, provider) = (cli(), Provider::start(Script::default()));
    let gated = || run(&cli, &provider, &format!("{SIT} --name n --fail-under 50%"));
    gated().exits(0);
    gated().exits(4).says("nothing new to judge").says("{time}");
    run(&cli, &provider, "run n").exits(0);
    // All that a job leaves undone if it dies at the last moment.
    fs::remove_file(cli.path("n.exam/.sitting/reported.json")).unwrap();
    gated().exits(0);
    assert_eq!(provider.stats().paid, 10);
}

#[test]
fn a_baseline_is_a_model_on_the_panel_or_an_earlier_sitting_and_may_be_in_the_plan() {
    let (cli, good) = (cli(), Provider::start(Script::default()));
    let poor = Provider::start(Script::saying("ANSWER: no"));
    run(&cli, &good, &format!("{SIT} --name releases/1")).exits(0);
    run(&cli, &good, &format!("{SIT} --name ci/1 --baseline releases/1")).exits(0);
    run(&cli, &poor, &format!("{SIT} --name ci/2 --baseline m")).exits(4).says("in ci/1.exam");
    run(&cli, &poor, &format!("{SIT} --name ci/3 --baseline n")).exits(4).says("no result of n");
    run(&cli, &poor, &format!("{SIT} --margin 1%")).exits(64).says("--baseline");

    cli.write(
        "plan.toml",
        "baseline = 'control-solver'\nmargin = '5%'\nfail_under = 0.5\nsince = 2020-01-01\n",
    );
    let ran = run(&cli, &poor, &format!("{SIT} plan.toml --model control/solver")).exits(4);
    ran.says("m is worse than control-solver").says("(paired test").says("under 50.0%");
}

#[test]
fn since_lets_a_run_accept_a_change() {
    let (cli, provider) = (cli(), Provider::start(Script::default()));
    let bank = exam_fixtures::bank(10);
    let notary = exam_fixtures::Local(1);
    let mut model = exam_fixtures::model("m");
    model.id = "m".into();
    let old = exam_fixtures::Sitting::open("old", &notary, &bank, vec![model]).folder(&notary, 10);
    exam_fixtures::write_folder(&cli.path("nightly/old.exam"), &old);
    let night = |flags: &str| {
        run(&cli, &provider, &format!("{SIT} --name nightly/{{time}} --fail-on-drift {flags}"))
    };
    night("").exits(4).says("nightly/old.exam");
    night("--since 2027-01-02").exits(0);
    night("--since 9000-01-01").exits(64);
}

#[test]
fn an_unsealed_night_leaves_a_report_s_exit_code_alone() {
    let cli = cli();
    cli.run("paper --binder local --model control/solver --name nightly/1").exits(0);
    cli.run("run --binder local --model control/solver --name nightly/2").exits(0);
    let report = format!("report nightly --trust {} --fail-under 1", cli.trust_own_key());
    cli.run(&report).exits(0).says("nightly/1.exam (unsealed)");
}
