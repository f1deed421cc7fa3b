//! The record of verified folders, under this machine's key.

use std::sync::Arc;

use exam_audit::VerifiedRecord;
use exam_coordinator::build_name;
use exam_transport::Store;
use exam_verifier::Verifier;

use super::folders::own_key;
use crate::common::note;

/// Absent on a machine with no key, which then verifies everything.
pub type Record = Option<Arc<VerifiedRecord>>;

pub fn within(store: &Store, path: &str, verifier: &Verifier) -> Record {
    let secret = own_key()?.signing_key().to_bytes();
    Some(VerifiedRecord::new(store, path, &secret, &build_name(), verifier).into())
}

/// Also absent if no run has begun one, so that nothing is written among a stranger's files.
pub async fn above(place: &str, verifier: &Verifier) -> Record {
    let secret = own_key()?.signing_key().to_bytes();
    Some(VerifiedRecord::above(place, &secret, &build_name(), verifier).await?.into())
}

/// Failing to costs only time.
pub async fn save(record: &Record) {
    if let Some(record) = record
        && let Err(error) = record.save().await
    {
        note(format_args!(
            "warning: what was verified is not on record, and will be verified again: {error}"
        ));
    }
}
