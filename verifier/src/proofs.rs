//! Lists what the binder's checker finds of A and B.

use exam_format::{Request, limits};
use exam_proof::{Binding, ExaminedProof, ProofFinding};

use crate::checklist::{CheckStep, Listed, Passed};
use crate::file::EvidenceFile;
use crate::inquiry::Inquiry;
use crate::{Contradiction, Damage, Finding, Lack, VerifyError};

pub(crate) enum Proved {
    Holds(Binding),
    /// Nothing in it is wrong, so it still serves to find contradictions.
    Untrusted(Binding),
    Fails(Listed),
    /// Absent, or of an unknown form.
    Unread(Listed),
}

impl Proved {
    pub fn binding(self) -> Passed<Binding> {
        match self {
            Self::Holds(binding) | Self::Untrusted(binding) => Ok(binding),
            Self::Fails(listed) | Self::Unread(listed) => Err(listed),
        }
    }
}

impl Inquiry<'_> {
    pub fn check_a(
        &mut self,
        path: &'static str,
        bound: Option<&EvidenceFile>,
        request: Option<&Request>,
    ) -> Result<Proved, VerifyError> {
        let checker = self.checker;
        self.check_proof(CheckStep::A, "proof A", path, bound, |proof| match request.zip(bound) {
            Some((request, file)) => checker.examine_a(request, file.digest, proof),
            None => checker.examine(proof, bound.map(|file| file.digest)),
        })
    }

    pub fn check_b(
        &mut self,
        path: &'static str,
        bound: Option<&EvidenceFile>,
        a: Option<&Binding>,
    ) -> Result<Proved, VerifyError> {
        let checker = self.checker;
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
        path: &'static str,
        bound: Option<&EvidenceFile>,
        examine: impl Fn(&[u8]) -> Result<ExaminedProof, ProofFinding>,
    ) -> Result<Proved, VerifyError> {
        let proof = match self.read(path, limits::SMALL_FILE_BYTES)? {
            Ok(proof) => proof,
            Err(unread) => return Ok(Proved::Unread(self.checklist.against(step, name, unread))),
        };
        Ok(match examine(&proof.bytes) {
            Ok(ExaminedProof { binding, unknown: None }) => {
                let what = bound.map_or("a file that is not here", |file| &file.path);
                self.checklist.pass(step, name, format!("binds {what} to {}", binding.moment));
                Proved::Holds(binding)
            }
            Ok(ExaminedProof { binding, unknown: Some(cause) }) => {
                self.checklist.against(step, name, Lack::Untrusted(cause));
                Proved::Untrusted(binding)
            }
            Err(ProofFinding::Unknown(cause)) => Proved::Unread(self.checklist.against(
                step,
                name,
                Lack::UnknownProof { path, cause },
            )),
            Err(ProofFinding::Order(cause)) => {
                Proved::Fails(self.checklist.against(step, name, Contradiction::Order(cause)))
            }
            Err(cause) => {
                let finding = self.blame(path, &proof.bytes, bound, cause);
                Proved::Fails(self.checklist.against(step, name, finding))
            }
        })
    }

    /// A checkout damages the proof and the file alike, so the proof is judged alone first.
    fn blame(
        &self,
        path: &'static str,
        proof: &[u8],
        bound: Option<&EvidenceFile>,
        cause: ProofFinding,
    ) -> Finding {
        let alone = |bytes: &[u8]| self.checker.examine(bytes, None);
        let (other_file, damage) = match alone(proof) {
            Ok(it) => (bound.and_then(|file| file.must_be(it.binding.digest, path).err()), None),
            Err(_) => (None, Damage::of(proof, |bytes| alone(bytes).is_ok())),
        };
        other_file.unwrap_or(Contradiction::BadProof { path, cause, damage }.into())
    }
}
