//! Lists what the binder's checker finds of A and B.

use exam_format::{Request, limits};
use exam_proof::{Binding, ExaminedProof, ProofFinding};

use crate::VerifyError;
use crate::checklist::CheckStep;
use crate::file::{EvidenceFile, damage};
use crate::verifier::Inquiry;

pub(crate) enum Proved {
    Holds(Binding),
    /// Nothing in it is wrong, so it still serves to find contradictions.
    Untrusted(Binding),
    Fails,
    /// Absent, or of an unknown form.
    Unread,
}

impl Proved {
    pub fn binding(self) -> Option<Binding> {
        match self {
            Self::Holds(binding) | Self::Untrusted(binding) => Some(binding),
            Self::Fails | Self::Unread => None,
        }
    }
}

impl Inquiry<'_> {
    pub fn check_a(
        &mut self,
        path: &str,
        bound: Option<&EvidenceFile>,
        request: Option<&Request>,
    ) -> Result<Proved, VerifyError> {
        let checker = &self.verifier.checker;
        self.check_proof(CheckStep::A, "proof A", path, bound, |proof| match request.zip(bound) {
            Some((request, file)) => checker.examine_a(request, file.digest, proof),
            None => checker.examine(proof, bound.map(|file| file.digest)),
        })
    }

    pub fn check_b(
        &mut self,
        path: &str,
        bound: Option<&EvidenceFile>,
        a: Option<&Binding>,
    ) -> Result<Proved, VerifyError> {
        let checker = &self.verifier.checker;
        let digest = bound.map(|file| file.digest);
        self.check_proof(CheckStep::B, "proof B", path, bound, |proof| match (a, digest) {
            (Some(a), Some(digest)) => checker.examine_b(a, digest, proof),
            (Some(a), None) => {
                checker.examine_b(a, checker.examine(proof, None)?.binding.digest, proof)
            }
            (None, _) => checker.examine(proof, digest),
        })
    }

    fn check_proof(
        &mut self,
        step: CheckStep,
        name: &str,
        path: &str,
        bound: Option<&EvidenceFile>,
        examine: impl Fn(&[u8]) -> Result<ExaminedProof, ProofFinding>,
    ) -> Result<Proved, VerifyError> {
        let proof = self.read(path, limits::SMALL_FILE_BYTES)?;
        let Some(proof) = self.checklist.keep(step, name, proof) else { return Ok(Proved::Unread) };
        let (finding, proved) = match examine(&proof.bytes) {
            Ok(ExaminedProof { binding, unknown: None }) => {
                let what = bound.map_or("a file that is not here", |file| &file.path);
                self.checklist.pass(step, name, format!("binds {what} to {}", binding.moment));
                return Ok(Proved::Holds(binding));
            }
            Ok(ExaminedProof { binding, unknown: Some(why) }) => {
                (ProofFinding::Unknown(why), Proved::Untrusted(binding))
            }
            Err(ProofFinding::Unknown(why)) => {
                (ProofFinding::Unknown(format!("{path}: {why}")), Proved::Unread)
            }
            Err(ProofFinding::Order(why)) => (ProofFinding::Order(why), Proved::Fails),
            Err(ProofFinding::Wrong(why)) => {
                // A checkout damages the proof and the file alike, so the proof is judged alone.
                let alone = |bytes: &[u8]| self.verifier.checker.examine(bytes, None);
                let (mismatch, damage) = match alone(&proof.bytes) {
                    Ok(it) => {
                        (bound.and_then(|file| file.must_be(it.binding.digest, path).err()), "")
                    }
                    Err(_) => (None, damage(&proof.bytes, |bytes| alone(bytes).is_ok())),
                };
                (
                    mismatch.unwrap_or(ProofFinding::Wrong(format!("{path}: {why}{damage}"))),
                    Proved::Fails,
                )
            }
        };
        self.checklist.against(step, name, finding);
        Ok(proved)
    }
}
