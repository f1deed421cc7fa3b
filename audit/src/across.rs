//! What no single folder shows.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use exam_format::{Digest, layout};
use exam_verifier::{FolderIdentity, SheetIdentity};
use serde::Serialize;

/// It is displayed as a title.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
pub enum NoteKind {
    #[strum(to_string = "different sheets from one model for the same A")]
    TwoSheets,
    #[strum(to_string = "requests bound more than once")]
    TwoNonces,
    #[strum(to_string = "panel members with no folder")]
    NoFolder,
    #[strum(to_string = "sealed sheets whose folder is gone")]
    FolderGone,
    #[strum(to_string = "sealed sheets that are not in the log")]
    NotInLog,
    #[strum(to_string = "sittings that were never sealed")]
    NeverSealed,
    #[strum(to_string = "archives and links that were not searched")]
    NotSearched,
    #[strum(to_string = "failures of the audit itself")]
    AuditFailed,
}

impl NoteKind {
    /// A model that could not finish, or a sitting that was given up, is no one's misconduct.
    pub fn is_alarming(self) -> bool {
        !matches!(self, Self::NoFolder | Self::NeverSealed | Self::NotSearched)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Note {
    pub kind: NoteKind,
    pub detail: String,
}

/// A sitting as the log has it.
pub struct ExpectedSheets {
    pub name: String,
    /// Each label, with the digest of its sheet once that is sealed.
    pub seats: Vec<(String, Option<Digest>)>,
}

#[derive(Default)]
pub struct Across {
    folders: HashSet<String>,
    /// Every ending of the path of each folder that could not be read.
    unread: HashSet<String>,
    /// By the request's digest.
    sittings: BTreeMap<Digest, SeenSitting>,
}

struct SeenSitting {
    /// The first of its folders by name.
    folder: String,
    panel: Arc<[String]>,
    sheets: Vec<(SheetIdentity, String)>,
}

impl Across {
    pub fn add(&mut self, folder: &str, identity: Option<&FolderIdentity>) {
        self.folders.insert(folder.to_owned());
        let Some(FolderIdentity { request_digest, panel, sheet }) = identity else { return };
        let new =
            || SeenSitting { folder: folder.to_owned(), panel: panel.clone(), sheets: Vec::new() };
        let sitting = self.sittings.entry(*request_digest).or_insert_with(new);
        if folder < sitting.folder.as_str() {
            sitting.folder = folder.to_owned();
        }
        sitting.sheets.reserve_exact(usize::from(sitting.sheets.is_empty()));
        sitting.sheets.extend(sheet.clone().map(|sheet| (sheet, folder.to_owned())));
    }

    /// A folder that the disk or the store failed to give, which is not to say that it is gone.
    pub fn add_unread(&mut self, folder: &str) {
        self.add(folder, None);
        let folder = &*crate::as_if_loose(folder);
        let endings = folder.match_indices('/').map(|(slash, _)| &folder[slash + 1..]);
        self.unread.extend(endings.chain([folder]).map(String::from));
    }

    fn is_unread(&self, sitting: &str, label: &str) -> bool {
        let paths = [format!("{sitting}/{label}"), sitting.to_owned()];
        paths.into_iter().any(|path| self.unread.contains(&(path + layout::FOLDER_SUFFIX)))
            || self.unread.contains(sitting)
    }

    /// The same in whatever order the folders came.
    pub fn notes(&self, log: &[ExpectedSheets]) -> Vec<Note> {
        let mut notes = Vec::new();
        let mut note = |kind, detail| notes.push(Note { kind, detail });
        for sitting in self.sittings.values() {
            let mut by_seat = BTreeMap::<_, BTreeMap<_, _>>::new();
            let mut by_a = BTreeMap::new();
            for (sheet, folder) in sitting.sealed() {
                let seat = by_seat.entry((&sheet.label, sheet.a_proof_hash)).or_default();
                let shown = shown(sheet, folder);
                seat.entry(sheet.digest).or_insert(shown.clone());
                by_a.entry(sheet.a_proof_hash).or_insert(shown);
            }
            let list =
                |folders: BTreeMap<_, String>| Vec::from_iter(folders.into_values()).join(", ");
            for ((label, _), sheets) in by_seat.into_iter().filter(|(_, sheets)| sheets.len() > 1) {
                let (count, folders) = (sheets.len(), list(sheets));
                let detail = format!("{label} has {count} different sheets for one A: {folders}");
                note(NoteKind::TwoSheets, detail);
            }
            if by_a.len() > 1 {
                let detail =
                    format!("one request has {} different proofs A: {}", by_a.len(), list(by_a));
                note(NoteKind::TwoNonces, detail);
            }
            for label in self.absentees(sitting) {
                let detail =
                    format!("{label} is on the panel of {} and has no folder", sitting.folder);
                note(NoteKind::NoFolder, detail);
            }
        }

        let sheets = self.sittings.values().flat_map(|sitting| &sitting.sheets);
        let held: HashSet<_> = sheets.map(|(sheet, _)| sheet.digest).collect();
        for ExpectedSheets { name, seats } in log {
            for (label, sheet) in seats {
                if let Some(sheet) =
                    sheet.filter(|it| !held.contains(it) && !self.is_unread(name, label))
                {
                    let detail = format!(
                        "the log has the sheet {sheet} of {label} in {name}, and no readable folder holds it"
                    );
                    note(NoteKind::FolderGone, detail);
                }
            }
            if seats.iter().all(|(_, sheet)| sheet.is_none()) {
                note(NoteKind::NeverSealed, format!("{name} was declared and never sealed"));
            }
        }
        notes.sort();
        notes
    }

    /// The sealed sheets that a whole, sound log lacks.
    pub fn not_in(&self, log: &[ExpectedSheets]) -> Vec<Note> {
        let seats = log.iter().flat_map(|sitting| &sitting.seats);
        let logged: HashSet<_> = seats.filter_map(|(_, sheet)| *sheet).collect();
        let sheets = self.sittings.values().flat_map(SeenSitting::sealed);
        let note = |(sheet, folder): &(SheetIdentity, String)| Note {
            kind: NoteKind::NotInLog,
            detail: format!("the sheet of {} is not in the log", shown(sheet, folder)),
        };
        sheets.filter(|(sheet, _)| !logged.contains(&sheet.digest)).map(note).collect()
    }

    fn absentees<'a>(&self, sitting: &'a SeenSitting) -> Vec<&'a String> {
        let answered: BTreeSet<_> = sitting.sheets.iter().map(|(sheet, _)| &sheet.label).collect();
        let directory = &sitting.folder[..sitting.folder.rfind('/').map_or(0, |slash| slash + 1)];
        // A folder with no readable sheet is known by its name, or by being the panel's only one.
        let is_here = |label: &&String| {
            sitting.panel.len() == 1
                || answered.contains(label)
                || self.folders.contains(&format!("{directory}{label}{}", layout::FOLDER_SUFFIX))
        };
        sitting.panel.iter().filter(|label| !is_here(label)).collect()
    }
}

fn shown(sheet: &SheetIdentity, folder: &str) -> String {
    match sheet.bound {
        None => format!("{folder} (in another shard, so not verified here)"),
        Some(_) => folder.to_owned(),
    }
}

impl SeenSitting {
    /// Anyone can edit a sheet, so one that B does not bind is not held against the operator.
    fn sealed(&self) -> Vec<&(SheetIdentity, String)> {
        let mut sealed: Vec<_> =
            self.sheets.iter().filter(|(it, _)| it.bound != Some(false)).collect();
        sealed.sort_by_key(|(sheet, folder)| (sheet.bound.is_none(), folder));
        sealed
    }
}
