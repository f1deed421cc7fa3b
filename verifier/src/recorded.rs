//! An accepted folder's verification as bytes, without its questions, and back again.
//!
//! The bytes are for the build that wrote them. Reading them checks no evidence, so whoever stores
//! them must make sure that nobody else could have written them.

use std::sync::Arc;

use exam_format::Request;

use crate::request::labels_of;
use crate::sheet::identity;
use crate::{Accepted, FolderCheck, Outline, SheetIdentity, Verification};

/// What the folders of one sitting share.
pub struct RecordedSitting(Arc<Request>, Arc<Outline>, Arc<[String]>);

impl RecordedSitting {
    pub fn bytes_of(accepted: &Accepted) -> Vec<u8> {
        let shared = (accepted.request(), accepted.outline());
        serde_json::to_vec(&shared).expect("a request and an outline have string keys")
    }

    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let (request, outline): (Arc<Request>, _) = serde_json::from_slice(bytes).ok()?;
        let labels = labels_of(&request);
        Some(Self(request, outline, labels))
    }

    /// From what [`Verification::to_record`] gave for one of its folders.
    pub fn recall(&self, folder: &[u8]) -> Option<Verification> {
        let Self(request, outline, labels) = self;
        let (accepted, checks): (Accepted, Vec<FolderCheck>) = postcard::from_bytes(folder).ok()?;
        let accepted = accepted.within(request.clone(), outline.clone());
        let mut identity = identity(labels.clone(), accepted.request_digest(), None, None);
        identity.sheet = Some(SheetIdentity {
            label: accepted.model().label.clone(),
            a_proof_hash: accepted.a().proof_hash,
            digest: accepted.sheet_digest(),
            bound: Some(true),
        });
        Some(Verification {
            checks,
            binder: Some(request.binder.kind()),
            identity: Some(identity),
            request: Some(request.clone()),
            opened_ms: Some(accepted.a().time_ms),
            conclusion: Ok(accepted.into()),
        })
    }
}

impl Verification {
    /// `None` unless it is accepted. The original tool's folders share no request, and are left out.
    pub fn to_record(&self) -> Option<Vec<u8>> {
        let accepted = self.accepted().filter(|it| it.original().is_none())?;
        let bytes = postcard::to_stdvec(&(accepted, &self.checks)).ok();
        let bytes = bytes.filter(|bytes| reads_back(bytes));
        // Otherwise such a field would show only as a history that is verified anew every night.
        debug_assert!(bytes.is_some(), "a member of `Accepted` needs `as_json` to be recorded");
        bytes
    }
}

fn reads_back(bytes: &[u8]) -> bool {
    let read = postcard::from_bytes::<(Accepted, Vec<FolderCheck>)>(bytes);
    read.and_then(|read| postcard::to_stdvec(&read)).is_ok_and(|again| again == bytes)
}

/// For a member whose form leaves out or flattens fields, which postcard cannot read back.
pub(crate) mod as_json {
    use serde::de::{DeserializeOwned, Error as _};
    use serde::ser::Error as _;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<T: Serialize, S: Serializer>(value: &T, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(&serde_json::to_string(value).map_err(S::Error::custom)?)
    }

    pub fn deserialize<'de, T: DeserializeOwned, D: Deserializer<'de>>(
        from: D,
    ) -> Result<T, D::Error> {
        serde_json::from_str(<&str>::deserialize(from)?).map_err(D::Error::custom)
    }
}
