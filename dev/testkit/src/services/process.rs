//! A service's directory and processes, which go when the test process goes, however it ends.

use std::fs::File;
use std::io::Write;
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use tempfile::TempDir;

/// Generous, since tests must pass on a busy machine.
const PATIENCE: Duration = Duration::from_secs(240);

pub struct Home {
    directory: TempDir,
    /// Leads the process group, and kills it when its standard input closes.
    warden: Child,
}

impl Home {
    pub fn new() -> Self {
        let directory = TempDir::with_prefix("exam-service-").unwrap();
        let mut warden = Command::new("sh");
        warden.args(["-c", r#"read -r _; rm -rf "$0"; kill -s KILL 0"#]).arg(directory.path());
        let warden = warden
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        Self { warden: warden.spawn().unwrap(), directory }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    /// A program that `scripts/test-services` has installed.
    pub fn command(&self, program: &str) -> Command {
        let installed = installed();
        let search = [
            installed.join("lib/rabbitmq/sbin"),
            installed.join("bin"),
            "/usr/bin".into(),
            "/bin".into(),
        ];
        let mut command = Command::new(program);
        command
            .env_clear()
            .env("PATH", std::env::join_paths(search).unwrap())
            .env("LANG", "C.UTF-8");
        command.env("HOME", self.directory.path()).current_dir(self.directory.path());
        command.process_group(self.warden.id() as i32).stdin(Stdio::null());
        command
    }

    /// Starts a server and waits until it is ready.
    pub fn launch(&self, command: &mut Command, mut is_ready: impl FnMut() -> bool) -> Child {
        let log = File::options().create(true).append(true).open(self.path("output")).unwrap();
        let mut server = command.stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap();
        wait_until("the server is ready", || {
            let output = || std::fs::read_to_string(self.path("output")).unwrap_or_default();
            assert!(server.try_wait().unwrap().is_none(), "{command:?} has ended:\n{}", output());
            is_ready()
        });
        server
    }
}

impl Drop for Home {
    fn drop(&mut self) {
        let _ = kill_process_group(Pid::from_child(&self.warden), Signal::KILL);
        let _ = self.warden.wait();
    }
}

pub fn installed() -> PathBuf {
    std::env::var_os("EXAM_SERVICES").expect("run this through scripts/test-services").into()
}

pub fn signal(process: u32, signal: Signal) {
    kill_process(Pid::from_raw(process as i32).unwrap(), signal).unwrap();
}

#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < PATIENCE, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}

/// The status and body of a page on a loopback port, if anyone answers.
pub fn get(port: u16, path: &str) -> Option<(u16, String)> {
    let mut stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port)).ok()?;
    stream.write_all(format!("GET {path} HTTP/1.0\r\nHost: 127.0.0.1\r\n\r\n").as_bytes()).ok()?;
    let response = std::io::read_to_string(stream).ok()?;
    let (head, body) = response.split_once("\r\n\r\n")?;
    Some((head.split(' ').nth(1)?.parse().ok()?, body.to_owned()))
}

/// A free port below those that the kernel hands out, so that it is still free after a restart.
pub fn lasting_port() -> u16 {
    let candidates = std::iter::repeat_with(|| fastrand::u16(10_000..32_000));
    candidates
        .take(1000)
        .find(|&port| TcpListener::bind((Ipv4Addr::LOCALHOST, port)).is_ok())
        .unwrap()
}

/// The CPU time that a running process has used, by Linux's count.
pub fn cpu_seconds(process: u32) -> f64 {
    let stat = std::fs::read_to_string(format!("/proc/{process}/stat")).unwrap();
    let after_name = stat.rsplit(") ").next().unwrap().split(' ');
    after_name.skip(11).take(2).map(|ticks| ticks.parse::<f64>().unwrap() / 100.0).sum()
}
