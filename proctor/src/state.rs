//! The proctor's directory: its key, its ledger and its tokens.

use std::fs::{DirBuilder, File};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use exam_binder::LocalKey;
use exam_proof::{TrustFile, TrustedProctor};

use crate::ledger::Ledger;
use crate::tokens::Tokens;

pub struct State {
    pub tokens: Tokens,
    pub(crate) key: LocalKey,
    pub(crate) ledger: PathBuf,
}

impl State {
    /// Makes what is not there yet, but never a ledger for a key that has had one.
    pub fn open(directory: &Path) -> Result<Self> {
        let shown = directory.display();
        let (tokens, ledger) = (directory.join("tokens"), directory.join("ledger.redb"));
        let lock = || {
            DirBuilder::new().mode(0o700).recursive(true).create(&tokens)?;
            let alone = File::open(directory)?;
            alone.lock().map(|()| alone)
        };
        let alone =
            lock().with_context(|| format!("cannot use {shown}: choose another --state"))?;
        if !directory.join("local.key").exists() {
            ensure!(
                !ledger.exists() || std::fs::read_dir(&tokens)?.next().is_none(),
                "{shown} has lost its key, local.key. Put it back, or start a new --state"
            );
            Ledger::create(&ledger).with_context(|| format!("cannot make a ledger in {shown}"))?;
            alone.sync_all()?;
        }
        ensure!(
            ledger.metadata().is_ok_and(|file| file.len() > 0),
            "{shown} has a key and no ledger. That key could sign for a question a second time, so it \
             may not be used again: start a new --state, and give readers its trust file"
        );
        let key = LocalKey::load_or_create(directory)?;
        alone.sync_all()?;
        Ok(Self { tokens: Tokens::new(tokens), key, ledger })
    }

    /// Makes nothing, so that a mistyped directory is not taken for one with no tokens.
    pub fn existing_tokens(directory: &Path) -> Result<Tokens> {
        let tokens = directory.join("tokens");
        ensure!(tokens.is_dir(), "{} holds no proctor's state: check --state", directory.display());
        Ok(Tokens::new(tokens))
    }

    pub fn trust_file(&self, name: Option<String>) -> Vec<u8> {
        let proctors = vec![TrustedProctor { public_key: self.key.public_key(), name }];
        TrustFile { proctors, ..TrustFile::default() }.to_bytes()
    }
}
