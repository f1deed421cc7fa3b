//! A directory to run `exam` in, with the stand-ins and services that it talks to.

use std::process::Command;

use exam_format::Digest;
use exam_testkit::cli::TestCli;
use exam_testkit::provider::{Answer, Provider, Script};
use exam_testkit::services::Minio;

use crate::meter::{Cost, Timed, time};
use crate::setting;

pub struct Site {
    pub cli: TestCli,
    pub provider: Provider,
    variables: Vec<(&'static str, String)>,
}

impl Site {
    pub fn new(script: Script) -> Self {
        let cli = TestCli::new(setting::binary());
        Self { cli, provider: Provider::start(script), variables: Vec::new() }
    }

    /// Keeps its sittings in this MinIO.
    pub fn with_bucket(mut self, minio: &Minio) -> Self {
        self.variables.extend(minio.env());
        self.variables.push(("EXAM_STORE", Minio::URL.into()));
        self
    }

    /// Its roles meet at this broker.
    pub fn with_queue(mut self, url: &str) -> Self {
        self.variables.push(("EXAM_QUEUE", url.into()));
        self
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.cli.command(arguments);
        self.provider.serve(&mut command).env("EXAM_STORE", ".").envs(self.variables.clone());
        command
    }

    pub fn start(&self, arguments: &str) -> Timed {
        Timed::start(&self.command(arguments))
    }

    pub fn time(&self, arguments: &str) -> Cost {
        time(&self.command(arguments))
    }

    /// Times a coordinator, a worker and a grader on one sitting.
    pub fn time_roles(&self, sitting: &str) -> [Cost; 3] {
        let (worker, grader) = (self.start("worker"), self.start("grader"));
        [self.time(&format!("run {sitting}")), worker.stop(), grader.stop()]
    }
}

/// The flags of a sitting. The local binder draws a fresh nonce for it, and so a fresh paper.
pub fn sitting(name: &str, models: u32, questions: u32) -> String {
    format!("--binder local --name {name} --questions {questions} {}", panel(models))
}

pub fn panel(models: u32) -> String {
    (0..models).map(|model| format!("--model openai/m{model} ")).collect()
}

/// Models that show their working, in about 500 bytes, and get four built-in questions in five right.
pub fn candidates() -> Script {
    let working =
        "First I read the question, and then I work through it a step at a time.\n".repeat(7);
    Script::answering(move |call| {
        let knows = Digest::of_parts(&[call.model.as_bytes(), call.prompt.as_bytes()]).0[0] < 205;
        let mut answer =
            if knows { exam_control::solve } else { exam_control::guess }(&call.prompt);
        // Each model's code is its own, so that no cache spares the sandbox a run.
        if let Some(closing_fence) = answer.rfind("```") {
            answer.insert_str(closing_fence, &format!("var author = {:?};\n", call.model));
        }
        Answer::Text(format!("{working}{answer}"))
    })
}

pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(future)
}
