//! Who may call. Each token is a file that is named by its digest and read for every message, so a
//! running proctor obeys a new or revoked one at once.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, ensure};
use exam_format::{Digest, Model, Price};
use serde::{Deserialize, Serialize};

use crate::refusal::{Refusal, Result};

/// What a token allows.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Token {
    /// Sittings belong to a name, so a new token can carry on those of an old one.
    pub name: String,
    /// By `provider/id`. If empty, every model that the proctor is set up for.
    pub models: BTreeMap<String, Option<Price>>,
    pub budget: Option<f64>,
    pub expires_ms: Option<i64>,
    /// Members of `extra` that it may use, beside those that are known to be harmless.
    pub extra: Vec<String>,
}

impl Token {
    /// Gives the model's price, if the token may ask it with these settings.
    pub(crate) fn admit(&self, model: &Model) -> Result<Option<Price>> {
        let name = format!("{}/{}", model.provider, model.id);
        let refuse = |why: &str| Err(Refusal::NotAllowed(format!("the token {why}")));
        if !self.models.is_empty() && !self.models.contains_key(&name) {
            return refuse(&format!("is not for {name}"));
        }
        let mut unknown = model.settings.extra.iter().flat_map(|extra| extra.unknown_members());
        if let Some(member) = unknown.find(|member| !self.extra.contains(member)) {
            return refuse(&format!("does not allow {member} in extra, which could turn on tools"));
        }
        let has_other_cost =
            model.settings.max_tokens.is_none() || exam_plan::service_tier(model).is_some();
        if self.budget.is_some() && has_other_cost {
            return refuse("has a budget, so a model needs max_tokens and the usual service tier");
        }
        Ok(self.models.get(&name).copied().flatten())
    }
}

pub struct Tokens {
    directory: PathBuf,
}

impl Tokens {
    pub(crate) fn new(directory: PathBuf) -> Self {
        Self { directory }
    }

    fn path(&self, digest: Digest) -> PathBuf {
        self.directory.join(digest.to_hex() + ".json")
    }

    /// Gives the secret, which is stored nowhere.
    pub fn issue(&self, token: &Token) -> anyhow::Result<String> {
        let mut random = Digest([0; 32]);
        getrandom::fill(&mut random.0)?;
        let secret = random.to_hex();
        let mut file = tempfile::NamedTempFile::new_in(&self.directory)?;
        file.write_all(&serde_json::to_vec(token)?)?;
        file.as_file().sync_all()?;
        file.persist(self.path(Digest::of(&secret)))?;
        self.sync().map(|()| secret)
    }

    pub fn list(&self) -> anyhow::Result<Vec<(PathBuf, Token)>> {
        let mut tokens = Vec::<(_, Token)>::new();
        for entry in std::fs::read_dir(&self.directory)? {
            let path = entry?.path();
            if path.extension().is_some_and(|end| end == "json") {
                let token = serde_json::from_slice(&std::fs::read(&path)?);
                tokens.push((path.clone(), token.with_context(|| path.display().to_string())?));
            }
        }
        tokens.sort_by(|a, b| a.1.name.cmp(&b.1.name));
        Ok(tokens)
    }

    /// Every token of that name.
    pub fn revoke(&self, name: &str) -> anyhow::Result<()> {
        let mut named = self.list()?;
        named.retain(|(_, token)| token.name == name);
        ensure!(
            !named.is_empty(),
            "no token has that name: `exam proctor token --list` shows them"
        );
        named.iter().try_for_each(|(path, _)| std::fs::remove_file(path))?;
        self.sync()
    }

    fn sync(&self) -> anyhow::Result<()> {
        Ok(std::fs::File::open(&self.directory)?.sync_all()?)
    }

    pub(crate) fn find(&self, secret: &[u8]) -> Result<(Digest, Token)> {
        let digest = Digest::of(secret);
        let file = std::fs::read(self.path(digest)).map_err(|error| match error.kind() {
            std::io::ErrorKind::NotFound => Refusal::BadToken,
            _ => Refusal::Busy("it cannot read its tokens"),
        })?;
        let token: Token = serde_json::from_slice(&file).map_err(|_| Refusal::BadToken)?;
        match token.expires_ms {
            Some(end) if end <= crate::now_ms() => Err(Refusal::ExpiredToken),
            _ => Ok((digest, token)),
        }
    }
}
