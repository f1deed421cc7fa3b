//! Folders whose verdicts are known beforehand, by which a build tests itself.

use std::collections::BTreeMap;

use bytes::Bytes;
use exam_verifier::{Detail, Verification, Verifier};
use futures::StreamExt;
use serde::Deserialize;

use crate::{Audit, Packing};

#[derive(Deserialize)]
pub struct KnownVerdict {
    name: String,
    /// Such as `ACCEPT 4/5`, `REJECT paper` or `NO-EVIDENCE`.
    outcome: String,
    /// Part of the reason, which shows that the right check caught it.
    because: String,
}

pub struct SelfTest {
    pub name: String,
    pub passed: bool,
    pub found: String,
}

/// Holds each folder of a `.tar.gz` to its verdict. `stranger` lacks the folders' keys and roots,
/// and must accept none.
pub async fn check_known(
    archive: Bytes,
    known: Vec<KnownVerdict>,
    trusting: Verifier,
    stranger: Verifier,
) -> Vec<SelfTest> {
    let verify = |verifier| {
        let results =
            Audit::new(verifier, Detail::Summary).packed("", Packing::Tar, archive.clone());
        results.map(|audited| (audited.folder, audited.result)).collect::<BTreeMap<_, _>>()
    };
    let (trusted, untrusted) = (verify(trusting).await, verify(stranger).await);
    let test = |KnownVerdict { name, outcome: expected, because }| {
        let (passed, found) = match trusted.get(&format!("/{name}.exam")) {
            Some(Ok(it)) => {
                let reason = it.reason().unwrap_or_default();
                match outcome(it) {
                    found if found == expected && reason.contains(&because) => (true, found),
                    found => (false, format!("{found}: {reason}")),
                }
            }
            Some(Err(cause)) => (false, cause.clone()),
            None => (false, "absent".into()),
        };
        SelfTest { name, passed, found }
    };
    let mut tests: Vec<_> = known.into_iter().map(test).collect();
    let refused = untrusted.values().flatten().filter(|it| it.accepted().is_none()).count();
    tests.push(SelfTest {
        name: "none is accepted without the test trust file".into(),
        passed: refused == tests.len(),
        found: format!("{refused} refused"),
    });
    tests
}

fn outcome(verification: &Verification) -> String {
    let verdict = verification.verdict();
    match (verification.accepted(), verification.disagreed()) {
        (Some(it), _) => format!("{verdict} {}/{}", it.outcomes().correct, it.k()),
        (None, Some(disagreed)) => format!("{verdict} {disagreed}"),
        (None, None) => verdict.to_string(),
    }
}
