//! A running proctor, and an operator who uses `exam` or speaks to it directly.

use std::io::{BufRead, BufReader};
use std::ops::{Deref, DerefMut};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Duration;

use exam_format::{Digest, layout};
use exam_testkit::cli::Ran;
use exam_testkit::proctor::Parties;
use exam_testkit::provider::Script;
use exam_testkit::services::wait_until;
use serde_json::{Value, json};
use tokio::runtime::Runtime;

/// One model, whose folder is `s.exam`.
pub const SITTING: &str = "--binder local --name s --model openai/m --family arith --questions 3";

pub struct Hall {
    parties: Parties,
    process: Option<Child>,
    log: Arc<Mutex<String>>,
}

impl Deref for Hall {
    type Target = Parties;

    fn deref(&self) -> &Parties {
        &self.parties
    }
}

impl DerefMut for Hall {
    fn deref_mut(&mut self) -> &mut Parties {
        &mut self.parties
    }
}

impl Hall {
    pub fn new(script: Script) -> Self {
        let mut hall = Self::unserved(script);
        hall.start("");
        hall
    }

    pub fn unserved(script: Script) -> Self {
        let parties = Parties::with_tls(env!("CARGO_BIN_EXE_exam").as_ref(), script, true);
        Self { parties, process: None, log: Arc::default() }
    }

    /// Kills the one that runs, if there is one.
    pub fn start(&mut self, flags: &str) {
        self.kill();
        let serve = self.serve(flags);
        // So that a write past a limit on the size of files fails, as one to a full disk does.
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", r#"trap '' XFSZ; exec "$0" "$@""#]).arg(serve.get_program());
        shell.args(serve.get_args()).current_dir(self.keeper.path("")).env_clear();
        shell.envs(serve.get_envs().filter_map(|(name, value)| Some((name, value?))));
        let starts = self.log().matches(" ready ").count();
        let process = self.process.insert(shell.stderr(Stdio::piped()).spawn().unwrap());
        let (lines, log) =
            (BufReader::new(process.stderr.take().unwrap()).lines(), self.log.clone());
        std::thread::spawn(move || {
            lines.map_while(Result::ok).for_each(|line| *log.lock().unwrap() += &(line + "\n"));
        });
        wait_until("the proctor is ready", || {
            assert!(self.process.as_mut().unwrap().try_wait().unwrap().is_none(), "it has ended");
            self.log().matches(" ready ").count() > starts
        });
    }

    pub fn kill(&mut self) {
        if let Some(mut process) = self.process.take() {
            let _ = process.kill();
            process.wait().unwrap();
        }
    }

    pub fn process(&mut self) -> &mut Child {
        self.process.as_mut().unwrap()
    }

    pub fn log(&self) -> String {
        self.log.lock().unwrap().clone()
    }

    pub fn run(&self, arguments: &str) -> Ran {
        Ran::of(&mut self.command(arguments))
    }

    pub fn spawn(&self, arguments: &str) -> Child {
        self.command(arguments).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    /// What a reader who trusts the operator and the proctor makes of a folder.
    pub fn verdict(&self, folder: &str) -> Value {
        self.operator.run(&format!("verify {folder} --trust trust.json --json")).json().remove(0)
    }

    /// Finishes `s.exam`, which must then be vouched for. Gives what the proctor says of it.
    #[track_caller]
    pub fn finish(&self) -> Value {
        self.run("run --name s").exits(0);
        let verdict = self.verdict("s.exam");
        assert_eq!(verdict["origin"], "proctor", "{verdict}");
        verdict["proctor"].clone()
    }

    /// Binds A for `s.exam`, and opens it at the proctor with no question asked.
    pub fn open(&self) {
        self.run(&format!("paper {SITTING}")).exits(0);
        assert_eq!(self.post("open", &self.opening()).status, 200);
    }

    fn file(&self, path: &str) -> String {
        self.operator.read(&format!("s.exam/{path}"))
    }

    pub fn opening(&self) -> Value {
        let [request, bank, proof] =
            [layout::REQUEST, layout::BANK, layout::PROOF_A].map(|path| self.file(path));
        json!({ "request": request, "bank": bank, "proof": proof })
    }

    pub fn seat(&self) -> Value {
        json!({ "sitting": Digest::of(self.file(layout::REQUEST)), "label": "m" })
    }

    /// The message that asks a question of the paper.
    pub fn question(&self, id: usize) -> Value {
        let paper: Value = serde_json::from_str(&self.file(layout::PAPER)).unwrap();
        json!({ "seat": self.seat(), "id": id, "prompt": paper["questions"][id - 1]["prompt"] })
    }

    pub fn post(&self, route: &str, message: &Value) -> Told {
        self.caller().post(route, message, Duration::from_secs(240)).unwrap()
    }

    /// It speaks HTTP/1, where `exam` speaks HTTP/2.
    pub fn caller(&self) -> Caller {
        let root = reqwest::Certificate::from_pem(self.operator.read("roots.pem").as_bytes());
        let http =
            reqwest::Client::builder().no_proxy().http1_only().tls_certs_only([root.unwrap()]);
        Caller { http: http.build().unwrap(), url: self.url(), token: self.token.clone() }
    }
}

impl Drop for Hall {
    fn drop(&mut self) {
        self.kill();
        if std::thread::panicking() {
            eprintln!("--- the proctor's log\n{}", self.log());
        }
    }
}

pub struct Caller {
    http: reqwest::Client,
    url: String,
    token: String,
}

#[derive(Debug, PartialEq)]
pub struct Told {
    pub status: u16,
    pub text: String,
}

impl Caller {
    /// Hangs up after `patience`.
    pub fn post(&self, route: &str, message: &Value, patience: Duration) -> Option<Told> {
        let post = self.http.post(format!("{}/v1/{route}", self.url)).bearer_auth(&self.token);
        send(post.body(message.to_string()).timeout(patience))
    }

    pub fn get(&self, page: &str) -> u16 {
        send(self.http.get(format!("{}/{page}", self.url))).unwrap().status
    }
}

fn send(request: reqwest::RequestBuilder) -> Option<Told> {
    static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());
    RUNTIME.block_on(async {
        let response = request.send().await.ok()?;
        Some(Told { status: response.status().as_u16(), text: response.text().await.ok()? })
    })
}

impl Told {
    #[track_caller]
    pub fn is(&self, status: u16, words: &str) {
        assert!(self.status == status && self.text.contains(words), "{self:?}");
    }
}
