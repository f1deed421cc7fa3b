//! `exam selftest`: whether this binary, on this machine, gives the answers that it must.

use std::collections::BTreeMap;

use exam_audit::{Audit, Packing};
use exam_bank::Papers;
use exam_proof::{ProofChecker, Trust};
use exam_rules::Marker;
use exam_verifier::{Detail, Verdict, Verification, Verifier};
use futures::StreamExt;
use serde::Deserialize;

use crate::common::{print, print_table};

const FOLDERS: &[u8] = include_bytes!("../../fixtures/packed.tar.gz");
const EXPECTED: &str = include_str!("../../fixtures/expected.json");
const TEST_TRUST: &[u8] = include_bytes!("../../fixtures/trust.json");

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  exam selftest\n\nIt needs no file, key or network. It exits 0 if all is well, and 3 if not."
)]
pub struct Args {}

#[derive(Deserialize)]
struct Expected {
    name: String,
    /// As [`outcome`] words it.
    outcome: String,
    /// Part of the reason, which shows that the right check caught it.
    because: String,
}

struct Row {
    group: &'static str,
    name: String,
    passed: bool,
    found: String,
}

pub async fn run(_: Args) -> anyhow::Result<u8> {
    let mut rows = Vec::new();
    rows.extend(plain("vectors", exam_bank::vectors()));
    rows.extend(plain("proofs", exam_proof::vectors()));
    rows.extend(plain("sandbox", exam_rules::fences()?));
    rows.extend(fixtures().await?);

    let (failed, total) = (rows.iter().filter(|row| !row.passed).count(), rows.len());
    let cells = |row: Row| {
        vec![if row.passed { "ok" } else { "FAILED" }.into(), row.group.into(), row.name, row.found]
    };
    print_table(&["result", "group", "test", "found"], rows.into_iter().map(cells));
    anyhow::ensure!(
        failed == 0,
        "{failed} of {total} tests failed: do not rely on this build's verdicts"
    );
    print(format_args!("\nAll {total} tests passed."));
    Ok(0)
}

fn plain(group: &'static str, results: Vec<(impl ToString, bool)>) -> impl Iterator<Item = Row> {
    results.into_iter().map(move |(name, passed)| Row {
        group,
        name: name.to_string(),
        passed,
        found: String::new(),
    })
}

async fn fixtures() -> anyhow::Result<Vec<Row>> {
    let mut trust = Trust::built_in();
    trust.add(TEST_TRUST)?;
    let (trusting, untrusting) = (verify(trust).await, verify(Trust::built_in()).await);

    let row = |Expected { name, outcome: expected, because }| {
        let (passed, found) = match trusting.get(&format!("fixtures/{name}.exam")) {
            Some(Ok(it)) => {
                let reason = it.reason.as_deref().unwrap_or_default();
                match outcome(it) {
                    found if found == expected && reason.contains(&because) => (true, found),
                    found => (false, format!("{found}: {reason}")),
                }
            }
            Some(Err(cause)) => (false, cause.clone()),
            None => (false, "absent".into()),
        };
        Row { group: "fixtures", name, passed, found }
    };
    let mut rows: Vec<_> = serde_json::from_str::<Vec<_>>(EXPECTED)?.into_iter().map(row).collect();
    let refused = untrusting.values().flatten().filter(|it| it.verdict != Verdict::Accept).count();
    rows.push(Row {
        group: "fixtures",
        name: "none is accepted without the test trust file".into(),
        passed: refused == rows.len(),
        found: format!("{refused} refused"),
    });
    Ok(rows)
}

async fn verify(trust: Trust) -> BTreeMap<String, Result<Verification, String>> {
    let verifier = Verifier::new(ProofChecker::new(trust), Papers::new(), Marker::new());
    let results =
        Audit::new(verifier, Detail::Summary).packed("fixtures", Packing::TarGz, FOLDERS.into());
    results.map(|audited| (audited.folder, audited.result)).collect().await
}

/// Such as `ACCEPT 4/5`, `REJECT paper` or `NO-EVIDENCE`.
fn outcome(verification: &Verification) -> String {
    let verdict = verification.verdict.name();
    match (&verification.accepted, verification.disagreed) {
        (Some(it), _) => format!("{verdict} {}/{}", it.outcomes.correct, it.k),
        (None, Some(disagreed)) => format!("{verdict} {}", disagreed.name()),
        (None, None) => verdict.into(),
    }
}
