//! The operator's Ed25519 key, which signs local proofs and the store's log.

use std::io::{self, ErrorKind, Write as _};
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine as _};
use ed25519_dalek::SigningKey;
use exam_format::Digest;
use exam_proof::TrustFile;

use crate::BindError;

const KEY_FILE: &str = "local.key";

/// `EXAM_HOME`, or else `.exam` in the user's home directory.
pub fn default_home() -> PathBuf {
    match std::env::var_os("EXAM_HOME") {
        Some(home) if !home.is_empty() => home.into(),
        _ => std::env::home_dir().unwrap_or_default().join(".exam"),
    }
}

#[derive(Clone)]
pub struct LocalKey(SigningKey);

impl LocalKey {
    /// Writes nothing if the key is there, so `home` may be a read-only mount.
    pub fn load_or_create(home: impl AsRef<Path>) -> Result<Self, BindError> {
        let path = home.as_ref().join(KEY_FILE);
        let failed = |problem| BindError::Key { path: path.clone(), problem };
        if path.symlink_metadata().is_err() {
            let advice = "If you have a key, put it there under that name, since a new key starts a new log. \
                          Otherwise set EXAM_HOME to a directory that can be written";
            create(home.as_ref(), &path).map_err(|error| {
                failed(format!("is missing, and cannot be created: {error}. {advice}"))
            })?;
        }
        let file =
            std::fs::read(&path).map_err(|error| failed(format!("cannot be read: {error}")))?;
        let bad = "is not 32 bytes in base64. Restore it. If you move it away, a new key is made, which starts a new log";
        let seed: Digest =
            exam_proof::decode_text(&file).trim().parse().map_err(|_| failed(bad.into()))?;
        Ok(Self(SigningKey::from_bytes(&seed.0)))
    }

    pub fn signing_key(&self) -> SigningKey {
        self.0.clone()
    }

    pub fn public_key(&self) -> Digest {
        Digest(self.0.verifying_key().to_bytes())
    }

    /// Trusts this key's proofs and its log.
    pub fn trust_file(&self) -> Vec<u8> {
        let log_keys = vec![exam_proof::log::own_keys(&self.0.verifying_key()).0];
        TrustFile { local_keys: vec![self.public_key()], log_keys, ..TrustFile::default() }
            .to_bytes()
    }
}

/// The key appears whole or not at all, and of racing processes the first wins.
fn create(home: &Path, path: &Path) -> io::Result<()> {
    let mut directory = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut directory, 0o700);
    directory.recursive(true).create(home)?;
    // A temporary file is readable by its owner alone.
    let mut file = tempfile::NamedTempFile::new_in(home)?;
    writeln!(file, "{}", BASE64_STANDARD.encode(random::<32>()))?;
    file.as_file().sync_all()?;
    match file.persist_noclobber(path) {
        Err(refused) if refused.error.kind() != ErrorKind::AlreadyExists => Err(refused.error),
        _ => Ok(()),
    }
}

pub(crate) fn random<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).expect("the operating system gives random bytes");
    bytes
}
