//! A log's signed size and root (c2sp.org/tlog-checkpoint).

use std::fmt;
use std::str::FromStr;

use ed25519_dalek::SigningKey;
use exam_format::Digest;
use serde::{Deserialize, Serialize};

use crate::finding::Result;
use crate::note::{KeyRole, SignatureLine, VerifierKey};
use crate::{LogFlaw, ProofFinding, Trust, Unverified};

/// The format asks for at least 16. The limit bounds the work that a stranger's note can ask for.
const MOST_SIGNATURES: usize = 100;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Checkpoint {
    origin: String,
    size: u64,
    root: Digest,
    /// What is signed: the three lines above, and any extension lines.
    text: String,
    signatures: Vec<SignatureLine>,
}

/// A trusted witness's word that it saw a checkpoint by this time.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Cosigned {
    pub witness: String,
    /// The time is given in whole seconds: this is the start of that second.
    pub time_ms: i64,
    pub size: u64,
}

impl Checkpoint {
    pub fn sign(signer: &SigningKey, size: u64, root: Digest) -> Self {
        let origin = VerifierKey::own(KeyRole::Log, signer.verifying_key()).name().to_owned();
        let text = format!("{origin}\n{size}\n{root}\n");
        let signatures = vec![SignatureLine::sign(signer, &text, None)];
        Self { origin, size, root, text, signatures }
    }

    pub fn cosign(mut self, witness: &SigningKey, time_s: u64) -> Self {
        self.signatures.push(SignatureLine::sign(witness, &self.text, Some(time_s)));
        self
    }

    pub fn parse(bytes: &[u8]) -> Result<Self, &'static str> {
        str::from_utf8(bytes).map_err(|_| MALFORMED)?.parse()
    }

    pub fn origin(&self) -> &str {
        &self.origin
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    pub fn root(&self) -> Digest {
        self.root
    }

    pub fn is_signed_by(&self, log: &VerifierKey) -> bool {
        self.origin == log.name() && matches!(self.signature_of(log), Ok(Some(_)))
    }

    /// The trusted key that signs this checkpoint.
    pub fn trusted_signer(&self, trust: &Trust) -> Result<VerifierKey> {
        let origin = &self.origin;
        let mut finding = Unverified::LogKey { origin: origin.clone() }.into();
        for key in trust.verifier_keys(KeyRole::Log).filter(|key| key.name() == origin) {
            if self.is_signed_by(&key) {
                return Ok(key);
            }
            finding = LogFlaw::NotSignedBy { origin: origin.clone() }.into();
        }
        Err(finding)
    }

    /// Checks the signatures, and says whether the log's key is trusted. If it is not, the key that
    /// the log's name spells out is used.
    pub fn authenticate(&self, trust: &Trust) -> Result<bool> {
        match (self.trusted_signer(trust), VerifierKey::of_origin(&self.origin)) {
            (Ok(key), _) => self.cosigners(trust, &key).map(|_| true),
            (Err(ProofFinding::Unknown(_)), Some(key)) if self.is_signed_by(&key) => Ok(false),
            (Err(_), Some(_)) => Err(LogFlaw::NotSelfSigned.into()),
            (Err(finding), None) => Err(finding),
        }
    }

    /// The cosignatures of trusted witnesses. A log is not its own witness.
    pub fn cosigners(&self, trust: &Trust, log: &VerifierKey) -> Result<Vec<Cosigned>> {
        let mut found = Vec::new();
        for key in trust.verifier_keys(KeyRole::Witness) {
            if let Some(time_s) = self.signature_of(&key)?
                && key.to_hex() != log.to_hex()
            {
                let time_ms = i64::try_from(time_s.saturating_mul(1000)).unwrap_or(i64::MAX);
                found.push(Cosigned { witness: key.name().into(), time_ms, size: self.size });
            }
        }
        Ok(found)
    }

    /// Keeps only the signatures of the log and of this witness, if both are there and good.
    pub fn cosigned_by(mut self, log: &VerifierKey, witness: &VerifierKey) -> Option<Self> {
        self.signatures.retain(|line| line.is_by(log) || line.is_by(witness));
        (self.is_signed_by(log) && matches!(self.signature_of(witness), Ok(Some(_))))
            .then_some(self)
    }

    fn signature_of(&self, key: &VerifierKey) -> Result<Option<u64>> {
        let wrong = || LogFlaw::BadSignature { signer: key.name().into() };
        let lines = self.signatures.iter().filter(|line| line.is_by(key));
        let times = lines.map(|line| line.verify(key, &self.text).ok_or_else(wrong));
        Ok(times.collect::<Result<Vec<_>, _>>()?.into_iter().min())
    }
}

const MALFORMED: &str = "expected a signed checkpoint";

impl FromStr for Checkpoint {
    type Err = &'static str;

    fn from_str(note: &str) -> Result<Self, Self::Err> {
        let parse = || {
            let (text, signatures) = note.strip_suffix('\n')?.rsplit_once("\n\n")?;
            if text.contains(|c: char| c != '\n' && c.is_ascii_control())
                || text.split('\n').any(str::is_empty)
                || signatures.split('\n').count() > MOST_SIGNATURES
            {
                return None;
            }
            let mut lines = text.split('\n');
            let (origin, size) = (lines.next()?.into(), decimal(lines.next()?)?);
            let (root, text) = (lines.next()?.parse().ok()?, format!("{text}\n"));
            let signatures =
                signatures.split('\n').map(SignatureLine::parse).collect::<Option<_>>()?;
            Some(Self { origin, size, root, text, signatures })
        };
        parse().ok_or(MALFORMED)
    }
}

/// A number with no sign and no leading zero.
pub(super) fn decimal(text: &str) -> Option<u64> {
    text.parse().ok().filter(|number: &u64| number.to_string() == text)
}

impl fmt::Display for Checkpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.text)?;
        self.signatures.iter().try_for_each(|line| write!(f, "{line}"))
    }
}

impl TryFrom<String> for Checkpoint {
    type Error = &'static str;

    fn try_from(note: String) -> Result<Self, Self::Error> {
        note.parse()
    }
}

impl From<Checkpoint> for String {
    fn from(checkpoint: Checkpoint) -> Self {
        checkpoint.to_string()
    }
}
