//! Runs the `exam` binary in an empty directory, where it can reach nothing but loopback stand-ins.

use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use exam_format::Digest;
use serde_json::Value;
use tempfile::TempDir;

use crate::http::{Server, reply};

pub struct TestCli {
    binary: PathBuf,
    root: TempDir,
    /// Stands at every default address, and refuses all that it is asked.
    nowhere: Server,
}

impl TestCli {
    /// In a test, `binary` is `env!("CARGO_BIN_EXE_exam")`.
    pub fn new(binary: impl Into<PathBuf>) -> Self {
        let root = TempDir::new().unwrap();
        std::fs::create_dir(root.path().join("desk")).unwrap();
        let nowhere =
            Server::start(|_| async { reply(403, "no stand-in was given for this address") });
        Self { binary: binary.into(), root, nowhere }
    }

    /// A path within the directory that commands run in.
    pub fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.root.path().join("desk").join(relative)
    }

    pub fn write(&self, relative: &str, content: impl AsRef<[u8]>) {
        let path = self.path(relative);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }

    pub fn read(&self, relative: &str) -> String {
        std::fs::read_to_string(self.path(relative))
            .unwrap_or_else(|error| panic!("{relative}: {error}"))
    }

    /// No file in the directory that commands run in holds these words.
    pub fn assert_not_stored(&self, words: &str) {
        let mut unread = vec![self.path("")];
        while let Some(path) = unread.pop() {
            match std::fs::read_dir(&path) {
                Ok(entries) => unread.extend(entries.map(|entry| entry.unwrap().path())),
                Err(_) => {
                    let content = std::fs::read(&path).unwrap();
                    assert!(
                        !String::from_utf8_lossy(&content).contains(words),
                        "{path:?} holds {words}"
                    );
                }
            }
        }
    }

    /// `exam` with arguments that are split at white space.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(&self.binary);
        command.args(arguments.split_whitespace()).current_dir(self.path("")).stdin(Stdio::null());
        command.env_clear().env("EXAM_HOME", self.root.path().join("home"));
        let providers = exam_providers::BUILT_IN.iter().map(|provider| provider.url_variable);
        let others =
            ["AWS_ENDPOINT", "AWS_METADATA_ENDPOINT", "EXAM_ARCHIVE_URL", "EXAM_BINDER_URL"];
        for address in providers.chain(others) {
            command.env(address, self.nowhere.url());
        }
        command.envs([("AWS_ACCESS_KEY_ID", "dummy"), ("AWS_SECRET_ACCESS_KEY", "dummy")]);
        command
    }

    pub fn run(&self, arguments: &str) -> Ran {
        Ran::of(&mut self.command(arguments))
    }

    /// Gives the binary the local key with this seed.
    pub fn use_key(&self, seed: Digest) {
        self.write("../home/local.key", seed.to_string());
    }

    /// Writes the trust file for the binary's local key, and gives its name.
    pub fn trust_own_key(&self) -> &'static str {
        self.write("trust.json", self.run("key").exits(0).stdout);
        "trust.json"
    }
}

#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            code: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "\n{}\n{}", self.stdout, self.stderr);
        self
    }

    /// The words appear on standard output or standard error.
    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        let found = self.stdout.contains(words) || self.stderr.contains(words);
        assert!(found, "{words:?} is not in:\n{}\n{}", self.stdout, self.stderr);
        self
    }

    /// Standard output as one JSON value a line.
    #[track_caller]
    pub fn json(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

/// The same command under `ulimit -n`.
pub fn with_open_files(command: &Command, most: u32) -> Command {
    let mut limited = Command::new("/bin/sh");
    limited.arg("-c").arg(format!(r#"ulimit -n {most} && exec "$0" "$@""#));
    limited.arg(command.get_program()).args(command.get_args());
    limited.env_clear().envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    limited.current_dir(command.get_current_dir().unwrap_or(".".as_ref()));
    limited
}
