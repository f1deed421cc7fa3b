//! Where each file lies within a `.exam` folder.

pub const FOLDER_SUFFIX: &str = ".exam";

pub const REQUEST: &str = "request/request.json";
pub const PROOF_A: &str = "request/proof.json";
pub const BANK: &str = "bank/bank.json";
pub const GENERATOR: &str = "bank/generator.tar";
pub const PAPER: &str = "paper/paper.json";
pub const SHEET: &str = "answers/answers.json";
pub const PROOF_B: &str = "answers/proof.json";
pub const RUN: &str = "run.json";
pub const RAW_DIR: &str = "raw";
/// Needed only where a proctor made the calls.
pub const CLOSING: &str = "answers/closing.json";

// Extras: their absence leaves the verdict alone.
pub const CEILING: &str = "answers/base-ceiling/ceiling.json";
pub const LOG_PROOFS: &str = "registry/proofs.json";
pub const PRICE: &str = "price.json";
pub const README: &str = "README.txt";

// Outputs: never read as evidence.
pub const GRADE: &str = "grade.json";
pub const VERDICT: &str = "verdict.json";
pub const REPORT: &str = "report.html";

// A private set: in the owner's folder.
pub const WHOLE_SHEET: &str = "answers/whole.json";
pub const SALTS: &str = "answers/salts.json";
// In both folders, behind a proctor.
pub const TALLY: &str = "answers/tally.json";
// In the public folder.
pub const LEAVES: &str = "bank/leaves.bin";
pub const SCORE_PROOF: &str = "answers/score.bin";
pub const SAMPLE: &str = "sample/request.json";
pub const PROOF_N: &str = "sample/proof.json";
pub const CLAIMED_PROOF: &str = "sample/claimed.bin";
pub const OPENED_MARKS: &str = "sample/marks.json";
pub const OPENED_DIR: &str = "opened";

/// The page of a panel, beside its folders.
pub const INDEX: &str = "index.html";
/// The log, at the top of the store.
pub const REGISTRY_DIR: &str = "exam-registry";
/// What earlier commands verified, at the top of the store.
pub const VERIFIED_DIR: &str = ".exam-verified";
/// The coordinator's records, at the top of a sitting.
pub const SITTING_DIR: &str = ".sitting";
/// The first of those to be written. A sitting is loose for as long as it has this file.
pub const OPENING: &str = ".sitting/opening.json";
/// Follows a sitting's name in the name of the one file that it is packed into.
pub const PACK_SUFFIX: &str = ".sitting.tar.gz";

pub fn raw(id: u32) -> String {
    format!("{RAW_DIR}/q{id:02}.json")
}

pub fn opened(id: u32) -> String {
    format!("{OPENED_DIR}/q{id:02}.json")
}

/// The question whose raw file has this name.
pub fn raw_id(file_name: &str) -> Option<u32> {
    let id = file_name.strip_prefix('q')?.strip_suffix(".json")?.parse().ok()?;
    (file_name == format!("q{id:02}.json")).then_some(id)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_one_spelling_of_a_raw_name_has_an_id() {
        assert_eq!(raw(7), "raw/q07.json");
        assert_eq!(raw_id("q07.json"), Some(7));
        assert_eq!(raw_id("q1234.json"), Some(1234));
        for stray in ["q7.json", "q007.json", "q+7.json", "q07.json#1", ".DS_Store"] {
            assert_eq!(raw_id(stray), None, "{stray}");
        }
    }
}
