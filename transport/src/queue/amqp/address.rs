//! A broker's address, and one attempt to connect to it.

use std::time::Duration;

use lapin::protocol::{AMQPErrorKind, AMQPHardError, AMQPSoftError};
use lapin::tcp::OwnedTLSConfig;
use lapin::uri::{AMQPScheme, AMQPUri};
use lapin::{Connection, ConnectionProperties};
use url::Url;

use crate::{QueueError, without_secrets};

/// The broker frees a frozen process's messages and locks after two or three of these.
pub const HEARTBEAT_SECONDS: u16 = 15;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);

const FORM: &str = "write amqp://USER:PASSWORD@HOST:PORT/VHOST or amqps://..., and percent-encode any / ? # or @ in the password";

#[derive(Clone)]
pub struct Address {
    uri: AMQPUri,
    /// PEM certificates to trust beside the system's.
    authorities: Option<String>,
    pub shown: String,
}

impl Address {
    pub fn parse(typed: &str) -> Result<Self, QueueError> {
        // A parser's complaint could quote a piece of the password.
        let malformed = || QueueError::Address(FORM.into());
        let url = Url::parse(typed).map_err(|_| malformed())?;
        let mut uri: AMQPUri = typed.parse().map_err(|_| malformed())?;
        if url[url::Position::BeforePath..].contains('@') {
            return Err(malformed());
        }
        // To the letter a trailing slash names the host "", which RabbitMQ cannot have.
        if uri.vhost.is_empty() {
            uri.vhost = "/".into();
        }
        uri.query.heartbeat.get_or_insert(HEARTBEAT_SECONDS);
        let authorities = match url.query_pairs().find(|(key, _)| key == "cacertfile") {
            Some(_) if uri.scheme != AMQPScheme::AMQPS => {
                return Err(QueueError::Address("cacertfile needs amqps://".into()));
            }
            Some((_, path)) => Some(std::fs::read_to_string(&*path).map_err(|error| {
                QueueError::Address(format!("cannot read the cacertfile {path}: {error}"))
            })?),
            None => None,
        };
        Ok(Self { uri, authorities, shown: without_secrets(typed) })
    }

    pub async fn connect(&self) -> Result<Connection, QueueError> {
        let attempt = async {
            let properties = ConnectionProperties::default().with_connection_name("exam".into());
            let tls = OwnedTLSConfig { identity: None, cert_chain: self.authorities.clone() };
            Connection::connect_uri_with_config(
                self.uri.clone(),
                properties,
                tls,
                lapin::runtime::default_runtime()?,
            )
            .await
        };
        let (cause, is_outage) = match tokio::time::timeout(CONNECT_TIMEOUT, attempt).await {
            Ok(Ok(connection)) => return Ok(connection),
            Ok(Err(error)) => (describe(&error), !is_refusal(&error)),
            Err(_) => (format!("no answer in {} s", CONNECT_TIMEOUT.as_secs()), true),
        };
        Err(QueueError::Unreachable { broker: self.shown.clone(), cause, is_outage })
    }
}

/// A wrong password, virtual host or certificate, which no wait would mend.
fn is_refusal(error: &lapin::Error) -> bool {
    match error.kind() {
        lapin::ErrorKind::IOError(error) => error.to_string().contains("certificate"),
        lapin::ErrorKind::ProtocolError(error) => matches!(
            error.kind(),
            AMQPErrorKind::Soft(AMQPSoftError::ACCESSREFUSED)
                | AMQPErrorKind::Hard(AMQPHardError::NOTALLOWED)
        ),
        _ => false,
    }
}

pub fn describe(error: &lapin::Error) -> String {
    match error.kind() {
        lapin::ErrorKind::IOError(error) if error.to_string().contains("UnknownIssuer") => {
            format!("{error}: for a private authority, add ?cacertfile=PATH to the address")
        }
        lapin::ErrorKind::IOError(error) => error.to_string(),
        lapin::ErrorKind::ProtocolError(error) => error.get_message().to_string(),
        lapin::ErrorKind::ChannelsLimitReached => {
            format!("{error}: raise channel_max in rabbitmq.conf")
        }
        _ => error.to_string(),
    }
}
