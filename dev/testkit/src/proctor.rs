//! Both parties of a proctored sitting, each in a directory of its own.

use std::path::Path;
use std::process::Command;

use crate::cli::TestCli;
use crate::provider::{Provider, Script};
use crate::services::lasting_port;
use crate::tls::Identity;

pub struct Parties {
    /// Only the keeper has the provider's address and key.
    pub keeper: TestCli,
    /// Has `trust.json`, with their own key and the proctor's.
    pub operator: TestCli,
    pub provider: Provider,
    pub port: u16,
    pub token: String,
    has_tls: bool,
}

impl Parties {
    /// On both hops, or on neither.
    pub fn with_tls(binary: &Path, script: Script, has_tls: bool) -> Self {
        let (keeper, operator) = (TestCli::new(binary), TestCli::new(binary));
        let [provider, proctor] = ["127.0.0.1"; 2].map(Identity::new);
        keeper.write("roots.pem", &provider.root_pem);
        keeper.write("cert.pem", &proctor.certificate_pem);
        keeper.write("key.pem", &proctor.key_pem);
        operator.write("roots.pem", &proctor.root_pem);
        let proctors = keeper.run("proctor key --state state --name Auditor").exits(0).stdout;
        operator.write("trust.json", operator.run("key").exits(0).stdout + &proctors);
        let provider = Provider::start_with_tls(script, has_tls.then_some(provider.acceptor));
        let mut parties =
            Self { keeper, operator, provider, port: lasting_port(), token: "".into(), has_tls };
        parties.use_token("--name operator");
        parties
    }

    /// Gives the operator a new token.
    pub fn use_token(&mut self, flags: &str) {
        let made = self.keeper.run(&format!("proctor token --state state {flags}")).exits(0);
        self.token = made.stdout.trim().into();
    }

    pub fn url(&self) -> String {
        format!("{}://127.0.0.1:{}", if self.has_tls { "https" } else { "http" }, self.port)
    }

    pub fn serve(&self, flags: &str) -> Command {
        let tls = if self.has_tls { "--tls-cert cert.pem --tls-key key.pem" } else { "" };
        let serve = format!("proctor serve --state state --listen 127.0.0.1:{} {tls}", self.port);
        let mut command = self.keeper.command(&format!("{serve} {flags}"));
        self.provider.serve(&mut command).env("SSL_CERT_FILE", self.keeper.path("roots.pem"));
        command
    }

    /// The operator's command, with the provider's key and no proctor.
    pub fn direct(&self, arguments: &str) -> Command {
        let mut command = self.operator.command(arguments);
        self.provider.serve(&mut command).env("SSL_CERT_FILE", self.keeper.path("roots.pem"));
        command
    }

    /// The operator's command, through the proctor.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.operator.command(&format!("{arguments} --proctor {}", self.url()));
        command.env("SSL_CERT_FILE", self.operator.path("roots.pem"));
        command.env("EXAM_PROCTOR_TOKEN", &self.token);
        command
    }
}
