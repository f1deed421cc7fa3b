//! `exam selftest`: whether this binary, on this machine, gives the answers that it must.

use exam_audit::{SelfTest, check_known};
use exam_proof::Trust;

use crate::common::{print, print_table, verifier};

const FOLDERS: &[u8] = include_bytes!("../../fixtures/packed.tar.gz");
const EXPECTED: &str = include_str!("../../fixtures/expected.json");
const TEST_TRUST: &[u8] = include_bytes!("../../fixtures/trust.json");

pub const EXAMPLES: &str = "Example:\n  exam selftest\n\nIt needs no file, key or network. It exits 0 if all is well, and 3 if not.";

pub async fn run() -> anyhow::Result<u8> {
    let groups = [
        ("vectors", plain(exam_bank::vectors())),
        ("proofs", plain(exam_proof::vectors())),
        ("sandbox", plain(exam_rules::fences()?)),
        ("fixtures", fixtures().await?),
    ];
    let tests = groups.iter().flat_map(|(group, tests)| tests.iter().map(move |it| (*group, it)));
    let (failed, total) =
        (tests.clone().filter(|(_, it)| !it.passed).count(), tests.clone().count());
    let cells = |(group, test): (&str, &SelfTest)| {
        let result = if test.passed { "ok" } else { "FAILED" };
        [result, group, &test.name, &test.found].map(String::from).into()
    };
    print_table(&["result", "group", "test", "found"], tests.map(cells));
    anyhow::ensure!(
        failed == 0,
        "{failed} of {total} tests failed: do not rely on this build's verdicts"
    );
    print(format_args!("\nAll {total} tests passed."));
    Ok(0)
}

fn plain(results: Vec<(impl ToString, bool)>) -> Vec<SelfTest> {
    let named = results.into_iter().map(|(name, passed)| (name.to_string(), passed));
    named.map(|(name, passed)| SelfTest { name, passed, found: String::new() }).collect()
}

async fn fixtures() -> anyhow::Result<Vec<SelfTest>> {
    let mut trust = Trust::built_in();
    trust.add(TEST_TRUST)?;
    let (trusting, stranger) = (verifier(trust), verifier(Trust::built_in()));
    Ok(check_known(FOLDERS.into(), serde_json::from_str(EXPECTED)?, trusting, stranger).await)
}
