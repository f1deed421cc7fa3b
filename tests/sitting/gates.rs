//! Gates that must fail when they cannot see all that they should judge.

use std::fs;

use exam_format::Digest;
use exam_testkit::provider::{Answer, Provider, Script};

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
fn a_log_that_is_in_an_archive_gone_or_begun_again_fails_the_gate_unless_that_is_allowed() {
    let cli = cli();
    let sit = |name: &str, flags: &str| {
        cli.run(&format!("run --binder local --model control/solver --questions 2 --store s --name {name} {flags}"))
    };
    for name in ["n/0", "n/1", "n/2"] {
        sit(name, "").exits(0);
    }
    let report =
        |arguments: &str| cli.run(&format!("report {arguments} --trust {}", cli.trust_own_key()));
    fs::remove_dir_all(cli.path("s/n/2.exam")).unwrap();
    cli.write("s.tgz", exam_fixtures::pack(&exam_fixtures::read_folder(&cli.path("s"))));
    report("s.tgz").exits(0).says("a log within an archive is not read");
    report("s.tgz --fail-under 1").exits(4).says("unpack the archive");
    report("s.tgz --fail-under 1 --registry s").exits(4).says("n/2 (missing)");

    fs::remove_dir_all(cli.path("s/exam-registry")).unwrap();
    report("s --fail-under 1").exits(4).says("no log was found that has s/n/1.exam");
    report("s --fail-under 1 --allow-unlogged").exits(0);
    report("s/n/1.exam --fail-under 1").exits(0);
    sit("n/3", "--fail-on-drift").exits(4).says("no log was found that has s/n/");
    report("s --fail-under 1").exits(0);
    cli.write("plan.toml", "allow_unlogged = true");
    sit("n/4", "plan.toml --fail-on-drift").exits(0);
}

#[test]
fn a_model_that_is_still_open_does_not_hide_another_s_failed_gates() {
    let (cli, good) = (cli(), Provider::start(Script::default()));
    let sit = format!("{SIT} --model openai/e --fail-under 80% --fail-on-drift --patience 1s");
    run(&cli, &good, &format!("{sit} --name n/1")).exits(0);
    let poor = Provider::start(Script::answering(|call| match call.model.as_str() {
        "e" if !call.is_trial() => Answer::Error(401),
        _ => Answer::Text("ANSWER: no".into()),
    }));
    let ran = run(&cli, &poor, &format!("{sit} --name n/2")).exits(3).says("e is still open");
    ran.says("--fail-under: m scored 0/10").says("--fail-on-drift: m: accuracy fell");
}

#[test]
fn a_gate_with_no_history_says_where_it_looked_and_where_like_sittings_lie() {
    let (cli, provider) = (cli(), Provider::start(Script::default()));
    let night = |name: &str| run(&cli, &provider, &format!("{SIT} --name {name} --fail-on-drift"));
    assert!(!night("2027/01/night").exits(0).stderr.contains("elsewhere"));
    night("2027/02/night").exits(0).says("history in 2027/02,").says("such as 2027/01/night");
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
    let ran = run(&cli, &good, &format!("{SIT} --name ci/1 --baseline releases/1")).exits(0);
    ran.says("passed against releases/1.exam: m is level");
    run(&cli, &poor, &format!("{SIT} --name ci/2 --baseline m")).exits(4).says("in ci/1.exam");
    run(&cli, &poor, &format!("{SIT} --name ci/3 --baseline m")).exits(4).says("in ci/1.exam");
    run(&cli, &poor, &format!("{SIT} --name 1 --baseline ci/1")).exits(4).says("in ./ci/1.exam");
    run(&cli, &good, &format!("{SIT} --name 2 --baseline 1")).exits(0).says("against ./1.exam");
    let paid = poor.stats().paid;
    run(&cli, &poor, &format!("{SIT} --name ci/4 --baseline n")).exits(64).says("no label");
    assert_eq!(poor.stats().paid, paid);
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
