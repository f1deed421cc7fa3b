//! What a pack holds, file by file. Nothing here is verified.

use std::collections::{BTreeMap, HashMap};
use std::io::{self, Read};

use exam_format::Digest;
use exam_format::layout::{self, FOLDER_SUFFIX, OPENING, SITTING_DIR};
use flate2::read::MultiGzDecoder;
use serde::Deserialize;

use super::{Pack, PackError};
use crate::archive::digest_of;

/// The opening record has a bank's generator in it, in hex.
const RECORD_BYTES: u64 = 256 << 20;
/// The files that a later command may write anew for the same sitting.
const REWRITTEN: [&str; 7] = [
    layout::GRADE,
    layout::VERDICT,
    layout::PRICE,
    layout::CEILING,
    layout::LOG_PROOFS,
    ".sitting/reported.json",
    ".sitting/pacing.json",
];

pub struct PackContents {
    /// The sitting's opening record.
    pub opening: Vec<u8>,
    /// `NAME`, or `NAME.exam` if the sitting is one folder.
    pub(super) root: String,
    pub(super) files: BTreeMap<String, Digest>,
    /// The sheet that each seal record holds, by the record's path.
    sheets: HashMap<String, Digest>,
}

#[derive(Deserialize)]
struct Seal {
    sheet: String,
}

impl Pack {
    /// `None` if there is no pack.
    pub async fn contents(&self) -> Result<Option<PackContents>, PackError> {
        self.read().await?.map(|packed| self.contents_of(&packed)).transpose()
    }

    /// Of bytes that are to be this pack.
    pub fn contents_of(&self, packed: &[u8]) -> Result<PackContents, PackError> {
        let (mut files, mut sheets, mut opening) = (BTreeMap::new(), HashMap::new(), None);
        let roots = [false, true].map(|is_single| self.root(is_single));
        let seals = format!("/{SITTING_DIR}/sealed/");
        for entry in tar::Archive::new(MultiGzDecoder::new(packed)).entries()? {
            let mut entry = entry?;
            if !entry.header().entry_type().is_file() {
                continue;
            }
            let path = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
            let opens = roots.iter().find(|root| path == format!("{root}/{OPENING}"));
            if opens.is_none() && !path.contains(&seals) {
                files.insert(path, digest_of(&mut entry)?);
                continue;
            }
            let record = read_record(entry)?;
            files.insert(path.clone(), Digest::of(&record));
            if let Some(root) = opens {
                opening = Some((record, root.clone()));
            } else if let Ok(Seal { sheet }) = serde_json::from_slice(&record) {
                sheets.insert(path, Digest::of(&sheet));
            }
        }
        let (opening, root) = opening.ok_or_else(|| PackError::Misnamed(self.sitting.clone()))?;
        Ok(PackContents { opening, root, files, sheets })
    }
}

fn read_record(entry: impl Read) -> io::Result<Vec<u8>> {
    let mut record = Vec::new();
    entry.take(RECORD_BYTES).read_to_end(&mut record)?;
    Ok(record)
}

impl PackContents {
    /// A member's folder, if it holds that request and the sheet that was sealed for the member.
    pub fn sealed_folder(&self, label: &str, request: Digest) -> Option<String> {
        let root = &self.root;
        let folder = match root.ends_with(FOLDER_SUFFIX) {
            true => root.clone(),
            false => format!("{root}/{label}{FOLDER_SUFFIX}"),
        };
        let sheet = *self.sheets.get(&format!("{root}/{SITTING_DIR}/sealed/{label}.json"))?;
        let holds = |file: &str, it| self.files.get(&format!("{folder}/{file}")) == Some(&it);
        (holds(layout::REQUEST, request) && holds(layout::SHEET, sheet)).then_some(folder)
    }

    /// A file that would be lost if `later` took this pack's place.
    pub fn lost_in(&self, later: &Self) -> Option<&str> {
        let is_rewritten =
            |path: &str| REWRITTEN.iter().any(|it| path.ends_with(&format!("/{it}")));
        let is_lost = |(path, digest): &(&String, &Digest)| {
            later.files.get(*path).is_none_or(|now| now != *digest && !is_rewritten(path))
        };
        self.files.iter().find(is_lost).map(|(path, _)| path.as_str())
    }
}
