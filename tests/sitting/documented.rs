//! Runs the commands and plans that the README, the docs and examples/ show.
//!
//! Each page gets a directory with the files that the pages take for granted, and its `exam` lines
//! go to a shell in their order. Only hosts, sizes and waits are changed: see [`Reader::localised`].

use std::cell::RefCell;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use exam_fixtures::{pack, read_folder, write_folder};
use exam_testkit::cli::{Ran, TestCli};
use exam_testkit::enclave::Enclave;
use exam_testkit::http::{Server, free_port, reply};
use exam_testkit::provider::{KEY, Provider, Script};
use exam_testkit::services::lasting_port;

use crate::cli;

/// The commands that bind or verify, and so must trust the stand-in enclave.
const TRUSTING: [&str; 10] =
    ["run", "paper", "ask", "grade", "export", "pack", "publish", "verify", "report", "show"];

fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn texts(directory: &str, extension: &str) -> Vec<(PathBuf, String)> {
    let entries = std::fs::read_dir(repository(directory)).unwrap();
    let paths = entries.map(|entry| entry.unwrap().path());
    let paths = paths.filter(|path| path.extension().is_some_and(|found| found == extension));
    paths.map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect()
}

fn pages() -> Vec<(PathBuf, String)> {
    [texts("docs", "md"), texts("", "md")].concat()
}

struct Block<'a> {
    /// The prose that leads up to it.
    before: &'a str,
    language: &'a str,
    code: &'a str,
}

fn blocks(page: &str) -> Vec<Block<'_>> {
    let pieces: Vec<_> = page.split("```").collect();
    let blocks = pieces.chunks_exact(2).filter_map(|pair| {
        let (language, code) = pair[1].split_once('\n')?;
        Some(Block { before: pair[0], language, code })
    });
    blocks.collect()
}

/// The lines that call `exam`, without their comments.
fn commands(code: &str) -> Vec<String> {
    let code = code.replace("\\\n", " ").replace("cargo run --release -- ", "exam ");
    let calls = code
        .lines()
        .filter(|line| line.split_whitespace().find(|word| !word.contains('=')) == Some("exam"));
    calls.map(|line| line.split(" #").next().unwrap().trim_end_matches([' ', '&']).into()).collect()
}

/// Someone who follows a page, with a stand-in at every address.
struct Reader {
    cli: TestCli,
    provider: Provider,
    binder: Server,
    /// Publishes the cli.
    site: Server,
    proctor_address: String,
    proctor: RefCell<Option<Child>>,
}

impl Drop for Reader {
    fn drop(&mut self) {
        if let Some(mut proctor) = self.proctor.take() {
            let _ = proctor.kill().and_then(|()| proctor.wait());
        }
    }
}

impl Reader {
    fn new() -> Self {
        let (cli, enclave) = (cli(), Enclave::new());
        cli.write("enclave.json", enclave.trust_file());
        let top = cli.path("");
        let site = Server::start(move |request| {
            let file = std::fs::read(top.join(request.uri().path().trim_start_matches('/')));
            std::future::ready(file.map_or_else(|_| reply(404, ""), |file| reply(200, file)))
        });
        let provider = Provider::start(Script::default());
        let (proctor_address, proctor) = (format!("127.0.0.1:{}", lasting_port()), None.into());
        let reader =
            Self { cli, provider, binder: enclave.serve(), site, proctor_address, proctor };
        write_folder(&reader.cli.path("examples"), &read_folder(&repository("examples")));
        for (path, plan) in texts("examples", "toml") {
            let name = path.file_name().unwrap().to_str().unwrap();
            reader.cli.write(&format!("examples/{name}"), reader.localised(&plan));
        }
        reader
    }

    /// Earlier sittings, and the files that the pages name without showing them.
    fn with_a_past(self) -> Self {
        let cli = &self.cli;
        let panel = "--model anthropic/haiku --model openai/gpt --questions 2";
        self.types(&format!("exam run {panel} --name nightly/2027-01-02")).exits(0);
        cli.write("saved-checkpoint", cli.read("exam-registry/checkpoint"));
        self.types("exam run --binder local --model openai/gpt --questions 2 --name mine").exits(0);
        self.types("exam run --model openai/gpt --questions 2 --name archive/old").exits(0);
        self.types("exam key > operator.json").exits(0);
        cli.write("results.tar.gz", pack(&read_folder(&cli.path("archive"))));
        cli.write("plan.toml", "[[models]]\nmodel = 'openai/gpt'\n");
        cli.write("prompts.jsonl", "{\"prompt\": \"Say no.\"}\n");
        cli.write("results.jsonl", "{\"reply\": \"No.\", \"correct\": true}\n");
        self
    }

    fn localised(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for (shown, used) in [
            ("http://localhost:8000", self.provider.url()),
            ("http://vllm:8000", self.provider.url()),
            ("https://example.org/exams", self.site.url()),
            ("s3://results/", ""),
            ("s3://results", "nightly"),
            ("0.0.0.0:9090", "127.0.0.1:0"),
            ("0.0.0.0:9091", "127.0.0.1:0"),
            ("0.0.0.0", "127.0.0.1"),
            ("127.0.0.1:8700", &self.proctor_address),
            ("results.zip", "results.tar.gz"),
            ("--out /", "--out "),
            ("--since 2027-03-01", "--since 2020-01-01"),
            (" --every 10s", ""),
            ("--questions 2000", "--questions 4"),
            ("--questions 200", "--questions 4"),
            ("questions = 500", "questions = 4"),
            ("questions = 100", "questions = 4"),
        ] {
            text = text.replace(shown, used);
        }
        let mut hosts = text.split("://").skip(1);
        assert!(hosts.all(|host| host.starts_with("127.0.0.1")), "no stand-in for: {text}");
        text
    }

    fn shell(&self, line: &str) -> Command {
        let exam = format!(
            r#"exam() {{ case $1 in {}) "$EXAM" "$@" --trust enclave.json ;; *) "$EXAM" "$@" ;; esac; }}"#,
            TRUSTING.join("|")
        );
        let at_the_desk = self.cli.command("");
        let mut shell = Command::new("/bin/sh");
        shell.arg("-c").arg(format!("{exam}\n{}", self.localised(line)));
        shell.current_dir(self.cli.path("")).env_clear();
        shell.envs(at_the_desk.get_envs().filter_map(|(name, value)| Some((name, value?))));
        shell.env("EXAM", at_the_desk.get_program()).env("HOME", self.cli.path(""));
        self.provider.serve(&mut shell).envs([
            ("EXAM_BINDER_URL", self.binder.url()),
            ("EXAM_CALENDAR", self.site.url()),
            ("HOSTED_VLLM_API_BASE", self.provider.url()),
            ("OLLAMA_API_BASE", self.provider.url()),
            ("EXAM_DATE", "2027-01-03"),
            ("LAB_KEY", KEY),
            ("GITHUB_STEP_SUMMARY", "summary.md"),
            ("JOB_COMPLETION_INDEX", "0"),
        ]);
        shell
    }

    fn types(&self, line: &str) -> Ran {
        Ran::of(&mut self.shell(line))
    }

    fn follows(&self, path: &Path, Block { before, language, code }: &Block) {
        if let Some((_, name)) = before.trim_end().rsplit_once("Save this as `") {
            self.cli.write(name.split('`').next().unwrap(), code);
        }
        for line in commands(code).iter().filter(|_| *language == "sh") {
            if let Some(arguments) = line.strip_prefix("exam proctor serve") {
                // The next command waits until it answers.
                let mut serve = self.shell(&format!(r#"exec "$EXAM" proctor serve{arguments}"#));
                self.proctor.replace(Some(serve.spawn().unwrap()));
                continue;
            }
            if code.contains("EXAM_QUEUE") {
                assert!(self.calls_the_broker(line), "{}: {line}", path.display());
                continue;
            }
            let exports = code.lines().filter(|line| line.starts_with("export EXAM_PROCTOR"));
            let Ran { code, stdout, stderr } =
                self.types(&Vec::from_iter(exports.chain([&**line])).join("\n"));
            assert!(
                code == Some(0),
                "{}: {line}\nexit {code:?}\n{stdout}\n{stderr}",
                path.display()
            );
        }
    }

    /// tests/fleet has the broker. Here a command must get as far as calling it, where a role would wait.
    fn calls_the_broker(&self, line: &str) -> bool {
        let mut shell = self.shell(&line.replacen("exam ", r#"exec "$EXAM" "#, 1));
        shell.env("EXAM_QUEUE", format!("amqp://127.0.0.1:{}", free_port())).env("EXAM_STORE", ".");
        let mut role = shell.stderr(Stdio::piped()).spawn().unwrap();
        let mut said = BufReader::new(role.stderr.take().unwrap()).lines();
        let has_called = said.any(|line| line.unwrap().contains("cannot connect to the broker"));
        let _ = role.kill();
        role.wait().unwrap();
        has_called
    }
}

#[test]
fn the_first_sitting_of_the_readme_needs_no_key_and_no_service() {
    let readme = std::fs::read_to_string(repository("README.md")).unwrap();
    let mut commands = blocks(&readme).into_iter().flat_map(|block| commands(block.code));
    let first = commands.find(|line| line.starts_with("exam run ")).unwrap();
    let ran = cli().run(&first["exam".len()..]).exits(0);
    ran.says("control-solver").says("control-guess").says("ACCEPT");
}

#[test]
fn every_page_can_be_followed_from_top_to_bottom() {
    let reader = Reader::new().with_a_past();
    let (top, mut followed) = (reader.cli.path(""), 0);
    let past = read_folder(&top);
    for (path, page) in pages() {
        let blocks = blocks(&page);
        if blocks.iter().any(|block| block.language == "sh" && !commands(block.code).is_empty()) {
            std::fs::remove_dir_all(&top).unwrap();
            write_folder(&top, &past);
            blocks.iter().for_each(|block| reader.follows(&path, block));
            followed += 1;
        }
    }
    assert!(followed > 10);
}

#[test]
fn every_command_within_a_sentence_parses() {
    let pages = pages();
    let prose = pages.iter().flat_map(|(_, page)| page.split("```").step_by(2));
    let spans = prose.flat_map(|prose| prose.split('`').skip(1).step_by(2));
    let commands: std::collections::BTreeSet<_> =
        spans.filter_map(|span| span.strip_prefix("exam ")).collect();
    assert!(commands.len() > 10);
    let cli = cli();
    for command in commands {
        // Arguments are read in order, so help is reached only if all before it are known.
        cli.run(&format!("{command} --help")).exits(0).says("Usage:");
    }
}

#[test]
fn every_plan_is_sat_to_the_end() {
    let reader = Reader::new();
    let pages = pages();
    let shown = pages.iter().flat_map(|(_, page)| blocks(page));
    let shown = shown.filter(|block| block.language == "toml").map(|block| block.code.to_owned());
    let plans: Vec<_> = shown.chain(texts("examples", "toml").into_iter().map(|it| it.1)).collect();
    assert!(plans.len() > 3);
    for (number, plan) in plans.iter().enumerate() {
        reader.cli.write("examples/shown.toml", reader.localised(plan));
        let model = if plan.contains("[[models]]") { "" } else { "--model control/guess" };
        let line = format!("exam run examples/shown.toml {model} --name plan-{number}");
        reader.types(&line).exits(0).says("ACCEPT");
    }
}

#[test]
fn every_question_set_is_sound() {
    let (cli, pages) = (cli(), pages());
    let page = pages.iter().find(|(path, _)| path.ends_with("question-sets.md")).unwrap();
    let shown = blocks(&page.1).into_iter().filter_map(|block| match block.language {
        "csv" => Some(("set.csv", block.code.to_owned())),
        "json" | "jsonl" => Some(("set.jsonl", block.code.to_owned())),
        _ => None,
    });
    let examples =
        [("set.csv", "csv"), ("set.jsonl", "jsonl")].into_iter().flat_map(|(name, kind)| {
            texts("examples/sets", kind).into_iter().map(move |(_, set)| (name, set))
        });
    let sets: Vec<_> = shown.chain(examples).collect();
    assert!(sets.len() > 3);
    for (name, set) in sets {
        cli.write(name, set);
        cli.run(&format!("bank check {name}")).exits(0);
    }
}
