//! Google's workload identity federation, whose credential files object_store cannot read.
//!
//! Another system's token is exchanged for one of Google's, and that perhaps for a service account's.

use std::collections::BTreeMap;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use object_store::CredentialProvider;
use object_store::client::{HttpError, HttpErrorKind};
use object_store::gcp::GcpCredential;
use reqwest::header::CONTENT_TYPE;
use reqwest::{Client, RequestBuilder};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::Mutex;

use super::error::is_passing;
use crate::http;

const SCOPE: &str = "https://www.googleapis.com/auth/cloud-platform";
/// Google gives a service account's token for an hour, unless it is asked for less.
const LONGEST_LIFE: Duration = Duration::from_secs(3600);
const REPLY_BYTES: usize = 1 << 20;

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

#[derive(Deserialize)]
struct ExternalAccount {
    audience: String,
    subject_token_type: String,
    token_url: String,
    service_account_impersonation_url: Option<String>,
    workforce_pool_user_project: Option<String>,
    credential_source: Source,
}

#[derive(Deserialize)]
struct Source {
    file: Option<PathBuf>,
    url: Option<String>,
    #[serde(default)]
    headers: BTreeMap<String, String>,
    #[serde(default)]
    format: Value,
    environment_id: Option<String>,
}

pub struct Federation {
    account: ExternalAccount,
    client: Client,
    /// With the time at which it is renewed.
    token: Mutex<Option<(Arc<GcpCredential>, Instant)>>,
}

impl Federation {
    /// `None` for any other kind of file, which is object_store's to read or to complain of.
    pub fn read(named: Option<String>) -> Result<Option<Self>> {
        let usual =
            |home| Path::new(&home).join(".config/gcloud/application_default_credentials.json");
        let path = named.map(PathBuf::from).or_else(|| std::env::var_os("HOME").map(usual));
        let file = path.and_then(|path| serde_json::from_slice(&std::fs::read(path).ok()?).ok());
        let Some(file) = file.filter(|file: &Value| file["type"] == "external_account") else {
            return Ok(None);
        };
        let account = ExternalAccount::deserialize(file)
            .map_err(|error| format!("its federated credentials are malformed: {error}"))?;
        let Source { file, url, environment_id, .. } = &account.credential_source;
        if environment_id.is_some() || file.is_none() && url.is_none() {
            return Err("federated credentials must take their token from a `file` or a `url`, \
                        and not from AWS, a program or a certificate"
                .into());
        }
        let client = http::client(true).timeout(Duration::from_secs(30)).build()?;
        Ok(Some(Self { account, client, token: Mutex::default() }))
    }

    async fn subject_token(&self) -> Result<String> {
        let Source { file, url, headers, format, .. } = &self.account.credential_source;
        let text = match file {
            Some(file) => std::fs::read_to_string(file)
                .map_err(|error| format!("cannot read the token {}: {error}", file.display()))?,
            None => {
                let request = self.client.get(url.as_deref().unwrap_or_default());
                send(headers.iter().fold(request, |it, (name, value)| it.header(name, value)))
                    .await?
            }
        };
        match format["subject_token_field_name"].as_str() {
            Some(name) => member(&text, name),
            None => Ok(text.trim().into()),
        }
    }

    async fn fetch(&self) -> Result<(String, Duration)> {
        let account = &self.account;
        let subject_token = self.subject_token().await?;
        let project = account.workforce_pool_user_project.as_ref();
        let form = url::form_urlencoded::Serializer::new(String::new())
            .append_pair("grant_type", "urn:ietf:params:oauth:grant-type:token-exchange")
            .append_pair("requested_token_type", "urn:ietf:params:oauth:token-type:access_token")
            .append_pair("audience", &account.audience)
            .append_pair("scope", SCOPE)
            .append_pair("subject_token_type", &account.subject_token_type)
            .append_pair("subject_token", &subject_token)
            .extend_pairs(project.map(|it| ("options", json!({ "userProject": it }).to_string())))
            .finish();
        let post = |url: &str, kind: &str, body| {
            self.client.post(url).header(CONTENT_TYPE, kind).body(body)
        };
        let exchanged =
            send(post(&account.token_url, "application/x-www-form-urlencoded", form)).await?;
        let token = member(&exchanged, "access_token")?;
        let Some(url) = &account.service_account_impersonation_url else {
            let seconds = serde_json::from_str::<Value>(&exchanged)?["expires_in"].as_u64();
            return Ok((
                token,
                seconds.map_or(LONGEST_LIFE, Duration::from_secs).min(LONGEST_LIFE),
            ));
        };
        let request = post(url, "application/json", json!({ "scope": [SCOPE] }).to_string());
        Ok((member(&send(request.bearer_auth(token)).await?, "accessToken")?, LONGEST_LIFE))
    }
}

#[async_trait]
impl CredentialProvider for Federation {
    type Credential = GcpCredential;

    async fn get_credential(&self) -> object_store::Result<Arc<GcpCredential>> {
        let mut token = self.token.lock().await;
        if let Some((token, _)) = token.as_ref().filter(|(_, due)| Instant::now() < *due) {
            return Ok(token.clone());
        }
        let failed = |source| object_store::Error::Generic { store: "GCS", source };
        let (bearer, life) = self.fetch().await.map_err(failed)?;
        Ok(token.insert((GcpCredential { bearer }.into(), Instant::now() + life / 2)).0.clone())
    }
}

/// It holds tokens.
impl std::fmt::Debug for Federation {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Federation")
    }
}

/// An `HttpError` is waited out, as the store's own would be.
async fn send(request: RequestBuilder) -> Result<String> {
    let away = |error: reqwest::Error| HttpError::new(HttpErrorKind::Request, error.without_url());
    let response = request.send().await.map_err(away)?;
    let status = response.status().as_u16();
    let response = match response.error_for_status() {
        Ok(response) => response,
        Err(error) if is_passing(&status.to_string()) => return Err(away(error).into()),
        Err(_) => {
            return Err(format!(
                "the federated credentials are refused (HTTP {status}): check their audience, \
                 their token and the right to use the service account"
            )
            .into());
        }
    };
    let body = http::body_at_most(response, REPLY_BYTES).await.map_err(away)?;
    Ok(String::from_utf8_lossy(&body.unwrap_or_default()).into_owned())
}

fn member(json: &str, name: &str) -> Result<String> {
    let json: Value = serde_json::from_str(json).unwrap_or_default();
    let lack = || format!("the federated credentials gave no `{name}`");
    Ok(json[name].as_str().ok_or_else(lack)?.into())
}
