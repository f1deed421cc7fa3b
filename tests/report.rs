//! `exam report` and the pages of `exam run`, on sittings of mock models.

use std::process::Command;

use exam_testkit::cli::{Ran, TestCli};
use exam_testkit::provider::{Answer, Provider, Script};

const HOSTILE: &str = "=1+1 <script>alert(1)</script>\x1b[2J";

struct Lab {
    cli: TestCli,
    /// `good` is always right, `rude` is hostile and wrong, and `wordy` is right at length.
    provider: Provider,
}

impl Lab {
    fn new() -> Self {
        let script = Script::answering(|call| match (call.model.as_str(), Answer::solve(call)) {
            ("rude", _) => Answer::Text(format!("{HOSTILE}\nANSWER: {HOSTILE}")),
            ("wordy", Answer::Text(text)) => {
                Answer::Text("Let me think. ".repeat(5000) + "\n" + &text)
            }
            (_, right) => right,
        });
        let cli = TestCli::new(env!("CARGO_BIN_EXE_exam"));
        cli.trust_own_key();
        Self { cli, provider: Provider::start(script) }
    }

    fn sit(&self, arguments: &str) -> Ran {
        let mut command = self.cli.command(&format!("run --binder local {arguments}"));
        Ran::of(self.provider.serve(&mut command))
    }

    fn report(&self, arguments: &str) -> Ran {
        self.cli.run(&format!("report --trust trust.json {arguments}"))
    }

    #[track_caller]
    fn page_says(&self, path: &str, phrases: &[&str]) {
        let page = self.cli.read(path);
        assert!(!page.contains("<script") && !page.contains('\x1b'), "{path} is not inert");
        for phrase in phrases {
            assert!(page.contains(phrase), "{phrase:?} is not in {path}:\n{page}");
        }
    }
}

const PANEL: &str = "--name night --model openai/good --model openai/rude --model control/solver --model control/guess";

#[test]
fn run_and_report_write_the_same_findings() {
    let lab = Lab::new();
    lab.sit(PANEL).exits(0);
    lab.report("night --out site").exits(0).says("20/20").says("self-attested");
    for page in ["night/index.html", "site/index.html"] {
        let phrases = [
            "(self-attested)",
            "control: ceiling",
            "control: floor",
            "is better than",
            "alert(1)",
            "It does not prove",
        ];
        lab.page_says(page, &phrases);
    }
    lab.page_says("site/index.html", &["The log declares 1 sitting", "Independent replication"]);
    let index = lab.cli.read("night/index.html");
    let links: Vec<_> = index
        .split("href=\"")
        .skip(1)
        .filter_map(|rest| rest.split('"').next())
        .filter(|link| !link.contains('#'))
        .collect();
    assert_eq!(links.len(), 4);
    lab.page_says("night/index.html", &["<b>night</b>"]);
    for link in lab.cli.read("site/index.html").split("href=\"").skip(1) {
        let file = link.split(['#', '"']).next().unwrap();
        assert!(lab.cli.path(format!("site/{file}")).exists(), "{file}");
    }
    for link in links {
        lab.page_says(
            &format!("night/{link}"),
            &["ACCEPT", "(self-attested)", "id=\"q20\"", "It does not prove"],
        );
    }
}

#[test]
fn a_folder_that_is_not_accepted_is_listed_and_never_ranked() {
    let lab = Lab::new();
    lab.sit("--name kept --model openai/good").exits(0);
    lab.sit("--name edited --model openai/wordy --questions 5").exits(0);
    let raw = "edited.exam/raw/q01.json";
    lab.cli.write(raw, lab.cli.read(raw).replacen("think", "thank", 1));

    let ran = lab.report(". --format html,csv --out site").exits(1).says("edited.exam (REJECT)");
    assert!(!ran.stdout.contains("wordy") && !lab.cli.read("site/results.csv").contains("wordy"));
    lab.page_says("site/index.html", &["Not ranked: 1 folder", "edited.exam"]);

    lab.cli.run("verify edited.exam --trust trust.json").exits(1);
    lab.page_says("edited.exam/report.html", &["REJECT", "has no score", "nothing is proved"]);
    assert!(!lab.cli.read("edited.exam/report.html").contains("5/5"));
    lab.page_says("site/index.html", &["</p>\n<h1>", "<b>REJECT:"]);
    lab.cli.run("verify . --trust trust.json --out audit").exits(1);
    lab.page_says("audit/summary.html", &["class=\"verdict REJECT", "class=\"verdict ACCEPT"]);

    let page = lab.cli.read("kept.exam/report.html");
    let (command, _) = page.split_once("<pre>exam ").unwrap().1.split_once("</pre>").unwrap();
    lab.cli.write("operator.json", lab.cli.run("key").stdout);
    lab.cli.run(command).exits(0).says("ACCEPT");

    // The machine's own key is not trusted unasked, and a gate cannot pass on no evidence.
    lab.cli.run("report kept.exam --fail-under 0.5").exits(4).says("NO-EVIDENCE");
}

#[test]
fn rows_hold_whole_replies_once_and_nothing_else_is_on_standard_output() {
    let lab = Lab::new();
    lab.sit("--name night --questions 5 --model openai/wordy --model openai/rude").exits(0);
    let rows = lab.report("night ./night --format jsonl").exits(0).json();
    assert_eq!(rows.len(), 10);
    for row in rows {
        let reply = row["reply"].as_str().unwrap();
        match row["model"].as_str().unwrap() {
            "wordy" => {
                assert!(row["correct"] == 1 && reply.matches("Let me think.").count() == 5000)
            }
            _ => assert!(row["correct"] == 0 && reply.starts_with(HOSTILE)),
        }
    }
    let csv = lab.report("night --format csv").exits(0).stdout;
    assert!(csv.starts_with("folder,sitting,") && csv.contains("\"'=1+1") && !csv.contains('\x1b'));
    lab.report("night --format markdown").exits(0).says("## Exam report (self-attested)");
    assert!(!lab.cli.path("exam-report").exists());
}

#[test]
fn fail_under_has_its_own_exit_code_and_spares_the_controls() {
    let lab = Lab::new();
    lab.sit("--name fine --model openai/good --model control/guess --fail-under 100%").exits(0);
    lab.sit("--name poor --model openai/rude --fail-under 0.5").exits(4).says("under 50.0%");
    lab.report("fine --fail-under 1").exits(0);
    lab.report("fine poor.exam --fail-under 80%").exits(4).says("scored 0/20");
    assert!(lab.cli.path("exam-report/index.html").exists());
    lab.report("fine --fail-under 80").exits(64).says("such as 80%");
}

#[test]
fn fail_on_drift_sees_a_model_that_has_changed() {
    let mut lab = Lab::new();
    lab.sit("--name nightly/1 --model openai/good --fail-on-drift")
        .exits(0)
        .says("nothing to test yet");
    lab.sit("--name nightly/2 --model openai/good --fail-on-drift").exits(0);
    lab.report("nightly --fail-on-drift").exits(0);

    lab.provider = Provider::start(Script::saying("I would rather not."));
    lab.sit("--name nightly/3 --model openai/good --fail-on-drift").exits(4).says("accuracy fell");
    lab.report("nightly").exits(0).says("accuracy fell from 100.0% to 0.0%");
    lab.report("nightly --fail-on-drift").exits(4);
    lab.page_says("exam-report/index.html", &["Drift in", "2 repeating an earlier one"]);
    lab.report("nightly --since 9000-01-01").exits(3).says("--since leaves no sitting");
}

#[test]
fn an_abandoned_sitting_is_on_the_page() {
    let lab = Lab::new();
    lab.cli.run("paper --binder local --name dropped --model control/guess").exits(0);
    lab.sit("--name kept --model control/guess").exits(0);
    lab.report("kept.exam").exits(0);
    lab.page_says("exam-report/index.html", &["1 abandoned or still running", "dropped"]);
}

#[test]
fn a_wrong_path_replaces_no_report() {
    let lab = Lab::new();
    lab.cli.write("empty/notes.txt", "");
    lab.report("missing").exits(3).says("missing");
    lab.report("empty").exits(3).says("empty");
    assert!(!lab.cli.path("exam-report").exists());
}

#[test]
#[ignore = "needs Inspect AI: run scripts/test-exports"]
fn inspect_reads_our_logs() {
    let lab = Lab::new();
    let faults = vec![(0.2, Answer::Refusal), (0.2, Answer::CutOff("Well".into()))];
    let shaky =
        Lab { provider: Provider::start(Script { faults, ..Script::default() }), ..Lab::new() };
    lab.sit(&format!("{PANEL} --model openai/wordy")).exits(0);
    shaky.sit("--name night --model anthropic/shaky --model control/guess").exits(0);
    for (lab, logs) in [(lab, 5), (shaky, 2)] {
        lab.report("night --format inspect,jsonl --out logs").exits(0);
        let python =
            std::env::var_os("EXAM_INSPECT_PYTHON").expect("scripts/test-exports sets this");
        let mut reader = Command::new(python);
        reader
            .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/report/check_inspect.py"))
            .arg(lab.cli.path("logs"));
        Ran::of(&mut reader).exits(0).says(&format!("Inspect read {logs} logs"));
    }
}

#[test]
fn all_questions_puts_in_old_sittings_and_the_end_of_a_long_paper() {
    let lab = Lab::new();
    for (night, questions) in [2001].into_iter().chain([1; 10]).enumerate() {
        let paper = format!("--family arith --questions {questions}");
        lab.sit(&format!("--name n/{night} --model control/solver {paper}")).exits(0);
    }
    for (flag, holds_it) in [("", false), (" --all-questions", true)] {
        lab.report(&format!("n --out site{flag}")).exits(0);
        let pages = std::fs::read_dir(lab.cli.path("site/questions")).unwrap();
        let mut pages = pages.map(|page| std::fs::read_to_string(page.unwrap().path()).unwrap());
        assert_eq!(pages.any(|page| page.contains(r#"id="q2001""#)), holds_it);
    }
}

#[test]
fn invisible_characters_in_ids_and_groups_are_spelled_out() {
    let lab = Lab::new();
    lab.cli
        .write("set.csv", "prompt,answer,id,group\nSay a.,a,i\u{e0061},g\u{200b}g\nSay b.,b,j,h\n");
    lab.sit("--name night --bank set.csv --model control/solver --model control/guess").exits(0);
    let printed = lab.report("night --format html,markdown --out site").exits(0).stdout;
    let shown = lab.cli.run("show night").exits(0).stdout;
    let pages = ["site/index.html", "site/summary.md", "night/control-guess.exam/report.html"];
    for text in pages.map(|page| lab.cli.read(page)).into_iter().chain([printed, shown]) {
        assert!(text.contains("u{200b}") && !text.contains(['\u{200b}', '\u{e0061}']), "{text}");
    }
}

#[test]
fn only_a_script_s_questions_are_called_unchecked() {
    let lab = Lab::new();
    let ran = lab.sit("--name night --family harmless --questions 12 --model control/solver");
    let said = ran.exits(0).says("topics that are not new").stdout;
    assert!(!said.contains("unchecked"), "{said}");
}

#[test]
fn a_held_out_set_is_published_only_on_request() {
    let lab = Lab::new();
    lab.cli.write("held.csv", "prompt,answer\nName the SECRET word.,SECRET\n");
    lab.sit("--name night --bank held.csv --model control/solver --model control/guess").exits(0);
    lab.report("night --out site").exits(0);
    assert!(!lab.cli.read("site/index.html").contains("SECRET"));
    lab.report("night --out site --show-sets").exits(0);
    lab.page_says("site/index.html", &["Name the SECRET word."]);

    lab.sit("--name next --bank held.csv --model control/solver").exits(0);
    lab.report("night next.exam --out site --show-sets").exits(0);
    lab.report("next.exam --out site").exits(0).says("site/questions still has pages");
    assert!(!lab.report("night next.exam --out site").exits(0).stderr.contains("still has"));
}
