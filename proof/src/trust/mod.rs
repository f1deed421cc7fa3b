//! Whom the reader trusts: the built-in roots, and what trust files add.

mod built_in;
mod file;
pub(crate) mod images;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use exam_format::Digest;
use rustls_pki_types::CertificateDer;
use rustls_pki_types::pem::PemObject as _;
use serde_json::value::RawValue;

pub use file::{EpochEnd, Image, TrustFile, TrustedProctor};

use crate::drand::Chain;
use crate::json::{brief, decode_text};
use crate::note::{KeyRole, VerifierKey};
use crate::x509;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct TrustError(String);

#[derive(Debug, Clone, Default)]
pub struct Trust {
    pub(crate) local_keys: Vec<Digest>,
    verifier_keys: Vec<VerifierKey>,
    proctors: Vec<TrustedProctor>,
    pub(crate) enclave_roots: Vec<Vec<u8>>,
    pub(crate) enclave_images: Vec<Image>,
    pub(crate) ceiling_writers: Vec<String>,
    epoch_end: EpochEnd,
    drand_chains: Vec<Chain>,
    pub(crate) timestamp_roots: Vec<Vec<u8>>,
    pub(crate) timestamp_certificates: Vec<Vec<u8>>,
}

impl Trust {
    pub fn built_in() -> Self {
        let mut trust = Self::default();
        trust.extend(built_in::file()).expect("a test reads the built-in trust");
        trust
    }

    /// Adds a trust file, or several joined end to end. On an error nothing is added.
    pub fn add(&mut self, file: &[u8]) -> Result<(), TrustError> {
        let text = decode_text(file);
        if !text.trim_start().starts_with('{') {
            let found = match text.trim() {
                "" => "it is empty",
                text if text.contains("-----BEGIN CERTIFICATE") => {
                    "it is a bare certificate, which goes in the list timestampRoots or enclaveRoots"
                }
                _ => "it is not a JSON object",
            };
            let advice = "A trust file is JSON, as `exam key` prints it";
            return Err(TrustError(format!("{found}. {advice}")));
        }
        let mut widened = self.clone();
        for json in serde_json::Deserializer::from_str(&text).into_iter::<&RawValue>() {
            let file = json.map_err(brief).and_then(|json| TrustFile::parse(json.get()));
            file.and_then(|file| widened.extend(file)).map_err(TrustError)?;
        }
        *self = widened;
        Ok(())
    }

    fn extend(&mut self, file: TrustFile) -> Result<(), String> {
        self.local_keys.extend(file.local_keys);
        self.proctors.extend(file.proctors);
        for (role, keys) in [(KeyRole::Log, file.log_keys), (KeyRole::Witness, file.witness_keys)] {
            for text in keys {
                let refuse = |error| format!("the verifier key {:?}: {error}", brief(&text));
                let key: VerifierKey = text.parse().map_err(refuse)?;
                self.verifier_keys.extend((key.role() == role).then_some(key));
            }
        }
        self.enclave_roots.extend(certificates("enclaveRoots", &file.enclave_roots)?);
        for image in file.enclave_images {
            self.enclave_images.push(Image { pcr0: hex_of(48, "pcr0", &image.pcr0)?, ..image });
        }
        for writer in &file.ceiling_writers {
            self.ceiling_writers.push(format!("0x{}", hex_of(20, "ceilingWriters", writer)?));
        }
        self.epoch_end = file.epoch_end.unwrap_or(self.epoch_end);
        self.drand_chains.extend(file.drand_chains);
        self.timestamp_roots.extend(certificates("timestampRoots", &file.timestamp_roots)?);
        self.timestamp_certificates
            .extend(certificates("timestampCertificates", &file.timestamp_certificates)?);
        Ok(())
    }

    /// Within one build, the same for the same trust, however its keys were ordered or repeated.
    pub fn digest(&self) -> Digest {
        let mut sorted = self.clone();
        sorted.local_keys.sort();
        sorted.local_keys.dedup();
        sorted.verifier_keys.sort_by_key(ToString::to_string);
        sorted.verifier_keys.dedup();
        Digest::of(format!("{sorted:?}"))
    }

    /// The trusted keys of logs, or of witnesses.
    pub fn verifier_keys(&self, role: KeyRole) -> impl Iterator<Item = VerifierKey> {
        self.verifier_keys.iter().filter(move |key| key.role() == role).cloned()
    }

    pub fn proctor(&self, key: Digest) -> Option<&TrustedProctor> {
        self.proctors.iter().find(|proctor| proctor.public_key == key)
    }

    pub fn is_operator(&self, key: Digest) -> bool {
        self.local_keys.contains(&key)
    }

    pub fn epoch_end(&self) -> EpochEnd {
        self.epoch_end
    }

    /// Quicknet, and then the chains of trust files in the order given.
    pub fn drand_chains(&self) -> &[Chain] {
        &self.drand_chains
    }
}

fn hex_of(length: usize, member: &str, text: &str) -> Result<String, String> {
    match hex::decode(text.trim().trim_start_matches("0x")) {
        Ok(bytes) if bytes.len() == length => Ok(hex::encode(bytes)),
        _ => Err(format!("{member}: {:?} is not {} hex digits", brief(text), 2 * length)),
    }
}

/// Each entry is PEM, with any number of certificates, or the base64 of one.
fn certificates(member: &str, entries: &[String]) -> Result<Vec<Vec<u8>>, String> {
    let mut all = Vec::new();
    for (index, entry) in entries.iter().enumerate() {
        let refuse = |problem: String| {
            format!("{member}[{index}] is not a certificate in PEM or base64: {problem}")
        };
        let pem = CertificateDer::pem_slice_iter(entry.trim_start_matches('\u{feff}').as_bytes());
        let found: Result<Vec<_>, _> = pem.map(|der| der.map(|der| der.to_vec())).collect();
        let mut found = found.map_err(|error| refuse(brief(error)))?;
        if found.is_empty() {
            let joined: String = entry.split_whitespace().collect();
            found.push(BASE64_STANDARD.decode(joined).map_err(|error| refuse(brief(error)))?);
        }
        found.iter().try_for_each(|der| x509::parse(der).map(drop)).map_err(refuse)?;
        all.extend(found);
    }
    Ok(all)
}
