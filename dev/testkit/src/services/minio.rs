use std::process::Child;

use rustix::process::Signal;

use super::process::{Home, cpu_seconds, get, lasting_port, signal};

/// MinIO with one empty bucket. It starts in a second or two.
pub struct Minio {
    server: Option<Child>,
    port: u16,
    home: Home,
}

impl Minio {
    pub const URL: &str = "s3://exams";
    pub const SECRET: &str = "minio-secret-7c41";

    pub fn start() -> Self {
        let mut minio = Self { server: None, port: lasting_port(), home: Home::new() };
        std::fs::create_dir_all(minio.home.path("data/exams")).unwrap();
        minio.start_again();
        minio
    }

    /// The variables that lead a client here and nowhere else: for `Command::envs` or `Store::open_with`.
    pub fn env(&self) -> Vec<(&'static str, String)> {
        let endpoint = format!("http://127.0.0.1:{}", self.port);
        let addresses = ["AWS_ENDPOINT", "AWS_ENDPOINT_URL_S3", "AWS_METADATA_ENDPOINT"]
            .map(|name| (name, endpoint.clone()));
        let keys = [
            ("AWS_ACCESS_KEY_ID", "testkey".into()),
            ("AWS_SECRET_ACCESS_KEY", Self::SECRET.into()),
        ];
        addresses.into_iter().chain(keys).collect()
    }

    /// `kill -9`. The data stays.
    pub fn stop(&mut self) {
        if let Some(mut server) = self.server.take() {
            let _ = server.kill();
            let _ = server.wait();
        }
    }

    pub fn start_again(&mut self) {
        let mut command = self.home.command("minio");
        command.args([
            "server",
            "data",
            "--certs-dir",
            "certs",
            "--quiet",
            "--address",
            &format!("127.0.0.1:{}", self.port),
        ]);
        command.envs([("MINIO_ROOT_USER", "testkey"), ("MINIO_ROOT_PASSWORD", Self::SECRET)]);
        command.envs(
            ["MINIO_UPDATE", "MINIO_BROWSER", "MINIO_CALLHOME_ENABLE"].map(|name| (name, "off")),
        );
        let is_ready =
            || get(self.port, "/minio/health/cluster").is_some_and(|(status, _)| status == 200);
        self.server = Some(self.home.launch(&mut command, is_ready));
    }

    /// Connections stay open and get no answer.
    pub fn pause(&self) {
        signal(self.pid(), Signal::STOP);
    }

    pub fn resume(&self) {
        signal(self.pid(), Signal::CONT);
    }

    pub fn cpu_seconds(&self) -> f64 {
        cpu_seconds(self.pid())
    }

    fn pid(&self) -> u32 {
        self.server.as_ref().expect("MinIO is running").id()
    }
}

impl Drop for Minio {
    fn drop(&mut self) {
        self.stop();
    }
}
