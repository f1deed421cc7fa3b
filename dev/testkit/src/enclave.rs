//! A stand-in for BitGraph. It signs real COSE documents under a test root, by direct calls or over
//! HTTP, and shares no code with the checker.

mod base;
mod nitro;
pub(crate) mod pki;
mod record;

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard};

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine as _};
use bytes::Bytes;
use ed25519_dalek::SigningKey;
use exam_format::Digest;
use exam_format::json::canonical;
use hyper::Request;
use serde_json::{Value, json};

use crate::http::{Server, reply};
pub use base::{Block, Writer};
pub use nitro::Document;
use nitro::Nitro;
use pki::random;
pub use record::resign;

/// The PCR0 that the trust file names.
const TEST_IMAGE: [u8; 48] = [0x7e; 48];

/// What the HTTP service has to show for a proof.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ceilings {
    Included,
    Pending,
    /// Only an hourly publication.
    Hourly,
    Absent,
}

/// Clones are handles on one enclave.
#[derive(Clone)]
pub struct Enclave(Arc<Mutex<State>>);

struct State {
    nitro: Nitro,
    writer: Writer,
    epoch: Epoch,
    image: [u8; 48],
    clock_ms: Option<i64>,
    ceilings: Ceilings,
    faults: VecDeque<u16>,
    restart_before: Option<usize>,
    /// Each proof made over HTTP, with its attested time.
    served: Vec<(Value, i64)>,
}

struct Epoch {
    id: Digest,
    key: SigningKey,
    counter: u64,
    previous: Option<Digest>,
}

impl Epoch {
    fn new() -> Self {
        Self {
            id: Digest(random()),
            key: SigningKey::from_bytes(&random()),
            counter: 0,
            previous: None,
        }
    }
}

impl Default for Enclave {
    fn default() -> Self {
        Self::new()
    }
}

impl Enclave {
    /// With a root and a writer of its own.
    pub fn new() -> Self {
        Self(Arc::new(Mutex::new(State {
            nitro: Nitro::new(),
            writer: Writer::generate(),
            epoch: Epoch::new(),
            image: TEST_IMAGE,
            clock_ms: None,
            ceilings: Ceilings::Included,
            faults: VecDeque::new(),
            restart_before: None,
            served: Vec::new(),
        })))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap()
    }

    /// Trusts its root, image and writer. It also says that its epochs never end, so that a test
    /// does not depend on the time of day.
    pub fn trust_file(&self) -> Vec<u8> {
        let state = self.state();
        let file = json!({
            "version": "exam.trust/1",
            "enclaveRoots": [state.nitro.root.base64()],
            "enclaveImages": [{ "name": "test", "pcr0": hex::encode(TEST_IMAGE) }],
            "ceilingWriters": [format!("0x{}", hex::encode(state.writer.address()))],
            "epochEnd": "never",
        });
        serde_json::to_vec_pretty(&file).unwrap()
    }

    /// Starts a new epoch.
    pub fn restart(&self) {
        self.state().epoch = Epoch::new();
    }

    /// Starts a new epoch once it has served this many proofs over HTTP.
    pub fn restart_after(&self, proofs: usize) {
        self.state().restart_before = Some(proofs);
    }

    pub fn set_image(&self, pcr0: [u8; 48]) {
        self.state().image = pcr0;
    }

    /// Stops the clock at an instant. Certificates are renewed as it passes their real lifetimes.
    pub fn set_clock(&self, ms: i64) {
        self.state().clock_ms = Some(ms);
    }

    pub fn set_ceilings(&self, ceilings: Ceilings) {
        self.state().ceilings = ceilings;
    }

    /// Answers the next commits with these statuses, where 200 lets one through.
    pub fn fail_next(&self, statuses: impl IntoIterator<Item = u16>) {
        self.state().faults = statuses.into_iter().collect();
    }

    /// Issues a new chain. `edit` sees "regional", "zonal", "instance" and "leaf".
    pub fn renew_chain(&self, edit: impl Fn(&str, &mut rcgen::CertificateParams)) {
        let mut state = self.state();
        let now_ms = state.now_ms();
        state.nitro.renew(0, now_ms, edit);
    }

    /// How many proofs it has made over HTTP.
    pub fn served(&self) -> usize {
        self.state().served.len()
    }

    pub fn bind(&self, digest: Digest) -> Vec<u8> {
        self.bind_edited(digest, |_| (), |_| ())
    }

    /// Edits the proof and the attestation document before each is signed.
    pub fn bind_edited(
        &self,
        digest: Digest,
        proof: impl FnOnce(&mut Value),
        document: impl FnOnce(&mut Document),
    ) -> Vec<u8> {
        canonical(&self.state().bind(digest, proof, document))
    }

    /// A ceiling in the block after the present instant.
    pub fn ceiling(&self, proof: &[u8]) -> Vec<u8> {
        self.write(proof, |writer, proof, block| writer.ceiling(proof, Some(block)))
    }

    /// A file made by the trusted writer, which is given the proof and the next block.
    pub fn write(
        &self,
        proof: &[u8],
        make: impl FnOnce(&Writer, &Value, Block) -> Value,
    ) -> Vec<u8> {
        let state = self.state();
        canonical(&make(
            &state.writer,
            &serde_json::from_slice(proof).unwrap(),
            Block::after(state.now_ms()),
        ))
    }

    /// Its address goes in `--binder-url`.
    pub fn serve(&self) -> Server {
        let enclave = self.clone();
        Server::start(move |request| {
            let (status, body) = enclave.state().answer(&request);
            std::future::ready(reply(status, body.to_string()))
        })
    }
}

impl State {
    fn now_ms(&self) -> i64 {
        self.clock_ms.unwrap_or_else(|| jiff::Timestamp::now().as_millisecond())
    }

    fn bind(
        &mut self,
        digest: Digest,
        edit: impl FnOnce(&mut Value),
        edit_document: impl FnOnce(&mut Document),
    ) -> Value {
        let (now_ms, nonce, chain) = (self.now_ms(), Digest(random()), "bitgraph:main");
        let epoch = &mut self.epoch;
        epoch.counter += 2;
        let (slot_counter, counter) = ((epoch.counter - 1).to_string(), epoch.counter.to_string());
        let mut proof = json!({
            "version": "bitgraph/1",
            "artifact": { "hashAlg": "sha256", "digestB64": digest },
            "commit": {
                "nonceB64": nonce, "counter": counter, "slotCounter": slot_counter,
                "epochId": epoch.id, "atomic": true, "chainId": chain,
            },
            "environment": {
                "enforcement": "measured-tee", "measurement": hex::encode(self.image),
                "attestation": { "format": "aws-nitro" },
            },
            "slotAllocation": {
                "version": "bitgraph/slot/1", "nonceB64": nonce, "counter": slot_counter,
                "epochId": epoch.id, "chainId": chain,
            },
        });
        if let Some(previous) = epoch.previous {
            proof["commit"]["prevB64"] = json!(previous);
        }
        edit(&mut proof);
        record::sign(&mut proof, &epoch.key);
        let report =
            self.nitro.attest(now_ms, self.image, record::proof_hash(&proof), edit_document);
        if let Some(attestation) = proof["environment"].get_mut("attestation") {
            attestation["reportB64"] = BASE64_STANDARD.encode(report).into();
        }
        epoch.previous = Some(record::chain_hash(&proof));
        proof
    }

    fn answer(&mut self, request: &Request<Bytes>) -> (u16, Value) {
        let asked = request.uri().to_string();
        if request.method() == "POST" && asked == "/api/commit" {
            return self.commit(request.body());
        }
        let url_safe = |digest: &Value| {
            BASE64_URL_SAFE_NO_PAD.encode(BASE64_STANDARD.decode(digest.as_str().unwrap()).unwrap())
        };
        let found = self.served.iter().find_map(|(proof, time_ms)| {
            let (commit, block) = (&proof["commit"], Block::after(*time_ms));
            let ceiling = format!("/api/ceilings/{}", url_safe(&proof["proofHash"]));
            let hourly = format!(
                "/api/publication?epoch={}&counter={}",
                url_safe(&commit["epochId"]),
                commit["counter"].as_str()?
            );
            match self.ceilings {
                Ceilings::Included if asked == ceiling => {
                    Some(self.writer.ceiling(proof, Some(block)))
                }
                Ceilings::Pending if asked == ceiling => Some(self.writer.ceiling(proof, None)),
                Ceilings::Hourly if asked == hourly => {
                    Some(self.writer.publication(proof, block, |_| ()))
                }
                _ => None,
            }
        });
        found.map_or((404, json!({ "error": "nothing recorded" })), |file| (200, file))
    }

    fn commit(&mut self, body: &[u8]) -> (u16, Value) {
        match self.faults.pop_front() {
            None | Some(200) => {}
            Some(503) => return (503, json!({ "error": "restarting", "code": "tee-restarting" })),
            Some(status) => return (status, json!({ "error": "a fault that the test asked for" })),
        }
        let entry = serde_json::from_slice::<Value>(body).unwrap_or_default()["digests"][0].clone();
        let digest = entry["digestB64"].as_str().and_then(|text| text.parse().ok());
        let Some(digest) = digest.filter(|_| entry["hashAlg"] == "sha256") else {
            return (400, json!({ "error": "digests is missing or malformed" }));
        };
        if self.restart_before == Some(self.served.len()) {
            self.epoch = Epoch::new();
        }
        let proof = self.bind(digest, |_| (), |_| ());
        self.served.push((proof.clone(), self.now_ms()));
        (200, json!([proof]))
    }
}
