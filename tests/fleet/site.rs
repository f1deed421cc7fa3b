//! A broker, a store and a provider, and the processes that are started against them.

use std::fs::File;
use std::path::PathBuf;
use std::process::{Child, Command};
use std::sync::LazyLock;

use exam_testkit::cli::{Ran, TestCli};
use exam_testkit::provider::{Provider, Script};
use exam_testkit::services::{Minio, Rabbit, Signal, Vhost, get, lasting_port, signal, wait_until};
use exam_transport::Store;
use futures::TryStreamExt;
use serde_json::Value;
use tokio::runtime::Runtime;

/// `EXAM_BINARY` names another build to test, such as a release.
pub fn cli() -> TestCli {
    TestCli::new(std::env::var_os("EXAM_BINARY").unwrap_or(env!("CARGO_BIN_EXE_exam").into()))
}

pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());
    RUNTIME.block_on(future)
}

pub struct Site {
    pub cli: TestCli,
    pub vhost: Vhost,
    pub provider: Provider,
    /// Without it, the store is a directory that the roles share.
    pub minio: Option<Minio>,
}

impl Site {
    pub fn new(script: Script) -> Self {
        Self::on(Rabbit::shared(), script)
    }

    pub fn on(rabbit: &Rabbit, script: Script) -> Self {
        Self { cli: cli(), vhost: rabbit.vhost(), provider: Provider::start(script), minio: None }
    }

    pub fn with_bucket(self) -> Self {
        Self { minio: Some(Minio::start()), ..self }
    }

    pub fn place(&self) -> String {
        self.minio
            .as_ref()
            .map_or_else(|| self.cli.path("store").display().to_string(), |_| Minio::URL.into())
    }

    fn store_env(&self) -> Vec<(&'static str, String)> {
        self.minio.iter().flat_map(Minio::env).collect()
    }

    pub fn store(&self) -> Store {
        Store::open_with(&self.place(), &self.store_env()).unwrap()
    }

    pub fn read(&self, path: &str) -> Option<Vec<u8>> {
        block_on(self.store().get(path)).unwrap().map(Vec::from)
    }

    pub fn files(&self, dir: &str) -> Vec<String> {
        block_on(self.store().walk(dir).map_ok(|(path, _)| path).try_collect()).unwrap()
    }

    pub fn replies_stored(&self, dir: &str) -> u64 {
        self.files(dir).iter().filter(|path| path.contains("/raw/")).count() as u64
    }

    /// A command that has the broker and the store, and no provider's key.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.cli.command(arguments);
        command
            .env("EXAM_QUEUE", &self.vhost.url)
            .env("EXAM_STORE", self.place())
            .envs(self.store_env());
        command
    }

    /// Starts a command with `--metrics` on a port of its own.
    pub fn start(&self, command: &mut Command) -> Process {
        let port = lasting_port();
        let [stdout, stderr] =
            ["out", "err"].map(|stream| self.cli.path(format!(".{port}.{stream}")));
        command.args(["--metrics", &format!("127.0.0.1:{port}")]);
        command.stdout(File::create(&stdout).unwrap()).stderr(File::create(&stderr).unwrap());
        Process { child: command.spawn().unwrap(), port, stdout, stderr }
    }

    pub fn worker(&self, arguments: &str) -> Process {
        self.start(self.provider.serve(&mut self.command(&format!("worker {arguments}")))).ready()
    }

    pub fn grader(&self, arguments: &str) -> Process {
        self.start(&mut self.command(&format!("grader {arguments}"))).ready()
    }

    pub fn coordinator(&self, arguments: &str) -> Process {
        self.start(&mut self.command(&format!("run --binder local --json {arguments}")))
    }
}

/// Dropping it is `kill -9`.
pub struct Process {
    child: Child,
    pub port: u16,
    stdout: PathBuf,
    stderr: PathBuf,
}

impl Process {
    pub fn signal(&self, which: Signal) {
        signal(self.child.id(), which);
    }

    pub fn log(&self) -> String {
        std::fs::read_to_string(&self.stderr).unwrap()
    }

    pub fn status_of(&self, page: &str) -> Option<u16> {
        get(self.port, page).map(|(status, _)| status)
    }

    pub fn is_running(&mut self) -> bool {
        self.child.try_wait().unwrap().is_none()
    }

    #[track_caller]
    pub fn wait_until(&mut self, what: &str, holds: impl Fn(&Self) -> bool) {
        wait_until(what, || {
            let was_running = self.is_running();
            let holds = holds(self);
            assert!(holds || was_running, "the process ended before {what}");
            holds
        });
    }

    #[track_caller]
    pub fn wait_for_words(&mut self, words: &str) {
        self.wait_until(&format!("it says {words:?}"), |process| process.log().contains(words));
    }

    pub fn ready(mut self) -> Self {
        self.wait_until("it is ready", |process| process.status_of("/readyz") == Some(200));
        self
    }

    #[track_caller]
    pub fn finish(mut self) -> Ran {
        wait_until("the process ends", || !self.is_running());
        let stdout = std::fs::read_to_string(&self.stdout).unwrap();
        Ran { code: self.child.wait().unwrap().code(), stdout, stderr: self.log() }
    }

    /// The verdict of each folder, all of which must be ACCEPT.
    #[track_caller]
    pub fn accepted(self) -> Vec<Value> {
        let verdicts = self.finish().exits(0).json();
        assert!(
            !verdicts.is_empty() && verdicts.iter().all(|verdict| verdict["verdict"] == "ACCEPT"),
            "{verdicts:?}"
        );
        verdicts
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
        if std::thread::panicking() {
            let log = std::fs::read_to_string(&self.stderr).unwrap_or_default();
            let lines: Vec<_> = log.lines().collect();
            eprintln!(
                "--- the end of a log\n{}",
                lines[lines.len().saturating_sub(15)..].join("\n")
            );
        }
    }
}
