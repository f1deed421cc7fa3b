//! `openssl ts` behind HTTP: an authority that this project did not write.

use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

use crate::http::{Server, reply};

const CONFIG: &str = "\
[req]
distinguished_name = name
[name]
[root]
basicConstraints = critical, CA:TRUE
keyUsage = critical, keyCertSign
[signer]
basicConstraints = CA:FALSE
extendedKeyUsage = critical, timeStamping
[tsa]
default_tsa = authority
[authority]
serial = serial
signer_cert = signer.pem
signer_key = signer.key
default_policy = 1.2.3.4.1
digests = sha256
";

pub struct OpensslAuthority {
    pub server: Server,
    /// In PEM, for a trust file.
    pub root: String,
}

impl OpensslAuthority {
    /// RSA with SHA-512, ESSCertID, whole seconds and no accuracy.
    pub fn rsa() -> Self {
        Self::start("rsa:2048", "signer_digest = sha512\ness_cert_id_alg = sha1\n")
    }

    /// P-384 with SHA-256, ESSCertIDv2, a fraction of a second, an accuracy and the authority's name.
    pub fn ecdsa() -> Self {
        let settings = "signer_digest = sha256\ness_cert_id_alg = sha256\nclock_precision_digits = 6\n\
                        accuracy = millisecs:500, microsecs:100\nordering = yes\ntsa_name = yes\n";
        Self::start("ec -pkeyopt ec_paramgen_curve:P-384", settings)
    }

    fn start(key: &str, settings: &str) -> Self {
        let folder = TempDir::new().unwrap();
        let write =
            |name: &str, content: &str| std::fs::write(folder.path().join(name), content).unwrap();
        write("config", &format!("{CONFIG}{settings}"));
        write("serial", "01\n");
        for (name, issuer) in [("root", ""), ("signer", "-CA root.pem -CAkey root.key")] {
            let files = format!(
                "-keyout {name}.key -out {name}.pem -extensions {name} -subj /CN=openssl-{name}"
            );
            openssl(
                folder.path(),
                &format!("req -config config -x509 -nodes -days 2 -newkey {key} {files} {issuer}"),
            );
        }
        let root = std::fs::read_to_string(folder.path().join("root.pem")).unwrap();
        // The server has one thread, so queries do not overlap.
        let server = Server::start(move |request| {
            std::fs::write(folder.path().join("query"), request.body()).unwrap();
            std::future::ready(reply(
                200,
                openssl(folder.path(), "ts -reply -config config -queryfile query"),
            ))
        });
        Self { server, root }
    }
}

fn openssl(folder: &Path, arguments: &str) -> Vec<u8> {
    let output =
        Command::new("openssl").args(arguments.split_whitespace()).current_dir(folder).output();
    let output = output.expect("this test needs openssl 3 on the PATH");
    assert!(
        output.status.success(),
        "openssl {arguments}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    output.stdout
}
