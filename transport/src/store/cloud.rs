//! From a bucket's address and the vendor's environment variables to a client.

use std::sync::Arc;
use std::time::Duration;

use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey};
use object_store::azure::{AzureConfigKey, MicrosoftAzureBuilder};
use object_store::gcp::{GoogleCloudStorageBuilder, GoogleConfigKey};
use object_store::path::Path;
use object_store::prefix::PrefixStore;
use object_store::{ClientConfigKey, ObjectStore, RetryConfig};
use url::Url;

use super::bucket::{Bucket, Credentials};
use super::error::StoreError;
use super::federation::Federation;
use crate::without_secrets;

const AWS: Credentials = Credentials {
    metadata_path: "/latest/",
    advice: "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY (`aws configure export-credentials --format env` prints \
             a profile's), run with a workload identity, or set AWS_SKIP_SIGNATURE=true for a public bucket",
};
const GOOGLE: Credentials = Credentials {
    metadata_path: "/computeMetadata/",
    advice: "set GOOGLE_APPLICATION_CREDENTIALS, run `gcloud auth application-default login`, or run with a \
             workload identity",
};
const AZURE: Credentials = Credentials {
    metadata_path: "/metadata/identity/",
    advice: "set AZURE_STORAGE_ACCOUNT_KEY, set AZURE_USE_AZURE_CLI=true, or run with a workload identity",
};

/// Only an endpoint that the user named can be plain HTTP. A large file may take long, so it is
/// silence that is limited.
const CLIENT: [(ClientConfigKey, &str); 3] = [
    (ClientConfigKey::AllowHttp, "true"),
    (ClientConfigKey::Timeout, "1h"),
    (ClientConfigKey::ReadTimeout, "60s"),
];

/// The three builders have the same methods and no trait in common.
macro_rules! configured {
    ($builder:ident, $key:ident, $url:expr, $settings:expr) => {{
        let ours = CLIENT.iter().map(|(key, value)| ($key::Client(*key), *value));
        let given = $settings
            .iter()
            .filter_map(|(key, value)| Some((key.to_lowercase().parse().ok()?, value.as_str())));
        let builder = $builder::from_env().with_url($url.as_str()).with_retry(quick_retries());
        ours.chain(given).fold(builder, |builder, (key, value)| builder.with_config(key, value))
    }};
}

pub fn open(url: &Url, typed: &str, settings: &[(&str, String)]) -> Result<Bucket, StoreError> {
    let place = without_secrets(typed);
    let refuse =
        |problem: &str| StoreError::Address { place: place.clone(), problem: problem.to_owned() };
    let is_azure = matches!(url.scheme(), "az" | "azure" | "abfs" | "abfss");
    if !is_azure && !matches!(url.scheme(), "s3" | "gs") {
        return Err(refuse("give a directory, or an s3://, gs://, az:// or https:// address"));
    }
    // Only Azure's addresses have a name before an `@`: the container's.
    let has_user = !url.username().is_empty() && !is_azure;
    let has_extras = url.password().is_some() || url.query().is_some() || url.port().is_some();
    if has_user || has_extras || !url.has_host() {
        return Err(refuse(
            "write SCHEME://BUCKET/PREFIX, and give keys and any endpoint in the vendor's environment variables",
        ));
    }
    let (client, credentials) = match url.scheme() {
        "s3" => {
            let builder = configured!(AmazonS3Builder, AmazonS3ConfigKey, url, settings);
            if would_ask_forbidden_metadata(&builder) {
                return Err(StoreError::NoCredentials { place, advice: AWS.advice });
            }
            (builder.build().map(boxed), AWS)
        }
        "gs" => {
            let mut builder =
                configured!(GoogleCloudStorageBuilder, GoogleConfigKey, url, settings);
            let given = |key| builder.get_config_value(&key);
            let key = given(GoogleConfigKey::ServiceAccount)
                .or(given(GoogleConfigKey::ServiceAccountKey));
            if key.is_none()
                && let Some(federation) =
                    Federation::read(given(GoogleConfigKey::ApplicationCredentials))
                        .map_err(|error| refuse(&error.to_string()))?
            {
                builder = builder.with_credentials(Arc::new(federation));
            }
            (builder.build().map(boxed), GOOGLE)
        }
        _ => {
            let builder = configured!(MicrosoftAzureBuilder, AzureConfigKey, url, settings);
            (builder.build().map(boxed), AZURE)
        }
    };
    let client = client.map_err(|error| refuse(&error.to_string()))?;
    let prefix = Path::from_url_path(url.path()).map_err(|error| refuse(&error.to_string()))?;
    Ok(Bucket::new(Box::new(PrefixStore::new(client, prefix)), typed.to_owned(), credentials))
}

fn boxed(client: impl ObjectStore) -> Box<dyn ObjectStore> {
    Box::new(client)
}

/// A wrong address must fail soon. Real outages are waited out by [`Bucket`].
fn quick_retries() -> RetryConfig {
    RetryConfig { max_retries: 2, retry_timeout: Duration::from_secs(10), ..Default::default() }
}

/// object_store does not read the variable by which AWS's own tools are kept from the metadata service.
fn would_ask_forbidden_metadata(builder: &AmazonS3Builder) -> bool {
    use AmazonS3ConfigKey::*;

    let is_true =
        |value: Option<String>| value.is_some_and(|value| value.eq_ignore_ascii_case("true"));
    let sources = [
        AccessKeyId,
        WebIdentityTokenFile,
        ContainerCredentialsRelativeUri,
        ContainerCredentialsFullUri,
    ];
    is_true(std::env::var("AWS_EC2_METADATA_DISABLED").ok())
        && !is_true(builder.get_config_value(&SkipSignature))
        && sources.iter().all(|source| builder.get_config_value(source).is_none())
}
