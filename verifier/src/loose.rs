//! The verdict on a proof that lies outside any folder.

use exam_format::BinderKind;
use exam_proof::{Ceiling, Explanation, ProofChecker, ProofFinding, Unverified, Verdict};

use crate::damage::{Damage, hint};

pub struct ProofVerification {
    /// The finding that decided against the proof.
    pub finding: Option<ProofFinding>,
    pub damage: Option<Damage>,
    /// Absent if the proof itself is wrong or cannot be read.
    pub found: Option<Explanation>,
    pub artifact_checked: bool,
    /// One that is unverified leaves the verdict alone.
    pub ceiling: Option<Result<Ceiling, ProofFinding>>,
}

impl ProofVerification {
    pub fn of(
        checker: &ProofChecker,
        proof: &[u8],
        artifact: Option<&[u8]>,
        ceiling: Option<&[u8]>,
    ) -> Self {
        let found = checker.explain(proof, artifact);
        let ceiling = found.as_ref().ok().zip(ceiling).map(|(found, file)| match &found.binding {
            Some(binding) => checker.check_ceiling(binding, file),
            None => Err(Unverified::NotAProof { subject: found.subject.clone() }.into()),
        });
        let is_wrong = |finding: &ProofFinding| finding.verdict() == Verdict::Reject;
        let finding = match (&found, &ceiling) {
            (Err(finding), _) => Some(finding.clone()),
            (_, Some(Err(finding))) if is_wrong(finding) => Some(finding.clone()),
            (Ok(found), _) => found.unknown.clone().map(ProofFinding::from),
        };
        let wrong = found.as_ref().err().filter(|finding| is_wrong(finding));
        let damage = wrong.and_then(|_| innocent_cause(checker, proof, artifact));
        let artifact_checked = found.is_ok() && artifact.is_some();
        Self { finding, damage, found: found.ok(), artifact_checked, ceiling }
    }

    pub fn verdict(&self) -> Verdict {
        self.finding.as_ref().map_or(Verdict::Accept, ProofFinding::verdict)
    }

    pub fn reason(&self) -> Option<String> {
        Some(format!("{}{}", self.finding.as_ref()?, hint(&self.damage)))
    }

    pub fn is_self_attested(&self) -> bool {
        let binding = self.found.as_ref().and_then(|found| found.binding.as_ref());
        binding.is_some_and(|binding| binding.kind() == BinderKind::Local)
    }
}

/// What an editor or a checkout did to the proof or, if that is sound, to the artifact.
fn innocent_cause(checker: &ProofChecker, proof: &[u8], artifact: Option<&[u8]>) -> Option<Damage> {
    let is_sound = |proof: &[u8]| checker.explain(proof, None).is_ok();
    match artifact.filter(|_| is_sound(proof)) {
        Some(artifact) => {
            Damage::of(artifact, |mended| checker.explain(proof, Some(mended)).is_ok())
        }
        None => Damage::of(proof, is_sound),
    }
}
