//! What every HTTP client of the program shares.

use std::error::Error;

use bytes::Bytes;
use http_body_util::{BodyExt, Limited};
use reqwest::{Body, Client, ClientBuilder, Response};

/// A client that names the program. Without `tls` it can reach only `http://` addresses, and skips
/// loading the machine's roots, which takes longer than a small sitting.
pub fn client(tls: bool) -> ClientBuilder {
    let builder = Client::builder().user_agent(concat!("exam/", env!("CARGO_PKG_VERSION")));
    if tls { builder } else { builder.tls_certs_only([]) }
}

/// The body, or `None` as soon as it proves longer than `limit`.
pub async fn body_at_most(response: Response, limit: usize) -> reqwest::Result<Option<Bytes>> {
    match Limited::new(Body::from(response), limit).collect().await {
        Ok(body) => Ok(Some(body.to_bytes())),
        // The only error that is not the client's is the limit's.
        Err(error) => error.downcast().map_or(Ok(None), |error| Err(*error)),
    }
}

/// The innermost cause, since the layers above it say only that a request failed.
pub fn root_cause(error: &dyn Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}
