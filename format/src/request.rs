use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use crate::json::document;
use crate::{Digest, Model, ProctorTerms, Settings, limits};

/// `request/request.json`: all that can move a score, fixed before any question exists.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Request {
    pub version: String,
    /// 16 random bytes in hex.
    pub sitting_id: String,
    #[serde(rename = "bankDigestB64")]
    pub bank_digest: Digest,
    /// The version of the marking rules.
    pub marking: String,
    pub binder: BinderTerms,
    #[serde(deserialize_with = "crate::panel::deserialize")]
    pub panel: Vec<Model>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proctor: Option<ProctorTerms>,
}

// A new binder names itself, and the marking rules say which APIs and settings there are.
document!(Request, with_short_panel,
    "exam.request/2" => _,
    "exam.request/1" => Request { version: _, sitting_id: _, bank_digest: _, marking: _, binder: _, panel, proctor: None }
    if panel.iter().all(|Model { label: _, provider: _, api: _, id: _, settings }| matches!(
        settings,
        Settings {
            max_tokens: _, temperature: _, top_p: _, seed: _, effort: _, thinking: _, host: _, stream: _,
            system: None, stop: None, extra: None,
        }
    ))
);

/// The binder, with what it must fix beforehand.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase", rename_all_fields = "camelCase")]
pub enum BinderTerms {
    Bitgraph,
    Beacon {
        /// The drand chain, in hex.
        chain_hash: String,
        round: u64,
        /// Counts from 1. A stamp that comes too late for its round needs a new attempt.
        attempt: u32,
    },
    Local {
        #[serde(rename = "publicKeyB64")]
        public_key: Digest,
    },
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[derive(strum::Display, strum::IntoStaticStr, strum::EnumString)]
#[strum(serialize_all = "lowercase", const_into_str)]
#[strum(parse_err_ty = String, parse_err_fn = no_such_binder)]
pub enum BinderKind {
    #[default]
    Bitgraph,
    Beacon,
    Local,
}

impl Request {
    /// A control calls no server, so it has no proctor.
    pub fn proctor_of(&self, model: &Model) -> Option<&ProctorTerms> {
        self.proctor.as_ref().filter(|_| !model.is_control())
    }

    /// Refuses a panel that is empty, too large, or whose labels could not each name a folder.
    pub fn validate_panel(panel: &[Model]) -> Result<(), String> {
        if panel.is_empty() || panel.len() > limits::PANEL {
            return Err(format!("a panel has 1 to {} models, not {}", limits::PANEL, panel.len()));
        }
        let mut labels = HashSet::new();
        for model in panel {
            model.validate()?;
            // Some file systems ignore case.
            if !labels.insert(model.label.to_ascii_lowercase()) {
                return Err(format!("two models have the label {:?}", model.label));
            }
        }
        Ok(())
    }
}

impl BinderTerms {
    pub fn kind(&self) -> BinderKind {
        match self {
            Self::Bitgraph => BinderKind::Bitgraph,
            Self::Beacon { .. } => BinderKind::Beacon,
            Self::Local { .. } => BinderKind::Local,
        }
    }
}

fn no_such_binder(_: &str) -> String {
    "the binders are bitgraph, beacon and local".into()
}
