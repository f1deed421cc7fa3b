//! What `verify` and `report` both make of the folders that they are given.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::LazyLock;

use exam_audit::{Audited, Pack, Packing};
use exam_binder::{LocalKey, default_home};
use exam_format::Digest;
use exam_proof::Unverified;
use exam_verifier::{Finding, Lack, Verifier};
use futures::{Stream, StreamExt, future};

use crate::common::{TrustArgs, note, verifier};

/// Leaves out a folder that an earlier argument has led to, as in `nightly nightly/a.exam`.
pub fn once_each<S: Stream<Item = Audited>>(
    places: &[String],
    folders: S,
) -> impl Stream<Item = Audited> + use<S> {
    let (may_overlap, mut seen) = (places.len() > 1, HashSet::new());
    folders.filter(move |Audited { folder, result }| {
        let real = || std::fs::canonicalize(folder).unwrap_or_else(|_| PathBuf::from(folder));
        // A link that was not followed has the real path of a folder that may be sound.
        future::ready(!may_overlap || result.is_err() || seen.insert(real()))
    })
}

pub fn none_found(places: &[String]) -> String {
    let places: Vec<_> = places.iter().map(|it| exam_transport::without_secrets(it)).collect();
    format!(
        "no .exam folder was found in {}: name a folder that `exam run` wrote, or what holds it",
        places.join(", ")
    )
}

/// For when no log was found. A pack holds one sitting, and never a log.
pub fn warn_of_archives(places: &[String]) {
    if places.iter().any(|place| Packing::of(place).is_some() && Pack::at(place).is_none()) {
        note(
            "warning: a log within an archive is not read, so a missing or replaced folder would go unseen. If it holds exam-registry, unpack it.",
        );
    }
}

/// This machine's key, if it has one already.
pub fn own_key() -> Option<LocalKey> {
    let home = Some(default_home()).filter(|home| home.join("local.key").is_file())?;
    LocalKey::load_or_create(home).ok()
}

/// Trusts this machine's own key besides the trust files.
pub fn own_verifier(args: &TrustArgs) -> anyhow::Result<Verifier> {
    let mut trust = args.load()?;
    own_key().map(|key| trust.add(&key.trust_file())).transpose()?;
    Ok(verifier(trust))
}

/// For the two kinds of NO-EVIDENCE that puzzle whoever checks their own sitting.
#[derive(Default)]
pub struct Advice {
    own_key: bool,
    unsealed: bool,
}

impl Advice {
    pub fn consider(&mut self, audited: &Audited) {
        static OWN_KEY: LazyLock<Option<Digest>> = LazyLock::new(|| Some(own_key()?.public_key()));
        let Ok(found) = &audited.result else { return };
        if let Some(Finding::Lack(Lack::Untrusted(Unverified::LocalKey(key)))) = found.finding() {
            self.own_key |= *OWN_KEY == Some(*key);
        }
        self.unsealed |= found.is_unsealed();
    }

    pub fn give(self) {
        if self.own_key {
            note(
                "\nThe untrusted key is this machine's own, which is never trusted unasked. Run \
                 `exam key > trust.json` and add `--trust trust.json`.\n\
                 Whoever you send the folder to needs that file too.",
            );
        }
        if self.unsealed {
            note(
                "\nA folder with no answer sheet has not been sealed. If the sitting is yours, \
                 `exam status NAME` says why, and `exam run --name NAME` resumes it.",
            );
        }
    }
}
