//! Keys and signature lines of signed notes (c2sp.org/signed-note, c2sp.org/tlog-cosignature).

use std::fmt;
use std::str::FromStr;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use ed25519_dalek::{Signature, Signer as _, SigningKey, VerifyingKey};
use exam_format::Digest;

const OWN_LOG: &str = "exam-registry/";

/// What a key signs. The value is the format's signature type.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum KeyRole {
    Log = 1,
    Witness = 4,
}

/// A named Ed25519 key, written `name+id+key`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct VerifierKey {
    name: String,
    role: KeyRole,
    key: VerifyingKey,
}

/// The verifier keys of an operator's key as a log's and as a witness's.
pub fn own_keys(key: &VerifyingKey) -> (String, String) {
    let text = |role| VerifierKey::own(role, *key).to_string();
    (text(KeyRole::Log), text(KeyRole::Witness))
}

impl VerifierKey {
    /// The name comes from the key, so that nobody has to choose one. A log's spells the key out,
    /// which lets its proofs be checked with nothing else in hand.
    pub fn own(role: KeyRole, key: VerifyingKey) -> Self {
        let name = match role {
            KeyRole::Log => format!("{OWN_LOG}{}", hex::encode(key)),
            KeyRole::Witness => format!("exam-witness/{}", hex::encode(&key.as_bytes()[..8])),
        };
        Self { name, role, key }
    }

    /// The key that the name of one of our logs spells out. That does not make it trusted.
    pub fn of_origin(origin: &str) -> Option<Self> {
        let key = hex::decode(origin.strip_prefix(OWN_LOG)?).ok()?;
        Some(Self::own(KeyRole::Log, key.as_slice().try_into().ok()?))
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn role(&self) -> KeyRole {
        self.role
    }

    /// The bare key, whatever its name and role.
    pub fn to_hex(&self) -> String {
        hex::encode(self.key)
    }

    fn id(&self) -> [u8; 4] {
        let parts = [self.name.as_bytes(), &[b'\n', self.role as u8], self.key.as_bytes()];
        let [a, b, c, d, ..] = Digest::of_parts(&parts).0;
        [a, b, c, d]
    }

    /// A witness's signature also covers a time; a log's has none.
    fn message(text: &str, time_s: Option<u64>) -> String {
        time_s.map_or_else(|| text.into(), |time| format!("cosignature/v1\ntime {time}\n{text}"))
    }
}

impl fmt::Display for VerifierKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let key = STANDARD.encode([&[self.role as u8][..], self.key.as_bytes()].concat());
        write!(f, "{}+{}+{key}", self.name, hex::encode(self.id()))
    }
}

impl FromStr for VerifierKey {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = || {
            let (name, rest) = text.split_once('+')?;
            let (id, key) = rest.split_once('+')?;
            let bytes = STANDARD.decode(key).ok()?;
            let (role, key) = bytes.split_first()?;
            let role =
                [KeyRole::Log, KeyRole::Witness].into_iter().find(|it| *it as u8 == *role)?;
            let key = Self { name: name.into(), role, key: key.try_into().ok()? };
            (is_name(name) && hex::encode(key.id()) == id).then_some(key)
        };
        parse()
            .ok_or("expected an Ed25519 verifier key, NAME+ID+KEY, whose id fits its name and key")
    }
}

fn is_name(name: &str) -> bool {
    !name.is_empty() && !name.contains(|c: char| c == '+' || c.is_whitespace() || c.is_control())
}

/// One signature under a note.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct SignatureLine {
    name: String,
    /// The key's id, a witness's time, and the signature.
    bytes: Vec<u8>,
}

impl SignatureLine {
    /// Signs as a witness if there is a time, and else as a log.
    pub fn sign(signer: &SigningKey, text: &str, time_s: Option<u64>) -> Self {
        let role = if time_s.is_some() { KeyRole::Witness } else { KeyRole::Log };
        let key = VerifierKey::own(role, signer.verifying_key());
        let mut bytes = key.id().to_vec();
        bytes.extend(time_s.into_iter().flat_map(u64::to_be_bytes));
        bytes.extend(signer.sign(VerifierKey::message(text, time_s).as_bytes()).to_bytes());
        Self { name: key.name, bytes }
    }

    pub fn parse(line: &str) -> Option<Self> {
        let (name, encoded) = line.strip_prefix("— ")?.split_once(' ')?;
        let bytes = STANDARD.decode(encoded).ok()?;
        (is_name(name) && bytes.len() > 4).then(|| Self { name: name.into(), bytes })
    }

    pub fn is_by(&self, key: &VerifierKey) -> bool {
        self.name == key.name && self.bytes.starts_with(&key.id())
    }

    /// Gives the time of a good signature, which is 0 for a log's.
    pub fn verify(&self, key: &VerifierKey, text: &str) -> Option<u64> {
        let (time_s, signature) = match (key.role, &self.bytes[4..]) {
            (KeyRole::Log, signature) => (None, signature),
            (KeyRole::Witness, timed) => {
                let (time, signature) = timed.split_first_chunk()?;
                (Some(u64::from_be_bytes(*time)), signature)
            }
        };
        let signature = Signature::from_slice(signature).ok()?;
        key.key.verify_strict(VerifierKey::message(text, time_s).as_bytes(), &signature).ok()?;
        Some(time_s.unwrap_or(0))
    }
}

impl fmt::Display for SignatureLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "— {} {}", self.name, STANDARD.encode(&self.bytes))
    }
}
