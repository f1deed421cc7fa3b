use serde::{Deserialize, Serialize};

use crate::json::{canonical, document};
use crate::{Answer, Digest, Document, Outcome, Request, merkle};

/// `run.json`: the provenance, folded into one digest that the sheet names.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Run {
    pub version: String,
    #[serde(rename = "datasetHashB64")]
    pub dataset: Digest,
    #[serde(rename = "methodologyHashB64")]
    pub methodology: Digest,
    #[serde(rename = "transcriptRootB64")]
    pub transcript_root: Digest,
    /// correct / k to six decimals, a half rounded up.
    pub score: String,
    pub runner: Runner,
    #[serde(rename = "digestB64")]
    pub digest: Digest,
}
// The verifier works out every member that is not merely declared.
document!(Run, canonical, "exam.run/1" => _);

/// The program that ran the sitting. `version`, `commit` and `lockfile` are only declared.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Runner {
    pub version: String,
    pub commit: String,
    #[serde(rename = "lockfileHashB64")]
    pub lockfile: Digest,
    /// Names the released source that writes requests and reads replies.
    #[serde(rename = "adapterHashB64")]
    pub adapter: Digest,
    /// Names the released source that extracts, runs and compares answers.
    #[serde(rename = "judgeHashB64")]
    pub judge: Digest,
    #[serde(rename = "systemPromptHashB64")]
    pub system_prompt: Digest,
    /// The model's request body around the prompt `{prompt}`.
    #[serde(rename = "templateHashB64")]
    pub template: Digest,
}

impl Run {
    /// `prompts` holds the digest of each prompt, in the order of `answers`.
    pub fn new(
        request: &Request,
        paper: Digest,
        prompts: &[Digest],
        answers: &[Answer],
        runner: Runner,
    ) -> Self {
        let leaf = |(prompt, answer): (&Digest, &Answer)| {
            merkle::leaf(
                &[&prompt.0, &answer.raw_digest.0, answer.outcome.into_str().as_bytes()].concat(),
            )
        };
        let transcript_root =
            merkle::root(&prompts.iter().zip(answers).map(leaf).collect::<Vec<_>>());
        let methodology = Digest::of_parts(&[&request.bank_digest.0, request.marking.as_bytes()]);
        let correct = answers.iter().filter(|answer| answer.outcome == Outcome::Correct).count();
        let score = six_decimals(correct as u64, answers.len() as u64);
        let digest = Digest::of_parts(&[
            &paper.0,
            &methodology.0,
            &transcript_root.0,
            score.as_bytes(),
            &Digest::of(canonical(&runner)).0,
        ]);
        let version = Self::VERSION.into();
        Self { version, dataset: paper, methodology, transcript_root, score, runner, digest }
    }
}

/// In whole numbers, so that every language gets the same digits.
fn six_decimals(correct: u64, k: u64) -> String {
    let millionths = (correct * 2_000_000 + k) / (2 * k.max(1));
    format!("{}.{:06}", millionths / 1_000_000, millionths % 1_000_000)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_score_rounds_a_half_up() {
        assert_eq!(six_decimals(0, 20), "0.000000");
        assert_eq!(six_decimals(20, 20), "1.000000");
        assert_eq!(six_decimals(2, 3), "0.666667");
        assert_eq!(six_decimals(1, 128), "0.007813");
    }
}
