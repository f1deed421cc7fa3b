//! Lists what the binder's checker finds of A and B.

use exam_format::{Request, layout, limits};
use exam_proof::{Binding, ExaminedProof, ProofFinding, Verdict};

use crate::checklist::Passed;
use crate::file::EvidenceFile;
use crate::inquiry::Inquiry;
use crate::{Contradiction, Damage, Finding, Lack, VerifyError};

pub(crate) struct Proved {
    /// A proof that is only untrusted gives one too, which still serves to find contradictions.
    pub binding: Passed<Binding>,
    /// On this proof alone. One that cannot be read is no evidence.
    pub verdict: Verdict,
}

impl Inquiry<'_> {
    pub fn check_a(
        &mut self,
        path: &'static str,
        bound: Option<&EvidenceFile>,
        request: Option<&Request>,
    ) -> Result<Proved, VerifyError> {
        let checker = self.checker;
        self.check_proof("proof A", path, bound, |proof| match request.zip(bound) {
            Some((request, file)) => checker.examine_a(request, file.digest, proof),
            None => checker.examine(proof, bound.map(|file| file.digest)),
        })
    }

    pub fn check_b(
        &mut self,
        bound: Option<&EvidenceFile>,
        a: Option<&Binding>,
    ) -> Result<Proved, VerifyError> {
        let checker = self.checker;
        let digest = bound.map(|file| file.digest);
        self.check_proof("proof B", layout::PROOF_B, bound, |proof| match (a, digest) {
            (Some(a), Some(digest)) => checker.examine_b(a, digest, proof),
            (Some(a), None) => {
                checker.examine_b(a, checker.examine(proof, None)?.binding.digest, proof)
            }
            (None, _) => checker.examine(proof, digest),
        })
    }

    pub fn check_proof(
        &mut self,

        name: &str,
        path: &'static str,
        bound: Option<&EvidenceFile>,
        examine: impl Fn(&[u8]) -> Result<ExaminedProof, ProofFinding>,
    ) -> Result<Proved, VerifyError> {
        let proof = self.read(path, limits::SMALL_FILE_BYTES)?;
        Ok(self.check_read_proof(name, path, proof, bound, examine))
    }

    pub fn check_read_proof(
        &mut self,
        name: &str,
        path: &'static str,
        proof: Result<EvidenceFile, Finding>,
        bound: Option<&EvidenceFile>,
        examine: impl Fn(&[u8]) -> Result<ExaminedProof, ProofFinding>,
    ) -> Proved {
        let proof = match proof {
            Ok(proof) => proof,
            Err(unread) => return self.refuse(name, unread, Verdict::NoEvidence),
        };
        match examine(&proof.bytes) {
            Ok(ExaminedProof { binding, unknown: None }) => {
                let what = bound.map_or("a file that is not here", |file| &file.path);
                self.checklist.pass(name, format!("binds {what} to {}", binding.moment));
                Proved { binding: Ok(binding), verdict: Verdict::Accept }
            }
            Ok(ExaminedProof { binding, unknown: Some(cause) }) => {
                self.checklist.against(name, Lack::Untrusted(cause));
                Proved { binding: Ok(binding), verdict: Verdict::NoEvidence }
            }
            Err(cause) => {
                let verdict = cause.verdict();
                self.refuse(name, self.blame(path, &proof.bytes, bound, cause), verdict)
            }
        }
    }

    fn refuse(&mut self, name: &str, finding: Finding, verdict: Verdict) -> Proved {
        Proved { binding: Err(self.checklist.against(name, finding)), verdict }
    }

    /// A checkout damages the proof and the file alike, so the proof is judged alone first.
    fn blame(
        &self,
        path: &'static str,
        proof: &[u8],
        bound: Option<&EvidenceFile>,
        cause: ProofFinding,
    ) -> Finding {
        match cause {
            ProofFinding::Unknown(cause) => return Lack::UnknownProof { path, cause }.into(),
            ProofFinding::Order(cause) => return Contradiction::Order(cause).into(),
            _ => {}
        }
        let alone = |bytes: &[u8]| self.checker.examine(bytes, None);
        let (other_file, damage) = match alone(proof) {
            Ok(it) => (bound.and_then(|file| file.must_be(it.binding.digest, path).err()), None),
            Err(_) => (None, Damage::of(proof, |bytes| alone(bytes).is_ok())),
        };
        other_file.unwrap_or(Contradiction::BadProof { path, cause, damage }.into())
    }
}
