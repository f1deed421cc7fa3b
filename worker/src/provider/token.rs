//! A short-lived token, fetched when it is first needed and again when a server refuses it.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use exam_messages::FailureKind;
use parking_lot::Mutex;
use tokio::io::AsyncReadExt;
use tokio::process::Command;
use tokio::time::{Instant, timeout};

use super::failure::CallFailure;

const COMMAND_TIMEOUT: Duration = Duration::from_secs(60);
const TOKEN_BYTES: usize = 16 << 10;
/// A long call may end, and echo its token, several renewals after it began.
const REMEMBERED: usize = 16;
/// A call that waited behind others can find even a renewed token spent.
const RENEWALS_A_CALL: usize = 3;

#[derive(Clone)]
pub enum TokenSource {
    Command(String),
    File(PathBuf),
}

/// Shared by all the models of an endpoint. Not `Debug`: it holds the token.
pub struct Token {
    source: TokenSource,
    /// The last try at fetching one, and when that ended.
    latest: tokio::sync::Mutex<Option<(Instant, Result<String, CallFailure>)>>,
    issued: Mutex<VecDeque<String>>,
}

impl Token {
    pub fn new(source: TokenSource) -> Self {
        Self { source, latest: None.into(), issued: Mutex::default() }
    }

    /// Names the source without quoting it: a command's arguments could hold a secret.
    pub fn origin(&self) -> String {
        match &self.source {
            TokenSource::Command(line) => {
                format!("the command {}", line.split_whitespace().next().unwrap_or_default())
            }
            TokenSource::File(_) => "token_file".into(),
        }
    }

    /// The recent tokens, so that they can be hidden.
    pub fn issued(&self) -> Vec<String> {
        self.issued.lock().iter().cloned().collect()
    }

    /// Makes a call with the token, and again if it is refused and there is a newer one. A refused
    /// call is not billed.
    pub async fn authorize<T, F>(&self, call: impl Fn(String) -> F) -> Result<T, CallFailure>
    where
        F: Future<Output = Result<T, CallFailure>>,
    {
        let mut token = self.get(None).await?;
        for _ in 0..RENEWALS_A_CALL {
            let failure = match call(token.clone()).await {
                Err(it) if matches!(it.kind, FailureKind::BadKey | FailureKind::Forbidden) => it,
                ended => return ended,
            };
            let renewed = self.get(Some(&token)).await?;
            if renewed == token {
                return Err(failure);
            }
            token = renewed;
        }
        call(token).await
    }

    /// Callers that wait for the same fetch share its result.
    async fn get(&self, refused: Option<&str>) -> Result<String, CallFailure> {
        let asked = Instant::now();
        let mut latest = self.latest.lock().await;
        if let Some((ended, result)) = &*latest
            && (*ended > asked || result.as_deref().is_ok_and(|token| Some(token) != refused))
        {
            return result.clone();
        }
        let result = self.fetch().await;
        let mut issued = self.issued.lock();
        // A source that has worked before may well work again.
        let kind = if issued.is_empty() { FailureKind::NoToken } else { FailureKind::Passing };
        let result = result.map_err(|it| CallFailure::new(kind, format!("{} {it}", self.origin())));
        if let Some(token) = result.as_ref().ok().filter(|token| !issued.contains(token)) {
            issued.truncate(REMEMBERED - 1);
            issued.push_front(token.clone());
        }
        *latest = Some((Instant::now(), result.clone()));
        result
    }

    /// The error completes a sentence about the source, and quotes none of its output.
    async fn fetch(&self) -> Result<String, String> {
        let bytes = match self.source.clone() {
            TokenSource::Command(line) => timeout(COMMAND_TIMEOUT, run(&line))
                .await
                .map_err(|_| format!("did not end within {COMMAND_TIMEOUT:?}"))??,
            TokenSource::File(path) => {
                crate::runtime::joined(tokio::task::spawn_blocking(move || read(path)).await)
                    .map_err(|error| format!("cannot be read: {}", error.kind()))?
            }
        };
        let token = bytes.trim_ascii();
        let token = token.strip_prefix(b"Bearer ").unwrap_or(token);
        if token.is_empty() || bytes.len() > TOKEN_BYTES || !token.iter().all(u8::is_ascii_graphic)
        {
            return Err("must give the token alone, as one word".into());
        }
        Ok(String::from_utf8_lossy(token).into_owned())
    }
}

fn read(path: PathBuf) -> std::io::Result<Vec<u8>> {
    use std::io::Read;
    let mut bytes = Vec::new();
    std::fs::File::open(path)?.take(TOKEN_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The command's complaints go to our standard error, where they tell the operator to log in.
async fn run(line: &str) -> Result<Vec<u8>, String> {
    let words = shlex::split(line).unwrap_or_default();
    let (program, arguments) = words.split_first().ok_or("is empty")?;
    let failed = |error: std::io::Error| format!("cannot be run: {}", error.kind());
    let mut command = Command::new(program);
    command.args(arguments).stdin(Stdio::null()).stdout(Stdio::piped()).kill_on_drop(true);
    let mut child = command.spawn().map_err(failed)?;
    let (output, mut bytes) = (child.stdout.take().expect("it is piped"), Vec::new());
    output.take(TOKEN_BYTES as u64 + 1).read_to_end(&mut bytes).await.map_err(failed)?;
    match child.wait().await.map_err(failed)? {
        status if status.success() => Ok(bytes),
        status => Err(format!("failed with {status}")),
    }
}
